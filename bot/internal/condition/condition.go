// Package condition is the language of watches and alert rules: what a condition says, whether it holds on a cluster,
// and how news of it reads. Each subject is one value, in the file that measures it.
package condition

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// subjects lists them all. The first that matches a sentence reads it.
var subjects = []*Subject{
	Unreachable,
	WastedGPUCount,
	FailedCount,
	StuckCount,
	UsedGPUCount,
	PartitionDown,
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
	// ofJobs is set where it is about jobs, and so takes an account. shares is set where its bound may be a share.
	ofJobs, shares bool
	// excepts is set where read takes "except" and its names.
	excepts bool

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
	// Share, if it is set, stands in place of Count.
	Share *Share
	// Span is the least LongestWait, how near MaintenanceAhead must be, or how far back FailedCount looks.
	Span time.Duration

	Cluster, Partition, GPUType string
	// Account keeps only the jobs of that account and those under it. It is in lower case.
	Account string
	// Filter narrows a count of GPUs. A request has its own.
	Filter slurmstate.Filter
	// Nodes keeps only these nodes. OnOneNode takes the best single node in place of the sum.
	Nodes     []string
	OnOneNode bool
	// Ignore passes over nodes whose reason contains any of these, whatever the case.
	Ignore []string

	Want slurmstate.Want
}

// AboutJobs reports whether the condition needs the queue.
func (c Condition) AboutJobs() bool { return c.Subject.ofJobs }

// Counted reports whether the condition has a Count or a Share.
func (c Condition) Counted() bool { return c.Subject.argument == nil }

// OffersCapacity reports whether news of the condition invites people to submit, and so misleads once it is stale.
func (c Condition) OffersCapacity() bool { return c.Subject.offers && !c.AtMost }

// TellsEachNode reports whether any one node makes the condition hold.
func (c Condition) TellsEachNode() bool { return c.Subject.ofNodes && c.Count == 1 && !c.AtMost }

// Missing returns a Failure if no cluster has something that the condition names.
func (c Condition) Missing(given facts.Facts) question.Result {
	scope := c.gpus()
	for _, word := range scope.Filter.Types(scope.GPUType) { // a slip in one of them would go unseen for as long as the watch lasts
		if failure := question.Missing(question.Counting(given, word), word, "", nil); failure != nil {
			return failure
		}
	}
	if failure := scope.Missing(given); failure != nil {
		return failure
	}
	return question.Missing(given, "", scope.Partition, slices.Concat(c.Nodes, c.Want.RequiredNodes))
}

func (c Condition) gpus() capacity.GPUScope {
	if c.Subject.name == fitName {
		return capacity.GPUScope{GPUType: c.Want.GPUType, Partition: c.Want.Partition, Filter: c.Want.Filter}
	}
	return capacity.GPUScope{GPUType: c.GPUType, Partition: c.Partition, Filter: c.Filter}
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
		words[0] = strings.TrimSuffix(words[0], "gpus") + grammar.TypeWords(c.GPUType, c.Filter)
	}
	add(c.Filter.GPUMemory > 0, grammar.GPUMemoryWords(c.Filter))
	if !c.Counted() {
		words[0] = strings.TrimSpace(words[0] + " " + c.Subject.argument(c))
	}
	add(c.Counted(), c.boundWords())
	add(c.Counted() && c.Span > 0, "within", grammar.DurationWord(c.Span))
	if c.Account != "" {
		words = append(words, "account", labelledWord(c.Account, grammar.NameWord))
	}
	add(c.OnOneNode, "on one node")
	add(len(c.Nodes) > 0, "on node", grammar.NameWord(slurmstate.CompressHostlist(c.Nodes)))
	add(c.Partition != "" && c.Subject.name != partitionName, "in", grammar.PartitionWord(c.Partition))
	add(c.Cluster != "", "on", grammar.NameWord(c.Cluster))
	add(grammar.ExceptWords(c.Filter) != "", grammar.ExceptWords(c.Filter))
	add(len(c.Ignore) > 0, "ignoring")
	for _, reason := range c.Ignore {
		words = append(words, grammar.Quoted(reason))
	}
	return strings.Join(words, " ")
}
