package contract

import (
	"bytes"
	"cmp"
	"context"
	"log/slog"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/discord"
	"slurmbot/bot/internal/platform/slack"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/lab"
	"slurmbot/bot/internal/testkit/slackfake"
)

type bot interface {
	chat.Editor
	Run(context.Context, chat.Handler) error
	Send(context.Context, chat.Message) error
	Check(context.Context, []chat.Destination) []chat.Check
}

// rig is a fake, an adapter for it, and a handler that records what it is asked.
type rig struct {
	chatfake.Platform
	t        testing.TB
	log      lockedBuffer
	timeout  time.Duration
	location *time.Location
	// newBot makes an adapter with no memory of any before it.
	newBot func() bot
	// answer defaults to echo.
	answer      func(context.Context, chat.Incoming) chat.Reply
	home        []chat.Reply
	suggestions []string

	stop  func() error
	ended chan error

	mu    sync.Mutex
	asked []chat.Incoming
}

func newRig(t testing.TB, fake chatfake.Platform) *rig {
	// Tests prove that acknowledging does not wait for the handler. How long it takes is for the benchmark.
	fake.SetAckDeadline(time.Minute)
	r := &rig{Platform: fake, t: t, location: time.UTC, answer: echo}
	t.Cleanup(func() { r.expectNoSecret(r.log.String()) })
	return r
}

func (r *rig) logger() *slog.Logger {
	return slog.New(slog.NewTextHandler(&r.log, &slog.HandlerOptions{Level: slog.LevelDebug}))
}

func slackRig(t testing.TB, adjust ...func(*slack.Options)) (*rig, *slackfake.Fake) {
	fake := slackfake.Start(t)
	r := newRig(t, fake)
	r.newBot = func() bot {
		options := slack.Options{
			BotToken: slackfake.BotToken, AppToken: slackfake.AppToken, APIURL: fake.URL(),
			Logger: r.logger(), Location: r.location, Timeout: r.timeout,
		}
		for _, change := range adjust {
			change(&options)
		}
		return slack.New(options)
	}
	return r, fake
}

func slackHTTPRig(t testing.TB) (r *rig, eventsURL string) {
	address := "127.0.0.1:" + strconv.Itoa(lab.FreePort(t))
	r, fake := slackRig(t, func(o *slack.Options) { o.AppToken, o.SigningSecret, o.Listen = "", slackfake.SigningSecret, address })
	eventsURL = "http://" + address + "/slack/events"
	fake.UseHTTP(eventsURL)
	return r, eventsURL
}

func discordRig(t testing.TB, adjust ...func(*discord.Options)) (*rig, *discordfake.Fake) {
	fake := discordfake.Start(t)
	r := newRig(t, fake)
	r.newBot = func() bot {
		options := discord.Options{
			Token: discordfake.Token, Guilds: []string{discordfake.Guild}, APIURL: fake.URL(),
			Logger: r.logger(), Location: r.location, Timeout: r.timeout,
			Subcommands: []chat.Subcommand{{Name: "free", Description: "Which GPUs are free", Words: "free gpus", Options: []chat.Option{
				{Name: "type", Description: "A GPU type", Complete: chat.CompleteGPUType},
				{Name: "partition", Description: "A partition", Prefix: "in ", Required: true},
			}}},
		}
		for _, change := range adjust {
			change(&options)
		}
		return discord.New(options)
	}
	return r, fake
}

type mode struct {
	name   string
	newRig func(testing.TB) *rig
}

func socketModes() []mode {
	return []mode{
		{"slack", func(t testing.TB) *rig { r, _ := slackRig(t); return r }},
		{"discord", func(t testing.TB) *rig { r, _ := discordRig(t); return r }},
	}
}

func allModes() []mode {
	return append(socketModes(), mode{"slack-http", func(t testing.TB) *rig { r, _ := slackHTTPRig(t); return r }})
}

// each runs a test in every mode, with a rig that has not been started.
func each(t *testing.T, modes []mode, test func(*testing.T, *rig)) {
	t.Parallel()
	for _, m := range modes {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			test(t, m.newRig(t))
		})
	}
}

