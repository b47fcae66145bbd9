package e2e

import (
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot/internal/store"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/harness"
)

var keepStore = flag.String("keep-store", "", "write a store as this release leaves it to this `file`, to add to testdata/stores")

// storeRig has a config under which nothing that is stored ever grows too old.
func storeRig(t *testing.T) (r *rig, file string) {
	r = newRig(t)
	r.configure(savedLab(), "state_dir: "+r.Dir, "watches: {expire: 3650d}", "history: {retention: 3650d}", "access: {admins: "+r.members(1)+"}",
		"alerts: [{name: fired, when: free v100 >= 3, to: "+r.channels(1)+"}, {name: silenced, when: nodes down, to: "+r.channels(1)+"}]")
	return r, filepath.Join(r.Dir, store.FileName)
}

// fillStore leaves something of each kind in a new store.
func fillStore(t *testing.T) []byte {
	r, file := storeRig(t)
	r.start(t)
	for _, words := range []string{"i am alice", "watch 8 v100 4h", "watch job 79", "watch my jobs", "watch node hop02", "mute silenced 3650d"} {
		r.slack.Slash(r.slack.Member(1), words)
	}
	for _, words := range []string{"alert here when nodes down > 50%", "summary here at 9:00 on mondays", "board here", "mute node hop03 3650d"} {
		r.slack.Slash(r.slack.Member(1).In(r.slack.Channel(2)), words)
	}
	for _, p := range r.platforms {
		p.WaitPosts(p.Channel(1), 1)
	}
	harness.Eventually(t, "job 61 is recorded", func() bool { return strings.Contains(r.Run("export").Out, "junogpu001") })
	r.Stop()
	written, err := os.ReadFile(file)
	if *keepStore != "" {
		err = errors.Join(err, os.WriteFile(*keepStore, written, 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
	return written
}

// testdata/stores holds a store from each released version of the schema. They are never rewritten.
func TestEveryReleasesStoreOpensWhole(t *testing.T) {
	t.Parallel()
	stores := map[string][]byte{"this release": fillStore(t)}
	released, _ := filepath.Glob("testdata/stores/*.db")
	for _, path := range released {
		var err error
		if stores[path], err = os.ReadFile(path); err != nil {
			t.Fatal(err)
		}
	}
	for name, stored := range stores {
		r, file := storeRig(t)
		if err := os.WriteFile(file, stored, 0o600); err != nil {
			t.Fatal(err)
		}
		wantText(t, name+": alerts before the upgrade", r.Run("ask", "alerts").Out, "firing, posted")
		r.start(t)
		ask := func(words string) chatfake.Message { return r.slack.Slash(r.slack.Member(1), words) }
		wantText(t, name+": watches", ask("watches").Text, "8 v100 4h", "job 79", "jobs", "node hop02")
		wantText(t, name+": the link", ask("whoami").Text, "you are alice")
		wantText(t, name+": alerts", ask("alerts").Text, "firing, posted", "muted")
		wantText(t, name+": history", r.Run("export").Out, "alice", "junogpu001", "junogpu002")
		if filepath.Base(name) != "v1.db" { // which could hold none of these
			wantText(t, name+": what was made in chat", ask("alerts in full").Text, "chat-1", "nodes down > 50%", "chat-2", "Mondays", "chat-3", "hop03")
		}
		r.Stop()
		if posts := r.slack.Posts(r.slack.Channel(1)); len(posts) > 0 {
			t.Errorf("%s: an alert was posted again: %s", name, posts[0].Text)
		}
	}
}
