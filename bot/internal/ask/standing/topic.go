package standing

import (
	"strings"

	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// Topic is the part of the limits that is asked for, or "" for all.
type Topic string

// The topics, as they are typed.
const (
	GPUs     Topic = "gpus"
	CPUs     Topic = "cpus"
	Memory   Topic = "memory"
	Jobs     Topic = "jobs"
	Walltime Topic = "walltime"
	Budget   Topic = "budget"
	Accounts Topic = "accounts"
)

func spelt(topic Topic) func(*grammar.Token) bool {
	return func(t *grammar.Token) bool {
		return t.After == "" && !t.Quoted() && strings.EqualFold(t.Text, string(topic))
	}
}

// saysLimitsJobs tells `my limits jobs` from a question about the time limits of jobs.
func saysLimitsJobs(s *grammar.Sentence) bool {
	for i := 1; i < len(s.Tokens); i++ {
		if spelt(Jobs)(&s.Tokens[i]) && strings.EqualFold(s.Tokens[i-1].Text, "limits") {
			return true
		}
	}
	return false
}

// takeTopic comes after the names have been taken.
func takeTopic(s *grammar.Sentence) Topic {
	switch {
	case s.Find(spelt(Budget)) != nil:
		s.TakeVerbatim(spelt(Budget))
		return Budget
	case s.TakeFirst(spelt(Walltime)).Used:
		return Walltime
	case s.Take(grammar.GPU):
		return GPUs
	case s.Take(grammar.CPU):
		return CPUs
	case s.Take(grammar.Memory):
		return Memory
	case s.Take(grammar.Job):
		return Jobs
	case s.Take(grammar.Account, grammar.QOS):
		return Accounts
	}
	return ""
}

var topicTRES = map[Topic]slurmstate.TRES{GPUs: slurmstate.TRESGPU, CPUs: slurmstate.TRESCPU, Memory: slurmstate.TRESMemory}

// covers reports whether a limit is one of the topic's.
func (t Topic) covers(b *slurmstate.Breach) bool {
	switch t {
	case "":
		return true
	case Accounts:
		return false
	case Jobs:
		return b.Kind.Resource == slurmstate.LimitJobs || b.Kind.Resource == slurmstate.LimitSubmitted
	case Walltime:
		return b.Name == slurmstate.MaxWall || b.Name == slurmstate.MaxTRESMinsPerJob
	case Budget:
		return b.Kind.IsBudget()
	default:
		untyped, _, _ := strings.Cut(string(b.TRES), ":")
		return slurmstate.TRES(untyped) == topicTRES[t]
	}
}
