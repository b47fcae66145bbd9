package ownwords

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// eitherEnd is said of a job that may have ended well or badly.
const eitherEnd = "finish or,finished or,complete or,completed or,done or,or finish,or finished,or complete,succeed or"

// stateAsked is the one state of jobs that a list is to have, as a command writes it, or "".
func (d *draft) stateAsked() string {
	var states []string
	add := func(asked bool, word string) {
		if asked {
			states = append(states, word)
		}
	}
	notStarted := d.denies(grammar.Running, grammar.Start) && !d.hasWord("nothing nobody")
	holdsSome := d.says(grammar.GPU, grammar.CPU) && (d.says(grammar.Using, busy) || !d.says(jobs, grammar.Job, grammar.Partition)) || d.has(gpuType) && d.says(grammar.Using)
	add(d.says(grammar.Pending) && !d.hasPhrase("i queued") || notStarted || d.hasPhrase("in queue,still in") && !d.hasWord("anything everything"), "pending")
	add(d.says(grammar.Running) && !d.hasWord("going alive still") || d.denies(grammar.Pending) ||
		holdsSome && !d.says(grammar.Pending), "running")
	add(d.says(failed) && !d.hasPhrase(eitherEnd), d.failureAsked())
	add(d.says(failed) && d.hasPhrase(eitherEnd), "finished")
	add(d.says(held), "held")
	add(d.says(grammar.Limit) && d.hasWord("hit reached exceeded") && d.hasWord("did have has") && !d.says(failed), "timed-out")
	add(d.hasWord("cancelled canceled") && !d.says(failed), "cancelled")
	// "Are my jobs done" is best told by what is left of them.
	add((d.hasWord("finished completed ended done") || d.hasPhrase("did any,did anything") && d.says(finished)) && !d.denies(finished) && !d.says(failed) &&
		(d.says(earlier, latest) || d.hasWord("which ones") || !d.hasWord("yet are have all is")), "finished")
	if len(states) != 1 {
		return ""
	}
	return states[0]
}

// failureAsked is the word for the one kind of failure that is named, or for any.
func (d *draft) failureAsked() string {
	switch late, large := d.hasWord("timedout timeout timeouts walltime"), d.hasWord("oom ooms oomed memory ram"); {
	case late == large || d.hasWord("or"):
		return "failed"
	case late:
		return "timed-out"
	}
	return "out-of-memory"
}

func myJobs(d *draft) proposal {
	if d.speaksOfOwnGroup() {
		return queue(d)
	}
	namesOther := d.names(user) && d.known.IsUser(d.firstNamed(user)) && d.firstNamed(user) != d.login()
	if namesOther || !d.speaksOfSelf() && !d.hasWord("history") || d.denies(grammar.Mine, me) && d.says(except) {
		return queue(d)
	}
	d.takeIf(func(t *term) bool { return t.role == user && t.Text == d.login() })
	p := d.jobList(whose{mine: true})
	p.doubtful = d.any(func(t *term) bool {
		return !t.background && t.among("anyone anybody anyones anybodys everyone everyones everybody who")
	}) || d.hasPhrase("not only,not just")
	return p
}

// speaksOfSelf holds where there is any sign that the asker's own jobs are meant.
func (d *draft) speaksOfSelf() bool {
	return d.any(func(t *term) bool {
		return t.means(grammar.Mine, me) || t.among("we mis mes meus meine miei") || t.role == user && t.Text == d.login()
	})
}

func (d *draft) speaksOfOwnGroup() bool {
	for i, t := range d.terms {
		group := t.among("group groups lab labs team teams labmates teammates colleagues students")
		if group && !t.background && !t.negated && d.before(i, "research whole entire").among("my our") && !d.has(account, user, jobID, jobName) {
			return true
		}
	}
	return false
}

// inOwnGroup asks the same of each account that the asker uses, and is only offered where none is known.
func (d *draft) inOwnGroup(propose func(account string) proposal) (all proposal) {
	accounts, before := d.ownAccounts(), d.placed
	for _, name := range accounts {
		d.placed = slices.Clone(before)
		all.asks = append(all.asks, propose(d.known.NameWord(name)).asks...)
	}
	if len(accounts) == 0 {
		all = propose("")
		all.doubtful = true
	}
	return all
}

