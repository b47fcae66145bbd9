// Package alert tells channels and people when something comes true: rules from the config, and personal watches.
//
// After each poll a survey measures conditions, the pure function step decides what is news, and each change of state
// is stored in one transaction with its message. Job watches follow the same path with their own step, follow.
package alert

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/clock"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// These bound the wait for a store that another program is reading. A poll that gives up has changed nothing, so the
// next one finds the same news.
const (
	observeTimeout = 2 * time.Minute
	commandTimeout = 20 * time.Second
)

// Options is what an Engine needs. One that only answers `alerts` needs no Viewer or Jobs.
type Options struct {
	Store *store.Store
	Rules []Rule
	// Nameless is set when the only cluster has no name in the config, so that its name changes when Slurm is first read.
	Nameless bool
	// Watches must have its defaults filled in.
	Watches config.Watches
	// Thresholds default to pestat's, and Zone, which quiet hours are in, to the machine's.
	Thresholds slurmstate.Thresholds
	Zone       *time.Location
	Viewer     func(context.Context, chat.Destination) (access.Viewer, error)
	// Jobs finds the cluster of that name, or returns nil.
	Jobs func(cluster string) JobSource
	// History has the failed jobs that the controller has forgotten. It may be nil.
	History History
	// Centre is what `alerts` tells of besides rules. It may be nil.
	Centre func() Centre
	// Health is reported to, and Faults is what `alerts` reads, which may be another process's. Either may be nil.
	Health *health.State
	Faults func() ([]health.Fault, error)
	// Clock doubts a leap before a watch or a mute expires by it.
	Clock *clock.Guard
	// Now defaults to time.Now, whose monotonic reading is what times `for` and `rearm`. Log defaults to none.
	Now func() time.Time
	Log *slog.Logger
}

// Engine runs rules and watches. It is safe for concurrent use.
type Engine struct {
	options Options
	started time.Time

	// mu guards the four below, and is never held while waiting.
	mu     sync.Mutex
	rules  []Rule
	latest map[string]slurmstate.Cluster
	// readSince has the first of each cluster's unbroken reads of all jobs.
	readSince map[string]time.Time
	// troubles holds each lasting trouble's text, so that it is logged once and not at every poll.
	troubles map[string]string

	// stepping guards progress, from a step until it is stored. Watches have no timers, and live in the store alone.
	stepping sync.Mutex
	progress map[store.RuleKey]progress

	// following has a *sync.Mutex for each cluster, held while its watches on jobs are advanced.
	following sync.Map
}

// New returns an Engine that carries on from the states in the store.
func New(options Options) (*Engine, error) {
	options.Log = cmp.Or(options.Log, slog.New(slog.DiscardHandler))
	options.Zone = cmp.Or(options.Zone, time.Local)
	options.Thresholds = cmp.Or(options.Thresholds, slurmstate.DefaultThresholds())
	if options.Jobs == nil {
		options.Jobs = func(string) JobSource { return nil }
	}
	if options.Centre == nil {
		options.Centre = func() Centre { return Centre{} }
	}
	if options.Now == nil {
		options.Now = time.Now
	}
	e := &Engine{
		options: options, started: options.Now(), rules: options.Rules,
		latest: map[string]slurmstate.Cluster{}, readSince: map[string]time.Time{}, troubles: map[string]string{},
	}
	err := options.Store.Read(context.Background(), func(tx *store.Tx) (err error) {
		e.progress, err = loadProgress(tx)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("reading the state of alerts: %w", err)
	}
	return e, nil
}

// SetRules replaces the rules from the next poll on. Those that are unchanged keep their state.
func (e *Engine) SetRules(rules []Rule) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.rules = rules
}

func (e *Engine) currentRules() []Rule {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.rules
}

func (e *Engine) survey(cluster slurmstate.Cluster, now time.Time) *condition.Survey {
	return condition.NewSurvey(cluster, now, e.options.Thresholds)
}

// Observe takes the outcome of a poll, good or failed. Calls for one cluster must not overlap.
func (e *Engine) Observe(ctx context.Context, cluster slurmstate.Cluster) {
	e.mu.Lock()
	e.noteQueue(cluster)
	e.latest[cluster.Name] = cluster
	e.mu.Unlock()

	bounded, cancel := context.WithTimeout(ctx, observeTimeout)
	defer cancel()
	s := e.survey(cluster, e.options.Now())
	s.Past = e.past(bounded, cluster.Name)
	e.reportBlindness(s)
	err := errors.Join(e.observeRules(bounded, s), e.observeWatches(bounded, s))
	if ctx.Err() == nil {
		e.logOnce(slog.LevelError, "alerts and watches are held back on "+cluster.Name, err)
	}
}

// logOnce logs a trouble when it begins or changes. A nil error ends it.
func (e *Engine) logOnce(level slog.Level, what string, err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if err == nil {
		delete(e.troubles, what)
	} else if e.troubles[what] != err.Error() {
		e.troubles[what] = err.Error()
		e.options.Log.Log(context.Background(), level, what, "cause", err)
	}
}

func (e *Engine) lastSeen(cluster string) slurmstate.Cluster {
	e.mu.Lock()
	defer e.mu.Unlock()
	return e.latest[cluster]
}

// settingsPatience is how long after the start a cluster's settings may still come. Over REST they never do.
const settingsPatience = 5 * time.Minute

// Known reports whether enough of a cluster has been read since the start to tell who may see its jobs.
func (e *Engine) Known(cluster string) bool {
	s := e.lastSeen(cluster).Snapshot
	return s != nil && (s.Settings != nil && !s.Settings.AwaitsAccounting() || !s.Live || e.options.Now().Sub(e.started) >= settingsPatience)
}

// Holds judges a waiting message's premise by the latest poll.
func (e *Engine) Holds(premise store.Premise) slurmstate.Optional[bool] {
	when, err := condition.Parse(premise.Condition)
	if err != nil {
		return slurmstate.Some(false)
	}
	s := e.survey(e.lastSeen(premise.Cluster), e.options.Now())
	if premise.Login != "" && s.Snapshot != nil {
		s = s.For(s.Snapshot.Standing(premise.Login))
	}
	o, known := s.Observe(when, 0)
	return slurmstate.KnownIf(o.Holds, known)
}

// Withdraw removes a message that is no longer true, and puts its watch or rule back as if it had not fired.
func (e *Engine) Withdraw(ctx context.Context, message store.Queued) error {
	premise := *message.Premise
	e.stepping.Lock()
	defer e.stepping.Unlock()
	key := store.RuleKey{Rule: premise.Rule, Cluster: e.keyOf(premise.Cluster), To: message.To}
	// It may have arrived unrecorded, and then its readers are owed the recovery. Or it may not, and then they are
	// owed the news if that comes true again first. So it waits for either.
	mayHaveArrived := message.Unconfirmed || !message.At.After(e.started)
	if rule := findRule(e.currentRules(), premise.Rule); rule != nil && rule.policy.Recovery && mayHaveArrived {
		if e.progress[key].state.On && e.lastSeen(premise.Cluster).Name != "" {
			return store.ErrUndecided
		}
		premise.Rule, key.Rule, message.Premise = "", "", &premise
	}
	err := e.options.Store.Write(ctx, func(tx *store.Tx) error {
		return errors.Join(tx.Withdraw(message), tx.SaveRuleState(store.RuleState{RuleKey: key}))
	})
	if err == nil {
		delete(e.progress, key)
	}
	return err
}
