package alert

import (
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// scope yields the nodes that a condition's partition, names and GPU type leave. Where it has no GPU type, the
// condition may still be about GPUs, so a node comes with its whole ones.
func (s *survey) scope(c command.Condition) iter.Seq2[*slurmstate.Availability, slurmstate.GPUClasses] {
	all, measured := s.availability[c.Partition]
	if !measured {
		all = s.Snapshot.Availability(c.Partition)
		s.availability[c.Partition] = all
	}
	types, named := s.typesMeant(c.GPUType), slurmstate.ScopeOf("", "", c.Nodes)
	return func(yield func(*slurmstate.Availability, slurmstate.GPUClasses) bool) {
		for i := range all {
			if !named.HasNode(all[i].Node) {
				continue
			}
			var gpus slurmstate.GPUClasses
			for _, typed := range all[i].GPUs {
				if slices.Contains(types, typed.Type) {
					gpus.Add(typed.GPUClasses)
				}
			}
			if (c.GPUType == "" || gpus.Total > 0) && !yield(&all[i], gpus) {
				return
			}
		}
	}
}

func (s *survey) typesMeant(word string) []string {
	return slices.DeleteFunc(slices.Clone(s.Snapshot.GPUTypes()), func(t string) bool { return !slurmstate.MatchGPUType(word, t) })
}

// supply is one node's part in a count of GPUs or CPUs.
type supply struct {
	*slurmstate.Availability
	figure, doubt, installed int
}

// supplies yields the nodes that have what a condition counts. It passes over those that belong to some group, unless
// their partition is named.
func (s *survey) supplies(c command.Condition) iter.Seq[supply] {
	return func(yield func(supply) bool) {
		for node, gpus := range s.scope(c) {
			part := supply{node, gpus.Free, gpus.Unknown, gpus.Total}
			switch {
			case node.Restricted && c.Partition == "":
				continue
			case c.Subject == command.FreeCPUCount:
				part = supply{node, node.FreeCPUs, 0, node.Node.UsableCPUs}
			case gpus.Total == 0:
				continue
			case c.Subject == command.StrandedGPUCount:
				part.figure = gpus.Stranded
			}
			switch {
			case !unregistered(node.Node):
			case c.Subject == command.FreeCPUCount:
				part.doubt = node.Node.IdleCPUs()
			default:
				part.doubt += gpus.Unavailable
			}
			if !yield(part) {
				return
			}
		}
	}
}

func (s *survey) measureCapacity(c command.Condition) reading {
	least, most, found := 0, 0, false
	for part := range s.supplies(c) {
		if found = true; c.OnOneNode {
			least, most = max(least, part.figure), max(most, part.figure+part.doubt)
		} else {
			least, most = least+part.figure, most+part.figure+part.doubt
		}
	}
	if !found {
		return nothingToCount(chat.Textf("no node that is open to all has such %s (name the partition, if it is a restricted one)", resource(c, 2)))
	}
	return reading{figure: least, doubt: most - least}
}

// unregistered reports a node that has not been heard from since slurmctld started, as all are for some seconds. It may
// turn out well or not, so it adds doubt and nothing else.
func unregistered(node *slurmstate.Node) bool {
	return node.State.Has(slurmstate.NodeUnknown) && !without(node.State, slurmstate.NodeUnknown).OutOfService()
}

func without(state slurmstate.NodeState, unwanted slurmstate.NodeFlag) slurmstate.NodeState {
	return slices.DeleteFunc(slices.Clone(state), func(flag slurmstate.NodeFlag) bool { return flag == unwanted })
}

// onceRegistered returns the snapshot as it would be if all unregistered nodes turned out well.
func onceRegistered(snapshot *slurmstate.Snapshot) *slurmstate.Snapshot {
	if !slices.ContainsFunc(snapshot.Nodes, func(node slurmstate.Node) bool { return unregistered(&node) }) {
		return snapshot
	}
	contents := snapshot.Contents
	contents.Nodes = slices.Clone(contents.Nodes)
	for i := range contents.Nodes {
		if node := &contents.Nodes[i]; unregistered(node) {
			base := slurmstate.NodeIdle
			if node.AllocatedCPUs > 0 {
				base = slurmstate.NodeMixed
			}
			node.State = slices.Insert(without(node.State, slurmstate.NodeUnknown), 0, base)
		}
	}
	return slurmstate.NewSnapshot(contents)
}

func (s *survey) measureFit(c command.Condition) reading {
	fits := s.Snapshot.Fits(c.Want, s.now)
	if !fits.Known || !fits.Value && s.registered() != s.Snapshot && s.registered().Fits(c.Want, s.now) != fits {
		return reading{blind: chat.Textf("Slurm's output does not settle whether it fits")}
	}
	return truth(fits.Value)
}

func (s *survey) measureNodes(c command.Condition) reading {
	if c.Subject == command.NodesFlagged && (s.Snapshot.AwaitsJobs() || s.Snapshot.Queue.Failure != nil) {
		return reading{blind: chat.Textf("the jobs, which explain a node's load, have not been read")}
	}
	var r reading
	found, graceless := false, s.thresholds
	graceless.Grace = 0
	for node := range s.scope(c) {
		found = true
		switch {
		case unregistered(node.Node) && c.Subject != command.NodesDrained:
			r.unsure, r.doubt = append(r.unsure, node.Node.Name), r.doubt+1
		case ignored(node.Node.Reason, c.Ignore):
		case s.troubled(c.Subject, node.Node):
			r.members = append(r.members, node.Node.Name)
		case c.Subject == command.NodesFlagged && s.seriousProblem(node.Node, graceless) != nil:
			// A new job hides a finding for a while, which is no recovery.
			r.unsure = append(r.unsure, node.Node.Name)
		}
	}
	if !found {
		return nothingToCount(chat.Textf("there is no such node"))
	}
	r.figure = len(r.members)
	return r
}

func (s *survey) troubled(subject command.Subject, node *slurmstate.Node) bool {
	switch subject {
	case command.NodesDown:
		return node.State.Failed()
	case command.NodesDrained:
		return node.State.Has(slurmstate.NodeDrain)
	case command.NodesFlagged:
		return s.seriousProblem(node, s.thresholds) != nil
	}
	return node.State.OutOfService()
}

// seriousProblem leaves out warnings, and states that pass by themselves such as cleaning up after a job.
func (s *survey) seriousProblem(node *slurmstate.Node, thresholds slurmstate.Thresholds) *slurmstate.Problem {
	for _, p := range s.Snapshot.Problems(node, thresholds, s.now) {
		if p.Red && (p.Kind != slurmstate.ProblemState || node.State.OutOfService()) {
			return &p
		}
	}
	return nil
}

func ignored(reason string, words []string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(reason), strings.ToLower(word)) })
}