func queue(d *draft) proposal {
	if d.speaksOfOwnGroup() {
		return d.inOwnGroup(func(account string) proposal { return d.jobList(whose{account: account}) })
	}
	if d.hasWord("history") && !d.has(user, account, partition, jobName) {
		return d.jobList(whose{mine: true}) // as sacct takes it
	}
	excepted := d.takeExcepted(user).written(", ")
	if d.denies(grammar.Mine, me) {
		if d.hasPhrase("and {user},or {user},nor {user}") { // all but mine and bob's
			excepted = d.take(user).written(", ") + " and mine"
		}
		excepted = cmp.Or(excepted, "mine")
	}
	if d.hasWord("longest oldest") && !d.has(user, gpuType, partition) && !d.says(grammar.Limit) {
		if p, found := d.longest(); found {
			return p
		}
	}
	before := d.placed
	return d.forEach(user, func(name string) proposal {
		d.placed = slices.Clone(before)
		return d.jobList(whose{user: name, excepted: excepted})
	})
}

// longest asks about the job that has run, or waited, for longest among those that the audience may know of.
func (d *draft) longest() (p proposal, found bool) {
	state, since := isRunning, func(job *slurmstate.Job) time.Time { return job.Started }
	if d.says(grammar.Pending) || d.hasWord("waited") {
		state, since = isWaiting, func(job *slurmstate.Job) time.Time { return job.Submitted }
	}
	if len(d.clusters) != 1 || d.clusters[0].Redacted {
		return p, false
	}
	var first *slurmstate.Job
	for job := range d.clusters[0].Snapshot.Queue.All() {
		if state.holds(job) && (first == nil || since(job).Before(since(first))) {
			first = job
		}
	}
	if first == nil {
		return p, false
	}
	return oneJob(jobQuestion{"Job %s has been at it for longest: how long?", "job", "elapsed", nil}, candidate{Job: first}), true
}

// neighbours asks who is on the nodes of the one job that a proposal is about.
func (d *draft) neighbours(p proposal) proposal {
	id, err := slurmstate.ParseJobID(strings.TrimPrefix(p.family, "job "))
	for _, c := range d.clusters {
		if jobs := c.Snapshot.Queue.Find(id); err == nil && len(jobs) == 1 && jobs[0].State.Active() {
			return asking("Who is on "+jobs[0].NodeList+"?", "node", jobs[0].NodeList, "jobs")
		}
	}
	return p
}

// whose says whose jobs a list has. Its names are written for a command.
type whose struct {
	mine                    bool
	user, account, excepted string
}

func (d *draft) jobList(of whose) proposal {
	my, owner, excepted := onlyIf(of.mine, "my"), of.user, of.excepted
	switch {
	case d.names(jobID), my != "" && d.names(jobName) && !d.says(called) && !d.isWholeName(d.firstNamed(jobName)):
		return job(d)
	case d.names(node):
		return oneNode(d)
	}
	state, period := d.stateAsked(), ""
	asksOfThen := d.namesPeriod() && !d.hasWord("now rn currently still are is am") || d.hasPhrase("did i,have i run,did {user},did {account}")
	ofThePast := state == "" && (my+owner != "" && (d.says(earlier) || d.hasWord("recent week")) || asksOfThen && (my+owner+of.account != "" || d.hasWord("ran did") || d.has(account)))
	switch {
	case hasWord("failed timed-out out-of-memory finished cancelled", state) && state != "":
		period = d.period()
	case ofThePast:
		period = cmp.Or(d.period(), "24h")
	case (d.says(finished) && !d.denies(finished) || d.says(grammar.Limit)) && d.hasWord("soon soonest next about first when before close near") && state != "pending":
		state, period = "running", "by end"
	}
	d.tolerateUncounted()
	d.silentOnPeriod()
	d.bindQualifiers(jobs)
	gpus := led("type", d.takeOne(gpuType))
	if gpus == "" && d.hasPhrase("gpu jobs,gpu job,for gpus,for gpu,for a,gpu queue") && d.says(grammar.GPU) {
		gpus = "with gpus"
	}
	name := d.takeOne(jobName)
	switch typed := d.firstNamed(jobName); {
	case name == "" && d.says(called):
		name = d.takeOne(oddName)
	case name != "" && !d.isWholeName(typed):
		found := d.candidates(search{name: typed, anyones: true})
		if len(found) == 0 || slices.ContainsFunc(found, func(c candidate) bool { return c.Name != found[0].Name }) {
			return job(d)
		}
		name = d.known.NameWord(found[0].Name)
	}
	if name != "" && state == "running" && my == "" { // "who runs it" is also about those who wait to
		state = ""
	}
	if d.hasPhrase("cpu only,cpu jobs") && !d.names(partition) || d.denies(grammar.GPU) {
		d.silentOn(grammar.CPU, grammar.GPU)
	}
	narrowed := sentence(gpus, led("named", name), led("account", cmp.Or(of.account, d.takeOne(account))), period)
	excepted = led("except", sentence(excepted, d.takeExcepted(partition, gpuType, account).written(" ")))
	have := cmp.Or(onlyIf(my != "", "do I have"), led("has", strings.Trim(owner, `"`)), "are there")
	if ofThePast {
		have = cmp.Or(onlyIf(my != "", "did I run"), onlyIf(owner != "", "did "+strings.Trim(owner, `"`)+" run"), "ran")
	}
	label := sentence("Which", state, "jobs", have, aside(sentence(narrowed, excepted)))
	return d.inEachPartition(label, my, state, onlyIf(ofThePast, "ran"), "jobs", led("user", owner), narrowed, excepted)
}

