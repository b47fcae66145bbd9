package summary

import (
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/question"
	"slurmbot/config"
)

// Summary asks for a summary now. History is nil where none is kept.
type Summary struct {
	History            *history.Reader
	Partition, Account string
}

func (q Summary) Kind() question.Kind {
	return question.Kind{
		Name: "summary", Usage: "summary", Summary: "The scheduled summary, now", Examples: []string{"summary"},
		Match: grammar.Says(grammar.Summary),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Summary)
			return q
		},
	}
}

// askedPeriod is the use that a summary covers when someone asks for one.
const askedPeriod = 24 * time.Hour

func (Summary) Needs() facts.Needs { return facts.Needs{Nodes: true, Queue: true, GPUUse: true} }

// Within implements question.Narrowable.
func (q Summary) Within(d question.Defaults) (question.Request, question.Defaults) {
	d = d.Jobs(&q.Partition, &q.Account)
	return q, d
}

// Do implements question.Action, with every section.
func (q Summary) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	asked := config.Summary{Partitions: strings.Fields(q.Partition), Accounts: strings.Fields(q.Account)}
	if slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return c.Hidden.Any(access.Accounts) }) {
		asked.Accounts = nil // their totals are only for a summary that is posted to their own channel
	}
	return gather(ctx, asked, given, q.History, given.Now.Add(-askedPeriod)).report(asker.Redact)
}

// Qualify implements question.Qualified.
func (r *report) Qualify() (outcome question.Outcome, warnings []chat.Text) {
	outcome = question.Unreadable
	for _, c := range r.Clusters {
		warnings = append(warnings, c.warnings...)
		if c.Readable {
			outcome = question.Answered
		}
	}
	return outcome, warnings
}
