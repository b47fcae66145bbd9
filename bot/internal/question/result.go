package question

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
)

// Outcome is how a question fared. The terminal's exit code follows it.
type Outcome string

// The outcomes. "None free" and "does not fit" are answers.
const (
	Answered      Outcome = "answered"
	NotFound      Outcome = "not_found"
	Unreadable    Outcome = "unreadable"
	NotUnderstood Outcome = "not_understood"
	Refused       Outcome = "refused"
)

// Result is the struct that a reply is made from, which --json prints whole. Its lists are never paged.
type Result interface {
	// Reply words the result, showing one page of its rows.
	Reply(page chat.Page) chat.Reply
}

// Answer is a result, worded.
type Answer struct {
	Outcome Outcome
	Result  Result
	Reply   chat.Reply
	// Warnings repeats the reply's lines about what could not be read, for those who show only the Result.
	Warnings []chat.Text
}

// Failure is the result of a question that has no answer.
type Failure struct {
	Outcome Outcome  `json:"outcome"`
	Message string   `json:"error"`
	Choices []Choice `json:"choices,omitempty"`
	reply   chat.Reply
}

// Fail makes a Failure from what went wrong and what to do about it.
func Fail(outcome Outcome, headline chat.Text, advice ...chat.Text) Failure {
	return Failure{Outcome: outcome, reply: chat.Reply{Headline: headline}}.Adding(advice...)
}

// Reply implements Result.
func (f Failure) Reply(chat.Page) chat.Reply { return f.reply }

// Qualified is a Result that may be less than an answer.
type Qualified interface {
	Qualify() (Outcome, []chat.Text)
}

// Qualify implements Qualified.
func (f Failure) Qualify() (Outcome, []chat.Text) { return f.Outcome, nil }

// NeedsDaemon is the result of an action whose records are not kept here.
func NeedsDaemon() Failure {
	return Fail(Refused, chat.Textf("That works only in Slack or Discord, with `slurmbot serve` running."))
}

// Of words a result.
func Of(result Result, page chat.Page) Answer {
	answer := Answer{Outcome: Answered, Result: result, Reply: result.Reply(page)}
	if qualified, is := result.(Qualified); is {
		answer.Outcome, answer.Warnings = qualified.Qualify()
	}
	return answer
}

// Ask answers a query from the clusters that have what it needs, and says how old the facts are.
func Ask(query Query, all facts.Facts, page chat.Page) Answer {
	needs, given := query.Needs(), all
	if !needs.Snapshot() {
		return Of(query.Answer(all), page)
	}
	if len(all.Readable()) == 0 {
		return Of(Fail(Unreadable, chat.Textf("I have nothing from Slurm to answer with."), Unread(all)...), page)
	}
	// Nodes that were not read must never pass for "none free".
	given.Clusters = slices.DeleteFunc(all.Readable(), func(c facts.Cluster) bool {
		return needs.Nodes && !c.Snapshot.HasNodes && len(c.Snapshot.Nodes) == 0
	})
	result := Missing(given, needs.GPUType, needs.Partition, nil)
	switch {
	case len(given.Clusters) == 0 && slices.ContainsFunc(all.Clusters, func(c facts.Cluster) bool { return c.Hidden.Any(facts.HiddenNodes) }):
		result = NodesArePrivate()
	case len(given.Clusters) == 0:
		result = Fail(Unreadable, chat.Textf("The saved output has no nodes."), chat.Textf("Add that of `scontrol -a -d show node`."))
	case result == nil:
		result = query.Answer(given)
	}
	answer := Of(result, page)
	answer.addFreshness(all)
	return answer
}
