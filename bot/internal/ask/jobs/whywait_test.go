package jobs_test

import (
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

func TestWhyForecasts(t *testing.T) {
	lab := scene.Lab(t).Forecasting()
	// Job 79 is tied to a node that job 62 holds for a day more.
	lab.Says("why 79", "From now, 4 in 5 such jobs start within 1d 6h.")
	untied := lab.WithJob(79, func(j *slurmstate.Job) { j.RequiredNodes = "" })
	untied.Says("why 79", "From now, 4 in 5 such jobs start within 1h.", "Of the last 500 such forecasts here, 81% held.")
	untied.Says("why 79 start", "Job 79 (waits, carol): from now, 4 in 5 such jobs start within 1h\n", "NOT From now")
	untied.Prints("why 79", "waits.forecast.bound_seconds", "3600")
	untied.WithReservation("works", time.Minute, []string{"MAINT"}, "c-0-02", "c-0-03", "c-0-04", "m-4-06").
		Says("why 79", "start within 10h", "from the end of maintenance")

	planned := func(in time.Duration) scene.Scene {
		return untied.WithJob(79, func(j *slurmstate.Job) { j.Started = lab.Now().Add(in) })
	}
	planned(8*time.Hour).Says("why 79", "Slurm's time is later because it assumes that every job runs to its limit.")
	planned(90*time.Minute).Says("why 79", "Slurm expects", "NOT Slurm's time")
	planned(5*time.Minute).Says("why 79", "Slurm's time is sooner")

	later := lab.WithJob(71, func(j *slurmstate.Job) { j.Eligible = lab.Now().Add(5 * time.Hour) })
	later.Prints("why 71", "waits.forecast.bound_seconds", "21600")
	later.WithJob(71, func(j *slurmstate.Job) { j.Dependency = "afterok:61(unfulfilled)" }).Prints("why 71", "waits.forecast", "null")

	// A dependency, a hold, a job that is too long, and an array at its cap.
	for _, id := range []string{"69", "70", "72", "76"} {
		lab.Says("why "+id, "NOT 4 in 5", "NOT forecast")
		lab.Prints("why "+id, "waits.forecast", "null")
	}
}

func TestAWaitingJobIsToldWhatWouldStartSooner(t *testing.T) {
	lab := scene.Lab(t).Forecasting().WithJob(70, func(j *slurmstate.Job) {
		j.Reason, j.Eligible, j.TimeLimit = "Priority", j.Submitted, slurmstate.Some(8*time.Hour)
		j.Asks, j.Size.GPUs = &slurmstate.Want{GPUs: 4, GPUType: "h100"}, []slurmstate.GPUCount{{Type: "h100", Count: 4}}
	})
	lab.Says("why 70", "start within 6h", "Sooner, now: 2 h100 8h", "--gres=gpu:v100:4")
}
