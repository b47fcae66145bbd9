package condition

import (
	"cmp"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
)

// Unreachable is `slurm unreachable`.
var Unreachable = &Subject{
	name: "slurm unreachable", match: grammar.Says(grammar.Unreachable),
	read:     func(s *grammar.Sentence, _ *Condition) { s.Take(grammar.Unreachable, grammar.Cluster) },
	argument: func(Condition) string { return "" },
	measure:  func(s *Survey, _ Condition) reading { return truth(s.Failure != nil) },
	standing: func(s *Survey, _ Condition, r reading) chat.Text {
		if r.figure > 0 {
			return chat.Textf("Slurm on %s has been unreachable since %s", s.Name, cmp.Or(s.FailingSince, s.Now))
		}
		return chat.Textf("Slurm on %s is answering", s.Name)
	},
	describe: func(s *Survey, c Condition, n News) chat.Reply {
		reply := s.inOneLine(c, n)
		if n.Kind != Recovered {
			reply.Addf("%.300s", s.Failure)
			reply.Addf("Other alerts and watches wait until it answers again.")
		}
		return reply
	},
}
