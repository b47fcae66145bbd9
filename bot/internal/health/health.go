// Package health is the one account of what keeps the bot from telling people: Slurm, rules that cannot be judged, the
// platforms and the store. The parts report to a State, and /readyz, the metrics, `doctor`, `alerts` and the Herald read it.
package health

import (
	"cmp"
	"maps"
	"slices"
	"sync"
	"time"
)

// Kind is a sort of thing that can fail. It is stored, so its values must not change.
type Kind string

// The kinds, and what a Check's Of and What are for each.
const (
	Slurm    Kind = "slurm"    // a cluster
	Rule     Kind = "rule"     // a cluster, and a rule's name or JobWatches
	Platform Kind = "platform" // a platform, and Questions or Posts
	Channel  Kind = "channel"  // a destination of alerts
	Store    Kind = "store"
)

// What a Check can be about, besides a rule.
const (
	JobWatches = "watches of jobs"
	Questions  = "questions"
	Posts      = "posts"
)

const (
	// Lasting is how long a fault goes on before people are told.
	Lasting = 5 * time.Minute
	// Hiccup is how long a platform may fail before that is a fault.
	Hiccup = time.Minute
)

// Check is one thing that works or does not.
type Check struct {
	Kind Kind   `json:"kind"`
	Of   string `json:"of"`
	What string `json:"what"`
}

// Fault is a check that fails.
type Fault struct {
	Check
	// Name is Of as people know it. The two differ for a cluster that takes its name from Slurm.
	Name  string    `json:"name"`
	Cause string    `json:"cause"`
	Since time.Time `json:"since"`
	// Grace is how long it must last to count.
	Grace time.Duration `json:"-"`
	// Stuck is set when only someone at the bot's host can end it.
	Stuck bool `json:"stuck"`
}

// State is safe for concurrent use. Its zero value knows nothing, and a nil one ignores reports.
type State struct {
	mu sync.Mutex
	// checks has no entry for what is unknown, and one with no Since for what works.
	checks map[Check]Fault
}

// Fail reports a fault. One that goes on keeps its Since.
func (s *State) Fail(f Fault) {
	s.update(func() {
		f.Name, f.Since = cmp.Or(f.Name, f.Of), s.checks[f.Check].Since
		if f.Since.IsZero() {
			f.Since = time.Now()
		}
		s.checks[f.Check] = f
	})
}

// Pass reports that a check works. name is as in Fault, and may be "".
func (s *State) Pass(c Check, name string) {
	s.update(func() { s.checks[c] = Fault{Check: c, Name: cmp.Or(name, c.Of)} })
}

// Forget makes checks unknown, which is neither a fault nor the end of one.
func (s *State) Forget(which func(Check) bool) {
	s.update(func() { maps.DeleteFunc(s.checks, func(c Check, _ Fault) bool { return which(c) }) })
}

func (s *State) update(change func()) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.checks == nil {
		s.checks = map[Check]Fault{}
	}
	change()
}

// Faults lists those that have outlasted their grace.
func (s *State) Faults() []Fault {
	return slices.DeleteFunc(s.all(), func(f Fault) bool { return !f.Counts() })
}

// Known lists the checks of a kind that have been reported on, failing or not.
func (s *State) Known(kind Kind) []Fault {
	return slices.DeleteFunc(s.all(), func(f Fault) bool { return f.Kind != kind })
}

// Counts reports whether this is a fault that has outlasted its grace.
func (f Fault) Counts() bool { return f.hasLasted(f.Grace) }

func (f Fault) hasLasted(d time.Duration) bool { return !f.Since.IsZero() && time.Since(f.Since) >= d }

func (s *State) all() (checks []Fault) {
	s.update(func() { checks = slices.Collect(maps.Values(s.checks)) })
	slices.SortFunc(checks, func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Of, b.Of), cmp.Compare(a.What, b.What))
	})
	return checks
}
