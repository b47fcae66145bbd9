// Package limits joins what the controller and slurmdbd each tell of associations and QOS, as neither tells all.
package limits

import (
	"slices"

	"slurmbot/slurmstate"
)

// Part is what one of the two tells. Nothing in it changes once it has been read.
type Part struct {
	Associations []Association
	QOS          []QOS
	// DefaultAccounts gives users' default accounts.
	DefaultAccounts map[string]string
	// Unvouched is set where associations may be missing although the top of the tree is there, as from a cut file.
	Unvouched bool
}

// Association is a row of a Part.
type Association struct {
	slurmstate.Association
	// Cluster is "" where the output does not say.
	Cluster string
	// Bare is set where the output has no limits or no parents, so that it can only add to the other part's row.
	Bare bool
	// Shares are its own, and LevelShares those of all at its level. Usage is in Slurm's raw unit.
	Shares, LevelShares, Usage slurmstate.Optional[float64]
}

// ParentsShares is what Slurm gives as the shares of an association with Fairshare=parent.
const ParentsShares = 1<<31 - 1

// QOS is a row of a Part. From slurmdbd, the limits of a Relative one are percentages.
type QOS struct {
	slurmstate.QOS
	// ID is set where associations may name it by that, as slurmrestd v0.0.37 does.
	ID string
	// The controller shows the limits for each user, or account, only once one has had a job.
	ShowsPerUser, ShowsPerAccount bool
}

// Root is the account at the top of every tree.
const Root = "root"

// Whole reports whether no association is hidden. PrivateData leaves an ordinary user their own rows and those that
// they coordinate, so whoever is shown the top of the tree is shown all of it.
func (p *Part) Whole() bool {
	return p != nil && !p.Unvouched &&
		slices.ContainsFunc(p.Associations, func(a Association) bool { return a.Account == Root && a.User == "" && !a.Bare })
}

// Add takes in a further output of the same source. Where both list a kind of record, the later list counts.
func (p *Part) Add(later *Part) {
	if len(later.Associations) > 0 {
		p.Associations, p.Unvouched = later.Associations, later.Unvouched
	}
	if len(later.QOS) > 0 {
		p.QOS = later.QOS
	}
	if len(later.DefaultAccounts) > 0 {
		p.DefaultAccounts = later.DefaultAccounts
	}
}
