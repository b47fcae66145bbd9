package jobs

import (
	"cmp"
	"strconv"
	"time"

	"slurmbot/bot/internal/phrase"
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

	GPUUse []phrase.GPUUseJSON `json:"gpu_use,omitzero"`

	// Efficiency is null until the job has ended.
	Efficiency slurmstate.Optional[slurmstate.Efficiency] `json:"efficiency"`
	Log        slurmstate.Optional[string]                `json:"log"`
	// These are left out where there is nothing to tell.
	ErrorLog    string `json:"error_log,omitempty"`
	LogGuessed  bool   `json:"log_guessed,omitempty"`
	OutOfMemory bool   `json:"out_of_memory,omitempty"`
	FailedStep  string `json:"failed_step,omitempty"`
	FailedNode  string `json:"failed_node,omitempty"`
	CancelledBy string `json:"cancelled_by,omitempty"`
}

func (j *jobJSON) addReport(job *slurmstate.Job) {
	logs, report, step := job.Logs(), job.Reported(), job.StepAtFault().Value
	j.Efficiency = slurmstate.KnownIf(job.Efficiency(), job.State.Ended() || job.State == "")
	j.Log, j.ErrorLog, j.LogGuessed = slurmstate.UnlessZero(logs.Out), logs.Err, logs.Guessed
	j.OutOfMemory, j.FailedStep, j.FailedNode = job.Outcome() == slurmstate.JobOutOfMemory || step.KilledForMemory, step.ID, report.FailedNode
	if by := report.CancelledBy; by.Known && by.Value.Owner {
		j.CancelledBy = job.User
	} else if by.Known {
		j.CancelledBy = cmp.Or(by.Value.Login, strconv.FormatUint(uint64(by.Value.UID), 10))
	}
}

func (j jobJSON) withGPUUse(s *slurmstate.Snapshot, job *slurmstate.Job) jobJSON {
	j.GPUUse = phrase.NewGPUUseJSON(s.GPUUse, job, "")
	return j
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
	j.addReport(job)
	return j
}
