package alert_test

import (
	"bytes"
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestOnlyChangesAreWritten(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes drained"}, config.Alert{Name: "slow", When: "free v100 >= 1", For: 24 * time.Hour})
	for _, words := range []string{"watch my jobs", "watch node hop02", "watch 4 h100"} {
		r.says(alice, words, "I will")
	}
	r.posts("hop02")
	before, err := os.ReadFile(filepath.Join(r.dir, store.FileName))
	must(t, err)
	r.silent(5)
	if after, _ := os.ReadFile(filepath.Join(r.dir, store.FileName)); !bytes.Equal(before, after) {
		t.Error("polls that changed nothing were written")
	}
}

// The store's own tests fill it; here a trigger refuses the message after the state has been written beside it.
func TestStateDoesNotAdvanceWithoutItsMessage(t *testing.T) {
	r := newRig(t, config.Alert{When: eightV100s})
	r.says(alice, "watch free v100 >= 8", "I will")
	db, err := sql.Open("sqlite", filepath.Join(r.dir, store.FileName))
	must(t, err)
	defer func() { must(t, db.Close()) }()
	_, err = db.Exec(`CREATE TRIGGER no_message BEFORE INSERT ON outbox BEGIN SELECT raise(FAIL, 'no room'); END;
		CREATE TRIGGER no_watch BEFORE INSERT ON watches BEGIN SELECT raise(FAIL, 'no room'); END`)
	must(t, err)

	r.freeV100s(8)
	r.silent(3)
	r.says(bob, "watch job 79", "nothing has changed")
	r.says(alice, "watches", "1 watch")
	if count := strings.Count(r.log.String(), "held back"); count != 1 {
		t.Errorf("logged %d times:\n%s", count, &r.log)
	}
	_, err = db.Exec(`DROP TRIGGER no_message`)
	must(t, err)
	r.observe()
	if messages := r.take(); len(messages) != 2 {
		t.Errorf("%d messages, want the rule's and the watch's", len(messages))
	}
}

func TestWithdrawnAlertTakesItsRecoveryAlongAndFiresAgain(t *testing.T) {
	r := newRig(t, config.Alert{When: eightV100s, Recovery: true})
	r.freeV100s(8)
	r.observe()
	stale := r.waiting()[0]
	if holds := r.engine.Holds(*stale.Premise); holds != slurmstate.Some(true) {
		t.Errorf("holds: %v", holds)
	}
	r.freeV100s(7)
	r.observe()
	if holds := r.engine.Holds(*stale.Premise); holds != slurmstate.Some(false) {
		t.Errorf("holds: %v", holds)
	}
	must(t, r.engine.Withdraw(t.Context(), stale))
	r.silent(2)
	r.freeV100s(8)
	r.posts("8 v100")
}

func TestAlertThatMayHaveArrivedBeforeARestartKeepsItsRecovery(t *testing.T) {
	r := newRig(t, config.Alert{When: eightV100s, Recovery: true})
	r.freeV100s(8)
	r.observe()
	r.restart(time.Minute)
	stale := r.waiting()[0]
	if r.engine.Holds(*stale.Premise).Known || r.engine.Known("lab") {
		t.Error("nothing can be known before the first poll")
	}
	r.freeV100s(7)
	r.observe()
	must(t, r.engine.Withdraw(t.Context(), stale))
	r.posts("Cleared")
}

func TestAlertsOnAReadOnlyStore(t *testing.T) {
	r := newRig(t, config.Alert{When: "nodes drained"})
	r.posts("hop02")
	options := alert.Options{Rules: r.options.Rules}
	var err error
	options.Store, err = store.OpenReadOnly(r.dir)
	must(t, err)
	defer func() { must(t, options.Store.Close()) }()
	r.engine, err = alert.New(options)
	must(t, err)
	r.says(alice, "alerts", "firing, posted")
	r.says(alice, "watch job 61", "Only the running bot")
}
