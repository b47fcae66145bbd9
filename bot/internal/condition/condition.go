// Package condition is the language of watches and alert rules: what a condition says, whether it holds on a cluster,
// and how news of it reads. Each subject is one value, in the file that measures it.
package condition

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// subjects lists them all. The first that matches a sentence reads it.
var subjects = []*Subject{
	Unreachable,
	RequestFits,
	MaintenanceAhead,
	LongestWait,
	PendingCount,
	NodesDown,
	NodesDrained,
	NodesFlagged,
	StrandedGPUCount,
	FreeCPUCount,
	FreeGPUCount,
}

// Subject is what a condition is about.
type Subject struct {
	// name begins the condition as it is written. words holds those that only conditions have.
	name  string
	words grammar.Words
	// match reports whether a sentence is about this subject, and read then takes its words.
	match func(*grammar.Sentence) bool
	read  func(*grammar.Sentence, *Condition)
	// argument writes what follows the name. Without it, the subject is counted, and that is the bound.
	argument func(Condition) string
	// offers is set where a high figure invites people to submit.
	offers bool
	// ofNodes is set where the figure counts nodes, each of which is news by itself.
	ofNodes bool

	needs source
	// spoiltBy lists the kinds of record of which every one must have been read. An unread node is only a doubt.
	spoiltBy []slurmstate.SkipKind
	measure  func(*Survey, Condition) reading
	// hopeless says why a condition could not hold whatever happens on the cluster, or nothing. It may be nil.
	hopeless func(*Survey, Condition) chat.Text
	// standing words a reading in one line. describe words news, and may be nil if that line is all.
	standing func(*Survey, Condition, reading) chat.Text
	describe func(*Survey, Condition, News) chat.Reply
}

// Condition is the language of `watch` and of an alert's `when`. It holds or fails for each cluster apart.
type Condition struct {
	Subject *Subject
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

// Counted reports whether the condition has a Count.
func (c Condition) Counted() bool { return c.Subject.argument == nil }

// OffersCapacity reports whether news of the condition invites people to submit, and so misleads once it is stale.
func (c Condition) OffersCapacity() bool { return c.Subject.offers && !c.AtMost }

// TellsEachNode reports whether any one node makes the condition hold.
func (c Condition) TellsEachNode() bool { return c.Subject.ofNodes && c.Count == 1 && !c.AtMost }

// Missing returns a Failure if no cluster has something that the condition names.
func (c Condition) Missing(given facts.Facts) question.Result {
	nodes := slices.Concat(c.Nodes, c.Want.RequiredNodes)
	gpuType := cmp.Or(c.GPUType, c.Want.GPUType)
	return question.Missing(question.Counting(given, gpuType), gpuType, cmp.Or(c.Partition, c.Want.Partition), nodes)
}

// String writes the condition in words that Parse reads back the same. Watches are stored in this form.
func (c Condition) String() string {
	words := []string{c.Subject.name}
	add := func(given bool, more ...string) {
		if given {
			words = append(words, more...)
		}
	}
	if c.GPUType != "" {
		words[0] = strings.TrimSuffix(words[0], "gpus") + grammar.NameWord(c.GPUType)
	}
	if !c.Counted() {
		words[0] = strings.TrimSpace(words[0] + " " + c.Subject.argument(c))
	}
	add(c.Counted() && c.AtMost, "<=", strconv.Itoa(c.Count))
	add(c.Counted() && !c.AtMost, ">=", strconv.Itoa(c.Count))
	add(c.OnOneNode, "on one node")
	add(len(c.Nodes) > 0, "on node", grammar.NameWord(slurmstate.CompressHostlist(c.Nodes)))
	add(c.Partition != "", "in", grammar.PartitionWord(c.Partition))
	add(c.Cluster != "", "on", grammar.NameWord(c.Cluster))
	add(len(c.Ignore) > 0, "ignoring")
	for _, reason := range c.Ignore {
		words = append(words, grammar.Quoted(reason))
	}
	return strings.Join(words, " ")
}
