package jobs

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

func (l *jobList) Reply(page chat.Page) chat.Reply {
	q, reply := l.asked, chat.Reply{Headline: l.headline()}
	rows := l.rows
	if l.personal() && q.Ended == "" && !q.ByEnd {
		rows = l.byNeed()
	}
	if l.onlyWaiting() && !l.personal() && !q.Held {
		reply.Add(l.line.words())
	}
	l.addRows(&reply, rows, page)
	if row, found := l.worthAsking(); found {
		words := "why " + row.ID.String() + grammar.OnCluster(phrase.ClusterLabel(*row.cluster, l.given))
		reply.Addf("For the cause, ask: `%s`", words)
	}
	if len(l.failed) > mostFailuresShown {
		q.Ended, q.Waiting, q.Running = Failed, false, false
		reply.Offer("All that failed", q.words())
	}
	reply.Add(l.leftOut()...)
	reply.Add(l.Caveats...)
	if l.withheld > 0 && len(l.rows) > 0 {
		reply.Addf("They make up %d of these.", l.withheld)
	}
	return reply
}

// personal holds where the jobs are few people's, so that their names say more than their owners.
func (l *jobList) personal() bool { return l.asked.oneUser() || l.asked.Name != "" }

func (l *jobList) onlyWaiting() bool { return l.asked.Held || l.asked.Waiting && !l.asked.Running }

func (l *jobList) headline() chat.Text {
	q, total := l.asked, l.total()
	count := chat.If(total > 0, chat.Textf("%d", total)).Or(chat.Textf("no"))
	kind, figures := l.kind()
	jobs := chat.Join([]chat.Text{count, kind, chat.Plural(total, "job", "jobs")}, " ")
	scope := l.scope()
	var line []chat.Text
	switch unsure := l.Partial && l.withheld == 0 || q.Ended != "" && total == 0 && l.recordedSince().IsZero(); {
	case unsure && q.Mine:
		line = []chat.Text{chat.Textf("I can see %s of yours", jobs), scope}
	case unsure && q.User != "":
		line = []chat.Text{chat.Textf("I can see %s of %.40s", jobs, q.User), scope}
	case unsure:
		line = []chat.Text{chat.Textf("I can see %s", jobs), scope}
	case l.unknownUser && q.Ended == "":
		line = []chat.Text{chat.Textf("No"), kind, chat.Textf("job of a user named %.40s", q.User), scope, chat.Textf("is in the queue")}
	case l.unknownUser:
		line = []chat.Text{chat.Textf("There are %s of a user named %.40s", jobs, q.User), scope}
	case q.Mine:
		line = []chat.Text{chat.Textf("You have %s", jobs), scope}
	case q.User != "":
		line = []chat.Text{chat.Textf("%s has %s", q.User, jobs), scope}
	default:
		line = []chat.Text{chat.Textf("There %s %s", chat.Plural(total, "is", "are"), jobs), scope}
	}
	if q.firstLook() && len(l.failed) > 0 {
		line = append(line, chat.Textf("in the queue"))
	}
	headline := chat.Join([]chat.Text{chat.Join(line, " "), chat.If(total > 0, figures)}, ": ")
	if q.firstLook() {
		return chat.Join([]chat.Text{l.attention(), headline}, ". ")
	}
	return headline
}

// kind returns the word for the state that was asked for, and the figures that sum such jobs up.
func (l *jobList) kind() (kind, figures chat.Text) {
	switch q := l.asked; {
	case q.Ended == Finished:
		ended := make([]slurmstate.Job, len(l.rows))
		for i, row := range l.rows {
			ended[i] = slurmstate.Job{State: row.State, Tasks: row.Tasks}
		}
		return chat.Textf("finished"), chat.If(l.withheld == 0, phrase.ArrayCounts(ended))
	case q.Ended != "":
		return chat.Quote(string(q.Ended)), nil
	case q.Held:
		return chat.Textf("held"), nil
	case l.onlyWaiting():
		return chat.Textf("waiting"), chat.Join([]chat.Text{chat.Textf("%s asked for", l.wanted.words()), chat.If(l.personal(), l.attention())}, ". ")
	case q.ByEnd:
		return chat.Textf("running"), chat.Textf("the soonest to end come first")
	case !q.anyState():
		return chat.Textf("running"), chat.Textf("%s in use", l.held.words())
	}
	between := phrase.CountedParts([]int{l.suspended, l.cleaning}, chat.Textf("suspended"), chat.Textf("cleaning up"))
	return nil, chat.Join([]chat.Text{chat.Textf("%d running", l.running), between, chat.Textf("%d waiting", l.waiting)}, ", ")
}

func (a amounts) words() chat.Text {
	gpus := chat.Count(a.gpus, "GPU")
	switch {
	case a.gpusUnknown && a.gpus == 0:
		gpus = chat.Textf("an unknown number of GPUs")
	case a.gpusUnknown:
		gpus = chat.Textf("at least %s", gpus)
	}
	parts := chat.If(a.sharing > 0, chat.Textf("parts of GPUs for %s", chat.Count(a.sharing, "job")))
	return chat.Textf("%s and %s", chat.Join([]chat.Text{gpus, parts}, ", "), chat.Count(a.cpus, "CPU"))
}

