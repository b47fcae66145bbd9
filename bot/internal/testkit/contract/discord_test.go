package contract

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/discord"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/discordfake"
)

func TestDiscordSubcommandsBecomeWords(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	r.start()
	expect(t, "subcommands", fake.Subcommands(), []string{"ask", "free"})
	fake.Subcommand(r.Member(1), "free", map[string]string{"partition": "gpu", "type": "a100"})
	expect(t, "with both options", r.lastQuestion().Text, "free gpus a100 in gpu")
	fake.Subcommand(r.Member(1), "free", map[string]string{"partition": "gpu"})
	expect(t, "with one", r.lastQuestion().Text, "free gpus in gpu")
}

func TestDiscordEscapesAreUndoneOutsideCode(t *testing.T) {
	t.Parallel()
	r, _ := discordRig(t)
	r.start()
	r.DM(r.Member(1), "76\\_3 `76\\_4` \\`76\\_5\\`")
	expect(t, "the words", r.lastQuestion().Text, "76_3 `76\\_4` `76_5`")
}

func TestDiscordRegistrationStaysWithinLimits(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t, func(o *discord.Options) {
		for i := range 40 {
			o.Subcommands = append(o.Subcommands, chat.Subcommand{Name: fmt.Sprint("q", i), Description: strings.Repeat("é", 200)})
		}
	})
	r.start()
	expect(t, "subcommands", len(fake.Subcommands()), 25)
}

func TestDiscordAutocomplete(t *testing.T) {
	t.Parallel()
	r, _ := discordRig(t)
	r.suggestions = []string{"", strings.Repeat("x", 101), "two\nlines"}
	for i := range 40 {
		r.suggestions = append(r.suggestions, fmt.Sprint(i))
	}
	r.start()
	got := r.Complete(r.Member(1), "free", "type", "a1")
	expect(t, "the first three of", []any{got[:3], len(got)}, []any{[]string{"gpu-type a1", "two lines", "0"}, 25})
	expect(t, "with nothing to suggest", len(r.Complete(r.Member(1), "free", "type", "nothing")), 0)
	for _, who := range []chatfake.Person{r.Member(1), r.Stranger(1), r.Stranger(1).InDM()} {
		r.Complete(who, "free", "type", "a")
		expect(t, "standing and privacy", []any{r.lastQuestion().Standing, r.lastQuestion().Private}, []any{who.Standing, true})
	}
}

func TestDiscordIgnoresWhatIsNotForIt(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	r.start()
	who, mention := r.Member(1), "<@"+discordfake.Bot+"> help"
	fake.Say(who, "!free gpus")
	fake.Say(who, mention, chatfake.Object{"author": chatfake.Object{"id": "1", "bot": true}})
	fake.Say(who, mention, chatfake.Object{"webhook_id": "1"})
	fake.Say(who, mention, chatfake.Object{"author": nil})
	fake.Say(who, mention, chatfake.Object{"content": 5})
	fake.Say(who.InDM(), "", chatfake.Object{"type": 6})
	fake.Dispatch("AN_EVENT_OF_THE_FUTURE", chatfake.Object{})
	// discordgo cannot read a message with newer components, but it is a question all the same.
	fake.Say(who, "<@!"+discordfake.Bot+`> job 76\_3 of <@!42> <https://example.org> <:gpu:1>`,
		chatfake.Object{"components": []chatfake.Object{{"type": 17}}}).Reply()
	r.finish()
	expect(t, "questions", []any{len(r.questions()), r.lastQuestion().Text}, []any{1, "job 76_3 of @42 https://example.org :gpu:"})
}

func TestDiscordPrefixNeedsThePrivilegedIntent(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t, func(o *discord.Options) { o.Prefix = "!" })
	expectContains(t, fmt.Sprint(r.newBot().Check(t.Context(), nil)), "it is off")
	r.launch()
	r.expectFatal("Message Content Intent")

	fake.AllowMessageContent()
	expect(t, "the check", r.newBot().Check(t.Context(), nil)[1].Err, nil)
	r.start()
	fake.Say(r.Member(1), "!!!")
	fake.Say(r.Member(1), "free gpus")
	fake.Say(r.Stranger(1), "!play a song")
	expect(t, "the reply", fake.Say(r.Member(1), "!free gpus").Reply().Text, "You said free gpus")
	r.finish()
	expect(t, "questions", len(r.questions()), 1)
}

