package jobs

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/slurmstate"
)

// explainRule sets the job against the rule of its partition, its reservation or its own that stops it.
func (w *wait) explainRule() {
	job := w.job
	switch w.Code {
	case "JobHeldUser":
		if job.Reason == w.Code { // rather than a sentence about a requeue
			w.lead = chat.Textf("is held by its owner, %s", job.User)
		} else {
			w.lead = chat.Textf("was requeued and put on hold")
		}
	case "BeginTime":
		w.explainBeginTime()
	case "JobArrayTaskLimit":
		if job.Throttle > 0 {
			w.lead = chat.Textf("waits its turn: the array may run only %s at once", chat.Count(int(job.Throttle), "task"))
		}
	case "Licenses":
		if job.Licenses != "" {
			w.add(chat.Textf("It asks for %.200s.", job.Licenses))
		}
		asked, _ := slurmstate.ParseLicenses(job.Licenses) // a list that leaves a choice names none
		for _, l := range w.Snapshot.Licenses {
			if slices.ContainsFunc(asked, func(a slurmstate.LicenseCount) bool { return l.IsCalled(a.Name) && a.Count > l.Free }) {
				w.add(chat.Textf("Of %s, %d of %d %s free; `licenses %s` says who holds the rest.", l.Name, l.Free, l.Total, chat.Plural(l.Free, "is", "are"), l.Name))
			}
		}
	case "Constraints", "BadConstraints":
		w.add(chat.Textf("It asks for %s.", w.request()))
		if job.Features != "" {
			w.add(chat.Textf("Its nodes must have the features %.200s.", job.Features))
		}
	case "Reservation":
		w.explainReservation()
	case "InvalidAccount":
		if awaitsFirstLook(job, w.Snapshot) {
			w.lead, w.Outlook = chat.Textf("waits for the scheduler's next look at it"), pending.Clears
			w.Advice = chat.Textf("Slurm says InvalidAccount, but this cluster has no accounts to check.")
		} else if job.Account != "" {
			w.add(chat.Textf("Its account is %s.", job.Account))
		}
	default:
		if job.Reason != w.Code && w.Code != "" && job.Reason != "" {
			w.add(chat.Textf("Slurm says “%.200s”.", job.Reason))
		}
		if partition := w.Snapshot.Partition(job.Partition); partition != nil {
			w.explainPartition(partition)
		}
	}
}

func (w *wait) explainBeginTime() {
	switch job := w.job; {
	case !job.Eligible.After(w.now):
		w.lead, w.Advice = chat.Textf("has just reached its earliest start time"), nil
	case job.Restarts > 0:
		w.lead = chat.Textf("was requeued, and may not start again before %s", job.Eligible)
	default:
		w.lead = chat.Textf("may not start before %s", job.Eligible)
		w.add(chat.Textf("That time was set with `--begin`, and is %s away.", job.Eligible.Sub(w.now)))
	}
}

func (w *wait) explainReservation() {
	for _, r := range w.Snapshot.Reservations {
		switch {
		case r.Name != w.job.Reservation:
		case r.Start.After(w.now):
			w.lead = chat.Textf("waits for reservation %s, which begins at %s", r.Name, r.Start)
		default:
			w.add(chat.Textf("Reservation %s lasts until %s, and the job asks for %s.", r.Name, r.End, requestAndTime(w.job)))
		}
	}
}

func (w *wait) request() chat.Text {
	return phrase.JobRequest(w.job.SizeAtStart())
}

func requestAndTime(job *slurmstate.Job) chat.Text {
	request := phrase.JobRequest(job.SizeAtStart())
	if !job.TimeLimit.Known {
		return request
	}
	return chat.Textf("%s for %s", request, timeLimitText(job.TimeLimit.Value))
}

func timeLimitText(limit time.Duration) chat.Text {
	if limit == slurmstate.Unlimited {
		return chat.Textf("unlimited time")
	}
	return chat.Textf("%s", limit)
}

func (w *wait) explainPartition(p *slurmstate.Partition) {
	job := w.job
	switch w.Code {
	case "PartitionTimeLimit":
		w.explainPartitionTime(p)
	case "PartitionNodeLimit":
		w.explainPartitionNodes(p)
	case "PartitionDown", "PartitionInactive":
		w.add(chat.Textf("Partition %s starts no jobs until an administrator opens it.", p.Name))
	case "PartitionConfig", "MaxMemPerLimit":
		w.add(chat.Textf("It asks for %s in partition %s.", w.request(), p.Name))
		if p.MaxMemory.PerCPU > 0 {
			w.add(chat.Textf("The most RAM allowed there is %s for each CPU.", p.MaxMemory.PerCPU))
		} else if p.MaxMemory.PerNode > 0 {
			w.add(chat.Textf("The most RAM allowed there is %s on each node.", p.MaxMemory.PerNode))
		}
	case "AccountNotAllowed":
		w.add(admissionRule(chat.Textf("account"), job.Account, p.Name, p.AllowAccounts, p.DenyAccounts))
	case "QOSNotAllowed":
		w.add(admissionRule(chat.Textf("QOS"), job.QOS, p.Name, p.AllowQOS, p.DenyQOS))
	}
}

func admissionRule(kind chat.Text, own, partition string, allowed, denied []string) chat.Text {
	switch {
	case len(allowed) > 0:
		return chat.Textf("Its %s is %s, and partition %s admits only %s.", kind, own, partition, phrase.Listed(allowed))
	case slices.Contains(denied, own):
		return chat.Textf("Partition %s bars its %s, %s.", partition, kind, own)
	}
	return nil
}

func (w *wait) explainPartitionTime(p *slurmstate.Partition) {
	asked, most := w.job.TimeLimit, p.MaxTime
	if !asked.Known || !most.Known || asked.Value <= most.Value {
		return
	}
	w.lead = chat.Textf("cannot start: it asks for %s, and partition %s allows %s", timeLimitText(asked.Value), p.Name, most.Value)
	shorten := chat.Textf("`scontrol update job=%s TimeLimit=%d`", w.job.ID, int(most.Value.Minutes()))
	w.Advice = chat.Textf("Shorten it: %s", shorten)
	anywhere := *w.job
	anywhere.Partition = ""
	if v := w.Snapshot.FitJob(&anywhere, w.now); v.Fits.Known && !v.Never && v.Shortage.Lack != slurmstate.PartitionNotUp {
		// Not `scontrol update Partition=`, which 26.05 refused for such a job.
		w.Advice = chat.Textf("Submit it to partition %s, which allows that long, or shorten it: %s", v.Partition, shorten)
	}
}

func (w *wait) explainPartitionNodes(p *slurmstate.Partition) {
	asked := w.job.Size.Nodes
	var rule chat.Text
	switch {
	case p.MaxNodes > 0 && asked > p.MaxNodes:
		rule = chat.Textf("allows at most %d", p.MaxNodes)
	case asked < p.MinNodes:
		rule = chat.Textf("demands at least %d", p.MinNodes)
	case asked > len(p.Nodes):
		rule = chat.Textf("has only %d", len(p.Nodes))
	default:
		return
	}
	w.Outlook = pending.Never
	w.lead = chat.Textf("cannot start: it asks for %s, and partition %s %s", chat.Count(asked, "node"), p.Name, rule)
}
