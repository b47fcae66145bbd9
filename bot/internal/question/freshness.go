package question

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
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
	case c.Failure != nil:
		return chat.Textf("This is %s as it was %s ago. Reading it fails: %s", c.Name, now.Sub(c.Snapshot.NodesAt), c.Failure)
	case c.Snapshot.Queue.Failure != nil:
		return chat.Textf("Reading the jobs of %s fails: %s", c.Name, c.Snapshot.Queue.Failure)
	}
	return nil
}

// addFreshness gives each cluster's age in the footer, below whatever makes the answer less than whole.
func (a *Answer) addFreshness(given facts.Facts) {
	var ages []chat.Text
	own := len(a.Warnings) // which the reply has already
	for _, c := range given.Clusters {
		if warning := outage(c, given.Now); warning != nil {
			a.Warnings = append(a.Warnings, warning)
		}
		if c.Snapshot == nil {
			continue
		}
		if skipped := slices.Concat(c.Snapshot.Skipped, c.Snapshot.Queue.Skipped); len(skipped) > 0 {
			a.Warnings = append(a.Warnings,
				chat.Textf("Left out as unreadable: %s of %s (%.120s)", chat.Count(len(skipped), "record"), c.Name, skipped[0].String()))
		}
		ages = append(ages, age(c, given.Now))
	}
	a.Reply.Add(a.Warnings[own:]...)
	a.Reply.Footer = chat.Join(ages, "; ")
}

func age(c facts.Cluster, now time.Time) chat.Text {
	nodesAt, jobsAt := c.Snapshot.NodesAt, c.Snapshot.Queue.At
	if !c.Lookup.At.IsZero() {
		jobsAt = c.Lookup.At
	}
	switch {
	case !c.Snapshot.Live:
		return chat.Textf("%s · saved %s ago", c.Name, now.Sub(nodesAt))
	case !jobsAt.IsZero() && nodesAt.Sub(jobsAt).Abs() > notableLag:
		return chat.Textf("%s · nodes %s ago, jobs %s ago", c.Name, now.Sub(nodesAt), now.Sub(jobsAt))
	}
	return chat.Textf("%s · %s ago", c.Name, now.Sub(nodesAt))
}
