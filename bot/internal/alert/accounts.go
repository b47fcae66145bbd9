package alert

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
)

// anyAccount is no channel's own, so only those who may learn every account's totals may learn its.
const anyAccount = ""

func (e *Engine) mayTotal(ctx context.Context, to chat.Destination, cluster, account string) bool {
	if account == "" {
		return true
	}
	viewer, err := e.options.Viewer(ctx, to)
	return err == nil && viewer.MayTotal(cluster, account)
}

// bars reports whether privacy keeps a rule from a destination. The rule then keeps track there, as if it were muted.
func (e *Engine) bars(ctx context.Context, rule Rule, cluster string, to chat.Destination) bool {
	return !e.mayTotal(ctx, to, cluster, rule.Condition.Account)
}

// logBar waits for Slurm's settings, until which everything is taken for private.
func (e *Engine) logBar(rule Rule, cluster string, to chat.Destination, barred bool) {
	if rule.Condition.Account == "" || !e.Known(cluster) {
		return
	}
	var cause error
	if barred {
		cause = errors.New(access.NotTheirChannel)
	}
	e.logOnce(slog.LevelWarn, fmt.Sprintf("alert %s on %s posts nothing to %s", rule.Name, cluster, to), cause)
}

func seesAllAccounts(asker question.Asker, given facts.Facts) bool {
	return !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return !asker.Viewer.MayTotal(c.Name, anyAccount) })
}

// mayKnowOf reports whether the reply may show that an account has rules on a cluster, as its own channel's may.
func mayKnowOf(asker question.Asker, cluster, account string) bool {
	return account == "" || asker.Viewer.MayTotal(cluster, anyAccount) || !asker.Direct && asker.Here.MayTotal(cluster, account)
}

// LacksAccount reports whether all the clusters are known to have no such account. Not every audience may learn that.
func (k Keeper) LacksAccount(account string, given facts.Facts) bool {
	if k == nil {
		return false
	}
	e, err := k()
	return err == nil && !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool {
		snapshot := e.unredacted(c).Snapshot
		return snapshot == nil || !condition.NoSuchAccount(snapshot, strings.ToLower(account))
	})
}