func (s *survey) measureMaintenance(c command.Condition) reading {
	if !s.Snapshot.HasReservations {
		return reading{blind: chat.Textf("the reservations have not been read")}
	}
	var members []string
	for _, window := range s.maintenance(c) {
		members = append(members, windowKey(window))
	}
	r := truth(len(members) > 0)
	r.members = members
	return r
}

// maintenance lists the windows that have begun or soon will, on any node that the condition covers.
func (s *survey) maintenance(c command.Condition) []slurmstate.Reservation {
	var windows []slurmstate.Reservation
	for _, r := range s.Snapshot.Reservations {
		if r.IsMaintenance() && r.End.After(s.now) && r.Start.Sub(s.now) <= c.Span && s.touches(c, r.Nodes) {
			windows = append(windows, r)
		}
	}
	slices.SortStableFunc(windows, func(a, b slurmstate.Reservation) int { return a.Start.Compare(b.Start) })
	return windows
}

func (s *survey) touches(c command.Condition, nodes []string) bool {
	if c.Partition == "" && c.GPUType == "" && len(c.Nodes) == 0 {
		return true
	}
	for node := range s.scope(c) {
		if slices.Contains(nodes, node.Node.Name) {
			return true
		}
	}
	return false
}

// windowKey has the start in it, so that a window that moves or recurs is news again.
func windowKey(r slurmstate.Reservation) string {
	return fmt.Sprintf("%s %s", r.Start.UTC().Format(time.RFC3339), r.Name)
}

func windowStart(key string) time.Time {
	text, _, _ := strings.Cut(key, " ")
	start, _ := time.Parse(time.RFC3339, text) // written by windowKey
	return start
}
