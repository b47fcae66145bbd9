package processes

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/slurmstate"
)

func TestALargeJobWithAHungNodeStaysWithinBounds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var asked, open atomic.Int32
		ask := func(ctx context.Context, node string, number uint32) ([]slurmstate.Process, error) {
			asked.Add(1)
			defer open.Add(-1)
			if open.Add(1) > 8 {
				t.Error("more than 8 nodes are asked at once")
			}
			if node == "n2" {
				<-ctx.Done()
				return nil, ctx.Err()
			}
			time.Sleep(time.Second)
			return []slurmstate.Process{{PID: int(number)}}, nil
		}
		began := time.Now()
		nodes := list(t.Context(), ask, slurmstate.Job{Number: 77, State: slurmstate.JobRunning, NodeList: "n[1-500]"})
		if took := time.Since(began); len(nodes) != 500 || asked.Load() != 32 || took != 20*time.Second {
			t.Fatalf("%d nodes, %d asked, in %s", len(nodes), asked.Load(), took)
		}
		if !errors.Is(nodes[1].Failure, errSlow) || nodes[31].Processes[0].PID != 77 || !errors.Is(nodes[32].Failure, ErrNotAsked) {
			t.Errorf("got %+v", nodes[:33])
		}
	})
}

func TestNoNodeIsAskedAboutAJobThatHasEnded(t *testing.T) {
	if nodes := list(t.Context(), nil, slurmstate.Job{State: slurmstate.JobCompleted, NodeList: "n1"}); nodes != nil {
		t.Errorf("got %+v", nodes)
	}
}
