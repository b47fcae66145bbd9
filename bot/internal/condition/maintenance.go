package condition

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// defaultNotice is how near maintenance must be when the condition does not say.
const defaultNotice = 24 * time.Hour

// MaintenanceAhead is `maintenance within 3d`.
var MaintenanceAhead = &Subject{
	name: "maintenance", match: grammar.Says(grammar.Maintenance),
	needs: goodRead, spoiltBy: []slurmstate.SkipKind{slurmstate.SkippedReservation}, measure: (*Survey).measureMaintenance,
	describe: (*Survey).describeMaintenance,
	read: func(s *grammar.Sentence, c *Condition) {
		takePlace(s, c)
		s.Take(grammar.Maintenance, grammar.Below, grammar.AtMost, grammar.Planned)
		c.Span = s.Duration(defaultNotice)
	},
	argument: func(c Condition) string { return "within " + grammar.DurationWord(c.Span) },
	standing: func(s *Survey, c Condition, r reading) chat.Text {
		if r.figure > 0 {
			return s.windowLine(s.maintenance(c)[0])
		}
		return chat.Textf("No maintenance is due within %s%s", c.Span, whereabouts(c))
	},
}

func (s *Survey) measureMaintenance(c Condition) reading {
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
func (s *Survey) maintenance(c Condition) []slurmstate.Reservation {
	var windows []slurmstate.Reservation
	scope := slurmstate.ScopeOf(c.Partition, c.GPUType, c.Nodes)
	for _, r := range s.Snapshot.Reservations {
		if r.IsMaintenance() && r.End.After(s.Now) && r.Start.Sub(s.Now) <= c.Span && scope.Touches(s.Snapshot, &r) {
			windows = append(windows, r)
		}
	}
	slices.SortStableFunc(windows, func(a, b slurmstate.Reservation) int { return a.Start.Compare(b.Start) })
	return windows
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

func (s *Survey) describeMaintenance(c Condition, n News) chat.Reply {
	var lines []chat.Text
	for _, window := range s.maintenance(c) {
		if n.Kind == Repeated || slices.Contains(n.Added, windowKey(window)) {
			lines = append(lines, s.windowLine(window))
		}
	}
	for _, key := range n.Gone {
		lines = append(lines, chat.Textf("The maintenance set for %s is over, moved or called off", windowStart(key)))
	}
	if len(lines) == 0 {
		return chat.Reply{Headline: s.Standing(c)}
	}
	reply := chat.Reply{Headline: lines[0]}
	phrase.AddCapped(&reply, lines[1:])
	if len(n.Added) > 0 || n.Kind == Repeated {
		reply.Addf("Jobs whose time limit reaches into it wait until it is over.")
	}
	return reply
}

// windowLine leaves out the reservation's name, which Slurm makes from a login unless it is given one.
func (s *Survey) windowLine(window slurmstate.Reservation) chat.Text {
	nodes := chat.Count(len(window.Nodes), "node")
	if window.Start.After(s.Now) {
		return chat.Textf("Maintenance takes %s from %s to %s", nodes, window.Start, window.End)
	}
	return chat.Textf("Maintenance has %s until %s", nodes, window.End)
}

// nodesInMaintenance goes by the reservations, as a node's own flag can lag.
func (s *Survey) nodesInMaintenance() map[string]bool {
	nodes := map[string]bool{}
	for _, window := range s.maintenance(Condition{}) {
		for _, name := range window.Nodes {
			nodes[name] = true
		}
	}
	return nodes
}
