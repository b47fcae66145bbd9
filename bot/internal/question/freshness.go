package question

import (
	"errors"
	"regexp"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// notableLag is how much older than the nodes the jobs must be for the footer to give both ages.
const notableLag = 10 * time.Second

// Unread says, for each cluster that has no snapshot, why.
func Unread(given facts.Facts) (causes []chat.Text) {
	for _, cluster := range given.Clusters {
		if cluster.Snapshot == nil {
			causes = append(causes, outage(cluster, given.Now))
		}
	}
	return causes
}

// outage says why a cluster's facts are missing or old, or nothing if they are neither.
func outage(c facts.Cluster, now time.Time) chat.Text {
	switch {
	case c.Snapshot == nil && c.Failure == nil:
		return chat.Textf("%s is still being read for the first time; ask again in a moment.", c.Name)
	case c.Snapshot == nil:
		return chat.Textf("%s cannot be read: %s", c.Name, c.Failure)
	case errors.Is(c.Snapshot.Fault, slurmstate.ErrIncomplete):
		return chat.Textf("This is only a part of %s, as %s", c.Name, c.Snapshot.Fault)
	case c.Failure != nil:
		return chat.Textf("This is %s as it was %s ago. Reading it fails: %s", c.Name, now.Sub(c.Snapshot.OldestAt()), c.Failure)
	case c.Snapshot.Queue.Failure != nil:
		return chat.Textf("Reading the jobs of %s fails: %s", c.Name, c.Snapshot.Queue.Failure)
	}
	return nil
}

// addFreshness gives each cluster's age in the footer, below whatever makes the answer less than whole.
func (a *Answer) addFreshness(given facts.Facts) {
	var ages []chat.Text
	var oldest time.Duration
	own := len(a.Warnings) // which the reply has already
	for _, c := range given.Clusters {
		if warning := outage(c, given.Now); warning != nil {
			a.Warnings = append(a.Warnings, warning)
		}
		if c.Snapshot == nil {
			continue
		}
		a.Warnings = append(a.Warnings, leftOut(c)...)
		ages = append(ages, age(c, given.Now))
		if c.Failure != nil {
			oldest = max(oldest, given.Now.Sub(c.Snapshot.OldestAt()))
		}
	}
	if oldest > slurmstate.MaxSavedAge {
		ReplaceNow(&a.Reply, chat.Textf("as of %s ago", oldest))
	}
	a.Reply.Add(a.Warnings[own:]...)
	a.Reply.Footer = chat.Join(ages, "; ")
}

// leftOut tells of the records that could not be read, and of each doubt that is about no one record.
func leftOut(c facts.Cluster) (warnings []chat.Text) {
	var records []slurmstate.Skip
	for _, skip := range slices.Concat(c.Snapshot.Skipped, c.Snapshot.Queue.Skipped) {
		if skip.Kind == slurmstate.SkippedAny {
			warnings = append(warnings, chat.Textf("This may be only a part of %s: %.300s", c.Name, skip.Why))
		} else {
			records = append(records, skip)
		}
	}
	if len(records) > 0 {
		warnings = append(warnings, chat.Textf("Left out as unreadable: %s of %s (%.120s)", chat.Count(len(records), "record"), c.Name,
			records[0].String()))
	}
	return warnings
}

var wordNow = regexp.MustCompile(`\b(?:for |right )?now\b`)

// ReplaceNow rewords the bot's own "now" in one place, so that no answer can forget to.
func ReplaceNow(reply *chat.Reply, then chat.Text) {
	reword := func(line chat.Text) (reworded chat.Text) {
		for _, span := range line {
			if span.Kind == chat.Own {
				span.Text = wordNow.ReplaceAllLiteralString(span.Text, then.Plain(chat.Clock{}))
			}
			reworded = append(reworded, span)
		}
		return reworded
	}
	reply.Headline, reply.Blocks = reword(reply.Headline), slices.Clone(reply.Blocks)
	for i := range reply.Blocks {
		reply.Blocks[i].Line = reword(reply.Blocks[i].Line)
	}
}

func age(c facts.Cluster, now time.Time) chat.Text {
	nodesAt, jobsAt := c.Snapshot.NodesAt, c.Snapshot.Queue.At
	if !c.Lookup.At.IsZero() {
		jobsAt = c.Lookup.At
	}
	switch {
	case !c.Snapshot.Live:
		return chat.Textf("%s · saved %s ago", c.Name, now.Sub(c.Snapshot.OldestAt()))
	case !jobsAt.IsZero() && nodesAt.Sub(jobsAt).Abs() > notableLag:
		return chat.Textf("%s · nodes %s ago, jobs %s ago", c.Name, now.Sub(nodesAt), now.Sub(jobsAt))
	}
	return chat.Textf("%s · %s ago", c.Name, now.Sub(nodesAt))
}
