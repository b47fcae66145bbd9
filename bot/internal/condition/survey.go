package condition

import (
	"iter"
	"sync"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// Survey measures conditions on one cluster at one moment. Conditions that differ only in their number share the work.
type Survey struct {
	slurmstate.Cluster
	Now time.Time
	// Past may be set before anything is measured. Without it, only the queue tells of failed jobs.
	Past       Past
	thresholds slurmstate.Thresholds
	// public is the cluster as anyone may see it. That takes a copy of the queue, so it is made only for a message.
	public func() facts.Facts
	// registered is onceRegistered of the snapshot.
	registered func() *slurmstate.Snapshot

	// asker is whose limits a request follows. It is nil for a rule, which goes by the hardware.
	asker *slurmstate.Standing

	// muted holds the nodes of which rules are to say nothing.
	muted map[string]bool

	readings map[string]reading
	// These hold the work that different readings share.
	ledgers  map[string]*ledger
	failures map[time.Duration]*facts.Ended
	wastes   map[[2]string]*slurmstate.Waste
}

// reading is a condition's figure. Subjects that have no count read 1 where they hold.
type reading struct {
	// blind says why there is no figure.
	blind chat.Text
	// absent is set when that is because the cluster has nothing that the condition could be about.
	absent bool
	figure int
	// total is how many are in scope, for a subject that takes a share.
	total int
	// partial is set where the figure may lack jobs. It can then show that there are many, and never that there are few.
	partial bool
	// doubt is how much higher the figure may be, for unregistered nodes and GPUs whose use Slurm does not show.
	doubt int
	// unread is a doubt too, but one that can last, so it must not keep the other nodes from being told as well again.
	unread int
	// members names the nodes or maintenance windows that were counted, and unsure the nodes that could not be.
	members, unsure []string
	// muted counts the nodes that would be members, were they not muted.
	muted int
	jobs  []*slurmstate.Job
}

func nothingToCount(why chat.Text) reading { return reading{blind: why, absent: true} }

func truth(holds bool) reading {
	if holds {
		return reading{figure: 1}
	}
	return reading{}
}

// NewSurvey measures nothing until it is asked to.
func NewSurvey(cluster slurmstate.Cluster, now time.Time, thresholds slurmstate.Thresholds) *Survey {
	return &Survey{
		Cluster: cluster, Now: now, thresholds: thresholds, readings: map[string]reading{},
		ledgers: map[string]*ledger{}, failures: map[time.Duration]*facts.Ended{},
		wastes:     map[[2]string]*slurmstate.Waste{},
		registered: sync.OnceValue(func() *slurmstate.Snapshot { return onceRegistered(cluster.Snapshot) }),
		public: sync.OnceValue(func() facts.Facts {
			return access.Viewer{}.Redact(facts.Facts{Now: now, Clusters: []facts.Cluster{{Cluster: cluster}}})
		}),
	}
}

// For returns the survey in which a request follows one person's limits. It shares what has been measured.
func (s *Survey) For(asker *slurmstate.Standing) *Survey {
	own := *s
	own.asker = asker
	return &own
}

// Muting returns the survey in which those nodes are not observed. It shares what has been measured, so one survey takes one set.
func (s *Survey) Muting(nodes map[string]bool) *Survey {
	own := *s
	own.muted = nodes
	return &own
}

// Finding is what one good read says about a condition.
type Finding struct {
	// Within a rule's margin, a condition neither holds nor is clear.
	Holds, Clear bool
	// Members names, in order, the nodes or maintenance windows that count towards the condition. Those in Unsure
	// were not observed.
	Members, Unsure []string
	// Slack is how many of those could count, and the condition still be clear.
	Slack int
	// Undecided is set where jobs that may be missing could make it hold, or not.
	Undecided bool
}

// Observe sets a condition's figure against its bound. It reports false where the read does not settle the matter.
func (s *Survey) Observe(c Condition, margin int) (found Finding, known bool) {
	r := s.measure(c)
	holdsAt, clearAt := c.bounds(r.total, margin)
	least, most := r.figure, r.figure+r.doubt
	if c.AtMost {
		least, most, holdsAt, clearAt = -most-r.unread, -least, -holdsAt, -clearAt
	}
	if r.blind != nil || s.awaitsFamily(c) || least < holdsAt && holdsAt <= most {
		return Finding{}, false
	}
	found = Finding{Holds: least >= holdsAt, Clear: most <= clearAt}
	found.Undecided = r.partial && found.Holds == c.AtMost
	if c.AtMost {
		found.Holds = found.Holds && !r.partial && r.figure+r.muted <= -holdsAt
	} else {
		found.Clear = found.Clear && !r.partial
		found.Members, found.Unsure, found.Slack = r.members, r.unsure, max(0, clearAt-most)
	}
	return found, true
}

// Blind says why a condition cannot be measured, or nothing if it can.
func (s *Survey) Blind(c Condition) chat.Text { return s.measure(c).blind }

// Hopeless says why a condition can never come true on this cluster, or nothing if it can.
func (s *Survey) Hopeless(c Condition) chat.Text {
	switch r := s.measure(c); {
	case r.absent && len(s.Snapshot.Skipped) == 0:
		return chat.Textf("On %s, %s.", s.Name, r.blind)
	case r.blind != nil || c.AtMost || c.Subject.hopeless == nil || len(s.Snapshot.Skipped) > 0:
		return nil
	}
	return c.Subject.hopeless(s, c)
}

func (s *Survey) measure(c Condition) reading {
	c.Count, c.Share, c.AtMost, c.Cluster = 0, nil, false, ""
	key := c.String()
	if c.Subject.name == fitName {
		key += s.askerKey()
	}
	if c.Subject.ofNodes && len(s.muted) > 0 {
		key += "\nmuted"
	}
	r, measured := s.readings[key]
	if !measured {
		r = s.measureAnew(c)
		s.readings[key] = r
	}
	return r
}

// source is what must have been read before a subject can be measured. Each takes in those before it.
type source uint8

const (
	anyOutcome source = iota
	goodRead
	someNodes
)

func (s *Survey) measureAnew(c Condition) reading {
	switch needs := c.Subject.needs; {
	case s.Snapshot == nil && s.Failure == nil:
		return reading{blind: chat.Textf("Slurm has not been read yet")}
	case needs >= goodRead && s.Failure != nil:
		return reading{blind: chat.Textf("Slurm cannot be read")}
	case needs >= goodRead && s.spoiler(c) != nil:
		return reading{blind: chat.Textf("a record cannot be read (%.120s)", s.spoiler(c).String())}
	case needs >= someNodes && len(s.Snapshot.Nodes) == 0:
		return reading{blind: chat.Textf("Slurm lists no nodes")}
	}
	if c.Subject.needs == someNodes && s.awaitsSizes(c) {
		return s.withoutSizes(c)
	}
	return c.Subject.measure(s, c)
}

// scope yields the nodes that a condition's partition, names and GPU type leave. Where it has no GPU type, the
// condition may still be about GPUs, so a node comes with its whole ones. With a size, only those that are known to have it count.
func (s *Survey) scope(c Condition) iter.Seq2[*slurmstate.Availability, slurmstate.GPUClasses] {
	sieve := s.Snapshot.Sieve(c.GPUType, c.Filter)
	all, named := sieve.Availability(c.Partition), slurmstate.ScopeOf("", "", c.Nodes)
	types := typesCounted(sieve, c.GPUType)
	return func(yield func(*slurmstate.Availability, slurmstate.GPUClasses) bool) {
		for i := range all {
			if !named.HasNode(all[i].Node) {
				continue
			}
			gpus := all[i].GPUsOf(types)
			if (c.GPUType == "" || gpus.Total > 0) && !yield(&all[i], gpus) {
				return
			}
		}
	}
}

func typesCounted(sieve *slurmstate.Sieve, gpuType string) []string {
	if gpuType == "" {
		return sieve.Snapshot.GPUTypesMeant("")
	}
	return sieve.Types
}
