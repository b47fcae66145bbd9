package slurmstate

import (
	"errors"
	"strings"
	"testing"
)

// madeUpQueue has an array, a heterogeneous job, a job without shares, an ended one and one whose id is withheld.
func madeUpQueue() *Queue {
	onN1 := []Share{{Node: "n1"}}
	return NewQueue(QueueContents{Coverage: AllJobs, Jobs: []Job{
		{ID: JobID{Number: 76}, Number: 76, Tasks: Ranges{{2, 8, 2}}, State: JobPending},
		{ID: JobID{76, 0, ArrayTask}, Number: 77, State: JobRunning, Shares: onN1},
		{ID: JobID{74, 0, HetComponent}, Number: 74, State: JobRunning, NodeList: "n[1-2]"},
		{ID: JobID{74, 1, HetComponent}, Number: 75, State: JobSuspended, Shares: []Share{{Node: "n2"}}},
		{ID: JobID{Number: 73}, Number: 73, State: JobFailed, Shares: onN1},
		{Number: 90, State: JobPending},
	}})
}

func TestQueueFindsWhatAnIDMeans(t *testing.T) {
	queue := madeUpQueue()
	for text, want := range map[string]string{
		"76": "76_[2-8:2] 76_0", "76_0": "76_0", "77": "76_0", "76_4": "76_[2-8:2]", "76_3": "", "77_0": "",
		"74": "74+0 74+1", "74+1": "74+1", "75": "74+1", "74_1": "", "73": "73", "90": "",
	} {
		id, _ := ParseJobID(text)
		var labels []string
		for _, job := range queue.Find(id) {
			labels = append(labels, job.Label())
		}
		if got := strings.Join(labels, " "); got != want {
			t.Errorf("Find(%s) = %q, want %q", text, got, want)
		}
	}
}

func TestQueueIndexesActiveAndWaitingJobs(t *testing.T) {
	queue := madeUpQueue()
	on := queue.On("n1")
	if len(on) != 2 || on[0].Job.Number != 77 || on[0].Share == nil || on[1].Job.Number != 74 || on[1].Share != nil {
		t.Errorf("on n1: %+v; want 77 with a share and 74 without", on)
	}
	if waiting := queue.Waiting(); len(waiting) != 2 || waiting[0].Count() != 4 {
		t.Errorf("waiting: %+v; want two records, the first for four tasks", waiting)
	}
}

func TestFailedLeavesTheQueueAsItWas(t *testing.T) {
	queue := madeUpQueue()
	if failed := queue.Failed(errors.New("down")); failed.Failure == nil || len(failed.On("n2")) != 2 || queue.Failure != nil {
		t.Errorf("the copy fails with %v and the original with %v", failed.Failure, queue.Failure)
	}
}
