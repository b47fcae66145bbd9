package restjson

import (
	"cmp"
	"encoding/json"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/report"
)

// accountedReport is the keys of accounting's job that its Report is made from.
type accountedReport struct {
	Steps       []stepRecord
	DerivedExit exitCode `json:"derived_exit_code"`
	FailedNode  string   `json:"failed_node"`
	KilledBy    string   `json:"kill_request_user"`
	Out         string   `json:"stdout"`
	Err         string   `json:"stderr"`
	WorkDir     string   `json:"working_directory"`
}

type stepRecord struct {
	Step struct {
		ID   stepID
		Name string
	}
	State    words
	Exit     exitCode `json:"exit_code"`
	KilledBy string   `json:"kill_request_user"`
	Time     struct {
		Start, End number
		Total      struct{ Seconds, Microseconds number }
	}
	// What Slurm calls requested here is sacct's TRESUsageIn.
	TRES struct{ Requested struct{ Total []tresRecord } }
}

// stepID is what follows the dot. It comes as "61.batch", "batch", 0 or {"step_id": "batch"}.
type stepID string

func (id *stepID) UnmarshalJSON(data []byte) error {
	var object struct {
		Step json.RawMessage `json:"step_id"`
	}
	if data[0] == '{' && json.Unmarshal(data, &object) == nil {
		data = object.Step
	}
	text := strings.Trim(string(data), `"`)
	*id = stepID(text[strings.LastIndexByte(text, '.')+1:])
	return nil
}

func (r *stepRecord) step() report.Step {
	step := report.Step{
		ID: string(r.Step.ID), Name: r.Step.Name, Exit: r.Exit.exit().Value, Started: r.Time.Start.time(), Ends: r.Time.End.time(),
		KilledByRoot: r.KilledBy == "root", Sampled: len(r.TRES.Requested.Total) > 0,
		CPUTime: time.Duration(r.Time.Total.Seconds.count())*time.Second + time.Duration(r.Time.Total.Microseconds.count())*time.Microsecond,
	}
	if len(r.State) > 0 {
		step.State = slurmstate.JobState(r.State[0])
	}
	for _, used := range r.TRES.Requested.Total {
		if used.Type == "mem" {
			step.MemoryBytes = max(0, used.Count.value)
		}
	}
	return step
}

func (r *accountedReport) report(job *slurmstate.Job) *slurmstate.Report {
	steps := make([]report.Step, len(r.Steps))
	for i := range r.Steps {
		steps[i] = r.Steps[i].step()
	}
	told := report.OfSteps(job, steps)
	told.FailedNode, told.DerivedExit = r.FailedNode, r.DerivedExit.exit()
	told.Logs = report.Paths{Out: r.Out, Err: r.Err, WorkDir: r.WorkDir, Batch: report.HasBatch(steps)}.Logs(job)
	if job.State == slurmstate.JobCancelled && r.KilledBy != "" {
		by := slurmstate.Canceller{UID: slurmstate.NoUID, Owner: r.KilledBy == job.User, Login: r.KilledBy}
		if by.Login == "root" {
			by.UID = 0
		}
		told.CancelledBy = slurmstate.Some(by)
	}
	return &told
}

// queuedPaths is where the controller says that a job writes.
type queuedPaths struct {
	StandardOut string `json:"standard_output"`
	StandardErr string `json:"standard_error"`
	Directory   string `json:"current_working_directory"`
	Batch       bool   `json:"batch_flag"`
}

func (p queuedPaths) logs(job *slurmstate.Job) *slurmstate.Report {
	paths := report.Paths{Out: p.StandardOut, Err: cmp.Or(p.StandardErr, p.StandardOut), WorkDir: p.Directory, Batch: p.Batch}
	return &slurmstate.Report{Logs: paths.Logs(job)}
}