// scope writes all that narrows the list, but for its owner and state.
func (l *jobList) scope() chat.Text {
	q := l.asked
	excepted := []chat.Text{chat.If(q.Except.Mine, chat.Textf("yours"))}
	for _, kind := range q.Except.kinds() {
		excepted = append(excepted, chat.If(len(kind.names) > 0, chat.Textf("%s %s", kind.label, phrase.Listed(kind.names))))
	}
	except := chat.Join(excepted, " and ")
	return chat.Join([]chat.Text{
		chat.If(q.Name != "", chat.Textf("named %s", phrase.Shortened(q.Name, 48))),
		chat.If(q.GPUType != "", chat.Textf("with %s GPUs", q.GPUType)).Or(chat.If(q.WithGPUs, chat.Textf("with GPUs"))),
		chat.If(q.Account != "", chat.Textf("under account %s", q.Account)),
		chat.If(q.Partition != "", chat.Textf("in partition %s", q.Partition)),
		chat.If(q.Ended != "", l.reach()),
		chat.If(len(except) > 0, chat.Textf("(except %s)", except)),
	}, " ")
}

func (w waitingLine) words() chat.Text {
	by := w.byClass
	room := by[slurmstate.WaitsForRoom]
	line := chat.Textf("%s for room", chat.If(room > 0, chat.Textf("%d %s", room, chat.Plural(room, "waits", "wait"))).Or(chat.Textf("None waits")))
	if w.longest > 0 {
		line = chat.Textf("%s, the longest for %s so far", line, w.longest)
	}
	rest := phrase.CountedParts([]int{
		by[slurmstate.WaitsAtLimit], by[slurmstate.WaitsByChoice], by[slurmstate.WaitsOnHold], by[slurmstate.WaitsForever],
		by[slurmstate.WaitsOtherwise] + by[slurmstate.WaitsForMaintenance],
	}, chat.Textf("at a limit"), chat.Textf("by choice"), chat.Textf("held"), chat.Textf("can never start"), chat.Textf("for other causes"))
	return chat.If(len(by) > 0, chat.Textf("%s.", chat.Join([]chat.Text{line, rest}, "; ")))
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
	return !since.IsZero() && l.given.Now.Sub(since) >= l.asked.period()
}

// reach says how far back the ended jobs were looked for.
func (l *jobList) reach() chat.Text {
	switch since := l.recordedSince(); {
	case l.covered(since):
		return chat.Textf("in the last %s", periodText(l.asked.period()))
	case !since.IsZero() && !slices.ContainsFunc(slices.Concat(l.rows, l.failed), func(r listedJob) bool { return r.State.Ended() && r.Ends.Before(since) }):
		return chat.Textf("since %s", since)
	case l.asked.Period != 0:
		return chat.Textf("in what I can see of the last %s", periodText(l.asked.Period))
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
	for _, c := range l.given.Clusters {
		if !l.unknownUser || q.Ended != "" {
			lines = append(lines, phrase.Labelled(phrase.ClusterLabel(c, l.given), l.blindSpot(c)))
		}
	}
	return append(lines, chat.If(l.unseen > 0, chat.Textf("I did not see how %s ended.", chat.Count(l.unseen, "other job"))))
}

// blindSpot says what cannot be seen of the jobs that have ended on a cluster.
func (l *jobList) blindSpot(c facts.Cluster) chat.Text {
	const notable = 5 * time.Minute // Slurm itself lists an ended job for about as long
	own := l.asked.Mine || l.asked.User != "" && l.asked.User == c.Login
	brief := chat.Textf("Slurm lists ended jobs for only a few minutes")
	switch recorded := c.Ended; {
	case !c.Snapshot.Live && recorded == nil:
		return chat.Textf("Jobs that ended more than a few minutes before it was saved are not in saved output.")
	case c.Hidden.Any(facts.HiddenPastJobs) && (recorded == nil || !own) && !c.Redacted:
		return chat.Textf("%s, and I show older ones only to their proven owner.", brief)
	case recorded != nil && recorded.Unreadable:
		return chat.Textf("%s, and I cannot read my own records.", brief)
	case recorded == nil || recorded.Since.IsZero():
		return chat.Textf("%s, and I have no record of older ones.", brief)
	case recorded.Cut:
		return chat.Textf("I read only the latest %d ended jobs, back to %s.", len(recorded.Jobs), recorded.Since)
	}
	late := chat.If(!l.covered(c.Ended.Since), chat.Textf("My records of ended jobs begin at %s.", c.Ended.Since))
	gap := chat.If(c.Ended.Unobserved > notable, chat.Textf("I was not recording for %s, and may have missed some.", c.Ended.Unobserved))
	unstarted := chat.If(l.asked.Ended == Finished || l.asked.Ended == Cancelled, chat.Textf("I keep no record of jobs that never started."))
	return chat.Join([]chat.Text{late, gap, unstarted}, " ")
}
