package ownwords

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// mostJobsOffered is as many buttons as one row holds.
const mostJobsOffered = 5

// jobQuestion is a question that lacks only its job. Its label has a %s for the id.
type jobQuestion struct {
	label, command, fact string
	// implied is the state that the question takes the job to be in, or nil.
	implied *jobState
}

type jobState struct {
	// word lists such jobs in a command.
	word  string
	holds func(*slurmstate.Job) bool
}

var (
	isWaiting  = &jobState{"pending", func(j *slurmstate.Job) bool { return j.State.Waiting() }}
	isRunning  = &jobState{"running", func(j *slurmstate.Job) bool { return j.State.Active() }}
	hasFailed  = &jobState{"failed", func(j *slurmstate.Job) bool { return j.State.Ended() && j.State != slurmstate.JobCompleted }}
	isUnderWay = &jobState{"", func(j *slurmstate.Job) bool { return j.State.Waiting() || j.State.Active() }}
	hasEnded   = &jobState{"finished", func(j *slurmstate.Job) bool { return !j.State.Waiting() && !j.State.Active() }}
	isHeld     = &jobState{"held", func(j *slurmstate.Job) bool { return phrase.ReasonOf(j).Class == slurmstate.WaitsOnHold }}
)

func (q jobQuestion) isOfThePast() bool { return q.implied == hasFailed || q.implied == hasEnded }

func (q jobQuestion) of(id, place string) question.Choice {
	return question.Choice{Label: fmt.Sprintf(q.label, id), Command: sentence(q.command, id, q.fact) + place}
}

func (d *draft) aboutJob(q jobQuestion) proposal {
	p := d.pickJobs(q)
	ofOthers := d.says(others) || d.hasWord("anyone anybody someone somebody")
	switch {
	case (ofOthers || d.hasWord("sharing shares share")) && d.says(grammar.Node, nodes) && q.command != "why":
		return d.neighbours(p)
	case ofOthers && d.hasPhrase("waiting on,waiting for,depend on,depending on,depends on,blocked by") && !d.says(grammar.Why):
		p.doubtful = true // which jobs wait for it is not told
	case d.hasWord("anybody anybodys anyone anyones everyone everyones") && !d.has(jobID, jobName) && p.family == "":
		p.doubtful = true // only the asker's were searched
	}
	return p
}

func (d *draft) pickJobs(q jobQuestion) (p proposal) {
	ids := d.takeIf(func(t *term) bool { return t.role == jobID })
	if len(ids) == 0 && !d.describesJob() {
		ids = d.lastNamed(jobID)
	}
	if len(ids) == 0 {
		return d.findJob(q)
	}
	d.tolerateNames()
	for _, id := range ids {
		p.asks, p.family = append(p.asks, q.of(id.Job.String(), "")), p.family+"job "+id.Job.String()
	}
	return p
}

// describesJob reports whether a job is picked out by more than "it" or "the job".
func (d *draft) describesJob() bool {
	return d.says(grammar.Mine, me, latest, jobs) || d.has(jobName, user, oddName) || d.hasWord("other another")
}

func (d *draft) isWholeName(name string) bool {
	return slices.ContainsFunc(d.clusters, func(c facts.Cluster) bool { return len(jobsNamed(c, name)) > 0 })
}

func (d *draft) login() string {
	at := slices.IndexFunc(d.clusters, func(c facts.Cluster) bool { return c.Login != "" })
	if at < 0 {
		return ""
	}
	return d.clusters[at].Login
}

func (d *draft) firstNamed(r role) string {
	return d.at(d.index(func(t *term) bool { return t.role == r && !t.negated })).Text
}

