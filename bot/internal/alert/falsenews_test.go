package alert_test

import (
	"testing"
	"time"

	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestOutageSurvivesAClusterLearningItsName(t *testing.T) {
	for _, when := range []string{"slurm unreachable", "slurm unreachable on lab"} {
		r := newRig(t, config.Alert{When: when, Recovery: true})
		r.options.Nameless = true
		startInOutage := func(wanted int) {
			t.Helper()
			r.restart(time.Minute)
			r.engine.Observe(t.Context(), slurmstate.Cluster{Name: "slurm", Failure: errDown})
			if got := r.take(); len(got) != wanted {
				t.Fatalf("%s: got %d messages, want %d", when, len(got), wanted)
			}
		}
		startInOutage(1)
		r.posts("Slurm on lab is answering")
		startInOutage(1)
		r.posts("Slurm on lab is answering")

		r.failure = errDown
		r.posts("unreachable")
		r.says(alice, "alerts", "firing: 1 of 1")
		startInOutage(0)
	}
}

func TestBootingNodeIsNoNews(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes flagged on node hop01"}, config.Alert{Name: "down", When: "nodes down"})
	r.says(alice, "watch node hop01", "watch 1")
	r.setState("hop01", "", slurmstate.NodeMixed, slurmstate.NodeNotResponding, slurmstate.NodePoweringUp)
	r.silent(5)
	r.setState("hop01", "ResumeTimeout reached", slurmstate.NodeDown, slurmstate.NodeNotResponding, slurmstate.NodePoweredDown)
	r.observe()
	if got := r.take(); len(got) != 3 {
		t.Errorf("a node that failed to boot made %d messages, want 3", len(got))
	}
}

func TestNewJobDoesNotClearAFlaggedNode(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes flagged on node hop01", Recovery: true})
	r.now = r.now.Add(time.Hour)
	r.node("hop01").Load = slurmstate.Some(500.0)
	r.posts("hop01 is flagged")
	job := r.submit(900, "bob")
	r.start(job)
	job.Shares = []slurmstate.Share{{Node: "hop01", CPUs: slurmstate.Some(2)}}
	r.silent(60) // past the grace that the new job earns
}

func TestWaitsAreAsOldAsTheQueue(t *testing.T) {
	r := newRig(t, config.Alert{When: "longest wait > 4h"})
	r.queue.Jobs = nil
	r.submit(1, "alice").Reason = "Resources"
	frozen := r.cluster()
	r.now = r.now.Add(5 * time.Hour)
	r.engine.Observe(t.Context(), frozen)
	if got := r.take(); len(got) > 0 {
		t.Errorf("a job that was last seen just submitted made: %s", r.plain(got[0].Reply))
	}
}

func TestSavedOutputFiresAfterItsWaitAndSaysItsAge(t *testing.T) {
	r := newRig(t, config.Alert{When: "free v100 >= 3", For: time.Minute})
	r.now, r.contents.Live = time.Date(2026, 3, 10, 9, 15, 0, 0, time.UTC), false
	frozen := r.cluster()
	for range 5 {
		r.now = r.now.Add(pollInterval)
		r.engine.Observe(t.Context(), frozen)
	}
	got := r.take()
	if len(got) != 1 {
		t.Fatalf("got %d messages, want 1", len(got))
	}
	r.contains(r.plain(got[0].Reply), "3 v100 GPUs are free", "saved", "09:15")
}

func TestWatchOutlastsAStartWithoutSlurmsSettings(t *testing.T) {
	r := newRig(t)
	r.says(bob, "watch job 61", "watch 1")
	r.restart(time.Minute)
	r.end(r.job("61"), slurmstate.JobCompleted, 0)
	settings := r.contents.Settings
	r.contents.Settings, r.private = nil, true // in doubt, jobs are private
	r.silent(2)
	if r.engine.Known("lab") {
		t.Error("the outbox would drop messages on a guess")
	}
	r.contents.Settings, r.private = settings, false
	r.posts("Job 61", "COMPLETED")

	r.says(alice, "watch job 62", "watch 2")
	r.end(r.job("62"), slurmstate.JobCompleted, 0)
	r.contents.Settings, r.private, r.now = nil, true, r.now.Add(time.Hour) // as over REST, which never has them
	r.posts("stopped watching")
}
