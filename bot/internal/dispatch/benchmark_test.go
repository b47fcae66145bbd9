package dispatch_test

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"sync"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

const people = 200

// peopled is a large cluster whose jobs belong to user0, user1 and so on, each of whom is linked to U0, U1...
func peopled(nodes int, privacy config.Privacy) (*dispatch.Dispatcher, *still) {
	contents, policy := fixture.Large(nodes, 10*nodes).Contents, access.Policy{Privacy: privacy}
	for i := range people {
		policy.Links = append(policy.Links, config.Link{User: config.Address{Platform: "slack", ID: fmt.Sprint("U", i)}, Login: fmt.Sprint("user", i)})
	}
	for i := range contents.Queue.Jobs {
		contents.Queue.Jobs[i].User = policy.Links[i%people].Login
	}
	o, source := options(slurmstate.NewSnapshot(contents), policy)
	return dispatch.New(o), source
}

// reread is the cluster as a poller publishes it after reading nodes and jobs anew.
func reread(d *dispatch.Dispatcher, cluster slurmstate.Cluster) slurmstate.Cluster {
	contents, queue := cluster.Snapshot.Contents, cluster.Snapshot.Queue.QueueContents
	contents.Nodes, queue.Jobs = slices.Clone(contents.Nodes), slices.Clone(queue.Jobs)
	for i := range queue.Jobs {
		queue.Jobs[i].Shares = slices.Clone(queue.Jobs[i].Shares)
	}
	contents.Queue = slurmstate.NewQueue(queue)
	cluster.Snapshot = slurmstate.NewSnapshot(contents)
	cluster.Snapshot.Availability("")
	cluster.Snapshot.Demand()
	d.Gate.Prepare(cluster)
	return cluster
}

// BenchmarkAskOnTheLargeCluster has linked people ask in turn, about a job of their own, of a cluster that is read anew
// after every 100 questions.
func BenchmarkAskOnTheLargeCluster(b *testing.B) {
	for _, privacy := range []config.Privacy{config.PrivacyOpen, config.PrivacyOwn} {
		d, source := peopled(5000, privacy)
		for _, asked := range []string{"free gpus", "where is job", "node gh0002", "my jobs"} {
			b.Run(string(privacy)+"/"+asked, func(b *testing.B) {
				took := make([]time.Duration, b.N)
				for i := range took {
					if i%100 == 0 {
						source.Cluster = reread(d, source.Cluster)
					}
					in := from(fmt.Sprint("U", i%people), asked)
					if asked == "where is job" {
						in.Text += fmt.Sprint(" ", i%people+1)
					}
					began := time.Now()
					d.Ask(b.Context(), in)
					took[i] = time.Since(began)
				}
				slices.Sort(took)
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(took[b.N/2].Seconds()*1000, "median-ms")
				b.ReportMetric(took[b.N*99/100].Seconds()*1000, "p99-ms")
			})
		}
	}
}

// BenchmarkAskUnderLimits puts the same questions to one large cluster with and without its limits.
func BenchmarkAskUnderLimits(b *testing.B) {
	limited := fixture.LargeWithLimits(5000, 50_000)
	plain := limited.Contents
	plain.Policy, plain.Settings = nil, new(*plain.Settings)
	plain.Settings.Enforce = nil
	asker := config.Link{User: config.Address{Platform: "slack", ID: "U1"}, Login: limited.Queue.Jobs[0].User}
	for _, asked := range []string{"free gpus", "fit 4 h100 8h", "my limits"} {
		for i, snapshot := range []*slurmstate.Snapshot{slurmstate.NewSnapshot(plain), limited} {
			b.Run(asked+[]string{"/without", "/with"}[i], func(b *testing.B) {
				o, _ := options(snapshot, access.Policy{Privacy: config.PrivacyOpen, Access: config.Access{Links: []config.Link{asker}}})
				d := dispatch.New(o)
				d.Ask(b.Context(), from("U1", asked))
				for b.Loop() {
					d.Ask(b.Context(), from("U1", asked))
				}
			})
		}
	}
}

// BenchmarkCrowd has 200 linked people ask at once, just after a read. The time leaves out what is done before that
// read is published, which is given beside it. The memory is the peak of all that Go holds, the cluster included.
func BenchmarkCrowd(b *testing.B) {
	defer debug.SetGCPercent(debug.SetGCPercent(25)) // as in the daemon
	asked := []string{"free gpus", "my jobs", "node gh0002", "where is job", "fit 4 h100 8h"}
	for _, privacy := range []config.Privacy{config.PrivacyOpen, config.PrivacyOwn} {
		b.Run(string(privacy), func(b *testing.B) {
			d, source := peopled(2000, privacy)
			debug.FreeOSMemory()
			var preparing, answering time.Duration
			var peak uint64
			for range b.N {
				began := time.Now()
				source.Cluster = reread(d, source.Cluster)
				preparing += time.Since(began)
				runtime.GC() // as in the daemon
				began = time.Now()
				var crowd sync.WaitGroup
				for i := range people {
					in := from(fmt.Sprint("U", i), asked[i%len(asked)])
					if in.Text == "where is job" {
						in.Text += fmt.Sprint(" ", i+1)
					}
					crowd.Go(func() { d.Ask(b.Context(), in) })
				}
				crowd.Wait()
				answering, peak = answering+time.Since(began), max(peak, heldByGo())
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(answering.Seconds()*1000/float64(b.N), "answering-ms")
			b.ReportMetric(preparing.Seconds()*1000/float64(b.N), "preparing-ms")
			b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
		})
	}
}

// heldByGo is the memory taken from the system and not given back, which Go does only slowly.
func heldByGo() uint64 {
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	metrics.Read(samples)
	return samples[0].Value.Uint64() - samples[1].Value.Uint64()
}
