package doctor

import (
	"context"
	"errors"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Past is what can be read, and what is on record, of one cluster's past jobs.
type Past struct {
	// Absent says why there is no accounting to import from, and Failure why it could not be read.
	Absent, Failure error
	Scope           slurmstate.PastScope
	// ChatFollowsSlurm is set where the config leaves privacy to Slurm's settings.
	ChatFollowsSlurm bool
	// Since is zero if no jobs are on record. Missed is how much of the time since then they are not.
	Since  time.Time
	Missed time.Duration
	// Imported is set if any of them came from accounting.
	Imported bool
}

// ReadPast tries a small read of accounting, and looks in the store. The snapshot is of that cluster.
type ReadPast func(context.Context, config.Cluster, *slurmstate.Snapshot) Past

func (read ReadPast) check(ctx context.Context, r *report, cluster config.Cluster, snapshot *slurmstate.Snapshot, zone *time.Location) {
	if read == nil {
		return
	}
	past := read(ctx, cluster, snapshot)
	switch login := past.Scope.OnlyOf; {
	case past.Absent != nil:
		r.ok("nothing to import: %v", past.Absent)
	case past.Failure != nil:
		r.warn("past jobs cannot be imported: %v\nCheck that slurmdbd is up, and that `sacct -a` works for this user.", past.Failure)
	case login != "" && past.Scope.PrivacyUntold:
		r.warn("accounting showed nobody's jobs but %s's in the last minute, so PrivateData in slurmdbd.conf may hide them\n%s", login, makeOperator)
	case login != "":
		r.warn("PrivateData in slurmdbd.conf lets only %s's own past jobs be imported\n%s", login, makeOperator)
	default:
		r.ok("everyone's past jobs can be imported")
	}
	if past.Scope.PrivacyUntold && past.ChatFollowsSlurm && snapshot.Settings.AccountingHides("jobs") && !snapshot.Settings.Hides("jobs") {
		r.warn("this Slurm does not tell slurmdbd.conf's PrivateData, so chat hides other people's past jobs and usage\n" +
			"If slurmdbd.conf does not hide them, set `privacy: open`.")
	}
	advice := ""
	if errors.Join(past.Absent, past.Failure) == nil && (!past.Imported || past.Missed > 0) {
		advice = "\n`slurmbot import` reads them from accounting."
	}
	switch since := past.Since.In(zone).Format(time.DateOnly); {
	case past.Since.IsZero():
		r.ok("no jobs are on record yet%s", advice)
	case past.Missed > 0:
		r.ok("jobs are on record from %s, but for %s%s", since, chat.Duration(past.Missed), advice)
	default:
		r.ok("jobs are on record from %s%s", since, advice)
	}
}