func TestDiscordNamesTheChannelOfAThread(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	r.start()
	for _, ask := range []func(chatfake.Person, string) chatfake.Message{r.Mention, r.Slash} {
		ask(r.Member(1).In(fake.Thread(3)), "help")
		expect(t, "channel and parent", []string{r.lastQuestion().Channel, r.lastQuestion().Parent}, []string{fake.Thread(3).ID, r.Channel(3).ID})
	}
}

func TestDiscordMembershipIsCachedAndFailsClosed(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	r.start()
	for range 5 {
		r.AnswerNext("/members/", chatfake.Canned{Status: http.StatusInternalServerError})
	}
	for i, want := range []chat.Standing{chat.Stranger, chat.Member, chat.Member} {
		r.DM(r.Member(1), "help")
		expect(t, fmt.Sprint("standing at DM ", i), r.lastQuestion().Standing, want)
	}
	r.DM(r.Stranger(1), "help")
	r.DM(r.Stranger(1), "help")
	expect(t, "checks that were answered", fake.MemberChecks(), 2)
}

func TestDiscordSurvivesEverySpoiledHandshake(t *testing.T) {
	t.Parallel()
	for _, how := range []discordfake.Handshake{
		discordfake.ReconnectBeforeHello, discordfake.ReconnectBeforeReady, discordfake.AckBeforeReady,
		discordfake.InvalidBeforeReady, discordfake.NeverHello, discordfake.NeverReady,
	} {
		t.Run(string(how), func(t *testing.T) {
			t.Parallel()
			r, fake := discordRig(t)
			r.timeout = 3 * time.Second
			fake.SpoilNextHandshake(how)
			r.start()
			expect(t, "the reply", r.Slash(r.Member(1), "help").Text, "You said help")
		})
	}
}

func TestDiscordStopsDuringASilentHandshake(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	r.timeout = time.Hour
	fake.SpoilNextHandshake(discordfake.NeverHello)
	r.launch()
	eventually(t, "the socket", func() bool { return len(fake.Sockets()) == 1 })
	r.finish()
}

func TestDiscordLogsInAgainOnlyWhenItMust(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	r.start()
	for _, c := range []struct {
		name   string
		fault  func()
		logins int
	}{
		{"a dropped socket", r.DropSockets, 1},
		{"op 7", r.RequestReconnect, 1},
		{"close code 4000", func() { fake.CloseWith(4000) }, 1},
		{"op 9", fake.InvalidateSession, 2},
		{"close code 4009", func() { fake.CloseWith(4009) }, 3},
	} {
		before := r.Connections()
		c.fault()
		r.WaitConnections(before + 1)
		expect(t, "logins after "+c.name, fake.Logins(), c.logins)
	}
}

func TestDiscordGivesUpOnEachFatalClose(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	for _, code := range []int{4004, 4010, 4011, 4012, 4013, 4014} {
		r.start()
		fake.CloseWith(code)
		r.expectFatal(fmt.Sprint(code))
	}
	expect(t, "logins", fake.Logins(), 6)
}

func TestDiscordKeepsTheLastLoginsOfTheDay(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	fake.SetLoginsLeft(3)
	r.launch()
	eventually(t, "the warning", func() bool { return strings.Contains(r.log.String(), "only 3 of today's 1000 logins") })
	r.finish()
	expect(t, "logins and requests", []int{fake.Logins(), len(r.Payloads())}, []int{0, 1})
}

func TestDiscordAnswersOnceWhenCallsOnlySeemToFail(t *testing.T) {
	t.Parallel()
	r, _ := discordRig(t)
	r.start()
	r.SetFaults(chatfake.Faults{Seed: 3, ErrorAfterStoring: 0.3})
	for i := range 10 {
		expect(t, "the reply", r.Slash(r.Member(i), "help").Text, "You said help")
		r.Mention(r.Member(i), "help")
	}
	r.finish()
	distinct := map[string]bool{}
	for _, message := range r.Messages() {
		distinct[message.ID] = true
	}
	expect(t, "messages", len(distinct), 20)
}

func TestDiscordCheckNamesMissingPermissionsAndServers(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t, func(o *discord.Options) { o.Guilds = append(o.Guilds, discordfake.OtherGuild) })
	const attachFiles = 1 << 15
	fake.Deny(r.Channel(1), attachFiles)
	var failed []string
	for _, check := range r.newBot().Check(t.Context(), []chat.Destination{r.Channel(1), fake.Thread(1), r.Channel(2), fake.Thread(2)}) {
		if check.Err != nil {
			failed = append(failed, check.Subject)
		}
	}
	expect(t, "failures", failed, []string{"Discord server " + discordfake.OtherGuild, r.Channel(1).String(), fake.Thread(1).String()})
	expect(t, "the invitation's permissions", discord.Permissions, 274878008320)
}
