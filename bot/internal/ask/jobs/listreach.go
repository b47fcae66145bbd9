package jobs

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
)

// This file says which dates a list of ended jobs covers, and what it may lack.

func (l *jobList) bounds() (from, to time.Time) { return l.asked.period().Bounds(l.given.AsOf()) }

func (l *jobList) dates() chat.Text {
	from, to := l.bounds()
	return phrase.Dates(from, to, l.given.AsOf())
}

// recordedSince is the time from which every cluster's ended jobs are on record, or zero.
func (l *jobList) recordedSince() (since time.Time) {
	for _, c := range l.given.Clusters {
		if c.Ended == nil || c.Ended.Since.IsZero() {
			return time.Time{}
		}
		if c.Ended.Since.After(since) {
			since = c.Ended.Since
		}
	}
	return since
}

// covered reports whether records that begin then take in the whole period.
func (l *jobList) covered(since time.Time) bool {
	from, _ := l.bounds()
	return !since.IsZero() && !since.After(from)
}

// reach says how far back the ended jobs were looked for.
func (l *jobList) reach() chat.Text {
	switch since := l.recordedSince(); {
	case l.asked.Period.IsCalendar():
		return l.dates()
	case l.covered(since):
		return chat.Textf("in the last %s", periodText(l.asked.period().Length))
	case !since.IsZero() && !slices.ContainsFunc(slices.Concat(l.rows, l.failed), func(r listedJob) bool { return r.State.Ended() && r.Ends.Before(since) }):
		return chat.Textf("since %s", since)
	case l.asked.Period.Length != 0:
		return chat.Textf("in what I can see of the last %s", periodText(l.asked.Period.Length))
	}
	return chat.Textf("lately")
}

func periodText(period time.Duration) chat.Text {
	return chat.If(period == lately, chat.Textf("24h")).Or(chat.Textf("%s", period))
}

// leftOut says what the list may lack.
func (l *jobList) leftOut() []chat.Text {
	q := l.asked
	lines := []chat.Text{chat.If(l.anyType > 0, chat.Textf("Not listed: %s with GPUs of no named type.", chat.Count(l.anyType, "job")))}
	for _, user := range q.Except.Users {
		lines = append(lines, chat.If(strangerIn(user, l.given).unknown, chat.Textf("I see no job of a user named %.40s to leave out.", user)))
	}
	if q.Ended == "" && !q.firstLook() {
		return lines
	}
	if q.firstLook() && l.covered(l.recordedSince()) && !l.unknownUser {
		lines = append(lines, chat.If(len(l.failed) > 0, chat.Textf("Failures are those %s.", l.reach())).Or(chat.Textf("I saw none fail %s.", l.reach())))
	}
	if q.Ended != "" && l.unknownUser && !slices.ContainsFunc(l.given.Clusters, func(c facts.Cluster) bool { return c.Ended == nil || !c.Ended.WordIsLogin.Known }) {
		lines = append(lines, chat.Textf("I know no user %.40s.", q.User))
	}
	if _, to := l.bounds(); l.unstarted > 0 && !to.Before(l.given.AsOf()) {
		lines = append(lines, chat.Textf("Not listed: %s.", chat.Count(l.unstarted, "waiting job")))
	}
	if q.Ended != "" && !q.Period.IsCalendar() && (l.covered(l.recordedSince()) || q.Period.Length != 0 && l.recordedSince().IsZero()) {
		lines = append(lines, chat.Textf("That is %s.", l.dates()))
	}
	for _, c := range l.given.Clusters {
		if !l.unknownUser || q.Ended != "" {
			lines = append(lines, phrase.Labelled(phrase.ClusterLabel(c, l.given), l.blindSpot(c)))
		}
	}
	return append(lines, chat.If(l.unseen > 0, chat.Textf("I did not see how %s ended.", chat.Count(l.unseen, "other job"))))
}

func (l *jobList) own(c facts.Cluster) bool {
	return l.asked.Mine || l.asked.User != "" && l.asked.User == c.Login
}

// pastHidden reports whether some of the recorded jobs that were asked for are not the audience's to see.
func (l *jobList) pastHidden() bool {
	return slices.ContainsFunc(l.given.Clusters, func(c facts.Cluster) bool { return c.Hidden.Any(facts.HiddenPastJobs) && !c.Redacted && !l.own(c) })
}

// blindSpot says what cannot be seen of the jobs that have ended on a cluster.
func (l *jobList) blindSpot(c facts.Cluster) chat.Text {
	const notable = 5 * time.Minute // Slurm itself lists an ended job for about as long
	advice := chat.If(l.asked.Ended != "", phrase.ImportAdvice(c))
	brief := chat.Textf("Slurm lists ended jobs for only a few minutes")
	switch recorded := c.Ended; {
	case !c.Snapshot.Live && recorded == nil:
		return chat.Textf("Jobs that ended more than a few minutes before it was saved are not in saved output.")
	case c.Hidden.Any(facts.HiddenPastJobs) && (recorded == nil || !l.own(c)) && !c.Redacted:
		return chat.Textf("%s, and I show older ones only to their proven owner.", brief)
	case recorded != nil && recorded.Unreadable:
		return chat.Textf("%s, and I cannot read my own records.", brief)
	case recorded == nil || recorded.Since.IsZero():
		none := chat.If(recorded == nil || !l.asked.Period.IsCalendar(), chat.Textf("older ones")).Or(chat.Textf("that period"))
		return chat.Join([]chat.Text{chat.Textf("%s, and I have no record of %s.", brief, none), chat.If(!c.Redacted || c.Login != "", advice)}, " ")
	case recorded.Cut:
		return chat.Textf("I read only the latest %d ended jobs, back to %s.", len(recorded.Jobs), recorded.Since)
	}
	late := chat.If(!l.covered(c.Ended.Since), chat.Textf("My records of ended jobs begin at %s.", c.Ended.Since))
	gap := chat.If(c.Ended.Unobserved > notable, chat.Textf("I was not recording for %s, and may have missed some.", c.Ended.Unobserved))
	return chat.Join([]chat.Text{late, gap, chat.If(len(late)+len(gap) > 0, advice)}, " ")
}
