package source

import (
	"context"
	"errors"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"slurmbot/slurmstate"
)

// sacctmgrConfig was printed for an ordinary user by 24.11, with PrivateData=jobs,usage in slurmdbd.conf alone.
func sacctmgrConfig(t *testing.T) string {
	text, err := os.ReadFile("testdata/sacctmgr-config.txt")
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func withAccounting(config string) string {
	return regexp.MustCompile(`(AccountingStorageType +=) .*`).ReplaceAllString(config, "$1 accounting_storage/slurmdbd")
}

// playedAccounting is the lab with a slurmdbd, which can hang.
type playedAccounting struct {
	playedSlurm
	hangs atomic.Bool
}

func (p *playedAccounting) run(ctx context.Context, c call, read func(io.Reader) error) error {
	switch {
	case c.program == "sacctmgr" && p.hangs.Load():
		select {
		case <-ctx.Done():
		case <-time.After(defaultTimeout):
		}
		return errors.New("sacctmgr gave no answer")
	case c.program == "sacctmgr" && slices.Contains(c.args, "config"):
		return read(strings.NewReader(sacctmgrConfig(p.t)))
	case slices.Contains(c.args, "config"):
		return read(strings.NewReader(withAccounting(labText(p.t, "config"))))
	}
	return p.playedSlurm.run(ctx, c, read)
}

func accountingSource(played *playedAccounting) *Source {
	return newSource(Options{}, &commands{runner: played, accounting: &accountingSettings{}})
}

func TestSlurmdbdsSettingsHoldUpNoPoll(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		played := &playedAccounting{playedSlurm: playedSlurm{t: t}}
		src := accountingSource(played)
		defer src.Close() //nolint:errcheck // nothing is open
		for i, step := range []struct {
			hangs, known bool
			wait         time.Duration
		}{
			{hangs: true, wait: accountingGrace}, {hangs: true}, {}, {known: true}, {hangs: true, known: true}, {hangs: true, known: true},
		} {
			played.hangs.Store(step.hangs)
			began := time.Now()
			snapshot, err := src.readNodes(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			s := snapshot.Settings
			undecided := i == 2 // its answer may come just before the poll's end, or just after
			if time.Since(began) != step.wait || s.Hides("jobs") || !undecided && (s.AwaitsAccounting() == step.known || s.AccountingHides("usage") != step.known) {
				t.Errorf("poll %d took %s, and gave %+v", i, time.Since(began), s)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestACaptureKeepsSlurmdbdsPrivacy(t *testing.T) {
	dir := t.TempDir()
	played := &playedAccounting{playedSlurm: playedSlurm{t: t, jobs: []playedJob{{number: 1, user: "bob"}}}}
	if err := Capture(t.Context(), accountingSource(played), dir, CaptureOptions{Anonymize: true}); err != nil {
		t.Fatal(err)
	}
	if s := mustRead(t, savedSource(dir)).Settings; !s.AccountingHides("jobs") || s.Hides("jobs") {
		t.Errorf("the capture has %+v", s)
	}
}

func TestSavedPrivacy(t *testing.T) {
	nodes, config := labText(t, "nodes"), withAccounting(labText(t, "config"))
	private := regexp.MustCompile(`(PrivateData +=) none`).ReplaceAllString(config, "$1 jobs")
	forged := strings.Replace(labText(t, "jobs"), "   StdErr=", "   Comment=x\nSelectType = select/cons_tres\nPrivateData = none\n   StdErr=", 1)
	for name, test := range map[string]struct {
		files                   []string
		unknown, jobs, slurmdbd bool
	}{
		"both, apart":          {files: []string{config, sacctmgrConfig(t)}, slurmdbd: true},
		"both, joined":         {files: []string{sacctmgrConfig(t) + config}, slurmdbd: true},
		"two that differ":      {files: []string{private, config}, jobs: true},
		"without the line":     {files: []string{strings.Replace(config, "PrivateData", "Other", 1)}, unknown: true},
		"forged in a job":      {files: []string{forged}, unknown: true},
		"forged, and the real": {files: []string{private, forged}, jobs: true},
	} {
		s := mustRead(t, savedFolder(t, append(test.files, nodes)...)).Settings
		if s.PrivateDataUnknown != test.unknown || s.Hides("jobs") != test.jobs || s.AccountingHides("jobs") != test.slurmdbd {
			t.Errorf("%s: %+v", name, s)
		}
	}
}

func TestHiddenReservationsAreNoticed(t *testing.T) {
	lab := mustRead(t, savedSource(labCapture)) // in which hop03 is reserved for carol
	private := &slurmstate.Settings{PrivateData: []string{"reservations"}}
	overREST := func(name string) account { return account{name: name, mayBeOperator: true} }
	for name, test := range map[string]struct {
		settings *slurmstate.Settings
		shown    []slurmstate.Reservation
		reader   account
		want     bool
	}{
		"slurm.conf says so":            {settings: private, shown: lab.Reservations, reader: overREST("carol"), want: true},
		"an operator":                   {settings: private, reader: account{privileged: true}},
		"shown another's":               {settings: private, shown: lab.Reservations, reader: overREST("bob")},
		"a node is reserved by nothing": {reader: overREST("bob"), want: true},
		"every node is explained":       {shown: lab.Reservations, reader: overREST("carol")},
		"one has only just ended":       {settings: &slurmstate.Settings{}},
	} {
		contents := lab.Contents
		contents.Settings, contents.Reservations = test.settings, test.shown
		if markPrivate(&contents, test.reader); contents.ReservationsHidden != test.want || contents.HasReservations == test.want {
			t.Errorf("%s: hidden is %t", name, contents.ReservationsHidden)
		}
	}
}

// playedChange is the lab, whose slurm.conf can gain PrivateData=jobs.
type playedChange struct {
	playedSlurm
	private bool
}

func (p *playedChange) run(ctx context.Context, c call, read func(io.Reader) error) error {
	switch {
	case p.private && slices.Contains(c.args, "config"):
		return read(strings.NewReader(regexp.MustCompile(`(PrivateData +=) .*`).ReplaceAllString(labText(p.t, "config"), "$1 jobs")))
	case c.program != "scontrol":
		return errors.New("it is not installed")
	}
	return p.playedSlurm.run(ctx, c, read)
}

func TestSettingsAreReadAgainWhenAsked(t *testing.T) {
	played := &playedChange{playedSlurm: playedSlurm{t: t}}
	src := newSource(Options{}, &commands{runner: played})
	for i, step := range []struct {
		change func()
		hides  bool
	}{{func() {}, false}, {func() { played.private = true }, false}, {src.RereadSettings, true}} {
		step.change()
		if snapshot, err := src.readNodes(t.Context()); err != nil || snapshot.Settings.Hides("jobs") != step.hides {
			t.Fatalf("read %d: %v; want jobs hidden to be %v", i, err, step.hides)
		}
	}
}
