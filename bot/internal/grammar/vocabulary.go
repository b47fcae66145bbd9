package grammar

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

// IsCluster goes by the names in the config.
func (v Vocabulary) IsCluster(name string) bool {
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

// IsNodes holds for a node's name, and for a hostlist.
func (v Vocabulary) IsNodes(name string) bool {
	_, found := v.node(name)
	return found || strings.Contains(name, "[")
}

// IsGPUType goes by slurmstate.MatchGPUType.
func (v Vocabulary) IsGPUType(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool {
		return slices.ContainsFunc(s.GPUTypes(), func(t string) bool { return slurmstate.MatchGPUType(name, t) })
	})
}

// IsGRES holds for a generic resource other than GPUs and their shares, by its name or its type.
func (v Vocabulary) IsGRES(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool { return s.GRESMeant(name) != "" })
}

// countsAsGPUs holds for a type, another generic resource, and a feature of nodes with GPUs.
func (v Vocabulary) countsAsGPUs(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool { return len(s.Counting(name).GPUTypesMeant(name)) > 0 })
}

// IsPartition holds in any case of letters.
func (v Vocabulary) IsPartition(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool {
		return slices.ContainsFunc(s.PartitionNames(), func(p string) bool { return strings.EqualFold(p, name) })
	})
}

// Feature returns the feature as Slurm spells it.
func (v Vocabulary) Feature(name string) (spelling string, found bool) {
	for _, c := range v {
		if c.Snapshot != nil && c.Snapshot.Feature(name) != "" {
			return c.Snapshot.Feature(name), true
		}
	}
	return name, false
}

// IsFeature holds in any case of letters.
func (v Vocabulary) IsFeature(name string) bool {
	_, found := v.Feature(name)
	return found
}

// Login returns the login as Slurm spells it: phones capitalise names.
func (v Vocabulary) Login(name string) (spelling string, found bool) {
	for _, c := range v {
		if c.Snapshot != nil && len(c.Snapshot.Queue.OfUser(name)) > 0 {
			return c.Snapshot.Queue.OfUser(name)[0].User, true
		}
	}
	return name, false
}

// IsUser holds for those who have jobs.
func (v Vocabulary) IsUser(name string) bool {
	_, found := v.Login(name)
	return found
}

// IsAccount holds for those that have jobs.
func (v Vocabulary) IsAccount(name string) bool {
	return v.anywhere(func(s *slurmstate.Snapshot) bool {
		return slices.ContainsFunc(s.Queue.OfAccount(name), func(job *slurmstate.Job) bool { return job.Account == name })
	})
}

// isListed reports whether Slurm has the name in any role, so that it is no typo.
func (v Vocabulary) isListed(name string) bool {
	return isKnown(v, name) || v.IsGRES(name) || v.IsFeature(name) || v.IsUser(name) || v.IsAccount(name)
}

// isKnown makes only the cheap checks.
func isKnown(v Vocabulary, name string) bool {
	return v.IsNodes(name) || v.IsGPUType(name) || v.IsCluster(name) || v.IsPartition(name)
}
