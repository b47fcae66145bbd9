package facts

import "slurmbot/slurmstate"

// Standings gives a login's standing as the audience may see it, or nil if it may not. It is a function so that a
// question which has no use for limits pays nothing for them.
type Standings func(login string) *slurmstate.Standing

// StandingOf is nil where the login's limits are not for this audience.
func (c Cluster) StandingOf(login string) *slurmstate.Standing {
	if c.Standings == nil || login == "" {
		return nil
	}
	return c.Standings(login)
}

// Standing is the asker's, or that of a stranger where they are unknown or their limits may not be shown. The cluster
// must have a snapshot.
func (c Cluster) Standing() *slurmstate.Standing {
	if st := c.StandingOf(c.Login); st != nil {
		return st
	}
	return c.Snapshot.Standing("")
}
