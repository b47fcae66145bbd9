package contract

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

func TestEachWayOfAsking(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.start()
		who, words := r.Member(1), "free a100 >= 4 & more"
		want := chat.Incoming{User: who.User, Channel: who.Channel, Standing: chat.Member, Text: words}

		reply := r.Mention(who, words)
		expect(t, "the mention", r.lastQuestion(), want)
		expect(t, "its reply", reply.Text, "You said "+words)
		if reply.Private || reply.Thread == "" || reply.Channel != who.Channel {
			t.Errorf("a mention's reply must be public and tied to it: %+v", reply)
		}

		reply = r.Slash(who, words)
		want.Private = true
		expect(t, "the command", r.lastQuestion(), want)
		expect(t, "its reply is ephemeral", reply.Ephemeral, true)

		reply = r.DM(who, words)
		want.Direct, want.Channel = true, reply.Channel
		expect(t, "the DM", r.lastQuestion(), want)
		expect(t, "its reply is private and stays", reply.Private && !reply.Ephemeral, true)

		r.Slash(who.InDM(), words)
		expect(t, "the command in a DM", r.lastQuestion(), want)
	})
}

func TestStanding(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.start()
		public := r.Mention(r.Member(1), "help")
		for _, who := range []chatfake.Person{r.Member(2), r.Guest(2), r.Stranger(3)} {
			r.Mention(who, "help")
			expect(t, "by mention", r.lastQuestion().Standing, who.Standing)
			r.DM(who, "help")
			expect(t, "by DM", r.lastQuestion().Standing, who.Standing)
			r.Click(who, public, "Tell me when")
			expect(t, "by click", r.lastQuestion().Standing, who.Standing)
			for _, where := range []chatfake.Person{who, who.InDM()} {
				r.Slash(where, "help")
				expect(t, "a member by command", r.lastQuestion().Standing == chat.Member, who.Standing == chat.Member)
			}
		}
	})
}

func TestButtonsFollowTheirEffectAfterARestart(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.start()
		who := r.Member(1)
		ephemeral, public, direct := r.Slash(who, "x"), r.Mention(who, "x"), r.DM(who, "x")
		r.restart()
		for i, c := range []struct {
			on                chatfake.Message
			label, words      string
			private, replaced bool
		}{
			{ephemeral, "Refresh", "refresh: it", true, true},
			{direct, "Refresh", "refresh: it", true, true},
			{public, "Refresh", "refresh: it", true, false},
			{ephemeral, "Tell me when", "watch it", true, false},
			{public, "Tell me when", "watch it", true, false},
			{ephemeral, "Share", "share it", false, false},
			{direct, "Share", "share it", true, false},
		} {
			reply := r.Click(who, c.on, c.label)
			expect(t, fmt.Sprint("case ", i, ": text, private, asked as private, replaced, channel"),
				[]any{reply.Text, reply.Private, r.lastQuestion().Private, reply.Replaced, reply.Channel},
				[]any{"You said " + c.words, c.private, c.private, c.replaced, c.on.Channel})
		}
	})
}

func TestOnlyThePlatformsMarkupIsUndone(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.start()
		for _, typed := range []string{
			"`fit —gres=gpu:2`", "where\u00a0is  “76_3”", "a < 4 or b > 2", "node c-0-[01-03]",
			"fit\r\n```sh\n#SBATCH -J a\\_b\n\n./run \\\n  \\$HOME > log && rm *\n```", "job `a\\_b` ``c`\\_d``",
		} {
			r.Mention(r.Member(1), typed)
			expect(t, typed, r.lastQuestion().Text, typed)
		}
		for _, typed := range []string{"*free gpus*", " **_free gpus_**\n"} {
			r.Slash(r.Member(1), typed)
			expect(t, typed, r.lastQuestion().Text, "free gpus")
		}
	})
}

