package command

import (
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Subject is what a condition is about.
type Subject string

// The subjects, as they are typed.
const (
	FreeGPUCount     Subject = "free gpus"
	FreeCPUCount     Subject = "free cpus"
	StrandedGPUCount Subject = "stranded gpus"
	PendingCount     Subject = "pending jobs"
	LongestWait      Subject = "longest wait"
	RequestFits      Subject = "fit"
	NodesDown        Subject = "nodes down"
	NodesDrained     Subject = "nodes drained"
	NodesFlagged     Subject = "nodes flagged"
	MaintenanceAhead Subject = "maintenance"
	Unreachable      Subject = "slurm unreachable"
)

// Condition is the language of `watch` and of an alert's `when`. It holds or fails for each cluster apart.
type Condition struct {
	Subject Subject
	// Count bounds a counted subject: from above if AtMost is set, else from below. Both include the bound.
	Count  int
	AtMost bool
	// Span is the least LongestWait, or how near MaintenanceAhead must be.
	Span time.Duration

	Cluster, Partition, GPUType string
	// Nodes keeps only these nodes. OnOneNode takes the best single node in place of the sum.
	Nodes     []string
	OnOneNode bool
	// Ignore passes over nodes whose reason contains any of these, whatever the case.
	Ignore []string

	Want slurmstate.Want
}

// defaultNotice is how near maintenance must be when the condition does not say.
const defaultNotice = day

// ParseCondition reads an alert's `when`, or what Condition.String wrote. It needs no cluster: a bare name is a GPU
// type, and partitions, clusters and nodes follow "in", "on" and "node". Its error is an *Error.
func ParseCondition(text string) (Condition, error) {
	return understand(text, nil, func(s *sentence) Condition {
		c := s.condition()
		if s.finish(); s.err != nil {
			s.err.Advice = chat.Textf("Conditions go like `free v100 >= 8`, `fit 4 a100` or `nodes down`.")
		}
		return c
	})
}

func readWatch(s *sentence) Question {
	s.take(cWatch, cWhen)
	switch {
	case s.hasJobID() && !s.hasWant() && !s.has(cAbove, cBelow, cAtLeast, cAtMost, cFree, cPending, cDown, cDrained):
		s.take(cMine, cStart, cEnd, cRunning, cBack)
		return Watch{Job: s.jobID()}
	case s.has(cMine) && s.take(cJob):
		s.take(cMine, cStart, cEnd, cRunning)
		return Watch{MyJobs: true}
	case s.namesNodes() && !s.hasWant() && !s.has(cGPU, cCPU, cFree, cFit) && !s.hasName(s.known.isGPUType):
		s.take(cNode, cBack, cUp, cDown, cDrained)
		return Watch{Nodes: s.nodes(true)}
	}
	c := s.condition()
	return Watch{Condition: &c}
}

func (s *sentence) condition() Condition {
	c := Condition{Cluster: s.takeCluster()}
	bounded := s.has(cAbove, cBelow, cAtLeast, cAtMost, cNo)
	switch {
	case s.take(cUnreachable):
		c.Subject = Unreachable
		return c
	case s.has(cFit) || s.hasWant() && !bounded && !s.has(cStranded, cPending, cDown, cDrained, cFlagged, cProblems):
		c.Subject, c.Want = RequestFits, s.want()
		return c
	}
	c.Ignore, c.Partition = s.ignored(), s.takePartition()
	if _, list := s.pair(means(cNode), func(t *token) bool { return t.kind == nameToken && t.after == "" }); list.used {
		c.Nodes = s.expand(list.text)
	}
	c.Nodes = append(c.Nodes, s.nodes(false)...)
	if s.subject(&c); len(c.Ignore) > 0 && c.Subject != NodesDown && c.Subject != NodesDrained && c.Subject != NodesFlagged {
		s.fail(chat.Textf("Only nodes that are down, drained or flagged have reasons to ignore."))
	}
	return c
}

func (s *sentence) subject(c *Condition) {
	switch {
	case s.take(cMaintenance):
		s.take(cBelow, cAtMost, cPlanned)
		c.Subject, c.Span = MaintenanceAhead, s.duration(defaultNotice)
		return
	case s.take(cWait) || s.has(cPending) && s.find(ofKind(durationToken)) != nil:
		s.take(cAbove, cAtLeast, cPending, cJob)
		if c.Subject, c.Span = LongestWait, s.duration(0); c.Span == 0 {
			s.fail(chat.Textf("Say how long a wait, as in `longest wait > 4h`."))
		}
		return
	case s.take(cPending, cQueue):
		s.take(cJob)
		c.Subject = PendingCount
	case s.take(cDown):
		c.Subject = NodesDown
	case s.take(cDrained):
		c.Subject = NodesDrained
	case s.take(cFlagged, cProblems):
		c.Subject = NodesFlagged
	case s.take(cStranded):
		c.Subject = StrandedGPUCount
	case s.has(cCPU) && !s.has(cGPU):
		c.Subject = FreeCPUCount
	case s.has(cFree, cIdle, cGPU) || s.find(ofKind(nameToken)) != nil && (len(s.known) > 0 || s.has(cAbove, cBelow, cAtLeast, cAtMost)):
		c.Subject = FreeGPUCount
	default:
		s.fail(chat.Textf("Say what to look out for: GPUs, CPUs, a request, jobs, nodes or maintenance."))
	}
	s.bound(c)
	switch c.Subject {
	case FreeCPUCount:
		s.take(cFree, cIdle, cCPU)
		c.OnOneNode = s.take(cOneNode)
	case FreeGPUCount, StrandedGPUCount:
		s.take(cFree, cIdle, cGPU)
		if c.OnOneNode, c.GPUType = s.take(cOneNode), s.gpuType(); c.GPUType == "" {
			c.GPUType = s.takeFirst(isModelNumber).text
		}
	default:
		s.take(cNode)
	}
}

// bound reads ">= 8", "fewer than 2" or "no". With none of them, one is enough.
func (s *sentence) bound(c *Condition) {
	comparison, number := s.pair(means(cAbove, cBelow, cAtLeast, cAtMost), ofKind(numberToken))
	c.Count, c.AtMost = number.number, comparison.concept == cBelow || comparison.concept == cAtMost
	switch {
	case comparison.concept == cAbove:
		c.Count++
	case comparison.concept == cBelow:
		c.Count--
	case comparison.used:
	case s.has(cAbove, cBelow, cAtLeast, cAtMost):
		s.fail(chat.Textf("A whole number must follow the comparison."))
		return
	case s.take(cNo):
		c.AtMost = true
	default: // "3 nodes down", or "free gpus = 0"
		number = s.takeFirst(func(t *token) bool { return t.kind == numberToken && (!isModelNumber(t) || !s.known.isGPUType(t.text)) })
		if c.Count, c.AtMost = number.number, number.used && number.number == 0; !number.used {
			c.Count = 1
		}
	}
	if c.Count < 0 || c.Count == 0 && !c.AtMost || c.Count > largestCount {
		s.fail(chat.Textf("That comparison would always hold, or never."))
	}
}

// ignored takes the words and quoted phrases after "ignoring".
func (s *sentence) ignored() []string {
	var reasons []string
	ignoring := false
	for i := range s.tokens {
		switch t := &s.tokens[i]; {
		case t.used:
		case t.concept == cIgnoring:
			ignoring, t.used = true, true
		case ignoring && !means(cAbove, cBelow, cAtLeast, cAtMost)(t):
			reasons, t.used = append(reasons, t.text), true
		default:
			ignoring = false
		}
	}
	return reasons
}

// String writes the condition in words that ParseCondition reads back the same. Watches are stored in this form.
func (c Condition) String() string {
	words := []string{string(c.Subject)}
	add := func(given bool, more ...string) {
		if given {
			words = append(words, more...)
		}
	}
	switch c.Subject {
	case Unreachable:
	case RequestFits:
		add(true, FitWords(c.Want))
	case LongestWait:
		add(true, ">=", durationWord(c.Span))
	case MaintenanceAhead:
		add(true, "within", durationWord(c.Span))
	default:
		if c.GPUType != "" {
			words[0] = strings.TrimSuffix(words[0], "gpus") + nameWord(c.GPUType)
		}
		add(c.AtMost, "<=", strconv.Itoa(c.Count))
		add(!c.AtMost, ">=", strconv.Itoa(c.Count))
	}
	add(c.OnOneNode, "on one node")
	add(len(c.Nodes) > 0, "on node", nameWord(slurmstate.CompressHostlist(c.Nodes)))
	add(c.Partition != "", "in", partitionWord(c.Partition))
	add(c.Cluster != "", "on", nameWord(c.Cluster))
	add(len(c.Ignore) > 0, "ignoring")
	for _, reason := range c.Ignore {
		words = append(words, quoted(reason))
	}
	return strings.Join(words, " ")
}
