package alert

import (
	"context"
	"log/slog"
	"time"

	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// History is what the daemon has recorded.
type History interface {
	Ended(ctx context.Context, cluster string, query facts.EndedQuery, now time.Time) (*facts.Ended, error)
}

func hasWholeQueue(cluster slurmstate.Cluster) bool {
	return cluster.Failure == nil && cluster.Snapshot != nil && cluster.Snapshot.Queue.Whole()
}

// past lets a survey ask history. A poll is recorded after it is judged, so on the first after a start or an outage,
// which is not unbroken, history has yet to learn of its gap.
func (e *Engine) past(ctx context.Context, cluster string, unbroken bool) condition.Past {
	if e.options.History == nil {
		return nil
	}
	return func(query facts.EndedQuery, asOf time.Time) *facts.Ended {
		ended, err := e.options.History.Ended(ctx, cluster, query, asOf)
		if ctx.Err() == nil {
			e.logOnce(slog.LevelWarn, "cannot read the failed jobs that were recorded on "+cluster, err)
		}
		if err == nil && !unbroken {
			ended.Since = time.Time{}
		}
		return ended
	}
}

// unredacted returns the latest poll where the facts lack anything.
func (e *Engine) unredacted(c facts.Cluster) slurmstate.Cluster {
	if c.Hidden == 0 {
		return c.Cluster
	}
	latest := e.lastSeen(c.Name)
	latest.Name = c.Name
	return latest
}

// surveysFor gives the survey in which to measure each condition for an asker. Totals by account and of failed jobs
// cannot be had from redacted facts, so the caller decides who may see those.
func (e *Engine) surveysFor(ctx context.Context, c facts.Cluster, now time.Time) func(condition.Condition) *condition.Survey {
	public, whole := e.survey(c.Cluster, now), e.survey(e.unredacted(c), now)
	whole.Past = e.past(ctx, c.Name, true)
	return func(when condition.Condition) *condition.Survey {
		if when.Account != "" || when.Subject == condition.FailedCount {
			return whole
		}
		return public
	}
}