// launch runs a new adapter, and leaves what Run returns in r.ended.
func (r *rig) launch() {
	ctx, cancel := context.WithCancel(context.Background())
	ended, adapter := make(chan error, 1), r.newBot()
	go func() {
		defer close(ended)
		ended <- adapter.Run(ctx, handler{r})
	}()
	stop := func() error { cancel(); return <-ended }
	r.stop, r.ended = stop, ended
	r.t.Cleanup(func() {
		if err := stop(); err != nil {
			r.t.Errorf("Run: %v", err)
		}
	})
}

func (r *rig) start() {
	r.launch()
	r.WaitConnected()
}

// finish stops the bot, after which everything that it was going to send has been sent.
func (r *rig) finish() {
	r.t.Helper()
	if err := r.stop(); err != nil {
		r.t.Errorf("Run returned %v when its context ended", err)
	}
}

func (r *rig) restart() {
	r.finish()
	before := r.Connections()
	r.launch()
	if before > 0 {
		r.WaitConnections(before + 1)
	}
	r.WaitConnected()
}

// expectFatal waits for Run to give up, with an error that names the remedy.
func (r *rig) expectFatal(remedy string) {
	r.t.Helper()
	select {
	case err := <-r.ended:
		if err == nil {
			r.t.Fatal("Run returned nil")
		}
		expectContains(r.t, err.Error(), remedy)
		r.expectNoSecret(err.Error())
	case <-time.After(time.Minute):
		r.t.Fatalf("Run goes on. Log:\n%s", r.log.String())
	}
}

func (r *rig) expectNoSecret(text string) {
	r.t.Helper()
	for _, secret := range r.Secrets() {
		if strings.Contains(text, secret) {
			r.t.Errorf("the secret %s is in: %s", secret, text)
		}
	}
}

func (r *rig) questions() []chat.Incoming {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.asked
}

func (r *rig) lastQuestion() chat.Incoming {
	asked := r.questions()
	if len(asked) == 0 {
		r.t.Fatal("the handler was asked nothing")
	}
	return asked[len(asked)-1]
}

// send posts through a new adapter that is not running.
func (r *rig) send(to chat.Destination, key string, reply chat.Reply) error {
	err := r.newBot().Send(context.Background(), chat.Message{Key: key, To: to, Reply: reply})
	if err != nil {
		r.expectNoSecret(err.Error())
	}
	return err
}

// pick returns the first value on Slack, and the second on Discord.
func pick[T any](r *rig, onSlack, onDiscord T) T {
	if r.Name() == chat.Slack {
		return onSlack
	}
	return onDiscord
}

type handler struct{ *rig }

func (h handler) record(in chat.Incoming) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.asked = append(h.asked, in)
}

func (h handler) Ask(ctx context.Context, in chat.Incoming) chat.Reply {
	h.record(in)
	return h.answer(ctx, in)
}

func (h handler) Home(_ context.Context, in chat.Incoming) []chat.Reply {
	h.record(in)
	return h.home
}

func (h handler) Complete(_ context.Context, in chat.Incoming, what chat.Completion) []string {
	h.record(in)
	if in.Text == "nothing" {
		return nil
	}
	return append([]string{string(what) + " " + in.Text}, h.suggestions...)
}

func echo(_ context.Context, in chat.Incoming) chat.Reply {
	return chat.Reply{Headline: chat.Textf("You said %s", cmp.Or(in.Text, "nothing")), Buttons: []chat.Button{
		{Label: "Refresh", Command: "refresh: it", Effect: chat.Replace},
		{Label: "Tell me when", Command: "watch it", Effect: chat.Answer},
		{Label: "Share", Command: "share it", Effect: chat.Share},
	}}
}

func always(reply chat.Reply) func(context.Context, chat.Incoming) chat.Reply {
	return func(context.Context, chat.Incoming) chat.Reply { return reply }
}

type lockedBuffer struct {
	mu     sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.Write(p)
}

func (b *lockedBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.buffer.String()
}
