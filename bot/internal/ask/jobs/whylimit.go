package jobs

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// explainLimit goes by Slurm's reason alone, for where explainBreach cannot.
func (w *wait) explainLimit() {
	job, limit := w.job, w.Limit
	show := chat.Textf("sacctmgr -P show assoc account=%s format=Account,User,%s", job.Account, limit.Field())
	if limit.QOS {
		qos, names := chat.Textf("Its QOS is %s", job.QOS), []string{job.QOS}
		if p := w.Snapshot.Partition(job.Partition); p != nil && p.QOS != "" && p.QOS != job.QOS {
			qos, names = chat.Textf("%s, and partition %s adds the limits of QOS %s", qos, p.Name, p.QOS), append(names, p.QOS)
		}
		show = chat.Textf("sacctmgr -P show qos %s format=Name,%s", strings.Join(names, ","), limit.Field())
		w.add(chat.Textf("%s. It asks for %s.", qos, requestAndTime(w.job)))
	} else {
		w.add(chat.Textf("Its account is %s, and the limit may be a parent account's. It asks for %s.", job.Account, requestAndTime(w.job)))
	}
	st := w.StandingOf(job.User)
	switch {
	case st == nil:
		w.add(chat.Textf("Limits are private here: I show them only to the job's owner, in private and with a proved login."))
		return
	case st.State == slurmstate.LimitsKnown:
		w.add(chat.Textf("By the limits and jobs that I last read, nothing is sure to hold it: Slurm's reason can lag, and so can I."), phrase.LimitsAge(st, w.now))
	case limit.Measure != slurmstate.UsedMinutes && limit.Resource != slurmstate.LimitWallTime:
		w.addLimitUse()
	}
	w.add(chat.Textf("This shows the limit's value: `%s`", show))
}

// addLimitUse adds up the running jobs that count against the same limit, where all of them can be seen.
func (w *wait) addLimitUse() {
	job, limit, queue := w.job, w.Limit, w.Snapshot.Queue
	var holder chat.Text
	sameUser, sameAccount := limit.Scope == slurmstate.PerUser, !limit.QOS || limit.Scope == slurmstate.PerAccount
	switch {
	case !queue.Whole() && (!sameUser || queue.Gap() != slurmstate.JobsHidden):
		return
	case sameUser:
		holder = chat.Quote(job.User)
	case limit.Scope != slurmstate.Shared && limit.Scope != slurmstate.PerAccount || w.Hidden.Any(facts.HiddenLimits):
		return
	case sameAccount:
		holder = chat.Textf("Account %s", job.Account)
	default:
		holder = chat.Textf("Everyone together")
	}
	for other := range queue.All() {
		if other.State.Active() && (!sameUser || other.User == job.User) && (!sameAccount || other.Account == job.Account) &&
			(!limit.QOS || w.underSameQOS(other)) && (limit.Resource != slurmstate.LimitGRES || holdsGRES(other)) {
			w.blockers = append(w.blockers, other)
		}
	}
	if len(w.blockers) == 0 {
		w.add(chat.Textf("%s runs nothing that counts against it now, so this job alone may be over the limit.", holder))
		if w.Outlook == pending.Depends {
			w.Outlook, w.Advice = pending.Unknown, chat.Textf("If it has not started in a few minutes, ask for less.")
		}
		return
	}
	w.add(chat.Textf("%s already holds %s under it, in %s.%s",
		holder, heldTogether(w.blockers, limit.Resource), chat.Count(len(w.blockers), "running job"), firstToEnd(w.blockers)))
}

func holdsGRES(job *slurmstate.Job) bool {
	return len(job.Size.GPUs) > 0 || slices.ContainsFunc(job.Shares, func(s slurmstate.Share) bool { return len(s.GRES) > 0 })
}

// heldTogether gives the figure that a limit counts, or else CPUs, GPUs and memory.
func heldTogether(jobs []*slurmstate.Job, resource slurmstate.LimitResource) chat.Text {
	var held slurmstate.JobSize
	gpus, nodes := 0, map[string]bool{}
	for _, job := range jobs {
		held.CPUs, gpus = held.CPUs+job.Size.CPUs, gpus+job.Size.TotalGPUs()
		held.Memory = slurmstate.Some(held.Memory.Value + job.Size.Memory.Value)
		for i := 0; resource == slurmstate.LimitNodes && i < len(job.Shares); i++ {
			nodes[job.Shares[i].Node] = true
		}
	}
	switch {
	case resource == slurmstate.LimitGRES && gpus > 0:
		return chat.Count(gpus, "GPU")
	case resource == slurmstate.LimitCPUs:
		return chat.Count(held.CPUs, "CPU")
	case len(nodes) > 0:
		return chat.Count(len(nodes), "node")
	case gpus > 0:
		held.GPUs = []slurmstate.GPUCount{{Count: gpus}}
	}
	return phrase.JobRequest(held)
}

// underSameQOS allows for a partition's QOS, which counts every job in the partition.
func (w *wait) underSameQOS(other *slurmstate.Job) bool {
	if other.Partition == w.job.Partition && other.QOS != w.job.QOS {
		p := w.Snapshot.Partition(other.Partition)
		return p != nil && p.QOS != ""
	}
	return other.QOS == w.job.QOS
}

func firstToEnd(jobs []*slurmstate.Job) chat.Text {
	first := slices.MinFunc(jobs, slurmstate.CompareDeadlines)
	if first.Deadline().IsZero() {
		return nil
	}
	return chat.Textf(" The next to end is %s, by %s.", phrase.JobAndOwner(first), first.Ends)
}
