package contract

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/discordfake"
)

const crowd = 1000

// stampede has a crowd ask at once. The handler answers nobody until all have reached it, so an adapter that made one
// acknowledgement wait for another's answer would never finish.
type stampede struct {
	*rig
	arrived atomic.Int64
	release atomic.Pointer[chan struct{}]
}

func newStampede(r *rig) *stampede {
	s := &stampede{rig: r}
	r.answer = func(ctx context.Context, in chat.Incoming) chat.Reply {
		release := *s.release.Load()
		if s.arrived.Add(1)%crowd == 0 {
			close(release)
		}
		select {
		case <-release:
		case <-ctx.Done():
		}
		return echo(ctx, in)
	}
	r.start()
	return s
}

func (s *stampede) run() (slowestAck time.Duration) {
	s.release.Store(new(make(chan struct{})))
	acks := make([]time.Duration, crowd)
	var asking sync.WaitGroup
	for i := range crowd {
		asking.Go(func() {
			ask := s.Slash
			if i%50 == 0 {
				ask = s.Mention
			}
			reply := ask(s.Member(i), fmt.Sprint(i))
			if acks[i] = reply.Acked; reply.Text != fmt.Sprint("You said ", i) {
				s.t.Errorf("asker %d was told %q", i, reply.Text)
			}
		})
	}
	asking.Wait()
	return slices.Max(acks)
}

func openFiles() int {
	files, _ := os.ReadDir("/dev/fd")
	return len(files)
}

// Not parallel, as it counts the goroutines and connections of the whole process.
func TestACrowdIsAnsweredAndLeavesNothingBehind(t *testing.T) {
	for _, m := range allModes() {
		t.Run(m.name, func(t *testing.T) {
			before := goleak.IgnoreCurrent()
			t.Cleanup(func() { eventually(t, "every goroutine to end", func() bool { return goleak.Find(before) == nil }) })
			s := newStampede(m.newRig(t))
			goroutines, files := runtime.NumGoroutine(), openFiles()
			s.run()
			// Two HTTP clients keep two idle connections each, and both ends of those are in this process.
			const idle = 2 * 2
			eventually(t, "the running bot to settle", func() bool {
				return runtime.NumGoroutine() <= goroutines+3*idle && openFiles() <= files+2*idle
			})
			expect(t, "messages", len(s.Messages()), crowd)
		})
	}
}

// BenchmarkCrowd reports the slowest acknowledgement, and how much of the heap that is left is the adapter's.
func BenchmarkCrowd(b *testing.B) {
	for _, m := range allModes() {
		b.Run(m.name, func(b *testing.B) {
			s := newStampede(m.newRig(b))
			var slowest time.Duration
			for b.Loop() {
				slowest = max(slowest, s.run())
			}
			if fake, ok := s.Platform.(*discordfake.Fake); ok {
				// Or the events that the fake keeps for replay would be freed with the bot, and count as its own.
				before := fake.Connections()
				fake.InvalidateSession()
				fake.WaitConnections(before + 1)
			}
			running := liveHeap()
			s.finish()
			b.ReportMetric(float64(slowest.Milliseconds()), "slowest-ack-ms")
			b.ReportMetric((running-liveHeap())/float64(b.N*crowd), "B-kept/question")
		})
	}
}

func liveHeap() float64 {
	time.Sleep(time.Second) // for connections to close
	runtime.GC()
	runtime.GC()
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}
