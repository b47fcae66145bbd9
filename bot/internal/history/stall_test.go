package history

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/bot/internal/store"
)

// Polling waits for the recorder, so the recorder must not wait for ever.
func TestAReaderThatNeverLeavesDoesNotStopPolling(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(noon))
		r, leave, left := newRig(t), make(chan struct{}), make(chan error)
		go func() { left <- r.store.Read(t.Context(), func(*store.Tx) error { <-leave; return nil }) }()
		synctest.Wait()
		if err := r.recorder.Observe(t.Context(), clusterOf(allJobs(minute(1), job61(noon)))); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v, want a deadline", err)
		}
		close(leave)
		r.must(<-left)
		r.poll(minute(2), job61(noon))
		r.equal([]string{"61  12:00-12:02"}, r.outline("61"))
	})
}
