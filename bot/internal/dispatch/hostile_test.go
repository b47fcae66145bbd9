package dispatch_test

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"slurmbot/bot"
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/link"
	"slurmbot/bot/internal/platform/discord"
	"slurmbot/bot/internal/platform/slack"
	"slurmbot/bot/internal/platform/terminal"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/slackfake"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

var hostileSeeds = flag.Uint64("hostile", 3, "how many clusters of hostile text to try")

var attacks = []string{
	"<!channel>", "@everyone", "@here", "<@U0123>", "<@&123>", "<#C01>", "<t:1:R>", "<https://evil.example|x>", "https://evil.example",
	"[x](https://evil.example)", "```", "`x`", "*x*", "**x**", "_x_", "~x~", "||x||", ":smile:", "\n# x", "\n> x", `\`, "&lt;",
	"\x1b[2J", "\x1b]0;x\a", "\x00", "\r", "\u009b", "\u202e", "\u2066", "\xff", "\xe2\x80",
}

// attacker turns each text into a hostile one, the same way every time, so that names still refer to each other.
type attacker struct {
	*rand.Rand
	made map[string]string
}

func (a attacker) spoil(text string) string {
	if _, made := a.made[text]; !made {
		a.made[text] = attacks[a.IntN(len(attacks))] + text + attacks[a.IntN(len(attacks))]
	}
	return a.made[text]
}

// spoilAll spoils every string in a value, so that a field added to the model is covered too. Codes such as a job's
// state have types of their own, and are spoilt now and then, as few answers are reached without them.
func (a attacker) spoilAll(v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		if v.Type() == reflect.TypeFor[string]() && (v.Len() > 0 || a.IntN(4) == 0) || a.IntN(12) == 0 {
			v.SetString(a.spoil(v.String()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			a.spoilAll(v.Elem())
		}
	case reflect.Slice:
		own := reflect.AppendSlice(reflect.Zero(v.Type()), v) // parsers share equal lists
		for i := range own.Len() {
			a.spoilAll(own.Index(i))
		}
		v.Set(own)
	case reflect.Struct:
		for _, field := range v.Fields() {
			if field.CanSet() {
				a.spoilAll(field)
			}
		}
	default:
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// hostileBot returns a dispatcher with every feature on a spoilt lab, and the alerts that fired there.
func hostileBot(t *testing.T, a attacker) (*dispatch.Dispatcher, []chat.Reply) {
	contents := fixture.Lab(t, "24.11").Contents
	contents.Skipped, contents.Live = []slurmstate.Skip{{Why: "a bad record"}}, true
	a.spoilAll(reflect.ValueOf(&contents).Elem())
	contents.Queue = slurmstate.NewQueue(contents.Queue.QueueContents)
	o, source := options(slurmstate.NewSnapshot(contents), access.Policy{Privacy: config.PrivacyOpen})
	kept := must(store.OpenMemory())
	t.Cleanup(func() { _ = kept.Close() })

	to := chat.Destination{Platform: chat.Slack, ID: "C1"}
	var rules []config.Alert
	for _, when := range []string{"free gpus", "fit 1 gpu", "stranded gpus", "pending jobs", "longest wait > 1s", "nodes drained", "nodes flagged"} {
		rules = append(rules, config.Alert{Name: a.spoil(when), When: when, To: []config.Address{{Platform: "slack", ID: to.ID}}})
	}
	engine := must(alert.New(alert.Options{
		Store: kept, Rules: must(alert.ParseRules(rules)), Watches: config.Watches{PerUser: 100, Expire: time.Hour}, Now: o.Now,
		Viewer: func(_ context.Context, to chat.Destination) (access.Viewer, error) {
			return o.Gate.Audience(to, []slurmstate.Cluster{source.Cluster}), nil
		},
	}))
	engine.Observe(t.Context(), source.Cluster)
	var fired []chat.Reply
	if err := errors.Join(history.NewRecorder(kept, 0).Observe(t.Context(), source.Cluster), kept.Read(t.Context(), func(tx *store.Tx) error {
		for m := must(tx.NextMessage(to, 0)); m != nil; m = must(tx.NextMessage(to, m.ID)) {
			fired = append(fired, m.Reply)
		}
		return nil
	})); err != nil || len(fired) == 0 {
		t.Fatalf("%d alerts fired: %v", len(fired), err)
	}

	source.Failure = errors.New(a.spoil("what scontrol printed"))
	past, links := history.NewReader(kept, time.UTC), must(link.Open(t.Context(), kept))
	o.History, o.Buttons = past, kept
	o.Questions = bot.Questions(bot.Keepers{
		Alerts: func() (*alert.Engine, error) { return engine, nil }, Links: link.Keeper{Book: links, Policy: o.Gate}, History: past,
	})
	return dispatch.New(o), fired
}

func hostileQuestions(a attacker) (questions []string) {
	quoted := func(name string) string { return `"` + a.spoil(name) + `"` }
	names := strings.NewReplacer("{job}", "61", "{node}", quoted("hop02"), "{type}", quoted("a100"))
	for _, c := range bot.Questions(bot.Keepers{}).Kinds {
		for _, example := range c.Examples {
			questions = append(questions, names.Replace(example))
		}
	}
	for _, id := range []string{"64", "67", "69", "72", "73", "74", "76", "79"} {
		questions = append(questions, "job "+id, "where "+id, "why "+id)
	}
	for _, lead := range []string{"", "free", "node", "jobs", "i am", "help", "watch", "fit --qos", "fit -p", "status on", "nodes account"} {
		questions = append(questions, lead+" "+a.spoil(lead+"?"), lead+" "+quoted(lead+"!"))
	}
	return append(questions, "nodes with names accounts in full", "problems in full", "fit 1 gpu", "top accounts", "usage by node")
}

// scripted answers an adapter with a reply that the test has chosen.
type scripted struct {
	chat.Handler
	replies chan chat.Reply
}

func (s scripted) Ask(context.Context, chat.Incoming) chat.Reply { return <-s.replies }

func TestHostileTextStaysTextInEveryAnswer(t *testing.T) {
	log, handler := slog.New(slog.DiscardHandler), scripted{replies: make(chan chat.Reply, 1)}
	onSlack, onDiscord := slackfake.Start(t), discordfake.Start(t)
	ctx, stop := context.WithCancel(t.Context())
	var running sync.WaitGroup
	defer running.Wait()
	defer stop()
	for _, run := range []func(context.Context, chat.Handler) error{
		slack.New(slack.Options{BotToken: slackfake.BotToken, AppToken: slackfake.AppToken, APIURL: onSlack.URL(), Logger: log, Location: time.UTC}).Run,
		discord.New(discord.Options{Token: discordfake.Token, Guilds: []string{discordfake.Guild}, APIURL: onDiscord.URL(), Logger: log, Location: time.UTC}).Run,
	} {
		running.Go(func() {
			if err := run(ctx, handler); err != nil {
				t.Error(err)
			}
		})
	}

	for seed := range *hostileSeeds {
		a := attacker{rand.New(rand.NewPCG(seed, 0)), map[string]string{}}
		d, replies := hostileBot(t, a)
		for _, asked := range hostileQuestions(a) {
			replies = append(replies, d.Ask(t.Context(), from("U1", asked)))
		}
		for _, reply := range replies {
			wantInertOnATerminal(t, reply)
			for _, p := range []chatfake.Platform{onSlack, onDiscord} {
				p.SetAckDeadline(time.Minute)
				p.WaitConnected()
				handler.replies <- reply
				// The fake fails the test for a ping or a broken limit, and marks whatever markup took effect.
				wantOnlyOwnMarkup(t, reply, p.Slash(p.Member(1), "x"))
			}
			if t.Failed() {
				t.Fatalf("seed %d:\n%s", seed, plain(reply))
			}
		}
	}
}

func wantInertOnATerminal(t *testing.T, reply chat.Reply) {
	reply.Files = nil
	var shown strings.Builder
	if err := (terminal.Screen{Out: &shown, Now: time.Now}).Show(reply); err != nil {
		t.Fatal(err)
	}
	acts := func(r rune) bool { return r != '\n' && unicode.In(r, unicode.Cc, unicode.Bidi_Control) }
	if text := shown.String(); strings.ContainsFunc(text, acts) || !utf8.ValidString(text) || strings.Contains(text, "\n# x") ||
		strings.Contains(text, "went wrong") {
		t.Errorf("the terminal gets %q", text)
	}
}

func wantOnlyOwnMarkup(t *testing.T, reply chat.Reply, shown chatfake.Message) {
	own := map[chatfake.MarkKind]int{chatfake.Bold: 1, chatfake.Small: 1}
	lines := []chat.Text{reply.Headline, reply.Footer}
	for _, block := range reply.Blocks {
		if lines = append(lines, block.Line); block.Table != nil {
			own[chatfake.Table] += len(block.Table.Rows) // a long table is split
		}
	}
	for _, span := range slices.Concat(lines...) {
		own[map[chat.SpanKind]chatfake.MarkKind{chat.Code: chatfake.Code, chat.Moment: chatfake.Time}[span.Kind]]++
	}
	for _, mark := range shown.Marks {
		if own[mark.Kind]--; own[mark.Kind] < 0 {
			t.Errorf("%q became %s", mark.Text, mark.Kind)
		}
	}
}
