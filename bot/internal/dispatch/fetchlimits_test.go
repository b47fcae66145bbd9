package dispatch_test

import (
	"context"
	"slices"
	"testing"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

// needy is a question that only has needs.
type needy struct{ needs facts.Needs }

func (q needy) Kind() question.Kind {
	return question.Kind{
		Name: "needy", Usage: "needy", Words: grammar.Words{"needy": "needy"}, Match: grammar.Says("needy"),
		Read: func(s *grammar.Sentence) question.Request { s.Take("needy"); return q },
	}
}
func (q needy) Needs() facts.Needs                 { return q.needs }
func (q needy) Answer(facts.Facts) question.Result { return q }
func (needy) Reply(chat.Page) chat.Reply           { return chat.Reply{Headline: chat.Textf("Done")} }

// The jobs are those of testdata/limits/README.md, where alice has four that wait and job 71 is dave's.
func TestOnlyTheLimitsAndPrioritiesThatAreNeededAreFetched(t *testing.T) {
	for _, c := range []struct {
		needs          facts.Needs
		logins, owners []string
	}{
		{needs: facts.Needs{Queue: true}},
		{facts.Needs{Limits: true}, []string{"alice"}, nil},
		{facts.Needs{Priority: true}, nil, []string{"alice", "alice", "alice"}},
		{facts.Needs{Limits: true, Priority: true, Job: slurmstate.JobID{Number: 71}}, []string{"alice", "dave"}, []string{"dave"}},
		{needs: facts.Needs{Priority: true, Job: slurmstate.JobID{Number: 61}}},
	} {
		var logins, owners []string
		o, _ := options(fixture.Limits(t), access.Policy{})
		o.Questions = question.NewList(needy{c.needs})
		o.ReadSlurm = func(_ context.Context, what dispatch.Reading) { logins = append(logins, what.LimitsOf...) }
		o.Clusters[0].Priority = func(_ context.Context, job *slurmstate.Job) ([]slurmstate.PriorityPart, error) {
			owners = append(owners, job.User)
			return nil, nil
		}
		wantTold(t, dispatch.New(o).Ask(t.Context(), from("U1", "needy")), "Done")
		if logins = slices.DeleteFunc(logins, func(login string) bool { return login == "" }); !slices.Equal(logins, c.logins) || !slices.Equal(owners, c.owners) {
			t.Errorf("%+v read the limits of %q, and priorities of %q", c.needs, logins, owners)
		}
	}
}
