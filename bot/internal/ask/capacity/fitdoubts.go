package capacity

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// fitDoubt is one reason why `fits` is null.
type fitDoubt struct {
	Cause  string `json:"cause"`
	Reason string `json:"reason"`
	words  chat.Text
}

// doubtsIn words a verdict's doubts. That about options is left to "unjudged", which lists them.
// unknownLimits says why the asker's limits are not known at all, if they are not.
func doubtsIn(v *slurmstate.Verdict, unknownLimits chat.Text) []fitDoubt {
	doubts, partition := []fitDoubt{}, v.Partition
	add := func(doubt slurmstate.Doubts, cause string, words chat.Text) {
		if v.Doubts&doubt != 0 {
			doubts = append(doubts, fitDoubt{cause, words.Plain(chat.Clock{}), words})
		}
	}
	add(slurmstate.DoubtUse, "use_unknown",
		chat.Textf("Slurm's output does not say what is in use. That of `scontrol -a -d show node` does."))
	add(slurmstate.DoubtSharedCores, "shared_cores",
		chat.Textf("Jobs share cores there (OverSubscribe), and I cannot tell whether Slurm would add this one."))
	add(slurmstate.DoubtGPUCores, "gpu_cores",
		chat.Textf("Some cores are kept for GPUs (RestrictedCoresPerGPU), and I cannot tell which it would get."))
	add(slurmstate.DoubtSockets, "sockets",
		chat.Textf("Partition %s limits or hands out CPUs by socket, and I cannot tell how Slurm would count them.", partition))
	add(slurmstate.DoubtReservedGPUs, "reserved_gpus",
		chat.Textf("A reservation takes some of the GPUs, and I cannot tell whether it leaves enough."))
	add(slurmstate.DoubtLabel, "mcs_label",
		chat.Textf("The room is on a node that takes only jobs with one MCS label, and I cannot see yours."))
	add(slurmstate.DoubtInactiveFeature, "inactive_feature",
		chat.Textf("The feature is not active, so a node would have to reboot for it."))
	add(slurmstate.DoubtAccess, "partition_access",
		chat.Textf("This slurmrestd does not say whether %s is only for root or for reservations. If it is yours to use, add `in %s`.",
			partition, partition))
	add(slurmstate.DoubtLimits, "partition_limits", chat.Textf("I cannot see the limits of the partition, or whom it admits."))
	add(slurmstate.DoubtSubmitHost, "submit_host",
		chat.Textf("Partition %s takes jobs only from some hosts (AllocNodes), and I cannot see where you submit.", partition))
	add(slurmstate.DoubtReservations, "hidden_reservations",
		chat.Textf("There may be reservations that are hidden from me, and one could hold the job back."))
	add(slurmstate.DoubtHiddenPlan, "hidden_plan",
		chat.Textf("The room is earmarked for a waiting job that is hidden from me, so only a short job may start."))
	add(slurmstate.DoubtTopology, "topology",
		chat.Textf("The network's topology decides which nodes it can have, and I cannot see that."))
	add(slurmstate.DoubtBinding, "gpu_binding",
		chat.Textf("GPUs come only with the cores that they are bound to, and I cannot tell whether those are idle."))
	add(slurmstate.DoubtQueue, "strict_order",
		chat.Textf("Jobs are waiting, and this cluster does not backfill, so it may have to wait behind them."))
	add(slurmstate.DoubtPacking, "packing",
		chat.Textf("Only some of those nodes have both the GPUs and the CPUs between them, and Slurm may miss them."))
	add(slurmstate.DoubtUnchecked, "account_unchecked", chat.Textf("I cannot see whether Slurm would take that account or QOS."))
	add(slurmstate.DoubtAdmission, "reservation_access", chat.Textf("I cannot tell whether that reservation is open to you."))
	add(slurmstate.DoubtLicenses, "licenses", chat.Textf("I cannot tell whether those licenses are free for it."))
	add(slurmstate.DoubtGPUMemory, "gpu_memory",
		chat.Textf("Only GPUs of unknown memory are free for it: Slurm does not say whether they have enough."))
	add(slurmstate.DoubtAskerLimits, "limits_unknown",
		unknownLimits.Or(chat.Textf("I can read only some of your limits. For the full answer, an admin can make my account an Operator.")))
	add(slurmstate.DoubtQOS, "qos_unknown", chat.Textf("That turns on your QOS and its flags, which only slurmdbd tells, and it has not."))
	add(slurmstate.DoubtSubmitFilter, "submit_plugin",
		chat.Textf("It is within your limits, but the site's submit plugin may change or refuse it, and I cannot read its rules."))
	add(slurmstate.DoubtPlacement, "limit_placement", chat.Textf("Whether it is within your limits turns on which nodes Slurm picks; see `my limits`."))
	add(slurmstate.DoubtLimitUse, "limit_use", chat.Textf("I cannot tell exactly how much is used of one of your limits; see `my limits`."))
	return doubts
}
