package condition

import (
	"slices"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

const fitName = "fit"

// RequestFits is `fit 4 a100 8h`, or just `4 a100`.
var RequestFits = &Subject{
	name: fitName, offers: true, excepts: true, needs: someNodes, spoiltBy: bearOnCapacity,
	measure: (*Survey).measureFit, hopeless: (*Survey).neverFits,
	match: func(s *grammar.Sentence) bool {
		counts := s.Has(comparisons...) ||
			s.Has(grammar.No, grammar.Stranded, grammar.Pending, grammar.Down, grammar.Drained, grammar.Flagged, grammar.Problems)
		return s.Has(grammar.Fit) || s.HasWant() && !counts
	},
	read:     func(s *grammar.Sentence, c *Condition) { c.Want = s.Want() },
	argument: func(c Condition) string { return grammar.FitWords(c.Want) },
	standing: func(s *Survey, c Condition, r reading) chat.Text {
		if r.figure > 0 && !s.Snapshot.Fits(c.Want, s.Now).Known {
			return chat.Textf("The hardware for %s is free now", grammar.FitPhrase(c.Want))
		}
		if r.figure > 0 {
			return chat.Textf("There is room for %s now", grammar.FitPhrase(c.Want))
		}
		return chat.Textf("There is no room for %s now%s", grammar.FitPhrase(c.Want), s.unsized(c))
	},
	describe: func(s *Survey, c Condition, n News) chat.Reply {
		reply := s.inOneLine(c, n)
		if n.Kind != Recovered { // the nodes, the sbatch line and what to beware of
			reply.Blocks = question.Ask(capacity.Fit{Want: c.Want}, s.public(), 0).Reply.Blocks
		}
		return reply
	},
}

// measureFit goes by the hardware. Doubts about whether Slurm would hand it out last as long as the cluster's settings
// do, so to wait for a sure yes would be never to speak. The message names them.
func (s *Survey) measureFit(c Condition) reading {
	fits, _ := s.Snapshot.HasRoom(c.Want, s.Now)
	if !fits.Value && len(s.unreadNodes(Condition{Partition: c.Want.Partition})) > 0 {
		return reading{blind: chat.Textf("a node's record cannot be read")}
	}
	if !fits.Known || !fits.Value && s.registered() != s.Snapshot && s.registered().Fits(c.Want, s.Now) != fits {
		return reading{blind: chat.Textf("Slurm's output does not settle whether it fits")}
	}
	return truth(fits.Value)
}

func (s *Survey) neverFits(c Condition) chat.Text {
	switch v := s.Snapshot.Fit(c.Want, s.Now); {
	case v.OnlyUnsized:
		return chat.Textf("Only GPUs of unknown memory could serve it; `%s` says which.", c)
	case !v.Never:
		return nil
	}
	why := chat.Textf("It would not fit even if %s were idle; `%s` says why.", s.Name, c)
	anywhere := Condition{Subject: FreeGPUCount, GPUType: c.Want.GPUType, Filter: c.Want.Filter, Count: c.Want.GPUs}
	if c.Want.GPUs < 2 || c.Want.Nodes > 1 || s.Hopeless(anywhere) != nil {
		return why
	}
	return chat.Textf("%s That is for one node: `watch %s` counts over several.", why, anywhere)
}

// GPUTypesOffered lists the types that news of the condition would send people after. It is empty for CPUs.
func (s *Survey) GPUTypesOffered(c Condition) []string {
	if c.Subject == FreeGPUCount || c.Want.GPUs+c.Want.TotalGPUs > 0 || c.Want.GPUType != "" {
		scope := c.gpus()
		sieve := s.Snapshot.Sieve(scope.GPUType, scope.Filter)
		types := typesCounted(sieve, scope.GPUType)
		if scope.Filter.IsZero() {
			return types
		}
		nodes := sieve.Availability(scope.Partition)
		return slices.DeleteFunc(slices.Clone(types), func(gpuType string) bool {
			return !slices.ContainsFunc(nodes, func(a slurmstate.Availability) bool { return a.GPUsOf([]string{gpuType}).Total > 0 })
		})
	}
	return nil
}
