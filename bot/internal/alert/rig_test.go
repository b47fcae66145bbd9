package alert_test

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

const pollInterval = 30 * time.Second

var (
	alice   = chat.User{Platform: chat.Slack, ID: "UALICE"}
	bob     = chat.User{Platform: chat.Discord, ID: "22"}
	channel = []config.Address{{Platform: "slack", ID: "C1"}}
	errDown = errors.New("unable to contact slurm controller")
)

// rig is an engine on a store on disk, with a clock and a copy of the lab's standard workload that tests change.
// The lab has 9 free GPUs, 3 of them v100s on junogpu002, and hop02 is drained.
type rig struct {
	t       testing.TB
	dir     string
	store   *store.Store
	engine  *alert.Engine
	options alert.Options
	log     strings.Builder

	now      time.Time
	contents slurmstate.Contents
	queue    slurmstate.QueueContents
	failure  error
	// accounting answers lookups of jobs that are not in the queue, unless lookupFailure is set.
	accounting    []slurmstate.Job
	lookupFailure error
	private       bool
	hidden        facts.Hidden
	// queueAt, if set, holds the queue as it was read then, while the controller moves on.
	queueAt *slurmstate.Queue
	calls   map[string]int
	logins  map[chat.Destination]string
	// gate, if set, decides who sees what, in place of private, hidden and logins.
	gate     *access.Gate
	settings *slurmstate.Snapshot
	// recorder is set once the rig keeps history.
	recorder *history.Recorder
}

func newRig(t testing.TB, alerts ...config.Alert) *rig {
	t.Helper()
	lab := fixture.Lab(t, "24.11")
	r := &rig{
		t: t, dir: t.TempDir(), now: lab.NodesAt.UTC(), contents: lab.Contents, queue: lab.Queue.QueueContents,
		calls: map[string]int{}, logins: map[chat.Destination]string{alice.DM(): "alice", bob.DM(): "bob"},
	}
	r.contents.Live = true
	r.options = alert.Options{
		Rules: parseRules(t, alerts...), Watches: config.Watches{PerUser: 3, Expire: 24 * time.Hour}, Zone: time.UTC,
		Viewer: r.viewer, Jobs: func(string) alert.JobSource { return r }, Now: func() time.Time { return r.now }, Log: slog.New(slog.NewTextHandler(&r.log, nil)),
	}
	r.restart(0)
	t.Cleanup(func() { must(t, r.store.Close()) })
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parseRules(t testing.TB, alerts ...config.Alert) []alert.Rule {
	t.Helper()
	for i := range alerts {
		if alerts[i].Name == "" {
			alerts[i].Name = "test"
		}
		if alerts[i].To == nil {
			alerts[i].To = channel
		}
	}
	rules, err := alert.ParseRules(alerts)
	must(t, err)
	return rules
}

func (r *rig) restart(downtime time.Duration) {
	r.t.Helper()
	if r.store != nil {
		must(r.t, r.store.Close())
	}
	r.now = r.now.Add(downtime)
	var err error
	r.store, err = store.Open(r.dir)
	must(r.t, err)
	if r.options.Store = r.store; r.recorder != nil {
		r.recorder, r.options.History = history.NewRecorder(r.store, 0), history.NewReader(r.store, time.UTC)
	}
	r.engine, err = alert.New(r.options)
	must(r.t, err)
}

func (r *rig) viewer(_ context.Context, to chat.Destination) (access.Viewer, error) {
	if r.gate != nil {
		return r.gate.Audience(to, []slurmstate.Cluster{{Name: "lab", Snapshot: r.settings}}), nil
	}
	return access.Viewer{
		Open: map[string]bool{"lab": !r.private}, Hidden: map[string]facts.Hidden{"lab": r.hidden}, Logins: map[string]string{"lab": r.logins[to]},
	}, nil
}

func matching(jobs []slurmstate.Job, ids []slurmstate.JobID) map[slurmstate.JobID][]slurmstate.Job {
	found := map[slurmstate.JobID][]slurmstate.Job{}
	for _, id := range ids {
		found[id] = slices.DeleteFunc(slices.Clone(jobs), func(job slurmstate.Job) bool { return !job.Matches(id) })
	}
	return found
}

func (r *rig) PresentJobs(_ context.Context, ids []slurmstate.JobID) (map[slurmstate.JobID][]slurmstate.Job, error) {
	r.calls["controller"] += min(1, len(ids))
	if r.queue.Failure != nil || len(r.queue.Skipped) > 0 {
		return nil, errDown
	}
	return matching(r.queue.Jobs, ids), nil
}

func (r *rig) FinishedJobs(_ context.Context, ids []slurmstate.JobID) (map[slurmstate.JobID][]slurmstate.Job, error) {
	r.calls["accounting"] += min(1, len(ids))
	if r.lookupFailure != nil {
		return nil, r.lookupFailure
	}
	return matching(r.accounting, ids), nil
}

func (r *rig) cluster() slurmstate.Cluster {
	contents, queue := r.contents, r.queue
	contents.Nodes, queue.Jobs = slices.Clone(contents.Nodes), slices.Clone(queue.Jobs)
	contents.NodesAt, queue.At = r.now, r.now
	contents.Queue = cmp.Or(r.queueAt, slurmstate.NewQueue(queue))
	return slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(contents), Failure: r.failure}
}

// observe polls once, an interval after the last time, and leaves the messages in the outbox.
func (r *rig) observe() {
	r.now = r.now.Add(pollInterval)
	cluster := r.cluster()
	if r.engine.Observe(r.t.Context(), cluster); r.recorder != nil {
		must(r.t, r.recorder.Observe(r.t.Context(), cluster))
	}
}

