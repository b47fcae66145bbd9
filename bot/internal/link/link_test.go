package link_test

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/link"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

var (
	now  = time.Date(2026, time.December, 25, 12, 0, 0, 0, time.UTC)
	user = chat.User{Platform: chat.Slack, ID: "U1"}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// lab is a made-up cluster with these jobs.
func lab(live bool, jobs ...slurmstate.Job) slurmstate.Cluster {
	queue := slurmstate.NewQueue(slurmstate.QueueContents{Coverage: slurmstate.AllJobs, Jobs: jobs})
	return slurmstate.Cluster{Name: "lab", Snapshot: slurmstate.NewSnapshot(slurmstate.Contents{Live: live, Queue: queue})}
}

func held(login, name string) slurmstate.Job {
	return slurmstate.Job{ID: slurmstate.JobID{Number: 7}, User: login, Name: name, State: slurmstate.JobPending, Reason: "JobHeldUser"}
}

type bench struct {
	t     *testing.T
	store *store.Store
	book  *link.Book
}

func newBench(t *testing.T) *bench {
	b := &bench{t: t, store: must(store.OpenMemory())}
	t.Cleanup(func() { _ = b.store.Close() })
	b.restart()
	return b
}

func (b *bench) restart() { b.book = must(link.Open(b.t.Context(), b.store)) }

func iAm(login string) func(link.Keeper) question.Action {
	return func(k link.Keeper) question.Action { return link.Link{Keeper: k, Login: login} }
}

func forgetMe(k link.Keeper) question.Action { return link.Unlink{Keeper: k} }

// say returns the reply, and the job name that it asks for.
func (b *bench) say(asked func(link.Keeper) question.Action, private bool) (reply, jobName string) {
	gate := access.NewGate(access.Policy{Privacy: config.PrivacyOwn}, b.book)
	given := facts.Facts{Now: now, Clusters: []facts.Cluster{{Cluster: lab(true)}}}
	result := asked(link.Keeper{Book: b.book, Policy: gate}).Do(b.t.Context(), question.Asker{Incoming: chat.Incoming{User: user, Private: private}}, given)
	reply = strings.Join(result.Reply(0).Plain(chat.Clock{Now: now}), "\n")
	return reply, regexp.MustCompile(`slurmbot-\S+`).FindString(reply)
}

func (b *bench) provedAfter(cluster slurmstate.Cluster, wait time.Duration) bool {
	if err := b.book.Observe(b.t.Context(), cluster, now.Add(wait)); err != nil {
		b.t.Fatal(err)
	}
	_, proved := b.book.Claim(user, "lab")
	return proved
}

func TestOnlyTheRightJobProves(t *testing.T) {
	b := newBench(t)
	_, name := b.say(iAm("alice"), true)
	if !strings.Contains(name, "U1") {
		t.Fatalf("the job's name %q lacks the chat user's id", name)
	}
	notHeld := held("alice", name)
	notHeld.Reason = "Priority"
	for why, proved := range map[string]bool{
		"another login":   b.provedAfter(lab(true, held("bob", name)), 0),
		"another code":    b.provedAfter(lab(true, held("alice", name+"x")), 0),
		"a job not held":  b.provedAfter(lab(true, notHeld), 0),
		"saved output":    b.provedAfter(lab(false, held("alice", name)), 0),
		"an expired code": b.provedAfter(lab(true, held("alice", name)), 10*time.Minute),
	} {
		if proved {
			t.Errorf("%s proves the link", why)
		}
	}
	b.restart()
	if !b.provedAfter(lab(true, held("alice", name)), 9*time.Minute) {
		t.Fatal("the right job does not prove the link")
	}
	b.restart()
	b.provedAfter(lab(true, held("alice", name)), 9*time.Minute)
	var backlogs []store.Backlog
	if err := b.store.Read(t.Context(), func(tx *store.Tx) (err error) { backlogs, err = tx.Backlogs(); return err }); err != nil {
		t.Fatal(err)
	}
	if len(backlogs) != 1 || backlogs[0] != (store.Backlog{To: user.DM(), Count: 1}) {
		t.Errorf("the outbox holds %+v, want one DM", backlogs)
	}
}

func TestACodeIsGoodOnce(t *testing.T) {
	b := newBench(t)
	_, name := b.say(iAm("alice"), true)
	b.provedAfter(lab(true, held("alice", name)), 0)
	if reply, again := b.say(iAm("alice"), true); again != "" || !strings.Contains(reply, "proved") {
		t.Errorf("saying it again gives: %s", reply)
	}
	b.say(forgetMe, true)
	b.say(iAm("bob"), true)
	if b.provedAfter(lab(true, held("alice", name), held("bob", name)), 0) {
		t.Error("the old code proves another login")
	}
	b.say(forgetMe, true)
	if b.restart(); b.provedAfter(lab(true, held("alice", name)), 0) {
		t.Error("the old code proves a forgotten link")
	}
	if login, _ := b.book.Claim(user, "lab"); login != "" {
		t.Errorf("after forget me the login is %q", login)
	}
}

func TestASlipDoesNotCostAProof(t *testing.T) {
	b := newBench(t)
	_, name := b.say(iAm("alice"), true)
	b.provedAfter(lab(true, held("alice", name)), 0)
	reply, _ := b.say(iAm("stuck"), true)
	if login, proved := b.book.Claim(user, "lab"); login != "alice" || !proved || !strings.Contains(reply, "forget me") {
		t.Errorf("the link is now %q, proved %t, and the reply: %s", login, proved, reply)
	}
}

func TestNoCodeInAChannel(t *testing.T) {
	if reply, name := newBench(t).say(iAm("alice"), false); name != "" || !strings.Contains(reply, "in private") {
		t.Errorf("a channel is told: %s", reply)
	}
}
