package alert

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// maxLines is how many nodes, causes or jobs a message lists before it counts the rest.
const maxLines = 6

// describe words news of a condition. It names no person and no job, so any audience may have it.
func (s *survey) describe(c command.Condition, n news) chat.Reply {
	reply := chat.Reply{Headline: s.standing(c)}
	switch {
	case countsNodes(c.Subject) && !c.AtMost:
		return s.describeNodes(c, n)
	case c.Subject == command.MaintenanceAhead:
		return s.describeMaintenance(c, n)
	case n.kind == recovered && counted(c.Subject):
		reply.Headline = chat.Textf("Cleared: %s", reply.Headline)
		reply.Addf("`%s` no longer holds.", c)
	case n.kind == recovered:
	case c.Subject == command.Unreachable:
		reply.Addf("%.300s", s.Failure)
		reply.Addf("Other alerts and watches wait until it answers again.")
	case c.Subject == command.RequestFits:
		reply.Blocks = s.placement(c)
	case offersCapacity(c) || c.Subject == command.StrandedGPUCount && !c.AtMost:
		s.addSupplies(&reply, c)
		reply.Offer("Look now", s.freeWords(c))
	}
	return reply
}

// standing says in one line what a condition's figure is now.
func (s *survey) standing(c command.Condition) chat.Text {
	r := s.measure(c)
	if r.blind != nil {
		return chat.Textf("I cannot tell, as %s", r.blind)
	}
	verb, place := chat.Plural(r.figure, "is", "are"), whereabouts(c)
	figure := chat.Textf("%d", r.figure)
	if r.doubt > 0 {
		figure = chat.Textf("%d to %d", r.figure, r.figure+r.doubt)
	}
	switch holds := r.figure > 0; {
	case c.Subject == command.FreeGPUCount || c.Subject == command.FreeCPUCount:
		return chat.Textf("%s %s %s free%s", figure, resource(c, r.figure), verb, place)
	case c.Subject == command.StrandedGPUCount:
		return chat.Textf("%s %s %s stranded%s, idle for want of CPUs or memory", figure, resource(c, r.figure), verb, place)
	case c.Subject == command.PendingCount:
		return chat.Textf("%s %s waiting%s", chat.Count(r.figure, "job"), verb, place)
	case countsNodes(c.Subject):
		return chat.Textf("%s %s %s%s", chat.Count(r.figure, "node"), verb, troubleWord(c.Subject), place)
	case c.Subject == command.LongestWait && r.longestWaiting == nil:
		return chat.Textf("No job is waiting for its turn%s", place)
	case c.Subject == command.LongestWait:
		return chat.Textf("The longest wait%s is %s", place, s.waited(r.longestWaiting))
	case c.Subject == command.RequestFits && holds:
		return chat.Textf("There is room for %s now", command.FitWords(c.Want))
	case c.Subject == command.RequestFits:
		return chat.Textf("There is no room for %s now", command.FitWords(c.Want))
	case c.Subject == command.MaintenanceAhead && holds:
		return s.windowLine(s.maintenance(c)[0])
	case c.Subject == command.MaintenanceAhead:
		return chat.Textf("No maintenance is due within %s%s", c.Span, place)
	case holds:
		return chat.Textf("Slurm on %s has been unreachable since %s", s.Name, cmp.Or(s.FailingSince, s.now))
	}
	return chat.Textf("Slurm on %s is answering", s.Name)
}

// resource names what a condition counts, to follow the number n.
func resource(c command.Condition, n int) chat.Text {
	if c.Subject == command.FreeCPUCount {
		return chat.Plural(n, "CPU", "CPUs")
	}
	return chat.Join([]chat.Text{chat.Quote(c.GPUType), chat.Plural(n, "GPU", "GPUs")}, " ")
}

// whereabouts starts with a space, unless it is empty.
func whereabouts(c command.Condition) (place chat.Text) {
	if c.OnOneNode {
		place = chat.Textf(" on one node")
	}
	if len(c.Nodes) > 0 {
		place = chat.Textf("%s on %s", place, hostlist(c.Nodes))
	}
	if c.Partition != "" {
		place = chat.Textf("%s in %s", place, c.Partition)
	}
	return place
}

// hostlist keeps to about a line, however scattered the names are.
func hostlist(names []string) chat.Text { return answer.HostsWithin(names, 80) }

func (s *survey) addSupplies(reply *chat.Reply, c command.Condition) {
	var parts []supply
	for part := range s.supplies(c) {
		if part.figure > 0 && (!c.OnOneNode || part.figure >= c.Count) {
			parts = append(parts, part)
		}
	}
	slices.SortStableFunc(parts, func(a, b supply) int { return b.figure - a.figure })
	shown := min(len(parts), maxLines)
	columns := []chat.Column{{MaxWidth: 18}, {Right: true}, {Right: true}, {Right: true}}
	reply.AddTable(columns, shown, chat.AllPages, func(i int) []chat.Text {
		part := parts[i]
		row := []chat.Text{chat.Quote(part.Node.Name), nil, chat.Count(part.FreeCPUs, "CPU"), nil}
		if c.Subject != command.FreeCPUCount {
			row[1] = chat.Count(part.figure, "GPU")
		}
		if part.FreeMemory.Known {
			row[3] = chat.Textf("%s", part.FreeMemory.Value)
		}
		return row
	})
	if rest := len(parts) - shown; rest > 0 {
		reply.Addf("… and %d more %s", rest, chat.Plural(rest, "node", "nodes"))
	}
}

// placement is the answer to `fit` below its headline: the nodes, the sbatch line and what to beware of.
func (s *survey) placement(c command.Condition) []chat.Block {
	return answer.To(command.Request{Question: command.Fit{Want: c.Want}}, s.public()).Reply.Blocks
}

// freeWords asks for what a capacity condition counts, with the conditions and the demand that a message leaves out.
func (s *survey) freeWords(c command.Condition) string {
	words := []string{string(c.Subject)}
	if c.GPUType != "" {
		words = append(words, c.GPUType)
	}
	if c.Partition != "" {
		words = append(words, "in", c.Partition)
	}
	return strings.Join(append(words, "on", s.Name), " ")
}

func whyWaiting(job *slurmstate.Job) chat.Text {
	reason, _ := answer.PendingReason(job)
	return chat.Textf("Job %s (%s) in %s: %s", job.Label(), job.User, job.Partition, reason)
}

// addCapped adds the first few lines, and says how many it left out.
func addCapped(reply *chat.Reply, lines []chat.Text) {
	shown := min(len(lines), maxLines)
	reply.Add(lines[:shown]...)
	if shown < len(lines) {
		reply.Addf("… and %d more", len(lines)-shown)
	}
}
