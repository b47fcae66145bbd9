package bot

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/user"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/platform/terminal"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Console is a subcommand's standard streams.
type Console struct {
	In       io.Reader
	Out, Err io.Writer
}

// Where says which clusters a subcommand at the terminal reads.
type Where struct {
	// Config is a config file. If it is empty, the usual places are tried, and then the Slurm on PATH is read.
	Config string
	// From lists saved output to read in place of the configured clusters.
	From []string
}

// Ask has already told the user when it returns one of these.
var (
	ErrNoAnswer      = errors.New("what was asked about does not exist, or Slurm cannot be read")
	ErrNotUnderstood = errors.New("the question was not understood")
)

// Ask answers one question, as a reply or as the JSON that the reply is made from.
func Ask(ctx context.Context, console Console, where Where, as Login, asked string, asJSON bool) error {
	defer putOffCollecting()()
	return withDispatcher(console, where, func(d *dispatch.Dispatcher) error {
		answered := d.Answer(ctx, as.types(asked))
		var err error
		switch {
		case ctx.Err() != nil: // whoever interrupted needs no telling
			return ErrNoAnswer
		case asJSON:
			encoder := json.NewEncoder(console.Out)
			encoder.SetIndent("", "  ")
			encoder.SetEscapeHTML(false)
			err = encoder.Encode(answered.Result)
			for _, warning := range answered.Warnings {
				err = errors.Join(err, terminal.Screen{Out: console.Err, Now: d.Now}.Show(chat.Reply{Headline: warning}))
			}
		case answered.Outcome == question.Answered:
			err = terminal.Screen{Out: console.Out, Now: d.Now}.Show(answered.Reply)
		default:
			err = terminal.Screen{Out: console.Err, Now: d.Now}.Show(answered.Reply)
		}
		switch {
		case err != nil || answered.Outcome == question.Answered:
			return err
		case answered.Outcome == question.NotFound || answered.Outcome == question.Unreadable:
			return ErrNoAnswer
		}
		return ErrNotUnderstood
	})
}

// Chat answers questions at a prompt, until its input ends.
func Chat(ctx context.Context, console Console, where Where, as Login) error {
	return withDispatcher(console, where, func(d *dispatch.Dispatcher) error {
		screen := terminal.Screen{Out: console.Out, Now: d.Now}
		if terminal.IsInteractive(console.In) {
			if err := screen.Show(chat.Reply{Headline: chat.Textf("Ask about the cluster. Try `free gpus`, `help` or `quit`.")}); err != nil {
				return err
			}
		}
		return screen.Converse(ctx, console.In, func(text string) chat.Reply { return d.Ask(ctx, as.types(text)) })
	})
}

// Login is who "I" am at the terminal; empty, it is the Unix user. It grants nothing: Slurm, the nodes and the store are
// read with the Unix user's own credentials, and the terminal hides nothing of what those can read.
type Login string

// ParseLogin refuses what cannot be a login. It need not be one on this host, as the cluster may be elsewhere.
func ParseLogin(text string) (Login, error) {
	if !slurmstate.IsLogin(text) {
		return "", errors.New("that is not a login, such as alice")
	}
	return Login(text), nil
}

func (l Login) types(text string) chat.Incoming {
	return chat.Incoming{User: chat.User{Platform: chat.Terminal, ID: cmp.Or(string(l), unixUser())}, Private: true, Direct: true, Text: text}
}

func unixUser() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER")
}

func (w Where) load() (*config.Config, error) {
	cfg, err := loadConfig(w.Config)
	if err == nil && len(w.From) > 0 {
		// What is stored is about the configured clusters, not this one.
		sizes, configured := agreedGPUMemory(cfg.Clusters), cfg.Clusters
		cfg.Clusters, cfg.StateDir, cfg.Alerts = config.Default().Clusters, "", nil
		cfg.Clusters[0].From, cfg.Clusters[0].GPUMemory = w.From, sizes
		if len(configured) == 1 {
			cfg.Clusters[0].Prometheus = configured[0].Prometheus
		}
	}
	return cfg, err
}

// withDispatcher runs use with a dispatcher that reads Slurm as questions come, and the daemon's store if there is one.
func withDispatcher(console Console, where Where, use func(*dispatch.Dispatcher) error) error {
	cfg, err := where.load()
	if err != nil {
		return err
	}
	quiet := slog.New(slog.DiscardHandler) // replies say what fails
	var keepers Keepers
	kept := readStore(cfg, console)
	if kept != nil {
		defer kept.Close() //nolint:errcheck // it was only read
		keepers = Keepers{Alerts: storedAlerts(cfg, kept), History: history.NewReader(kept, cfg.Timezone)}
	}
	opened, err := openClusters(cfg, kept, false, quiet)
	if err != nil {
		return err
	}
	defer opened.close()
	if len(where.From) > 0 {
		keepers.History = savedReader(opened[0].source, cfg.Timezone)
	}
	options := opened.dispatchOptions(cfg, access.NewGate(access.Policy{}, nil), keepers, slog.Default())
	options.ReadSlurm, options.Patient = opened.refresh, true
	if cfg.StateDir != "" {
		options.Forecasters = forecastsOnDemand(keepers.History)
	}
	return use(dispatch.New(options))
}

// readStore returns the daemon's store, or nil. Most questions can do without it, so its faults are only warned of.
func readStore(cfg *config.Config, console Console) *store.Store {
	if cfg.StateDir == "" {
		return nil
	}
	kept, err := store.OpenReadOnly(cfg.StateDir)
	if err != nil && !errors.Is(err, store.ErrNoStore) {
		fmt.Fprintln(console.Err, "slurmbot: answering without history:", err)
	}
	return kept
}
