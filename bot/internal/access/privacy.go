package access

import (
	"slurmbot/bot/internal/facts"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// others is all that `privacy: own` hides on any cluster.
const others = facts.HiddenJobs | facts.HiddenPastJobs | facts.HiddenUsage | facts.HiddenLogins | facts.HiddenLimits

// HiddenOn is the one rule for what chat may not see of a cluster: what Slurm hides from an ordinary user, and where
// that cannot be told, what it may hide. The snapshot may be nil.
//
// PrivateData's `events`, and slurmdbd's `reservations`, hide records that the bot never reads.
func HiddenOn(privacy config.Privacy, snapshot *slurmstate.Snapshot) facts.Hidden {
	if privacy == config.PrivacyOpen {
		return 0
	}
	if snapshot == nil || snapshot.Settings == nil || snapshot.Settings.PrivateDataUnknown {
		return others | facts.HiddenReservations | facts.HiddenGroupUse
	}
	settings := snapshot.Settings
	var hidden facts.Hidden
	hide := func(things facts.Hidden, private bool) {
		if private {
			hidden |= things
		}
	}
	hide(others, privacy == config.PrivacyOwn || settings.Hides("jobs"))
	hide(facts.HiddenReservations, settings.Hides("reservations"))
	hide(facts.HiddenPastJobs, settings.AccountingHides("jobs"))
	either := func(kind string) bool { return settings.Hides(kind) || settings.AccountingHides(kind) }
	hide(facts.HiddenUsage, either("usage"))
	hide(facts.HiddenLogins, either("users"))
	hide(facts.HiddenLimits, either("usage") || either("users") || either("jobs") || either("accounts"))
	hide(facts.HiddenGroupUse, either("usage") || either("accounts"))
	// `own` is an admin's word that people may see the hardware.
	hide(facts.HiddenNodes, privacy == config.PrivacyAuto && settings.Hides("nodes"))
	hide(facts.HiddenPartitions, privacy == config.PrivacyAuto && settings.Hides("partitions"))
	if settings.AwaitsAccounting() {
		hide(facts.Presumed, !hidden.Any(facts.HiddenUsage))
		hidden |= facts.HiddenPastJobs | facts.HiddenUsage | facts.HiddenLogins | facts.HiddenLimits
	}
	return hidden
}
