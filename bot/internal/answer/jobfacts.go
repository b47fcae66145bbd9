package answer

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// jobJSON is a job as --json prints it. What is unknown or withheld is null.
type jobJSON struct {
	Cluster   string                      `json:"cluster"`
	ID        slurmstate.Optional[string] `json:"id"`
	Name      slurmstate.Optional[string] `json:"name"`
	User      slurmstate.Optional[string] `json:"user"`
	Account   slurmstate.Optional[string] `json:"account"`
	QOS       slurmstate.Optional[string] `json:"qos"`
	Partition slurmstate.Optional[string] `json:"partition"`
	// Count is how many of an array's waiting tasks the record stands for, and otherwise 1.
	Count    int                                      `json:"count"`
	State    slurmstate.Optional[slurmstate.JobState] `json:"state"`
	Reason   slurmstate.Optional[string]              `json:"reason"`
	ExitCode slurmstate.Optional[int16]               `json:"exit_code"`
	Signal   slurmstate.Optional[int16]               `json:"signal"`

	Submitted slurmstate.Optional[time.Time] `json:"submitted"`
	Started   slurmstate.Optional[time.Time] `json:"started"`
	Ended     slurmstate.Optional[time.Time] `json:"ended"`
	EndsBy    slurmstate.Optional[time.Time] `json:"ends_by"`
	Elapsed   slurmstate.Optional[int64]     `json:"elapsed_seconds"`
	TimeLimit slurmstate.Optional[int64]     `json:"time_limit_seconds"`

	NodeList  slurmstate.Optional[string]         `json:"node_list"`
	NodeCount slurmstate.Optional[int]            `json:"node_count"`
	CPUs      slurmstate.Optional[int]            `json:"cpus"`
	Memory    slurmstate.Optional[slurmstate.MiB] `json:"memory_mib"`
	GPUs      []slurmstate.GPUCount               `json:"gpus"`
}

func newJobJSON(cluster string, job *slurmstate.Job, now time.Time) jobJSON {
	j := jobJSON{
		Cluster: cluster, ID: slurmstate.UnlessZero(job.Label()), Name: slurmstate.UnlessZero(job.Name), User: slurmstate.UnlessZero(job.User),
		Account: slurmstate.UnlessZero(job.Account), QOS: slurmstate.UnlessZero(job.QOS), Partition: slurmstate.UnlessZero(job.Partition),
		Count: job.Count(), State: slurmstate.UnlessZero(job.State), Submitted: slurmstate.UnlessZero(job.Submitted),
		EndsBy: slurmstate.UnlessZero(job.Deadline()), NodeList: slurmstate.UnlessZero(job.NodeList),
		NodeCount: slurmstate.UnlessZero(job.Size.Nodes), CPUs: slurmstate.UnlessZero(job.Size.CPUs), Memory: job.Size.Memory,
	}
	if !job.Size.GPUsUnknown {
		j.GPUs = append([]slurmstate.GPUCount{}, job.Size.GPUs...)
	}
	if limit := job.TimeLimit; limit.Known && limit.Value != slurmstate.Unlimited {
		j.TimeLimit = slurmstate.Some(int64(limit.Value / time.Second))
	}
	if job.State.Waiting() {
		j.Reason = slurmstate.UnlessZero(job.Reason)
	}
	if ran := job.RunTime(now); ran.Known {
		j.Started, j.Elapsed = slurmstate.Some(job.Started), slurmstate.Some(int64(ran.Value/time.Second))
	}
	if job.State.Ended() {
		j.Ended = slurmstate.UnlessZero(job.Ends)
		if job.Exit.Known {
			j.ExitCode, j.Signal = slurmstate.Some(job.Exit.Value.Code), slurmstate.Some(job.Exit.Value.Signal)
		}
	}
	return j
}

// jobName is cut short, as its owner can make it a kilobyte long.
func jobName(job *slurmstate.Job) chat.Text { return shortened(job.Name, 48) }

func shortened(text string, most int) chat.Text {
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most-1]) + "…"
	}
	return chat.Quote(text)
}

// JobHolding writes what a job holds, or asks for while it waits: "26 CPUs, 8 v100".
func JobHolding(size slurmstate.JobSize) chat.Text {
	var cpus chat.Text
	if size.CPUs > 0 {
		cpus = chat.Count(size.CPUs, "CPU")
	}
	return chat.Join([]chat.Text{cpus, jobGPUs(size.GPUs)}, ", ")
}

// jobGPUs is as gpuCounts, for a sentence: untyped GPUs read "2 GPUs".
func jobGPUs(counts []slurmstate.GPUCount) chat.Text {
	if len(counts) == 1 && counts[0].Type == "" {
		return chat.Count(counts[0].Count, "GPU")
	}
	return gpuCounts(counts)
}

// jobRequest writes "24 CPUs, 23G" or "2 nodes with 26 CPUs, 8 GPUs, 25G in all".
func jobRequest(size slurmstate.JobSize) chat.Text {
	request := JobHolding(size)
	if size.Memory.Value > 0 {
		request = chat.Join([]chat.Text{request, memoryText(size.Memory)}, ", ")
	}
	if size.Nodes > 1 {
		return chat.Textf("%d nodes with %s in all", size.Nodes, request)
	}
	return request
}

func memoryText(memory slurmstate.Optional[slurmstate.MiB]) chat.Text {
	if !memory.Known {
		return chat.Textf("?")
	}
	return chat.Quote(memory.Value.String())
}

// jobTimes says how far a job that has left the queue has got, or when it ran.
func jobTimes(job *slurmstate.Job, now time.Time) chat.Text {
	ran, limit := job.RunTime(now), job.TimeLimit
	limited := limit.Known && limit.Value != slurmstate.Unlimited
	switch {
	case !ran.Known && job.State.Ended() && !job.Ends.IsZero():
		return chat.Textf("It left the queue at %s without having run.", job.Ends)
	case !ran.Known:
		return nil
	case job.State == "":
		return chat.Textf("It started at %s and was last seen running at %s.", job.Started, job.Ends)
	case job.State == slurmstate.JobSuspended:
		return chat.Textf("It started at %s. While suspended it keeps its GPUs and memory, and gives up its CPUs.", job.Started)
	case !job.State.Active() && limited:
		return chat.Textf("It ran for %s of its %s, from %s to %s.", ran.Value, limit.Value, job.Started, job.Ends)
	case !job.State.Active():
		return chat.Textf("It ran for %s, from %s to %s.", ran.Value, job.Started, job.Ends)
	case limited && !job.Ends.IsZero():
		return chat.Textf("%s of %s; ends by %s.", ran.Value, limit.Value, job.Ends)
	case limit.Known && !limited:
		return chat.Textf("%s so far, with no time limit.", ran.Value)
	}
	return chat.Textf("%s so far.", ran.Value)
}
