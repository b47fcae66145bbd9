package jobs

import (
	"slurmbot/bot/internal/chat"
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
	l.addGPUUse(&reply, page)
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
	switch unsure := l.Partial && l.withheld == 0 || q.Ended != "" && (total == 0 && !l.covered(l.recordedSince()) && (l.recordedSince().IsZero() || q.Period.IsCalendar()) || l.pastHidden()); {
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
	case q.Ended == Ran:
		who := chat.If(q.Mine, chat.Textf("You")).Or(chat.Quote(q.User)).Or(chat.Textf("People"))
		line = []chat.Text{chat.Textf("%s had %s", who, jobs), scope}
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
	case q.Ended == Finished || q.Ended == Ran:
		ended := make([]slurmstate.Job, len(l.rows))
		for i, row := range l.rows {
			ended[i] = slurmstate.Job{State: row.State, Tasks: row.Tasks, Exit: row.Exit, Report: row.Report}
		}
		return chat.If(q.Ended == Finished, chat.Textf("finished")), chat.If(l.withheld == 0, phrase.ArrayCounts(ended))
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
