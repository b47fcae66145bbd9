// Package question is what all questions share: how one is described and recognised, and what its answer is made of.
package question

import (
	"context"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
)

// Kind describes one question, for the parser, for help, for the platforms' menus and for the command reference.
type Kind struct {
	Name, Usage, Summary string
	// Examples may hold {job}, {node} and {type}, for names from the asker's cluster.
	Examples []string
	Traits   Traits
	// Common is the question's place in the short help, from 1; it is 0 for the rest.
	Common int
	// Menu is set for the questions that platforms offer as subcommands. Its Description is Summary.
	Menu *chat.Subcommand

	// Words holds those that only this question has.
	Words grammar.Words
	// Match reports whether a sentence could be this question, and changes nothing. Read then takes its words.
	Match func(*grammar.Sentence) bool
	Read  func(*grammar.Sentence) Request
	// Exact replaces both for a question that must be typed just so. It returns nil for other words.
	Exact func(words []string) Request
}

// Traits is what the dispatcher must know about a question.
type Traits uint8

// A question has any of these.
const (
	// Personal questions change or show what the bot keeps about the asker, so their replies are not repeated or shared.
	Personal Traits = 1 << iota
	// Admin questions are only for the configured admins.
	Admin
	// Operator questions are also for the configured operators.
	Operator
	// Changes marks those that change what the bot keeps. They are read strictly or confirmed, and never suggested.
	Changes
)

// Has reports whether any of the traits is there.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }

// Request is a question with its arguments: a Query or an Action. Names in it are as typed, and need not exist.
type Request interface {
	Kind() Kind
	Needs() facts.Needs
}

// Query is answered from redacted facts alone. If it needs a snapshot, each of its clusters has one, and there is a cluster.
type Query interface {
	Request
	Answer(facts.Facts) Result
}

// Action also reads or changes what the bot keeps. It gets every cluster, read or not, redacted.
type Action interface {
	Request
	Do(context.Context, Asker, facts.Facts) Result
}

// Totals says which accounts' totals an audience may learn.
type Totals interface {
	MayTotal(cluster, account string) bool
}

// Asker is whom an Action is for.
type Asker struct {
	chat.Incoming
	// Cluster is the one that they named, or "".
	Cluster string
	// Viewer is the audience of the reply, and Here that of a message posted in the channel where they asked.
	Viewer, Here Totals
	// Redact is for what the action adds to the facts.
	Redact func(facts.Facts) facts.Facts
}

// The arguments that several menus have.
var (
	JobOption       = chat.Option{Name: "job", Description: "A job id, such as 61 or 76_3", Required: true, Complete: chat.CompleteJob}
	PartitionOption = chat.Option{Name: "partition", Description: "Only this partition", Prefix: "partition ", Complete: chat.CompletePartition}
)

// Menu makes a subcommand that stands for the words, followed by its options.
func Menu(name, words string, options ...chat.Option) *chat.Subcommand {
	return &chat.Subcommand{Name: name, Words: words, Options: options}
}
