package bot

import (
	"context"
	"errors"
	"slices"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/board"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/here"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
)

// withMade adds what was made in chat. One that cannot be read is left out and named in the error, and the rest work.
func (s settings) withMade(book *here.Book) (settings, error) {
	s.rules, s.schedules = slices.Clip(s.rules), slices.Clip(s.schedules)
	var errs []error
	for _, made := range book.Alerts() {
		rules, err := alert.ParseRules([]config.Alert{made})
		s.rules, errs = append(s.rules, rules...), append(errs, err)
	}
	schedules, err := summary.Parse(book.Summaries(s.config.Channels), s.config.Timezone)
	s.schedules = append(s.schedules, schedules...)
	return s, errors.Join(append(errs, err)...)
}

// apply puts the config's rules and summaries in force, with those made in chat.
func (d *daemon) apply() {
	d.applying.Lock()
	defer d.applying.Unlock()
	set, err := d.settings.Load().withMade(d.made)
	if err != nil {
		d.log.Error("something that was made in chat does not work; `remove` it", "error", err)
	}
	d.alerts.SetRules(set.rules)
	d.summaries.Replace(set.schedules)
}

// Config implements here.Daemon.
func (d *daemon) Config() *config.Config { return d.settings.Load().config }

// PlaceBoard implements here.Daemon.
func (d *daemon) PlaceBoard(ctx context.Context, made store.Made) error {
	return d.boards[made.To.Platform].Place(ctx, made)
}

func (d *daemon) openBoards(ctx context.Context) (err error) {
	d.boards = map[chat.Platform]*board.Keeper{}
	for platform, editor := range d.adapters {
		d.boards[platform], err = board.New(ctx, board.Options{
			Store: d.store, Platform: platform, Editor: editor, Log: d.log,
			Boards: func() []store.Made { return d.made.Of(store.MadeBoard) },
			End: func(ctx context.Context, made store.Made) error {
				return d.made.Remove(ctx, "whoever deleted its message", made)
			},
			Scope: func(made store.Made) board.Scope {
				defaults := here.DefaultsOf(made, d.Config().Channels)
				return board.Scope{Cluster: defaults.Cluster, Partition: defaults.Partition}
			},
			Facts: func() facts.Facts {
				return d.gate.Audience(chat.Destination{Platform: platform}, d.dispatcher.Current()).Redact(d.dispatcher.Facts())
			},
		})
		if err != nil {
			return err
		}
	}
	return nil
}
