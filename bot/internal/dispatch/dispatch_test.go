package dispatch_test

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/dispatch"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// still is a cluster that does not change.
type still struct {
	slurmstate.Cluster
	// lookingUp runs before a job is looked up, and its error is Slurm's.
	lookingUp func(context.Context) error
}

func (s *still) Current() slurmstate.Cluster { return s.Cluster }

func (s *still) Job(ctx context.Context, id slurmstate.JobID) (jobs []slurmstate.Job, at time.Time, err error) {
	if s.lookingUp != nil {
		err = s.lookingUp(ctx)
	}
	for _, job := range s.Snapshot.Queue.Find(id) {
		jobs = append(jobs, *job)
	}
	return jobs, s.Snapshot.Queue.At, err
}

func options(snapshot *slurmstate.Snapshot, policy access.Policy) (dispatch.Options, *still) {
	source := &still{Cluster: slurmstate.Cluster{Name: snapshot.Cluster, Snapshot: snapshot}}
	return dispatch.Options{
		Clusters: []dispatch.Cluster{{Source: source}}, Gate: access.NewGate(policy, claimsAlice{}), Log: slog.New(slog.DiscardHandler),
		Questions: bot.Questions(bot.Keepers{}), Now: func() time.Time { return snapshot.NodesAt.Add(5 * time.Minute) },
	}, source
}

// claimsAlice has everyone say, without proof, that they are alice.
type claimsAlice struct{}

func (claimsAlice) Claim(chat.User, string) (string, bool) { return "alice", false }

func from(user, text string) chat.Incoming {
	return chat.Incoming{User: chat.User{Platform: chat.Slack, ID: user}, Standing: chat.Member, Private: true, Text: text}
}

func plain(reply chat.Reply) string { return strings.Join(reply.Plain(chat.Clock{}), "\n") }

func wantTold(t *testing.T, reply chat.Reply, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(plain(reply), part) {
			t.Errorf("the reply lacks %q:\n%s", part, plain(reply))
		}
	}
}

func TestWhileSlurmIsDown(t *testing.T) {
	o, source := options(fixture.Lab(t, "24.11"), access.Policy{})
	d := dispatch.New(o)
	source.Failure = errors.New("the controller does not answer")
	wantTold(t, d.Ask(t.Context(), from("U1", "free gpus")), "9 of 38", "as it was 5m ago", "does not answer")
	source.Snapshot = nil
	wantTold(t, d.Ask(t.Context(), from("U1", "free gpus")), "nothing from Slurm", "does not answer")
	source.Failure = nil
	wantTold(t, d.Ask(t.Context(), from("U1", "free gpus")), "for the first time")
}

func TestAPanicCostsOneRequest(t *testing.T) {
	o, source := options(fixture.Lab(t, "24.11"), access.Policy{})
	source.lookingUp = func(context.Context) error { panic("in a lookup") }
	o.Questions = bot.Questions(bot.Keepers{Alerts: func() (*alert.Engine, error) { panic("in an action") }})
	d := dispatch.New(o)
	for range 10 {
		wantTold(t, d.Ask(t.Context(), from("U1", "alerts")), "went wrong")
		wantTold(t, d.Ask(t.Context(), from("U1", "job 61")), "went wrong")
	}
	wantTold(t, d.Ask(t.Context(), from("U1", "free gpus")), "9 of 38")
}

func TestAFrozenControllerHoldsUpOnlyLookups(t *testing.T) {
	snapshot := fixture.Lab(t, "24.11")
	synctest.Test(t, func(t *testing.T) {
		o, source := options(snapshot, access.Policy{})
		source.lookingUp = func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() }
		d := dispatch.New(o)
		var waiting sync.WaitGroup
		wait := func() { wantTold(t, d.Ask(t.Context(), from("U1", "where is job 61")), "junogpu001") }
		for range dispatch.QueueLength - 1 {
			waiting.Go(wait)
		}
		synctest.Wait()
		wantTold(t, d.Ask(t.Context(), from("U2", "free gpus")), "9 of 38")
		waiting.Go(wait)
		synctest.Wait()
		wantTold(t, d.Ask(t.Context(), from("U2", "free gpus")), "busy")
		waiting.Wait()
		wantTold(t, d.Ask(t.Context(), from("U2", "free gpus")), "9 of 38")
	})
}

