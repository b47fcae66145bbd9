package doctor

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestThePastIsDescribed(t *testing.T) {
	march := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	assumed := &slurmstate.Settings{Accounting: true, Slurmdbd: &slurmstate.AccountingSettings{PrivateData: []string{"jobs"}}}
	for want, past := range map[string]Past{
		"no jobs are on record yet\n        `slurmbot import`":             {},
		"warn  past jobs cannot be imported: down":                         {Failure: errors.New("down")},
		"ok    nothing to import: none\n  ok    no jobs are on record":     {Absent: errors.New("none")},
		"warn  PrivateData in slurmdbd.conf lets only bob's":               {Scope: slurmstate.PastScope{OnlyOf: "bob"}},
		"set `privacy: open`":                                              {Scope: slurmstate.PastScope{PrivacyUntold: true}, ChatFollowsSlurm: true},
		"on record from 2026-03-01, but for 2h\n        `slurmbot import`": {Since: march, Missed: 2 * time.Hour, Imported: true},
	} {
		var out strings.Builder
		read := ReadPast(func(context.Context, config.Cluster, *slurmstate.Snapshot) Past { return past })
		read.check(t.Context(), &report{out: &out}, config.Cluster{}, slurmstate.NewSnapshot(slurmstate.Contents{Settings: assumed}), time.UTC)
		if !strings.Contains(out.String(), want) {
			t.Errorf("want %q in:\n%s", want, &out)
		}
	}
}
