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

// noteQueue keeps track of since when the jobs have been read without a break. It needs e.mu.
func (e *Engine) noteQueue(cluster slurmstate.Cluster) {
	if cluster.Failure != nil || cluster.Snapshot == nil || !cluster.Snapshot.Queue.Whole() {
		delete(e.readSince, cluster.Name)
	} else if e.readSince[cluster.Name].IsZero() {
		e.readSince[cluster.Name] = cluster.Snapshot.Queue.At
	}
}

// past lets a survey ask history. What that says of its own gaps lags behind the polls, so the engine corrects it.
func (e *Engine) past(ctx context.Context, cluster string) condition.Past {
	if e.options.History == nil {
		return nil
	}
	return func(query facts.EndedQuery, asOf time.Time) *facts.Ended {
		ended, err := e.options.History.Ended(ctx, cluster, query, asOf)
		if ctx.Err() == nil {
			e.logOnce(slog.LevelWarn, "cannot read the failed jobs that were recorded on "+cluster, err)
		}
		e.mu.Lock()
		since := e.readSince[cluster]
		e.mu.Unlock()
		switch from, _ := query.Period.Bounds(asOf); {
		case err != nil:
			return nil
		case since.Equal(asOf): // the first read after a break, which is recorded only after it has been judged
			ended.Since = time.Time{}
		case !since.IsZero() && !since.After(from):
			ended.Since, ended.Unobserved = from, 0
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
	whole.Past = e.past(ctx, c.Name)
	return func(when condition.Condition) *condition.Survey {
		if when.Account != "" || when.Subject == condition.FailedCount {
			return whole
		}
		return public
	}
}
