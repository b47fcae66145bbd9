package answer

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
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
	Outcome Outcome `json:"outcome"`
	Message string  `json:"error"`
	reply   chat.Reply
}

// Fail makes a Failure from what went wrong and what to do about it.
func Fail(outcome Outcome, headline chat.Text, advice ...chat.Text) Failure {
	f := Failure{Outcome: outcome, reply: chat.Reply{Headline: headline}}
	f.reply.Add(advice...)
	f.Message = chat.Join(append([]chat.Text{headline}, advice...), " ").Plain(chat.Clock{})
	return f
}

// Reply implements Result.
func (f Failure) Reply(chat.Page) chat.Reply { return f.reply }

// Of words a result that does not come from a snapshot.
func Of(result Result, page chat.Page) Answer {
	answer := Answer{Outcome: Answered, Result: result, Reply: result.Reply(page)}
	if failure, failed := result.(Failure); failed {
		answer.Outcome = failure.Outcome
	}
	return answer
}

// To answers a question about clusters, and says how old the facts are. Each question's function sees only the
// clusters that have a snapshot, and there is at least one.
func To(request command.Request, facts Facts) Answer {
	switch q := request.Question.(type) { // these need no snapshot
	case command.Help:
		return Of(help(q, facts), request.Page)
	case command.Usage:
		return Of(recordedUsage(facts), request.Page)
	case command.Chart:
		return Of(recordedTrend(q, facts), request.Page)
	}
	all := facts
	facts.Clusters = readable(facts.Clusters)
	if len(facts.Clusters) == 0 {
		return Of(Fail(Unreadable, chat.Textf("I have nothing from Slurm to answer with."), Unread(all)...), request.Page)
	}
	answer := Of(resultOf(request.Question, facts), request.Page)
	answer.addFreshness(all)
	return answer
}
