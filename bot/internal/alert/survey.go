package alert

import (
	"sync"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// nodesOutOfService is the subject of a watch on nodes. It cannot be typed, and is never stored.
const nodesOutOfService command.Subject = "nodes out of service"

// survey measures conditions on one cluster at one moment. Conditions that differ only in their number share the work.
type survey struct {
	slurmstate.Cluster
	now        time.Time
	thresholds slurmstate.Thresholds
	// public is the cluster as anyone may see it. That takes a copy of the queue, so it is made only for a message.
	public func() answer.Facts
	// registered is onceRegistered of the snapshot.
	registered func() *slurmstate.Snapshot

	readings     map[string]reading
	availability map[string][]slurmstate.Availability
	tallies      map[[2]string]queueTally
}

// reading is a condition's figure. Subjects that have no count read 1 where they hold.
type reading struct {
	// blind says why there is no figure.
	blind chat.Text
	// absent is set when that is because the cluster has nothing that the condition could be about.
	absent bool
	figure int
	// doubt is how much higher the figure may be, for unregistered nodes and GPUs whose use Slurm does not show.
	doubt int
	// members names the nodes or maintenance windows that were counted, and unsure the nodes that could not be.
	members, unsure []string
	longestWaiting  *slurmstate.Job
}

func nothingToCount(why chat.Text) reading { return reading{blind: why, absent: true} }

func truth(holds bool) reading {
	if holds {
		return reading{figure: 1}
	}
	return reading{}
}

func (e *Engine) survey(cluster slurmstate.Cluster, now time.Time) *survey {
	return &survey{
		Cluster: cluster, now: now, thresholds: e.options.Thresholds,
		readings: map[string]reading{}, availability: map[string][]slurmstate.Availability{}, tallies: map[[2]string]queueTally{},
		registered: sync.OnceValue(func() *slurmstate.Snapshot { return onceRegistered(cluster.Snapshot) }),
		public: sync.OnceValue(func() answer.Facts {
			return access.Viewer{}.Redact(answer.Facts{Now: now, Clusters: []answer.Cluster{{Cluster: cluster}}})
		}),
	}
}

// observe sets a condition's figure against its bound. It reports false where the read does not settle the matter.
func (s *survey) observe(c command.Condition, margin int) (o observation, known bool) {
	r, bound := s.measure(c), c.Count
	if !counted(c.Subject) {
		bound = 1
	}
	least, most := r.figure, r.figure+r.doubt
	if c.AtMost {
		least, most, bound = -most, -least, -bound
	}
	if r.blind != nil || least < bound && bound <= most {
		return observation{}, false
	}
	o = observation{now: s.now, holds: least >= bound, clear: most <= bound-max(1, margin)}
	if !c.AtMost {
		o.members, o.unsure = r.members, r.unsure
	}
	return o, true
}

func (s *survey) measure(c command.Condition) reading {
	c.Count, c.AtMost, c.Cluster = 0, false, ""
	key := c.String()
	r, measured := s.readings[key]
	if !measured {
		r = s.measureAnew(c)
		s.readings[key] = r
	}
	return r
}

func (s *survey) measureAnew(c command.Condition) reading {
	switch {
	case s.Snapshot == nil && s.Failure == nil:
		return reading{blind: chat.Textf("Slurm has not been read yet")}
	case c.Subject == command.Unreachable:
		return truth(s.Failure != nil)
	case s.Failure != nil:
		return reading{blind: chat.Textf("Slurm cannot be read")}
	case c.Subject == command.PendingCount || c.Subject == command.LongestWait:
		return s.measureQueue(c)
	case len(s.Snapshot.Skipped) > 0:
		// It may be the very node, or the reservation or partition that keeps a GPU from being free.
		return reading{blind: chat.Textf("a record cannot be read (%.120s)", s.Snapshot.Skipped[0])}
	case c.Subject == command.MaintenanceAhead:
		return s.measureMaintenance(c)
	case len(s.Snapshot.Nodes) == 0:
		return reading{blind: chat.Textf("Slurm lists no nodes")}
	case c.Subject == command.RequestFits:
		return s.measureFit(c)
	case countsNodes(c.Subject):
		return s.measureNodes(c)
	}
	return s.measureCapacity(c)
}

// footer gives a time and not an age, since the message may wait before it is sent and is read later still.
func (s *survey) footer(source chat.Text) chat.Text {
	if s.Snapshot != nil && !s.Snapshot.Live && s.Failure == nil {
		return chat.Textf("%s · %s · saved %s", source, s.Name, s.Snapshot.NodesAt)
	}
	return chat.Textf("%s · %s · %s", source, s.Name, s.now)
}

// counted reports whether a subject's conditions have a Count.
func counted(subject command.Subject) bool {
	switch subject {
	case command.LongestWait, command.RequestFits, command.MaintenanceAhead, command.Unreachable:
		return false
	}
	return true
}

func countsNodes(subject command.Subject) bool {
	switch subject {
	case command.NodesDown, command.NodesDrained, command.NodesFlagged, nodesOutOfService:
		return true
	}
	return false
}

// offersCapacity reports whether news of the condition invites people to submit, and so misleads once it is stale.
func offersCapacity(c command.Condition) bool {
	return c.Subject == command.RequestFits || !c.AtMost && (c.Subject == command.FreeGPUCount || c.Subject == command.FreeCPUCount)
}