func TestWhoMayListProcesses(t *testing.T) {
	slack := func(id string) config.Address { return config.Address{Platform: "slack", ID: id} }
	for _, privacy := range []config.Privacy{config.PrivacyOpen, config.PrivacyOwn} {
		o, _ := options(fixture.Lab(t, "24.11"), access.Policy{Privacy: privacy, Access: config.Access{
			Admins: []config.Address{slack("UADMIN")},
			Links:  []config.Link{{User: slack("UALICE"), Login: "alice"}, {User: slack("UBOB"), Login: "bob"}},
		}})
		wantTold(t, dispatch.New(o).Ask(t.Context(), from("UADMIN", "processes 61")), "is off")

		reached := false
		o.Clusters[0].Processes = func(context.Context, slurmstate.Job) []facts.NodeProcesses {
			reached = true
			return []facts.NodeProcesses{{Node: "junogpu001", Processes: []slurmstate.Process{{PID: 7, Program: "python"}}}}
		}
		inChannel := from("UALICE", "processes 61")
		inChannel.Private = false
		for in, may := range map[chat.Incoming]bool{
			from("UADMIN", "processes 61"): true, from("UALICE", "processes 61"): true,
			from("UBOB", "processes 61"): false, from("UCLAIMANT", "processes 61"): false, inChannel: false,
		} {
			reached = false
			reply := dispatch.New(o).Ask(t.Context(), in)
			if reached != may || strings.Contains(plain(reply), "python") != may || len(reply.Buttons) > 0 {
				t.Errorf("privacy %s, %+v: nodes reached %t, want %t; buttons %v:\n%s", privacy, in, reached, may, reply.Buttons, plain(reply))
			}
		}
	}
}

// cached answers as a poller does: from the queue for a job that is in it, and otherwise by asking Slurm.
type cached struct {
	*still
	failure error
}

func (c cached) Job(ctx context.Context, id slurmstate.JobID) ([]slurmstate.Job, time.Time, error) {
	if jobs, at, err := c.still.Job(ctx, id); len(jobs) > 0 {
		return jobs, at, err
	}
	return nil, c.Snapshot.NodesAt.Add(time.Minute), c.failure
}

func TestAnothersJobLooksLikeNoJob(t *testing.T) {
	contents := fixture.Lab(t, "24.11").Contents
	contents.Live, contents.Nodes = true, slices.Clone(contents.Nodes)
	for i := range contents.Nodes {
		if node := &contents.Nodes[i]; node.Reason != "" {
			node.Reason = "Kill task failed (JobId=4711 StepId=0)" // made up, in Slurm's wording
		}
	}
	for _, failure := range []error{nil, errors.New("too many lookups")} {
		o, source := options(slurmstate.NewSnapshot(contents), access.Policy{Privacy: config.PrivacyOwn})
		o.Clusters[0].Source = cached{source, failure}
		ask := func(text string) string { return plain(dispatch.New(o).Ask(t.Context(), from("U1", text))) }
		for _, asked := range []string{"job ", "why ", "where "} {
			if others, none := ask(asked+"61"), ask(asked+"99"); others != strings.ReplaceAll(none, "99", "61") {
				t.Errorf("another's job gives:\n%s\nand no job:\n%s", others, none)
			}
		}
		if reply := ask("node hop02"); strings.Contains(reply, "4711") || !strings.Contains(reply, "Kill task failed") {
			t.Errorf("a node that a job has drained reads:\n%s", reply)
		}
	}
}

func TestFewListProcessesAtOnce(t *testing.T) {
	snapshot := fixture.Lab(t, "24.11")
	synctest.Test(t, func(t *testing.T) {
		o, _ := options(snapshot, access.Policy{Access: config.Access{Admins: []config.Address{{Platform: "slack", ID: "UADMIN"}}}})
		o.Clusters[0].Processes = func(context.Context, slurmstate.Job) []facts.NodeProcesses {
			time.Sleep(time.Second)
			return []facts.NodeProcesses{{Node: "junogpu001", Processes: []slurmstate.Process{{PID: 7, Program: "python"}}}}
		}
		d := dispatch.New(o)
		var listing sync.WaitGroup
		for range 2 {
			listing.Go(func() { wantTold(t, d.Ask(t.Context(), from("UADMIN", "processes 61")), "python") })
		}
		synctest.Wait()
		wantTold(t, d.Ask(t.Context(), from("UADMIN", "processes 61")), "ask again")
		listing.Wait()
		wantTold(t, d.Ask(t.Context(), from("UADMIN", "processes 61")), "python")
	})
}

