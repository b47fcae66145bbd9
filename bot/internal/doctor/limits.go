package doctor

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

const makeOperator = "An administrator can lift that: sacctmgr modify user LOGIN set AdminLevel=Operator"

// checkLimits only warns, as all but the answers about limits work without them.
func checkLimits(r *report, snapshot *slurmstate.Snapshot) {
	policy := snapshot.Policy
	if policy == nil {
		if snapshot.HasAccounting && !snapshot.Live {
			r.warn("the saved output has no limits, so `fit` can judge only the hardware\n`slurmbot capture DIR` saves them too.")
		}
		return
	}
	switch {
	case policy.Failure != nil && snapshot.Live:
		r.warn("the limits cannot all be read: %v\nCheck that slurmdbd is up, and that `scontrol show assoc_mgr` and `sacctmgr show qos` work for this user.", policy.Failure)
	case policy.Failure != nil:
		r.warn("the limits cannot all be read: %v\nSave them anew.", policy.Failure)
	case policy.Partial:
		r.warn("other people's associations are hidden from this account, so their limits are not known\n%s", makeOperator)
	case slices.ContainsFunc(policy.Associations, func(a slurmstate.Association) bool { return a.QOS == nil }):
		r.warn("slurmdbd does not show this account which QOS other people may use\n%s", makeOperator)
	default:
		r.ok("read the limits of %s and %d QOS", plain(chat.Count(len(policy.Associations), "association")), len(policy.QOS))
	}
	switch settings := snapshot.Settings; {
	case settings == nil || settings.EnforceUnknown:
		r.warn("this source does not say whether Slurm enforces limits, so it is taken to\nLocal commands, ssh and slurmrestd from v0.0.45 do say.")
	case len(settings.Enforce) == 0:
		r.ok("AccountingStorageEnforce is not set, so no limit holds a job")
	default:
		r.ok("Slurm enforces %s", strings.Join(settings.Enforce, ", "))
	}
}
