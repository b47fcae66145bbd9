package alert_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

const benchmarkJobs = 50_000

// BenchmarkThousandWatches times a whole poll: reading the watches from the store, and judging each on a snapshot
// that nothing has looked at yet. Its baseline is the time to parse as many jobs.
func BenchmarkThousandWatches(b *testing.B) {
	b.Run("watches", benchmarkWatches)
	b.Run("baseline_parse_jobs", benchmarkParse)
}

// differentWatch is never true on fixture.Large, so that each stays to be judged. Half are requests to fit.
func differentWatch(i int) string {
	n := i / 10
	if i == 0 {
		return "watch my jobs" // a seventh of the queue
	}
	switch i % 10 {
	case 0, 1, 2:
		return fmt.Sprintf("watch fit %d nodes 8 h100 %d cpus %dh", 300+n, 4+i%10, 1+n)
	case 3, 4:
		return fmt.Sprintf("watch fit %d nodes 4 a100 %dG", 400+n, 8+i%10)
	case 5:
		return fmt.Sprintf("watch free %s >= %d in gpu", []string{"a100", "h100"}[n%2], 2400+n%2*2400+n)
	case 6:
		return fmt.Sprintf("watch free cpus >= 64 on node c%04d", 1+n)
	case 7:
		return fmt.Sprintf("watch node gh%04d", 1+n)
	case 8:
		return fmt.Sprintf("watch job %d", 1+n*400)
	}
	return []string{
		fmt.Sprintf("watch pending jobs >= %d", 30_000+n), fmt.Sprintf("watch longest wait > %dh", 24+n),
		fmt.Sprintf("watch nodes flagged >= %d", 2000+n), fmt.Sprintf("watch nodes down ignoring reason%d", n),
	}[n%4]
}

func benchmarkWatches(b *testing.B) {
	large := fixture.Large(5000, benchmarkJobs)
	r := newRig(b)
	r.now, r.options.Watches = large.NodesAt, config.Watches{PerUser: 1, Expire: time.Hour}
	engine, err := alert.New(r.options)
	must(b, err)
	r.engine = engine
	cluster := slurmstate.Cluster{Name: "lab", Snapshot: large}
	for i := range 1000 {
		request, err := r.questions().Parse(differentWatch(i), grammar.Vocabulary{cluster})
		must(b, err)
		known := facts.Cluster{Cluster: cluster, Login: "alice"}
		for _, job := range large.Queue.Find(request.Request.(alert.Watch).Job) {
			known.Lookup.Jobs = append(known.Lookup.Jobs, *job)
		}
		got := r.do(chat.User{Platform: chat.Slack, ID: fmt.Sprint("U", i)}, request,
			facts.Facts{Now: r.now, Clusters: []facts.Cluster{known}})
		if text := r.plain(got.Reply); !strings.HasPrefix(text, "I will") {
			b.Fatalf("%s: %s", differentWatch(i), text)
		}
	}
	for b.Loop() {
		cluster.Snapshot = slurmstate.NewSnapshot(large.Contents)
		engine.Observe(b.Context(), cluster)
	}
	if messages := r.waiting(); len(messages) > 0 || r.log.Len() > 0 {
		b.Fatalf("%d watches fired\n%s", len(messages), &r.log)
	}
}

// BenchmarkTwoHundredGroups times a poll's rules, one for each group's channel, on a snapshot that nothing has looked at
// yet. An untimed poll with no jobs comes between, so that most of them fire each time, and are stored.
func BenchmarkTwoHundredGroups(b *testing.B) {
	large, policy := fixture.LargeWithLimits(5000, benchmarkJobs), access.Policy{Privacy: config.PrivacyOwn}
	var alerts []config.Alert
	for i := range 200 {
		when := []string{"pending jobs > 0", "longest wait > 1s", "pending jobs > 1", "stuck jobs < 1", "failed jobs > 0 within 15m"}[i%5]
		group := config.Channel{ID: slack(fmt.Sprint("C", i)), Account: fmt.Sprintf("acct%03d", i)}
		policy.Groups = append(policy.Groups, group)
		alerts = append(alerts, config.Alert{Name: group.Account, When: when + " account " + group.Account, Recovery: true, To: []config.Address{group.ID}})
	}
	r := newRig(b, alerts...)
	r.now, r.gate, r.settings = large.NodesAt, access.NewGate(policy, nil), large
	r.keepHistory()
	empty := large.WithQueue(slurmstate.NewQueue(slurmstate.QueueContents{At: r.now, Coverage: slurmstate.AllJobs}))
	for b.Loop() {
		r.engine.Observe(b.Context(), slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(large.Contents)})
		b.StopTimer()
		b.ReportMetric(float64(len(r.take())), "messages/op")
		r.engine.Observe(b.Context(), slurmstate.Cluster{Name: "lab", Snapshot: empty})
		r.take()
		b.StartTimer()
	}
	if r.log.Len() > 0 {
		b.Fatal(&r.log)
	}
}

// BenchmarkSixHundredListed times the first page of `alerts`, where 200 channels have a rule, a summary and a board each.
func BenchmarkSixHundredListed(b *testing.B) {
	large := fixture.LargeWithLimits(5000, benchmarkJobs)
	var alerts []config.Alert
	var centre alert.Centre
	for i := range 600 {
		m := store.Made{Number: int64(i + 1), Kind: []store.MadeKind{store.MadeAlert, store.MadeSummary, store.MadeBoard}[i%3],
			To: chat.Destination{Platform: chat.Slack, ID: fmt.Sprint("C", i/3)}}
		if centre.Made = append(centre.Made, alert.Made{Made: m}); m.Kind == store.MadeAlert {
			alerts = append(alerts, config.Alert{Name: m.Name(), When: fmt.Sprintf("pending jobs > 5 account acct%03d", i/3)})
		}
	}
	r := newRig(b, alerts...)
	r.options.Centre = func() alert.Centre { return centre }
	r.restart(0)
	request, err := r.questions().Parse("alerts", nil)
	must(b, err)
	given := facts.Facts{Now: large.NodesAt, Clusters: []facts.Cluster{{Cluster: slurmstate.Cluster{Name: "lab", Snapshot: large}}}}
	for b.Loop() {
		if text := r.plain(r.do(alice, request, given).Reply); !strings.Contains(text, "592 more rows") {
			b.Fatal(text)
		}
	}
}

// benchmarkParse reads a dump made of one of the lab's one-node jobs, over and over.
func benchmarkParse(b *testing.B) {
	captured, err := os.ReadFile(filepath.Join(fixture.LabDir("24.11"), "jobs.txt"))
	must(b, err)
	header, _, _ := strings.Cut(string(captured), "\n")
	_, record, _ := strings.Cut(string(captured), "\nJobId=66 ")
	record, _, _ = strings.Cut(record, "\nJobId=")
	var dump strings.Builder
	fmt.Fprintln(&dump, header)
	for id := range benchmarkJobs {
		fmt.Fprintf(&dump, "JobId=%d %s\n", id+1, record)
	}
	path := filepath.Join(b.TempDir(), "jobs.txt")
	must(b, os.WriteFile(path, []byte(dump.String()), 0o600))
	for b.Loop() {
		saved, err := source.Open(source.Options{From: []string{path}})
		must(b, err)
		if read, err := saved.Read(b.Context()); err != nil || len(read.Queue.Jobs) != benchmarkJobs {
			b.Fatal("the dump was not read whole:", err)
		}
	}
}