func (d *draft) findJob(q jobQuestion) proposal {
	if d.says(jobs) && !d.says(grammar.Job) && !d.speaksOfSelf() && !d.has(jobName, oddName, user) && q.implied != isUnderWay {
		return d.jobList(whose{})
	}
	d.searchedJobs = true
	s := search{name: cmp.Or(d.firstNamed(jobName), d.firstNamed(oddName))}
	compares := q.command == "why" && d.hasWord("mine") // why do bob's jobs run and mine not
	if named := d.firstNamed(user); !compares && (d.known.IsUser(named) || !d.says(grammar.Mine, me)) {
		s.owner = named
	}
	s.anyones = s.name != "" && s.owner == "" && !d.says(grammar.Mine)
	d.tolerate(user, number, duration, size, gpuType, node, partition, account, feature, qos)
	names := d.take(jobName, oddName)
	list := s.list(nil)
	found := d.candidates(s)
	if len(found) > mostSearched && (!d.says(latest) || d.has(gpuType, node, partition)) {
		return s.list(q.implied)
	} else if len(found) > mostSearched {
		return oneJob(q, slices.MaxFunc(found, bySubmission))
	}
	for _, name := range names[min(1, len(names)):min(mostAnswers+1, len(names))] {
		both := narrowed(found, func(job *slurmstate.Job) bool { return isPartOfName(name.Text, job.Name) })
		if len(both) > 0 { // the seed2 llama run
			found = both
		} else if !names.has(oddName) {
			return d.findEach(q, s, names)
		}
	}
	found = d.described(found)
	if present := narrowed(found, d.isPresent); len(present) > 0 && !q.isOfThePast() && !d.says(latest, earlier) {
		found = present
	}
	implying := found
	if q.implied != nil && (q.implied != hasFailed || d.says(grammar.Why) || !d.says(latest) && s.name == "") {
		implying = narrowed(found, q.implied.holds)
	}
	if len(implying) == 0 && len(found) > 0 && s.name == "" && (q.isOfThePast() || len(grouped(found)) > 1 && !d.says(latest)) {
		return s.list(q.implied) // which says that there is none, and for failures looks further back
	}
	if len(implying) > 0 {
		found = implying
	}
	switch found = grouped(found); {
	case len(found) == 0 && s.name != "":
		list.instead = question.Fail(question.NotFound, chat.Textf("I can see no job called %.60s.", s.name)).Offering(list.asks...)
	case len(found) == 0 && q.isOfThePast():
		return s.list(q.implied)
	case len(found) == 0:
	case d.says(latest) || d.hasPhrase("just submitted,just launched,just queued,just sent"):
		return oneJob(q, found[len(found)-1])
	case d.says(earliest) && !d.hasPhrase("first in,is first"):
		return oneJob(q, found[0])
	case len(found) == 1 && (d.describesJob() || d.has(gpuType, node, partition) || d.says(grammar.GPU, array) || q.implied == isWaiting && d.says(grammar.Job)):
		return oneJob(q, found[0])
	case s.anyones && d.says(grammar.Who):
		return asking("Which jobs are called "+s.name+"?", "jobs named", d.known.NameWord(s.name))
	case d.says(jobs) && !d.says(grammar.Job) && s.name == "":
		return s.list(q.implied)
	case d.says(jobs) && len(found) <= mostAnswers: // my llama runs
		var each proposal
		for _, c := range found {
			each.asks, each.family = append(each.asks, q.of(c.id(), c.place)), each.family+"job "+c.id()
		}
		return each
	default:
		list.instead = whichJob(q, s, found, list.asks[0])
		list.family = fmt.Sprint("which of ", len(found))
	}
	return list
}

// isPresent holds for a job that someone may still think of as under way.
func (d *draft) isPresent(job *slurmstate.Job) bool {
	const justEnded = 15 * time.Minute
	return isUnderWay.holds(job) || d.clusters[0].Snapshot.NodesAt.Sub(job.Ends) < justEnded
}

// findEach answers for several jobs by name, if each name is one job's.
func (d *draft) findEach(q jobQuestion, s search, names terms) (p proposal) {
	for _, name := range names {
		s.name = name.Text
		found := grouped(d.candidates(s))
		if len(found) != 1 {
			s.name = ""
			return s.list(nil)
		}
		p.asks, p.family = append(p.asks, q.of(found[0].id(), found[0].place)), p.family+"job "+found[0].id()
	}
	return p
}

func oneJob(q jobQuestion, c candidate) proposal {
	return proposal{asks: []question.Choice{q.of(c.id(), c.place)}, family: "job " + c.id()}
}

// list is the command that shows all that were searched.
func (s search) list(state *jobState) proposal {
	word := cmp.Or(state, &jobState{}).word
	if s.owner != "" {
		return asking(sentence("Which", word, "jobs has", s.owner+"?"), word, "jobs user", grammar.NameWord(s.owner))
	}
	return asking(sentence("Which", word, "jobs do I have?"), "my", word, "jobs")
}

// whichJob offers the newest, and the whole list where they are not all.
func whichJob(q jobQuestion, s search, found []candidate, all question.Choice) question.Result {
	var choices []question.Choice
	offered := found
	if len(found) > mostJobsOffered {
		offered = found[len(found)-mostJobsOffered+1:]
	}
	mixed := s.anyones && slices.ContainsFunc(found, func(c candidate) bool { return !c.own })
	oneName := !slices.ContainsFunc(found, func(c candidate) bool { return c.Name != found[0].Name }) && len(found) > 1
	for _, c := range offered {
		label := chat.Join([]chat.Text{chat.Quote(c.id() + c.place), chat.If(!oneName, phrase.Shortened(c.Name, 24)),
			chat.If(mixed, chat.Quote(c.User)), phrase.JobStateWord(c.State)}, ", ")
		choices = append(choices, question.Choice{Label: label.Plain(chat.Clock{}), Command: q.of(c.id(), c.place).Command})
	}
	if len(offered) < len(found) || len(found) == 1 {
		if s.anyones {
			all = question.Choice{Label: "Show them all", Command: "jobs named " + grammar.Quoted(found[0].Name)}
		}
		choices = append(choices, all)
	}
	whose, jobs := chat.Textf("You have"), chat.Count(len(found), "job")
	switch {
	case len(found) == 1:
		return question.AskBack(chat.Textf("Which job do you mean?"), choices...)
	case s.owner != "":
		whose = chat.Textf("%s has", s.owner)
	case mixed:
		whose = chat.Textf("There are")
	}
	if oneName {
		return question.AskBack(chat.Textf("%s %s called %s. Which one?", whose, jobs, phrase.JobName(found[0].Job)), choices...)
	}
	return question.AskBack(chat.Textf("%s %s that it could be. Which one?", whose, jobs), choices...)
}
