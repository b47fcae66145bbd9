package condition

import (
	"cmp"
	"slices"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase/limits"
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
		switch v := s.Snapshot.FitFor(s.standing(), c.Want, s.Now); {
		case r.figure > 0 && !v.Fits.Known:
			return chat.Textf("The hardware for %s is free now", grammar.FitPhrase(c.Want))
		case r.figure > 0:
			return chat.Textf("There is room for %s now", grammar.FitPhrase(c.Want))
		case v.Stopped():
			return chat.Textf("It cannot start now, as %s", capacity.Obstacle(s.standing(), c.Want, &v))
		}
		return chat.Textf("There is no room for %s now%s", grammar.FitPhrase(c.Want), s.unsized(c))
	},
	describe: func(s *Survey, c Condition, n News) chat.Reply {
		reply := s.inOneLine(c, n)
		if n.Kind != Recovered { // the nodes, the sbatch line and what to beware of
			reply.Blocks = question.Ask(capacity.Fit{Want: c.Want, ForNobody: s.asker == nil}, s.withAsker(s.public()), 0).Reply.Blocks
		}
		return reply
	},
}

func (s *Survey) standing() *slurmstate.Standing { return cmp.Or(s.asker, &slurmstate.Standing{}) }

// askerKey is "" for all those to whom a request fares as it does for nobody, so that they share one reading.
func (s *Survey) askerKey() string {
	if s.asker == nil || s.asker.State != slurmstate.LimitsKnown && s.asker.State != slurmstate.NoAccount &&
		!slices.ContainsFunc(s.Snapshot.Partitions, func(p slurmstate.Partition) bool { return p.Restricted() }) {
		return ""
	}
	return "\n" + s.asker.Login
}

func (s *Survey) withAsker(public facts.Facts) facts.Facts {
	if s.asker != nil {
		c := public.Clusters[0]
		c.Login, c.Standings = s.asker.Login, func(string) *slurmstate.Standing { return s.asker }
		public.Clusters = []facts.Cluster{c}
	}
	return public
}

// measureFit goes by the hardware, and by the limits that are known. Doubts about whether Slurm would hand it out
// last as long as the cluster's settings do, so to wait for a sure yes would be never to speak. The message names them.
func (s *Survey) measureFit(c Condition) reading {
	fits, _ := s.Snapshot.HasRoomFor(s.standing(), c.Want, s.Now)
	if !fits.Value && len(s.unreadNodes(Condition{Partition: c.Want.Partition})) > 0 {
		return reading{blind: chat.Textf("a node's record cannot be read")}
	}
	settled := fits.Known
	if settled && !fits.Value && s.registered() != s.Snapshot {
		then, doubts := s.registered().HasRoomFor(s.standing(), c.Want, s.Now)
		settled = then == fits && doubts == 0
	}
	if !settled {
		return reading{blind: chat.Textf("Slurm's output does not settle whether it fits")}
	}
	return truth(fits.Value)
}

func (s *Survey) neverFits(c Condition) chat.Text {
	switch v := s.Snapshot.FitFor(s.standing(), c.Want, s.Now); {
	case v.OnlyUnsized:
		return chat.Textf("Only GPUs of unknown memory could serve it; `%s` says which.", c)
	case !v.Never && v.Hopeless():
		return chat.Textf("%s `%s` says more.", limits.Sentence(capacity.Obstacle(s.standing(), c.Want, &v)), c)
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