func job(d *draft) proposal {
	if !d.says(grammar.Maintenance) {
		return jobFact(d)
	}
	d.serve(bindingSenses...)
	p := d.aboutJob(jobQuestion{"When does job %s end?", "job", "end", isRunning})
	p.asks = append(p.asks, question.Choice{Label: "When is the maintenance?", Command: "maintenance"})
	return p
}

func jobFact(d *draft) proposal {
	ends := d.says(remaining) || d.says(finished) && (d.says(grammar.When, grammar.Start) || d.hasPhrase("how long,how soon,what time") || d.hasWord("before by"))
	switch {
	case d.says(failed) && (d.hasPhrase("when does,when will,long until,long before,long till") || ends && d.hasWord("before until till")):
		return d.aboutJob(jobQuestion{"When does job %s end?", "job", "end", isRunning})
	case d.hasPhrase(eitherEnd) || d.hasWord("anymore disappeared vanished gone"):
		return d.aboutJob(jobQuestion{"How did job %s end?", "job", "", hasEnded})
	case d.says(failed) || d.hasPhrase("exit code,went wrong") || d.hasWord("cancelled"):
		return d.aboutJob(jobQuestion{"How did job %s end?", "job", "", hasFailed})
	case ends:
		return d.aboutJob(jobQuestion{"When does job %s end?", "job", "end", isRunning})
	case d.says(grammar.Limit):
		return d.aboutJob(jobQuestion{"What is job %s's time limit?", "job", "limit", nil})
	case d.hasPhrase("how long,since when,when did,time did") || d.hasWord("elapsed runtime"):
		return d.aboutJob(jobQuestion{"How long has job %s run?", "job", "elapsed", nil})
	case d.says(grammar.Who, grammar.User):
		return d.aboutJob(jobQuestion{"Whose is job %s?", "job", "owner", nil})
	}
	return d.aboutJob(jobQuestion{"How is job %s doing?", "job", "", nil})
}

func why(d *draft) proposal {
	d.serve(bindingSenses...)
	if d.hasWord("sooner faster quicker instead") { // it is judged as it was submitted
		d.silentOn(grammar.Node, nodes, grammar.CPU, grammar.Memory, ram)
	}
	if d.hasPhrase("long has,long have") && !d.says(grammar.Why) {
		return d.aboutJob(jobQuestion{"How long has job %s waited?", "job", "elapsed", isWaiting})
	}
	if !d.says(grammar.Why) && (d.says(grammar.When) || d.hasWord("eta estimate estimated expected") || d.hasPhrase("how long,how soon,what time")) {
		return d.aboutJob(jobQuestion{"When will job %s start?", "why", "start", isWaiting})
	}
	return d.aboutJob(jobQuestion{"Why is job %s waiting?", "why", "", isWaiting})
}

func where(d *draft) proposal {
	gpus, cpus, memory := d.says(grammar.GPU), d.says(grammar.CPU), d.says(grammar.Memory, ram)
	fact := onlyIf(gpus && !cpus && !memory && !d.hasPhrase("gpu job"), "gpus") + onlyIf(cpus && !gpus && !memory, "cpus") +
		onlyIf(memory && !gpus && !cpus, "memory")
	return d.aboutJob(jobQuestion{"Where does job %s run?", "where", fact, isRunning})
}

func processes(d *draft) proposal {
	return d.aboutJob(jobQuestion{"What are job %s's processes?", "processes", "", isRunning})
}
