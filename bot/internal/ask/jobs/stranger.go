package jobs

import (
	"maps"
	"slices"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// stranger is what else a word could be that was taken for a login. It is zero for a login that is known.
type stranger struct {
	unknown, isJobName bool
	nearLogin          string
}

// strangerIn goes by the redacted facts, in which others' jobs have no name and no login.
func strangerIn(word string, given facts.Facts) stranger {
	strange, logins := stranger{unknown: true}, map[string]bool{}
	for i := range given.Clusters {
		c := &given.Clusters[i]
		if c.Login == word || c.Ended != nil && c.Ended.WordIsLogin.Value {
			return stranger{}
		}
		for job := range queuedAndRecorded(c) {
			if job.User == word {
				return stranger{}
			}
			strange.isJobName, logins[job.User] = strange.isJobName || strings.EqualFold(job.Name, word), true
		}
	}
	delete(logins, "")
	strange.nearLogin = slurmstate.MistypedName(word, slices.Sorted(maps.Keys(logins)))
	return strange
}
