package source

import (
	"fmt"
	"testing"
	"time"

	"slurmbot/slurmstate"
)

// The records are made up.
func TestTheLastOfARequeuedJobsRecordsGivesItsState(t *testing.T) {
	const record = `{"job_id": 7, "user": "bob", "nodes": %q, "state": {"current": [%q]}, "time": {"submission": %[3]d, "start": %[3]d}}`
	text := `{"jobs": [` + fmt.Sprintf(record, "n1", "REQUEUED", 1700000000) + "," + fmt.Sprintf(record, "n2", "COMPLETED", 1700000100) + "]}"
	jobs := mustRead(t, savedFolder(t, text)).Queue.Jobs
	if len(jobs) != 1 || jobs[0].State != slurmstate.JobCompleted || len(jobs[0].EarlierRuns) != 1 || jobs[0].EarlierRuns[0].NodeList != "n1" {
		t.Errorf("got %+v", jobs)
	}
}

func TestALookupInAccountingKeepsTheRunBeforeARequeue(t *testing.T) {
	id := slurmstate.JobID{Number: 7}
	jobs := latestRun([]slurmstate.Job{
		{ID: id, Number: 7, User: "bob", State: "REQUEUED", NodeList: "n1", Submitted: time.Unix(1700000000, 0)},
		{ID: id, Number: 7, User: "bob", State: slurmstate.JobCancelled, Submitted: time.Unix(1700000100, 0)},
	}, id)
	if len(jobs) != 1 || jobs[0].State != slurmstate.JobCancelled || len(jobs[0].EarlierRuns) != 1 || jobs[0].EarlierRuns[0].NodeList != "n1" {
		t.Errorf("got %+v", jobs)
	}
}