func TestARepeatedEventIsAnsweredOnce(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.start()
		r.Mention(r.Member(1), "first")
		r.Repeat()
		r.Mention(r.Member(1), "second")
		r.finish()
		expect(t, "questions and messages", []int{len(r.questions()), len(r.Messages())}, []int{2, 2})
	})
}

func TestAPanicCostsOneRequest(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.answer = func(ctx context.Context, in chat.Incoming) chat.Reply {
			if in.Text == "panic" {
				panic("on purpose")
			}
			return echo(ctx, in)
		}
		r.start()
		expectContains(t, r.Slash(r.Member(1), "panic").Text, "Something went wrong")
		expect(t, "the next reply", r.Slash(r.Member(1), "help").Text, "You said help")
		expectContains(t, r.log.String(), "on purpose")
	})
}

func TestStoppingLetsRepliesInFlightArrive(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.answer = func(ctx context.Context, in chat.Incoming) chat.Reply {
			if in.Text == "slow" {
				<-ctx.Done()
			}
			return echo(ctx, in)
		}
		r.start()
		var asking sync.WaitGroup
		asking.Go(func() { expect(t, "the reply", r.Slash(r.Member(1), "slow").Text, "You said slow") })
		eventually(t, "the question", func() bool { return len(r.questions()) == 1 })
		r.Slash(r.Member(2), "behind it, so the first acknowledgement has left")
		r.finish()
		expect(t, "messages when Run returned", len(r.Messages()), 2)
		asking.Wait()
	})
}

func TestFilesReachTheAskerAndNobodyElse(t *testing.T) {
	each(t, allModes(), func(t *testing.T, r *rig) {
		r.answer = func(ctx context.Context, in chat.Incoming) chat.Reply {
			reply := echo(ctx, in)
			reply.Files = []chat.File{{Name: "chart.png", Data: []byte(in.Text)}}
			return reply
		}
		r.start()
		who := r.Member(1)
		chart := func(channel, data string) []chatfake.File {
			return []chatfake.File{{Name: "chart.png", Channel: channel, Data: []byte(data)}}
		}
		direct := r.DM(who, "by DM")
		expect(t, "in a DM", direct.Files, chart(direct.Channel, "by DM"))

		private, privately := r.Slash(who, "by command"), pick(r, direct.Channel, who.Channel)
		expect(t, "for a command", private.Files, chart(privately, "by command"))
		expect(t, "the reply points to the DM", strings.Contains(private.Text, "direct message"), pick(r, true, false))
		expect(t, "after Refresh", r.Click(who, private, "Refresh").Files, chart(privately, "refresh: it"))
		expect(t, "posts in the channel", len(r.Posts(r.Channel(0))), 0)

		expect(t, "when shared", r.Click(who, private, "Share").Files, chart(who.Channel, "share it"))
		expect(t, "for a mention", r.Mention(who, "by mention").Files, chart(who.Channel, "by mention"))
	})
}

func TestALongReplyIsAttachedWhole(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		const rows = 5000
		long := chat.Reply{Headline: chat.Textf("Every node"), Footer: chat.Textf("lab · 1s ago")}
		want := []byte("Every node\n")
		long.AddTable([]chat.Column{{}, {}}, rows, chat.AllPages, func(i int) []chat.Text {
			want = fmt.Appendf(want, "node%04d  %s\n", i, strings.Repeat("x", 40))
			return []chat.Text{chat.Textf("node%04d", i), chat.Quote(strings.Repeat("x", 40))}
		})
		r.answer = always(long)
		r.start()
		for _, reply := range []chatfake.Message{r.Slash(r.Member(1), "all"), r.Mention(r.Member(1), "all")} {
			for _, part := range []string{"Every node\nnode0000", pick(r, "node0100", "node0030"), "all of it is in answer.txt", "lab · 1s ago"} {
				expectContains(t, reply.Text, part)
			}
			if len(reply.Files) != 1 || string(reply.Files[0].Data) != string(want)+"lab · 1s ago\n" {
				t.Errorf("the whole answer is not among %d files", len(reply.Files))
			}
		}
	})
}
