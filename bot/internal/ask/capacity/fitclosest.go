package capacity

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// idleGPUsWords names the node whose GPUs are idle, and what keeps a job from them: "junogpu001 has 4 idle v100, but job
// 61 (alice) holds all its CPUs." It is empty if the GPUs themselves are what is missing.
func idleGPUsWords(s *slurmstate.Snapshot, v *slurmstate.Verdict, need, have chat.Text) chat.Text {
	if v.Closest == nil || v.Closest.IdleGPUs == 0 || v.Shortage.Lack == slurmstate.LacksGPUs {
		return nil
	}
	node, idle := v.Closest.Node, v.Closest.IdleGPUs
	gpus := chat.If(v.GPUType != "", chat.Quote(v.GPUType)).Or(chat.Plural(idle, "GPU", "GPUs"))
	what, left, all := chat.Textf("CPUs"), node.IdleCPUs(), node.UsableCPUs
	held := func(share *slurmstate.Share) int { return share.CPUs.Value }
	if v.Shortage.Lack == slurmstate.LacksMemory {
		what, left, all = chat.Textf("RAM"), int(node.UnallocatedMemory().Value), int(node.Memory-node.SystemMemory)
		held = func(share *slurmstate.Share) int { return int(share.Memory.Value) }
	}
	var largest *slurmstate.Job
	most, jobs := 0, 0
	for _, tenant := range s.Queue.On(node.Name) {
		if tenant.Share == nil || v.Shortage.Lack == slurmstate.LacksCPUs && tenant.Job.State == slurmstate.JobSuspended {
			continue
		}
		if jobs++; held(tenant.Share) > most {
			largest, most = tenant.Job, held(tenant.Share)
		}
	}
	holders := chat.Textf("running jobs hold")
	switch {
	case largest == nil:
	case most >= all-left:
		holders = chat.Textf("%s holds", phrase.JobAndOwner(largest))
	case jobs > 1 && largest.Label() != "":
		holders = chat.Textf("%s and %d more hold", phrase.JobAndOwner(largest), jobs-1)
	}
	has := chat.Textf("%s has %d idle %s", node.Name, idle, gpus)
	switch {
	case left == 0:
		return chat.Textf("%s, but %s all its %s.", has, holders, what)
	case left >= v.Shortage.Need || left == all: // a reservation, a limit or its size is in the way, and no job
		return chat.Textf("%s, but this job needs %s and can have only %s there.", has, need, have)
	}
	return chat.Textf("%s, but this job needs %s and it has %s free: %s the rest.", has, need, have, holders)
}
