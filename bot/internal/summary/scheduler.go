package summary

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

const (
	// longestSleep bounds how late a summary is after the system's clock has jumped, or a write has failed.
	longestSleep = time.Minute
	// patience is how long after the start a summary waits for the first read of Slurm.
	patience = 2 * time.Minute
	// late is the delay from which a summary says that it is.
	late = 5 * time.Minute
)

// Options is what a Scheduler needs. History and Log may be left out.
type Options struct {
	Store     *store.Store
	History   *history.Reader
	Schedules []Schedule
	// Facts returns all clusters as they are now, not redacted.
	Facts  func() facts.Facts
	Viewer func(context.Context, chat.Destination) (access.Viewer, error)
	Log    *slog.Logger
}

// Scheduler puts summaries in the outbox when they fall due.
type Scheduler struct {
	options   Options
	schedules atomic.Pointer[[]Schedule]
	replaced  chan struct{}
	// announced is the latest set whose bars have been logged.
	announced *[]Schedule
}

// New returns a Scheduler, which does nothing until it is Run.
func New(options Options) *Scheduler {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	s := &Scheduler{options: options, replaced: make(chan struct{}, 1)}
	s.schedules.Store(&options.Schedules)
	return s
}

// Replace takes other schedules. A summary that keeps its name keeps its place.
func (s *Scheduler) Replace(schedules []Schedule) {
	s.schedules.Store(&schedules)
	select {
	case s.replaced <- struct{}{}:
	default:
	}
}

// Run works until ctx ends.
func (s *Scheduler) Run(ctx context.Context) {
	patientUntil := time.Now().Add(patience)
	for {
		sleep, err := s.step(ctx, time.Now().Before(patientUntil))
		if err != nil && ctx.Err() == nil {
			s.options.Log.Error("a summary could not be stored, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-s.replaced:
		case <-time.After(sleep):
		}
	}
}

// step makes the summaries that are due, and says how long nothing more will be.
func (s *Scheduler) step(ctx context.Context, patient bool) (time.Duration, error) {
	schedules, now := s.schedules.Load(), time.Now()
	states, err := s.states(ctx, *schedules, now)
	if err != nil {
		return longestSleep, err
	}
	var errs []error
	wake := now.Add(longestSleep)
	if !s.announceBars(ctx, patient) {
		wake = now.Add(time.Second)
	}
	for i, schedule := range *schedules {
		due := states[i].Due
		switch {
		case due.After(now):
		case patient && slices.ContainsFunc(clustersOf(schedule.Summary, s.options.Facts()), schedule.awaits):
			due = now.Add(time.Second)
		default:
			// Hundreds may be due at once, and meanwhile this one may have been removed.
			if giveWay(ctx, s.options.Store); s.schedules.Load() != schedules || ctx.Err() != nil {
				return 0, errors.Join(errs...)
			}
			now = time.Now()
			errs, due = append(errs, s.post(ctx, schedule, states[i], now)), schedule.next(now)
		}
		if due.Before(wake) {
			wake = due
		}
	}
	return time.Until(wake), errors.Join(errs...)
}

// announceBars logs what will not be posted, at the start and after each change, so that nobody waits for its time to
// find out. It reports false if that must wait for Slurm's settings.
func (s *Scheduler) announceBars(ctx context.Context, patient bool) bool {
	schedules := s.schedules.Load()
	if schedules == s.announced || !slices.ContainsFunc(*schedules, func(s Schedule) bool { return len(s.Accounts) > 0 }) {
		return true
	}
	var clusters []slurmstate.Cluster
	for _, c := range s.options.Facts().Clusters {
		if clusters = append(clusters, c.Cluster); patient && stillUnread(c) {
			return false
		}
	}
	for _, schedule := range *schedules {
		for _, to := range Barred(schedule.Summary, clusters, func(to chat.Destination) access.Viewer { return s.audience(ctx, schedule, to) }) {
			s.logBar(schedule, to)
		}
	}
	s.announced = schedules
	return true
}

func (s *Scheduler) logBar(schedule Schedule, to chat.Destination) {
	s.options.Log.Warn("a summary is not posted: "+access.NotTheirChannel, "summary", schedule.Name, "to", to)
}

func (s *Scheduler) audience(ctx context.Context, schedule Schedule, to chat.Destination) access.Viewer {
	viewer, err := s.options.Viewer(ctx, to)
	if err != nil {
		s.options.Log.Warn("a summary names nobody, as its audience is unknown", "summary", schedule.Name, "to", to, "error", err)
		return access.Viewer{}
	}
	return viewer
}

// awaits holds until a cluster has been read and, as an account takes in those under it, its accounts have been tried.
func (s Schedule) awaits(c facts.Cluster) bool {
	return stillUnread(c) || len(s.Accounts) > 0 && c.Failure == nil && c.Snapshot.Live && c.Snapshot.HasAccounting && c.Snapshot.Policy == nil
}

func stillUnread(c facts.Cluster) bool {
	if c.Failure != nil || c.Snapshot == nil {
		return c.Failure == nil
	}
	return c.Snapshot.AwaitsJobs()
}

// states returns each schedule's. One that is new or has other times starts from now, so it has missed nothing.
func (s *Scheduler) states(ctx context.Context, schedules []Schedule, now time.Time) ([]store.SummaryState, error) {
	var stored, changed []store.SummaryState
	err := s.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		stored, err = tx.SummaryStates()
		return err
	})
	if err != nil {
		return nil, err
	}
	states := make([]store.SummaryState, len(schedules))
	for i, schedule := range schedules {
		states[i] = store.SummaryState{Name: schedule.Name, Since: now}
		if at := slices.IndexFunc(stored, func(s store.SummaryState) bool { return s.Name == schedule.Name }); at >= 0 {
			states[i] = stored[at]
			stored = slices.Delete(stored, at, at+1)
		}
		if setAhead(states[i], schedule, now) {
			next := schedule.next(now)
			states[i].Schedule, states[i].Since = "", next.Add(-schedule.next(next).Sub(next))
			if states[i].Since.After(now) {
				states[i].Since = now
			}
		}
		if states[i].Schedule != schedule.key() {
			states[i].Schedule, states[i].Due = schedule.key(), schedule.next(now)
			changed = append(changed, states[i])
		}
	}
	if len(changed)+len(stored) == 0 {
		return states, nil
	}
	return states, s.options.Store.Write(ctx, func(tx *store.Tx) error {
		var errs []error
		for _, state := range changed {
			errs = append(errs, tx.SaveSummaryState(state))
		}
		for _, removed := range stored {
			errs = append(errs, tx.DeleteSummaryState(removed.Name))
		}
		return errors.Join(errs...)
	})
}