// recorded is a history that holds only runs.
type recorded struct {
	dispatch.History
	runs []slurmstate.Job
}

func (r recorded) Runs(context.Context, string, slurmstate.JobID) ([]slurmstate.Job, error) {
	return r.runs, nil
}

func TestHistoryOfAReusedIDIsNotTheJobs(t *testing.T) {
	snapshot := fixture.Lab(t, "24.11")
	failed := *snapshot.Queue.Find(slurmstate.JobID{Number: 73})[0]
	run := failed
	run.Shares = []slurmstate.Share{{Node: "m-4-06", GPUs: []slurmstate.HeldGPUs{{Type: "k80", Count: 2}}}}
	older := run
	older.Submitted, older.Started, older.Ends = run.Submitted.AddDate(-1, 0, 0), run.Started.AddDate(-1, 0, 0), run.Ends.AddDate(-1, 0, 0)
	for want, run := range map[bool]slurmstate.Job{true: run, false: older} {
		o, _ := options(snapshot, access.Policy{})
		o.History = recorded{runs: []slurmstate.Job{run}}
		if reply := plain(dispatch.New(o).Ask(t.Context(), from("U1", "where is job 73"))); strings.Contains(reply, "k80") != want {
			t.Errorf("the recorded run should show: %t\n%s", want, reply)
		}
	}
}

// As accounting gives it, a job that was requeued and then resized has no restarts, and the times of its last part.
func TestEarlierRunsShowBesideAccountingsRecord(t *testing.T) {
	snapshot := fixture.Lab(t, "24.11")
	last := *snapshot.Queue.Find(slurmstate.JobID{Number: 73})[0]
	last.Restarts, last.Submitted, last.Started = 1, last.Submitted.Add(-time.Hour), last.Started.Add(-time.Hour)
	first := last
	first.Restarts, first.State, first.Shares = 0, "REQUEUED", []slurmstate.Share{{Node: "hop01"}}
	o, _ := options(snapshot, access.Policy{})
	o.History = recorded{runs: []slurmstate.Job{first, last}}
	wantTold(t, dispatch.New(o).Ask(t.Context(), from("U1", "where is job 73")), "hop01", "m-4-06", "requeued")
}

func TestButtonsKeepTheQuestionsCluster(t *testing.T) {
	o, _ := options(fixture.Lab(t, "24.11"), access.Policy{})
	d := dispatch.New(o)
	for _, asked := range []string{"fit 8 v100 on lab", "why 79 on lab", "nodes on lab"} {
		reply := d.Ask(t.Context(), from("U1", asked))
		if len(reply.Buttons) < 3 {
			t.Errorf("%q has the buttons %v; want its own, Refresh and Share", asked, reply.Buttons)
		}
		for _, button := range reply.Buttons {
			if request, err := o.Questions.Parse(button.Command, d.Current()); err != nil || request.Cluster != "lab" {
				t.Errorf("%q has the button %+v, which reads as %+v (%v)", asked, button, request, err)
			}
		}
	}
}

// BenchmarkGrowth reports how many times longer each question takes on a cluster ten times the size.
func BenchmarkGrowth(b *testing.B) {
	sized := func(nodes int) *dispatch.Dispatcher {
		o, _ := options(fixture.Large(nodes, 10*nodes), access.Policy{Privacy: config.PrivacyOpen})
		return dispatch.New(o)
	}
	small, large := sized(500), sized(5000)
	for _, asked := range []string{"free gpus", "free cpus", "stranded gpus", "fit 4 h100 8h", "fit 60 nodes 8 h100", "where 1", "job 1",
		"why 4900", "jobs", "pending", "jobs bob", "top", "node gh0002", "nodes", "nodes with jobs", "problems", "partitions", "status"} {
		b.Run(asked, func(b *testing.B) {
			took := map[*dispatch.Dispatcher]time.Duration{}
			for _, d := range []*dispatch.Dispatcher{small, large} {
				d.Ask(b.Context(), from("U1", asked)) // the first pays for what a snapshot works out once
				began := time.Now()
				for range b.N {
					d.Ask(b.Context(), from("U1", asked))
				}
				took[d] = time.Since(began)
			}
			b.ReportMetric(float64(took[large])/float64(b.N), "ns/op")
			b.ReportMetric(float64(took[large])/float64(took[small]), "times")
		})
	}
}
