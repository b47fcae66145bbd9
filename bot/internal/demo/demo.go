// Package demo plays a recording of the lab through the real parsers, dispatcher, alerts and outbox.
package demo

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/outbox"
	"slurmbot/bot/internal/platform/terminal"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// recording holds two captures, which scripts/record-demo makes: the standard workload, and the same once job 61 has ended.
//
//go:embed recording
var recording embed.FS

const (
	condition    = "free v100 >= 8"
	alertTimeout = 30 * time.Second
)

// shown has the capacity, a sentence that meets a limit, a job, a node, a failure, a forecast and idle GPUs.
var shown = []string{
	"free gpus", "can i get 3 h100s for 4 hours?", "where is job 61", "node c-0-03", "why did my align job die?", "how long for 2 a100 8h", "who is wasting gpus?",
}

// Run shows some answers and an alert. If a person is at the keyboard, it then takes their questions.
func Run(ctx context.Context, questions question.List, in io.Reader, out io.Writer) error {
	player, err := load(ctx)
	if err != nil {
		return fmt.Errorf("reading the recording: %w", err)
	}
	screen := terminal.Screen{Out: out, Now: player.now}
	dispatcher := dispatch.New(dispatch.Options{
		Clusters: []dispatch.Cluster{{Source: player}}, Gate: access.NewGate(access.Policy{}, nil), Now: player.now, Log: slog.Default(),
		Questions: questions, Forecasters: player.forecasters(ctx),
	})
	ask := func(text string, private bool) chat.Reply {
		return dispatcher.Ask(ctx, chat.Incoming{User: chat.User{Platform: chat.Terminal, ID: "alice"}, Private: private, Direct: true, Text: text})
	}

	fmt.Fprintln(out, "This is a recording of a real Slurm test cluster with 12 nodes. Nothing here is live, and\nthe GPUs' work and the history behind forecasts are made up.")
	for i, asked := range shown {
		fmt.Fprintf(out, "\nslurm> %s\n", asked)
		// The first answer is the one that a channel gets, with nobody's limits in it.
		if err := screen.Show(ask(asked, i > 0)); err != nil {
			return err
		}
	}
	fmt.Fprintf(out, "\nA channel has the alert rule `%s`. Now job 61 ends, and the bot posts:\n\n", condition)
	if err := playAlert(ctx, player, screen); err != nil {
		return fmt.Errorf("playing the alert: %w", err)
	}
	if !terminal.IsInteractive(in) {
		return nil
	}
	player.seek(busy)
	fmt.Fprint(out, "\nYour turn. The recording is back at its start, and you are alice.\nTry `why 79`, `fit 2 h100 4h`, `my jobs`, `my limits`, `waits`, `help` or `quit`.\n\n")
	return screen.Converse(ctx, in, func(text string) chat.Reply { return ask(text, true) })
}

// channel stands in for a platform, and hands over what is posted to it.
type channel chan chat.Reply

func (c channel) Send(ctx context.Context, message chat.Message) error {
	select {
	case c <- message.Reply:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func playAlert(ctx context.Context, player *player, screen terminal.Screen) (err error) {
	rules, err := alert.ParseRules([]config.Alert{{Name: "v100s-free", When: condition,
		To: []config.Address{{Platform: string(chat.Terminal), ID: "gpus"}}}})
	if err != nil {
		return err
	}
	kept, err := store.OpenMemory()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, kept.Close()) }()
	everyone := func(context.Context, chat.Destination) (access.Viewer, error) {
		return access.Viewer{Open: map[string]bool{clusterName: true}}, nil
	}
	engine, err := alert.New(alert.Options{Store: kept, Rules: rules, Viewer: everyone, Now: player.now})
	if err != nil {
		return err
	}
	for _, frame := range []frame{busy, ended} {
		player.seek(frame)
		engine.Observe(ctx, player.Current())
	}

	var delivering sync.WaitGroup
	defer delivering.Wait()
	ctx, cancel := context.WithTimeout(ctx, alertTimeout)
	defer cancel()
	posted := make(channel)
	deliverer := outbox.New(outbox.Options{
		Store: kept, Senders: map[chat.Platform]outbox.Sender{chat.Terminal: posted}, Viewer: everyone, Clusters: engine,
	})
	delivering.Go(func() { deliverer.Run(ctx) })
	select {
	case reply := <-posted:
		return screen.Show(reply)
	case <-ctx.Done():
		return ctx.Err()
	}
}
