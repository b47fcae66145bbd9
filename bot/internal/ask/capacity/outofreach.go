package capacity

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// reachCount is idle GPUs or CPUs that one cause puts out of reach.
type reachCount struct {
	Cluster string `json:"cluster"`
	Cause   string `json:"cause"`
	Count   int    `json:"count"`
	cause   reachCause
}

// reachCause is an obstacle and, for a node that is out of service, the flag that says why.
type reachCause struct {
	obstacle slurmstate.Obstacle
	flag     slurmstate.NodeFlag
}

// reachCounts adds up what is out of reach, by cause.
type reachCounts []reachCount

func (r *reachCounts) add(cluster string, cause reachCause, count int) {
	if count == 0 {
		return
	}
	at := slices.IndexFunc(*r, func(c reachCount) bool { return c.Cluster == cluster && c.cause == cause })
	if at < 0 {
		_, key, _ := cause.describe()
		at, *r = len(*r), append(*r, reachCount{Cluster: cluster, Cause: key, cause: cause})
	}
	(*r)[at].Count += count
}

func causeOn(a *slurmstate.Availability) reachCause {
	cause := reachCause{obstacle: a.Obstacle}
	for _, flag := range a.Node.State {
		if a.Obstacle == slurmstate.OutOfService && !(slurmstate.NodeState{flag}).TakesJobs() &&
			(flag != slurmstate.NodeNotResponding || a.Node.State.Silent()) {
			cause.flag = flag
			break
		}
	}
	return cause
}

// reservedCause is for reserved GPUs, which a node can have beside free or stranded ones.
func reservedCause(a *slurmstate.Availability) reachCause {
	if a.Obstacle == slurmstate.HeldForUser {
		return reachCause{obstacle: a.Obstacle}
	}
	return reachCause{obstacle: slurmstate.InReservation}
}

// describe gives the cause's place in a list, its name in JSON, and its words.
func (c reachCause) describe() (rank int, key string, words chat.Text) {
	switch c.obstacle {
	case slurmstate.NoCPUsLeft:
		return 0, "no_cpus", chat.Textf("with no CPUs left")
	case slurmstate.NoMemoryLeft:
		return 1, "no_memory", chat.Textf("with no RAM left")
	case slurmstate.NoPartitionUp:
		return 3, "no_partition_up", chat.Textf("in no partition that is up")
	case slurmstate.InReservation:
		return 4, "reserved", chat.Textf("reserved")
	case slurmstate.HeldForUser:
		return 5, "held_for_user", chat.Textf("held for one user")
	}
	// An idle node's word, so that drained and draining nodes count together.
	return 2, strings.ToLower(string(c.flag)), phrase.NodeFlagWords(&slurmstate.Node{}, c.flag)
}

// line reads "15 more are idle but out of reach: 4 with no CPUs left, 4 drained", over all clusters.
func (r reachCounts) line(anyFree bool) chat.Text {
	var merged reachCounts
	total := 0
	for _, c := range r {
		total += c.Count
		merged.add("", c.cause, c.Count)
	}
	if total == 0 {
		return nil
	}
	slices.SortStableFunc(merged, func(a, b reachCount) int {
		first, _, _ := a.cause.describe()
		second, _, _ := b.cause.describe()
		return first - second
	})
	parts := make([]chat.Text, len(merged))
	for i, c := range merged {
		_, _, words := c.cause.describe()
		parts[i] = chat.Textf("%d %s", c.Count, words)
	}
	count := chat.Textf("%d", total)
	if anyFree {
		count = chat.Textf("%d more", total)
	}
	return chat.Textf("%s %s idle but out of reach: %s", count, chat.Plural(total, "is", "are"), chat.Join(parts, ", "))
}
