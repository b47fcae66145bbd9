package health

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
)

var (
	admin   = chat.Destination{Platform: chat.Slack, ID: "U1", Direct: true}
	channel = chat.Destination{Platform: chat.Discord, ID: "2"}
	outage  = Fault{Check: Check{Kind: Slurm}, Name: "lab", Cause: "no controller"}
)

// rig is all that follows a State, on a fake clock.
type rig struct {
	*testing.T
	*State
	dir     string
	store   *store.Store
	admins  []chat.Destination
	covered bool
	stop    func()

	mu       sync.Mutex
	unstored []store.Outgoing
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func run(t *testing.T, admins []chat.Destination, covered bool, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{T: t, dir: t.TempDir(), admins: admins, covered: covered}
		r.start()
		defer func() { r.stop() }()
		test(r)
	})
}

func (r *rig) start() {
	var err error
	r.store, err = store.Open(r.dir)
	r.must(err)
	r.State = &State{}
	herald := &Herald{
		State: r.State, Store: r.store, Admins: func() []chat.Destination { return r.admins },
		Readers: func(Fault) ([]chat.Destination, bool) { return []chat.Destination{channel, channel}, r.covered },
		PostUnstored: func(m store.Outgoing) {
			r.mu.Lock()
			defer r.mu.Unlock()
			r.unstored = append(r.unstored, m)
		},
	}
	ctx, cancel := context.WithCancel(r.Context())
	var running sync.WaitGroup
	running.Go(func() { r.must(herald.Run(ctx)) })
	running.Go(func() { r.FollowStore(ctx, r.store) })
	running.Go(func() { r.Publish(ctx, r.dir) })
	r.stop = func() { cancel(); running.Wait(); r.must(r.store.Close()) }
	synctest.Wait()
}

// after lets time pass, and expects a new message for each of want, which holds its destination and part of its text.
func (r *rig) after(d time.Duration, want ...string) {
	r.Helper()
	time.Sleep(d)
	synctest.Wait()
	r.mu.Lock()
	defer r.mu.Unlock()
	messages := r.unstored
	r.unstored = nil
	r.must(r.store.Write(r.Context(), func(tx *store.Tx) error {
		waiting, _, err := tx.WaitingAfter(0)
		for _, w := range waiting {
			m, readErr := tx.NextMessage(w.To, 0)
			messages, err = append(messages, m.Outgoing), errors.Join(err, readErr, tx.Dequeue(w.To, w.ID))
		}
		return err
	}))
	if len(messages) != len(want) {
		r.Fatalf("got %v, want %q", messages, want)
	}
	for i, m := range messages {
		to, part, _ := strings.Cut(want[i], " ")
		if text := strings.Join(m.Reply.Plain(chat.Clock{}), "\n"); m.To.String() != to || !strings.Contains(text, part) {
			r.Errorf("got %s %q, want %q", m.To, text, want[i])
		}
	}
}

func (r *rig) tamper(statement string) {
	db, err := sql.Open("sqlite", filepath.Join(r.dir, store.FileName))
	r.must(err)
	_, err = db.Exec(statement)
	r.must(errors.Join(err, db.Close()))
}

func TestAnOutageIsToldOnceAndSoIsItsEndAcrossARestart(t *testing.T) {
	run(t, []chat.Destination{admin}, false, func(r *rig) {
		r.Fail(outage)
		r.after(4 * time.Minute)
		r.Pass(outage.Check, "lab")
		r.Fail(outage)
		r.after(5*time.Minute - time.Second)
		r.Fail(outage)
		r.after(time.Second, "slack:@U1 no controller")
		r.stop()
		r.start()
		r.after(time.Minute)
		r.Fail(outage)
		r.after(10 * time.Minute)
		r.Pass(outage.Check, "lab")
		r.after(time.Minute, "slack:@U1 Slurm on lab is answering again")
	})
}

func TestWithNoAdminTheRulesChannelsAreTold(t *testing.T) {
	run(t, nil, false, func(r *rig) {
		r.Fail(outage)
		r.after(5*time.Minute, "discord:2 Slurm on lab is unreachable")
	})
}

func TestARuleOnTheOutageReplacesTheNotice(t *testing.T) {
	run(t, []chat.Destination{admin}, true, func(r *rig) {
		r.Fail(outage)
		r.after(10 * time.Minute)
	})
}

func TestAPlatformsFaultIsToldOnTheOther(t *testing.T) {
	run(t, []chat.Destination{admin}, false, func(r *rig) {
		r.Fail(Fault{Check: Check{Platform, "slack", Posts}, Grace: Hiccup})
		if r.after(time.Second); len(r.Faults()) > 0 {
			r.Error("a hiccup is a fault")
		}
		r.after(5*time.Minute, "discord:2 I cannot post on slack")
	})
}

func TestAStoreThatCannotBeWrittenIsAFaultAndIsToldWithoutIt(t *testing.T) {
	run(t, []chat.Destination{admin}, false, func(r *rig) {
		r.tamper(`CREATE TRIGGER a BEFORE UPDATE ON daemon BEGIN SELECT raise(FAIL, 'no room'); END;
			CREATE TRIGGER b BEFORE INSERT ON notices BEGIN SELECT raise(FAIL, 'no room'); END`)
		if r.store.Write(r.Context(), func(tx *store.Tx) error { return tx.SaveSeenAt(time.Now()) }) == nil {
			r.Fatal("the write worked")
		}
		r.after(6*time.Minute, "slack:@U1 I cannot write to my store")
		if faults, err := Read(r.dir); err != nil || len(faults) != 1 || !faults[0].Stuck {
			r.Errorf("another process reads %v, %v", faults, err)
		}
		r.tamper(`DROP TRIGGER a; DROP TRIGGER b`)
		r.after(time.Minute, "slack:@U1 I can write to my store again")
		if faults, err := Read(r.dir); err != nil || len(faults) > 0 {
			r.Errorf("afterwards it reads %v, %v", faults, err)
		}
	})
}

func TestAFileLeftByAKilledDaemonIsNotBelieved(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, fileName), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if faults, err := Read(dir); err != nil || len(faults) > 0 {
		t.Errorf("got %v, %v", faults, err)
	}
}
