//go:build slurm

package centre

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
)

func testPrivateDefaults(s side) {
	for _, words := range []string{"queue", "jobs", "top", "usage", "summary", "top accounts", "waits", "problems", "alerts"} {
		s.says(anyone, biology, words, noNames)
		s.slashes(anyone, physics, words, noNames)
	}
	s.says(anyone, short, "free gpus", "junogpu002", "NOT hop01")
}

func testOperators(s side) {
	s.writes(operator, "queue", "61 alice", "64 carol")
	s.writes(operator, "job 61", "alice")
	private := s.slashes(operator, lobby, "node c-0-03", "62 bob")
	if shared := s.Click(s.Member(operator).In(s.Channel(lobby)), private, "Share"); !shared.Private {
		want(s.t, "what is shared", shared.Text, "c-0-03", noNames)
	} else {
		s.t.Errorf("Share gave %+v", shared)
	}
	public := s.says(operator, lobby, "queue", noNames)
	if again := s.Click(s.Member(operator).In(s.Channel(lobby)), public, "Refresh"); !again.Private {
		want(s.t, "Refresh in a channel", again.Text, noNames)
	}
	s.slashes(operator, biology, "queue", "79", noPhysics)
	s.writes(operator, "log of job 73", "only to its proven owner")
	s.writes(admin, "queue", noNames)
	s.writes(anyone, "job 61", "NOT alice")
}

func writeLinks(t *testing.T, r *rig, rows string) {
	path := filepath.Join(filepath.Dir(r.ConfigPath()), "links.csv")
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte("\ufeffUser;Login\r\n;\r\n"+rows), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func testLinksFile(t *testing.T, r *rig) {
	rows := fmt.Sprintf("%s;bob\r\n%s;bob\r\n", r.platforms[0].Member(bob).User, r.platforms[1].Member(bob).User)
	linked := func(s side) {
		s.writes(bob, "my jobs", "62", "NOT alice carol")
		s.says(bob, physics, "my jobs", noNames)
	}
	writeLinks(t, r, rows)
	r.reload(t)
	r.each(t, "a new row", linked)

	writeLinks(t, r, "carol;carol\r\n")
	r.reload(t)
	want(t, "the log", r.Log(), "links.csv:3:")
	r.each(t, "a bad row", linked)

	writeLinks(t, r, "")
	r.reload(t)
	r.each(t, "a removed row", func(s side) { s.writes(bob, "my jobs", "NOT cfd 62") })
}

// testNothingLeaked goes through all that was shown in the channels.
func testNothingLeaked(s side) {
	for _, m := range s.Messages() {
		switch {
		case m.Private:
		case m.Channel == s.Channel(physics).ID:
			want(s.t, "in physics' channel", m.Text, noNames, noBiology)
		case m.Channel == s.Channel(biology).ID:
			want(s.t, "in biology's channel", m.Text, noNames, noPhysics)
		default:
			want(s.t, "in a channel", m.Text, noNames, noBiology, noPhysics)
		}
	}
}
