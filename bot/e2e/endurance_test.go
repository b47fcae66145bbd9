//go:build slurm

package e2e

import (
	"flag"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

// footprint is what the daemon holds. Its heap is what was live after the last collection, in MB.
type footprint struct {
	goroutines, heap, resident float64
}

func (r *rig) footprint() footprint {
	return footprint{r.Metric("go_goroutines"), r.Metric("go_gc_heap_live_bytes") / 1e6, r.Metric("process_resident_memory_bytes") / 1e6}
}

func (f footprint) String() string {
	return fmt.Sprintf("%.0f goroutines, %.1f MB live heap, %.0f MB resident", f.goroutines, f.heap, f.resident)
}

// BenchmarkThousandUsers has 1,000 people ask at once while the controller is frozen. It does so twice, since Go keeps
// a little for each goroutine that it has ever needed at one time, and only further growth is a leak.
func BenchmarkThousandUsers(b *testing.B) {
	const settle = 11 * time.Minute // for ten, the adapters remember each question, so as to answer a repeat only once
	cluster := lab.Start(b, "26.05")
	cluster.Workload()
	r := newRig(b, "PATH="+cluster.Path())
	r.configure(liveLab)
	r.start(b)
	atRest := func() footprint {
		for _, p := range r.platforms {
			wantThreeAnswers(b, p)
		}
		collections := r.Metric("go_gc_duration_seconds_count")
		harness.Eventually(b, "garbage is collected", func() bool { return r.Metric("go_gc_duration_seconds_count") > collections+2 })
		return r.footprint()
	}
	b.Log("before:", atRest())
	for round := range 2 {
		thaw := cluster.FreezeController()
		time.Sleep(2 * time.Second) // so that the queue is too old to answer for a job without asking
		for _, p := range r.platforms {
			b.Logf("%s: %s; then %s", p.Name(), crowd(b, p, 10+round*crowdSize), r.footprint())
		}
		thaw()
		time.Sleep(settle)
		b.Log("afterwards:", atRest())
	}
	r.Stop()
}

const crowdSize = 1000

// crowd has many members ask at once. The fake fails the run for an acknowledgement that is later than the platforms allow.
func crowd(b *testing.B, p chatfake.Platform, firstMember int) (figures string) {
	p.SetAckDeadline(3 * time.Second)
	questions := []string{"free gpus", "where is job 61", "node c-0-03", "why 79"}
	acks, waits := make([]time.Duration, crowdSize), make([]time.Duration, crowdSize)
	var asking sync.WaitGroup
	var busy atomic.Int64
	for n := range crowdSize {
		asking.Go(func() {
			began := time.Now()
			reply := p.Slash(p.Member(firstMember+n), questions[n%len(questions)])
			acks[n], waits[n] = reply.Acked, time.Since(began)
			if strings.Contains(reply.Text, "busy with many") {
				busy.Add(1)
			} else {
				wantText(b, "an answer", reply.Text, "lab ·")
			}
		})
	}
	asking.Wait()
	return fmt.Sprintf("slowest acknowledgement %v, slowest answer %v, %d told busy", slices.Max(acks), slices.Max(waits), busy.Load())
}

var soakTime = flag.Duration("soak", 30*time.Minute, "how long BenchmarkSoak runs")

// BenchmarkSoak keeps jobs coming and going, drops the chat sockets every tenth of its time and restarts the
// controller half way. The standard workload runs throughout, so none of the rules but one may fire.
func BenchmarkSoak(b *testing.B) {
	cluster := lab.Start(b, "24.11", "SLURM_LAB_MIN_JOB_AGE=30")
	cluster.Workload()
	r := newRig(b, "PATH="+cluster.Path())
	config := []string{liveLab, "access: {" + unhurried + "}", "summaries: [{at: '*/5 * * * *', to: " + r.channels(3) + "}]", "alerts:",
		"  - {name: outage, when: slurm unreachable, recovery: true, to: " + r.channels(2) + "}"}
	for i, when := range []string{"free v100 >= 4", "free v100 < 3", "no free gpus", "free cpus < 100", "fit 4 h100", "nodes down",
		"nodes drained >= 2", "stranded gpus < 7", "pending jobs < 5", "pending jobs > 100"} {
		config = append(config, fmt.Sprintf("  - {name: never%d, when: %s, to: %s}", i, when, r.channels(1)))
	}
	r.configure(config...)
	r.start(b)

	questions, rounds := examples("61", "c-0-02", "h100"), 0
	questions = slices.DeleteFunc(questions, func(q string) bool { return strings.Contains(q, "watch") })
	for tenth := range 10 {
		for until := time.Now().Add(*soakTime / 10); time.Now().Before(until); time.Sleep(3 * time.Second) {
			gpuJob := cluster.As("bob", "sbatch", "--parsable", "-o", "/dev/null", "-p", "gpu", "--gres=gpu:h100:1", "-t", "1", "--wrap=sleep 3")
			cluster.As("carol", "sbatch", "-o", "/dev/null", "-w", "m-4-06", "-t", "1", "--wrap=sleep 10")
			for _, p := range r.platforms {
				p.Slash(p.Member(1), "watch job "+gpuJob)
				p.Slash(p.Member(2), questions[rounds%len(questions)])
			}
			rounds++
		}
		fmt.Printf("%v: %s\n", *soakTime/10*time.Duration(tenth+1), r.footprint()) // b.Log is cut after ten lines
		r.dropSockets()
		if tenth == 4 {
			cluster.RestartController(30 * time.Second)
			harness.Eventually(b, "the cluster is read again", func() bool { return r.Metric("slurmbot_cluster_up") == 1 })
		}
	}
	r.Stop()
	for _, p := range r.platforms {
		for _, post := range p.Posts(p.Channel(1)) {
			b.Errorf("%s got a false alert:\n%s", p.Name(), post.Text)
		}
		if posts := p.Posts(p.Channel(2)); len(posts) != 2 {
			b.Errorf("%s heard %d times of the outage, want its start and its end", p.Name(), len(posts))
		}
		ended := slices.DeleteFunc(p.Posts(p.Member(1).DM()), func(m chatfake.Message) bool { return !strings.Contains(m.Text, "finished") })
		b.Logf("%s: %d jobs submitted, %d watched, %d told as finished; %d summaries", p.Name(), 2*rounds, rounds, len(ended), len(p.Posts(p.Channel(3))))
	}
}

func (r *rig) dropSockets() {
	for _, p := range r.platforms {
		before := p.Connections()
		p.DropSockets()
		p.WaitConnections(before + 1)
		p.WaitConnected()
	}
}