// setAhead reports whether a state was made by a clock that has since been put back. A small step back does not count,
// as it would repeat the summary that was just posted.
func setAhead(state store.SummaryState, schedule Schedule, now time.Time) bool {
	lead := state.Since.Sub(now)
	return lead > late || lead <= 0 && state.Schedule == schedule.key() && state.Due.After(schedule.next(now))
}

// post stores the messages together with the next due time, which lies ahead however many were missed.
func (s *Scheduler) post(ctx context.Context, schedule Schedule, state store.SummaryState, now time.Time) error {
	gathered := gather(ctx, schedule.Summary, s.options.Facts(), s.options.History, state.Since)
	var messages []store.Outgoing
	for _, address := range schedule.To {
		to, err := chat.ParseDestination(address.Platform + ":" + address.ID)
		if err != nil {
			return fmt.Errorf("summary %q: %w", schedule.Name, err)
		}
		viewer := s.audience(ctx, schedule, to)
		if gathered.isKeptFrom(viewer) {
			s.logBar(schedule, to)
			continue
		}
		reply := gathered.report(viewer.Redact).Reply(0)
		reply.Footer = gathered.times()
		if now.Sub(state.Due) >= late {
			reply.Addf("This is late: a summary was due at %s.", state.Due)
		}
		messages = append(messages, store.Outgoing{
			To: to, Reply: reply, Origin: store.FromSummary + schedule.Name, At: now, Discloses: gathered.disclosures(viewer),
		})
	}
	state.Since, state.Due = now, schedule.next(now)
	return s.options.Store.Write(ctx, func(tx *store.Tx) error {
		for _, message := range messages {
			if err := tx.Supersede(message); err != nil {
				return err
			}
		}
		return tx.SaveSummaryState(state)
	})
}

// times is a footer that stays true while the message waits, as an age would not.
func (m material) times() chat.Text {
	var times []chat.Text
	for _, c := range m.clusters {
		switch name, s := c.Clusters[0].Name, c.Clusters[0].Snapshot; {
		case s == nil:
			times = append(times, chat.Textf("%s · %s", name, m.now))
		case !s.Live:
			times = append(times, chat.Textf("%s · saved %s", name, s.NodesAt))
		case !s.Queue.At.IsZero() && s.NodesAt.Sub(s.Queue.At) > time.Minute:
			times = append(times, chat.Textf("%s · nodes %s, jobs %s", name, s.NodesAt, s.Queue.At))
		default:
			times = append(times, chat.Textf("%s · %s", name, s.NodesAt))
		}
	}
	return chat.Join(times, "; ")
}
