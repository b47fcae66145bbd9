// Package access decides who may ask, and what each audience may see.
package access

import (
	"slurmbot/bot/internal/facts"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Viewer is an audience: one person in private, or a channel. The zero Viewer sees nobody's jobs.
type Viewer struct {
	// Private is set for a person who has asked in private.
	Private bool
	// Terminal is set there, where nothing is hidden that the Unix user can read.
	Terminal bool
	// Group is the account whose own channel a message is posted to, or "".
	Group string
	// Open holds the clusters on which the audience may see everyone's jobs.
	Open map[string]bool
	// Hidden holds what else it may not see on each.
	Hidden map[string]facts.Hidden
	// Logins holds the person's login on each cluster where their link counts. On clusters that are not open,
	// a channel has none.
	Logins map[string]string
	// Unproved marks the logins that only say what "my" means: those that are not proved, or were given in a channel.
	Unproved map[string]bool
}

// Sees reports whether the audience may know which jobs are login's.
func (v Viewer) Sees(cluster, login string) bool { return v.May(cluster, facts.HiddenJobs, login) }

// May reports whether the audience may see those things of login's or, with no login, of everyone's.
func (v Viewer) May(cluster string, things facts.Hidden, login string) bool {
	hidden := v.Hidden[cluster]
	if !v.Open[cluster] {
		hidden |= others
	}
	return !hidden.Any(things) || login != "" && v.owner(cluster) == login
}

// owner is the login whose private things the audience may see, or "".
func (v Viewer) owner(cluster string) string {
	if v.Unproved[cluster] {
		return ""
	}
	return v.Logins[cluster]
}

func (v Viewer) hiddenOn(cluster slurmstate.Cluster) facts.Hidden {
	if v.Open[cluster.Name] {
		return v.Hidden[cluster.Name]
	}
	return v.Hidden[cluster.Name] | HiddenOn(config.PrivacyOwn, cluster.Snapshot)
}
