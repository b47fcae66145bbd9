package store

import (
	"database/sql/driver"
	"time"

	"slurmbot/slurmstate"
)

// storedReport's keys are the store's format, and must not change; a missing figure is unknown.
type storedReport struct {
	CPUMilliseconds slurmstate.Optional[int64]          `json:"c,omitzero"`
	PeakMiB         slurmstate.Optional[slurmstate.MiB] `json:"m,omitzero"`
	StepsOverlap    bool                                `json:"overlap,omitempty"`
	StepKilled      bool                                `json:"killed,omitempty"`
	FailedNode      string                              `json:"node,omitempty"`
	CancelledBy     *storedCanceller                    `json:"by,omitempty"`
	BadStep         *storedStep                         `json:"step,omitempty"`
	DerivedExit     *storedExit                         `json:"x,omitempty"`
	Out             string                              `json:"o,omitempty"`
	Err             string                              `json:"e,omitempty"`
	Guessed         bool                                `json:"g,omitempty"`
}

type storedCanceller struct {
	UID   uint32 `json:"uid"`
	Owner bool   `json:"owner,omitempty"`
	Login string `json:"login,omitempty"`
}

type storedStep struct {
	ID              string              `json:"id"`
	Name            string              `json:"name"`
	State           slurmstate.JobState `json:"state"`
	Exit            storedExit          `json:"x"`
	KilledForMemory bool                `json:"memory,omitempty"`
}

type storedExit struct {
	Code   int16 `json:"c,omitempty"`
	Signal int16 `json:"s,omitempty"`
}

// reportColumn is a job's report, or NULL.
type reportColumn slurmstate.Job

func (c *reportColumn) Value() (driver.Value, error) {
	r := c.Report
	if r == nil {
		return nil, nil
	}
	stored := storedReport{
		CPUMilliseconds: slurmstate.KnownIf(r.CPUTime.Value.Milliseconds(), r.CPUTime.Known), PeakMiB: r.PeakMemory,
		StepsOverlap: r.StepsOverlap, StepKilled: r.StepKilled, FailedNode: r.FailedNode,
		Out: r.Logs.Out, Err: r.Logs.Err, Guessed: r.Logs.Guessed,
	}
	if r.CancelledBy.Known {
		stored.CancelledBy = new(storedCanceller(r.CancelledBy.Value))
	}
	if step := r.BadStep.Value; r.BadStep.Known {
		stored.BadStep = &storedStep{step.ID, step.Name, step.State, storedExit(step.Exit), step.KilledForMemory}
	}
	if r.DerivedExit.Known {
		stored.DerivedExit = new(storedExit(r.DerivedExit.Value))
	}
	return asJSON(&stored).Value()
}

func (c *reportColumn) Scan(column any) error {
	if c.Report = nil; column == nil {
		return nil
	}
	var stored storedReport
	if err := asJSON(&stored).Scan(column); err != nil {
		return err
	}
	c.Report = &slurmstate.Report{
		CPUTime:    slurmstate.KnownIf(time.Duration(stored.CPUMilliseconds.Value)*time.Millisecond, stored.CPUMilliseconds.Known),
		PeakMemory: stored.PeakMiB, StepsOverlap: stored.StepsOverlap, StepKilled: stored.StepKilled, FailedNode: stored.FailedNode,
		Logs: slurmstate.Logs{Out: stored.Out, Err: stored.Err, Guessed: stored.Guessed},
	}
	if stored.CancelledBy != nil {
		c.Report.CancelledBy = slurmstate.Some(slurmstate.Canceller(*stored.CancelledBy))
	}
	if step := stored.BadStep; step != nil {
		c.Report.BadStep = slurmstate.Some(slurmstate.Step{
			ID: step.ID, Name: step.Name, State: step.State, Exit: slurmstate.Exit(step.Exit), KilledForMemory: step.KilledForMemory,
		})
	}
	if stored.DerivedExit != nil {
		c.Report.DerivedExit = slurmstate.Some(slurmstate.Exit(*stored.DerivedExit))
	}
	return nil
}
