package facts

// Hidden is a set of things that an audience may not see of a cluster.
type Hidden uint16

// Waiting messages are stored with these values, so add any new one last.
const (
	// HiddenJobs is whose the jobs are, and whatever else names a person.
	HiddenJobs Hidden = 1 << iota
	// HiddenPastJobs is other people's jobs that the controller has forgotten.
	HiddenPastJobs
	// HiddenUsage is the hours of other people, and of accounts.
	HiddenUsage
	// HiddenReservations is the names and holders of the reservations that do not admit the audience.
	HiddenReservations
	// HiddenLogins is whether someone who has no jobs has a login.
	HiddenLogins
	HiddenNodes
	HiddenPartitions
	// Presumed marks a set that holds past jobs and usage only because slurmdbd's settings are not known.
	Presumed
	// HiddenLimits is other people's accounts, limits and fair share, and which of their jobs use a limit.
	HiddenLimits
	// HiddenGroupUse is the limits and use of the accounts above the audience's own place in them, and all shared use.
	HiddenGroupUse
)

// Any reports whether one of the things is hidden.
func (h Hidden) Any(things Hidden) bool { return h&things != 0 }