// take empties the outbox.
func (r *rig) take() (messages []store.Queued) {
	r.t.Helper()
	messages = r.waiting()
	for _, m := range messages {
		must(r.t, r.store.Write(r.t.Context(), func(tx *store.Tx) error {
			return errors.Join(tx.Dequeue(m.To, m.ID), tx.RecordPost(store.Waiting{To: m.To, Origin: m.Origin}, r.now))
		}))
	}
	return messages
}

func (r *rig) waiting() (messages []store.Queued) {
	r.t.Helper()
	must(r.t, r.store.Read(r.t.Context(), func(tx *store.Tx) error {
		backlogs, err := tx.Backlogs()
		for _, backlog := range backlogs {
			after := int64(0)
			for range backlog.Count {
				m, err := tx.NextMessage(backlog.To, after)
				must(r.t, err)
				messages, after = append(messages, *m), m.ID
			}
		}
		return err
	}))
	return messages
}

func (r *rig) plain(reply chat.Reply) string {
	return strings.Join(reply.Plain(chat.Clock{Now: r.now}), "\n")
}

func (r *rig) contains(text string, parts ...string) {
	r.t.Helper()
	r.t.Log("\n" + text)
	for _, part := range parts {
		if !strings.Contains(text, part) {
			r.t.Fatalf("at %s, %q is missing from:\n%s", r.now, part, text)
		}
	}
}

// posts polls once, and expects one message with all the parts in it.
func (r *rig) posts(parts ...string) store.Queued {
	r.t.Helper()
	r.observe()
	messages := r.take()
	if len(messages) != 1 {
		r.t.Fatalf("at %s: %d messages, want one with %q\n%v\n%s", r.now, len(messages), parts, messages, &r.log)
	}
	r.contains(r.plain(messages[0].Reply), parts...)
	return messages[0]
}

// silent expects no message from so many polls.
func (r *rig) silent(polls int) {
	r.t.Helper()
	for i := range polls {
		r.observe()
		if messages := r.take(); len(messages) > 0 {
			r.t.Fatalf("poll %d, at %s, posted:\n%s", i+1, r.now, r.plain(messages[0].Reply))
		}
	}
}

// says types words as a user, gathering facts as the dispatcher does, and expects all the parts in the reply.
func (r *rig) says(user chat.User, words string, parts ...string) question.Answer {
	r.t.Helper()
	cluster := facts.Cluster{Cluster: r.cluster()}
	request, err := r.questions().Parse(words, grammar.Vocabulary{cluster.Cluster})
	must(r.t, err)
	if watch, isWatch := request.Request.(alert.Watch); isWatch && watch.Job != (slurmstate.JobID{}) {
		cluster.Lookup = facts.Lookup{Jobs: matching(r.queue.Jobs, []slurmstate.JobID{watch.Job})[watch.Job], At: r.now}
	}
	viewer, _ := r.viewer(r.t.Context(), user.DM())
	got := r.do(user, request, viewer.Redact(facts.Facts{Now: r.now, Clusters: []facts.Cluster{cluster}}))
	r.contains(r.plain(got.Reply), parts...)
	return got
}

func (r *rig) node(name string) *slurmstate.Node {
	return &r.contents.Nodes[slices.IndexFunc(r.contents.Nodes, func(n slurmstate.Node) bool { return n.Name == name })]
}

func (r *rig) setState(name, reason string, state ...slurmstate.NodeFlag) {
	node := r.node(name)
	node.State, node.Reason, node.ReasonBy = state, reason, "carol"
}

func (r *rig) freeV100s(count int) {
	r.node("junogpu002").GPUs = []slurmstate.NodeGPUs{{Type: "v100", Total: 8, Used: slurmstate.Some(8 - count)}}
}

// job finds a record by its label.
func (r *rig) job(label string) *slurmstate.Job {
	return &r.queue.Jobs[slices.IndexFunc(r.queue.Jobs, func(job slurmstate.Job) bool { return job.Label() == label })]
}

func (r *rig) submit(number uint32, user string) *slurmstate.Job {
	r.queue.Jobs = append(r.queue.Jobs, slurmstate.Job{
		ID: slurmstate.JobID{Number: number}, Number: number, Name: "train", User: user, Partition: "gpu", State: slurmstate.JobPending,
		Submitted: r.now, Eligible: r.now, TimeLimit: slurmstate.Some(time.Hour), Size: slurmstate.JobSize{Nodes: 1, CPUs: 2},
	})
	return &r.queue.Jobs[len(r.queue.Jobs)-1]
}

func (r *rig) start(job *slurmstate.Job) {
	job.State, job.NodeList, job.Started, job.Ends = slurmstate.JobRunning, "hop01", r.now, r.now.Add(job.TimeLimit.Value)
}

func (r *rig) end(job *slurmstate.Job, state slurmstate.JobState, code int16) {
	job.State, job.Ends, job.Exit = state, r.now, slurmstate.Some(slurmstate.Exit{Code: code})
}

func (r *rig) forget(label string) {
	r.queue.Jobs = slices.DeleteFunc(r.queue.Jobs, func(job slurmstate.Job) bool { return job.Label() == label })
}

func (r *rig) questions() question.List {
	return bot.Questions(bot.Keepers{Alerts: func() (*alert.Engine, error) { return r.engine, nil }})
}

func (r *rig) do(user chat.User, parsed question.Parsed, given facts.Facts) question.Answer {
	viewer, _ := r.viewer(r.t.Context(), user.DM())
	asker := question.Asker{Incoming: chat.Incoming{User: user, Direct: true}, Cluster: parsed.Cluster, Viewer: viewer}
	return question.Of(parsed.Request.(question.Action).Do(r.t.Context(), asker, given), parsed.Page)
}
