package command

import (
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// Vocabulary is the clusters whose names give meaning to bare words: hop01, a100, short, bob. Without one, the first
// bare name is taken for a GPU type, and the rest need labels. Give it only what the asker may see, or what a word is
// taken for would tell them more.
type Vocabulary []slurmstate.Cluster

func (v Vocabulary) anywhere(holds func(*slurmstate.Snapshot) bool) bool {
	return slices.ContainsFunc(v, func(c slurmstate.Cluster) bool { return c.Snapshot != nil && holds(c.Snapshot) })
}

func (v Vocabulary) isCluster(name string) bool {
	return slices.ContainsFunc(v, func(c slurmstate.Cluster) bool { return strings.EqualFold(c.Name, name) })
}

// node returns the node's name as Slurm spells it, also for a name typed in the other case or with its domain.
func (v Vocabulary) node(name string) (string, bool) {
	host, _, _ := strings.Cut(name, ".")
	for _, spelling := range []string{name, strings.ToLower(name), strings.ToUpper(name), strings.ToLower(host)} {
		if v.anywhere(func(s *slurmstate.Snapshot) bool { return s.Node(spelling) != nil }) {
			return spelling, true
		}
	}
	return name, false
}

func (v Vocabulary) isNodes(name string) bool {
	_, found := v.node(name)
	return found || strings.Contains(name, "[")
}

func (v Vocabulary) isGPUType(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool {
		return slices.ContainsFunc(s.GPUTypes(), func(t string) bool { return slurmstate.MatchGPUType(name, t) })
	})
}

func (v Vocabulary) isPartition(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool {
		return slices.ContainsFunc(s.PartitionNames(), func(p string) bool { return strings.EqualFold(p, name) })
	})
}

// feature returns the feature as Slurm spells it.
func (v Vocabulary) feature(name string) (spelling string, found bool) {
	spelling = name
	found = v.anywhere(func(s *slurmstate.Snapshot) bool {
		for i := range s.Nodes {
			for _, feature := range s.Nodes[i].Features {
				if strings.EqualFold(feature, name) {
					spelling = feature
					return true
				}
			}
		}
		return false
	})
	return spelling, found
}

func (v Vocabulary) isFeature(name string) bool {
	_, found := v.feature(name)
	return found
}

// user returns the login as Slurm spells it: phones capitalise names.
func (v Vocabulary) user(name string) (spelling string, found bool) {
	spelling = name
	found = v.anywhere(func(s *slurmstate.Snapshot) bool {
		for i := range s.Queue.Jobs {
			if login := s.Queue.Jobs[i].User; strings.EqualFold(login, name) {
				spelling = login
				return true
			}
		}
		return false
	})
	return spelling, found
}

func (v Vocabulary) isUser(name string) bool {
	_, found := v.user(name)
	return found
}

func (v Vocabulary) isAccount(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool {
		for i := range s.Queue.Jobs {
			if s.Queue.Jobs[i].Account == name {
				return name != ""
			}
		}
		return false
	})
}

// isKnown makes only the cheap checks.
func isKnown(v Vocabulary, name string) bool {
	return v.isNodes(name) || v.isGPUType(name) || v.isCluster(name) || v.isPartition(name)
}
