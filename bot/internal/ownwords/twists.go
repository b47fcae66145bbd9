package ownwords

import (
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// twist is a turn of phrase that changes what is asked, whatever the subject. The scorer goes by the subject, so
// "were any nodes down yesterday" would be answered for today.
type twist struct {
	// at reports whether it is made by that term.
	at func(ts terms, i int) bool
	// spoils holds the kinds of question whose answers would be to something else.
	spoils string
	// says is the line that comes in their place.
	says func(word string) chat.Text
	// nearer is offered beside them.
	nearer []question.Choice
}

// Kinds of question, parted by commas.
const (
	ofThePresent = "free gpus,free cpus,stranded gpus,status,partitions,reservations,nodes,node,problems,top,licenses,wasted gpus"
	ofOneJob     = "job,why,where"
)

var useOverTime = question.Choice{Label: "Chart the use of GPUs over 7d", Command: "chart gpus 7d"}

var twists = []twist{
	{isOfThePast, ofThePresent, func(string) chat.Text {
		return chat.Textf("I can tell that for now, but not for the past. Do you mean one of these?")
	}, []question.Choice{useOverTime}},
	{isHabit, ofThePresent + ",jobs", func(string) chat.Text {
		return chat.Textf("I can tell how that is now, but not how it usually is. Do you mean one of these?")
	}, []question.Choice{useOverTime}},
	{isSupposition, ofOneJob + ",node,jobs", func(string) chat.Text {
		return chat.Textf("I cannot tell what a change would do, but can try a request, as in `fit 2 gpus 4h`. Do you mean one of these?")
	}, nil},
	{isHourToCome, "free gpus,free cpus,status,nodes", func(string) chat.Text {
		return chat.Textf("I can tell how things stand now, but not at another time. Do you mean one of these?")
	}, []question.Choice{{Label: "Which jobs end first?", Command: "running jobs by end"}}},
	{func(ts terms, i int) bool { return ts[i].among("every each") && !ts.at(i+1).namesSubject() }, "summary", func(string) chat.Text {
		return chat.Textf("An admin can schedule one, with `summary here at 9:00 daily`. Do you want one now?")
	}, nil},
	{isAboutAnotherDay, "node", unplaced, nil},
	{func(ts terms, i int) bool { return ts[i].word == "only" && ts.at(i+1).among("one person user") }, "jobs", unplaced, nil},
	{among("version cost costs price billed"), ofThePresent + ",jobs," + ofOneJob, unplaced, nil},
	{func(ts terms, i int) bool {
		return ts[i].word == "default" && ts.says(grammar.Memory, ram, grammar.CPU, grammar.QOS)
	}, "partitions,free cpus,nodes", unplaced, nil},
	{asksToBeTold, ofThePresent + ",jobs,fit," + ofOneJob, func(string) chat.Text {
		return chat.Textf("For a message when it happens, say `watch` and what, as in `watch my jobs`. Or do you mean one of these?")
	}, nil},
	{isSizeOfJobs, "jobs,top", unplaced, nil},
	{func(ts terms, i int) bool { return ts[i].means(grammar.Partition) && ts.at(i-1).among("per by each") }, "free cpus,free gpus", unplaced,
		[]question.Choice{{Label: "What is free in each partition?", Command: "partitions"}}},
	{among("least fewest lowest smallest"), "top,jobs,nodes,usage", unplaced, nil},
	{among("faster fastest slowest newest best"), "free gpus,nodes,where,partitions", unplaced, nil},
	{isMultiple, "free gpus,nodes,fit," + ofOneJob, unplaced, nil},
	{among("priority fairshare pending waiting queued submitted logged"), "top", unplaced, nil},
	{among("priority preempt preempted preemptible preemptable preemption"), "partitions,nodes,jobs", unplaced, nil},
	{among("fail fails failed crash crashes rebooted reliable unreliable"), "nodes", unplaced, nil},
	{isKindOfJob, "jobs", unplaced, nil},
	{among("fraction percent percentage ratio rate %"), "jobs", unplaced, nil},
	{isAboutTheScript, ofOneJob, unplaced, nil},
	{among("shard shards mig mps fractional"), "free gpus", unplaced, nil},
	{isAboutWhenJobsCame, "jobs", unplaced, nil},
	{isAboutThoseBehind, ofOneJob, unplaced, []question.Choice{{Label: "Which jobs wait?", Command: "pending jobs"}}},
	{isPastWait, "job", unplaced, nil},
}

func unplaced(word string) chat.Text {
	return chat.Textf("I am not sure how “%.40s” comes into it. Do you mean one of these?", word)
}

func among(words string) func(terms, int) bool {
	return func(ts terms, i int) bool { return ts[i].among(words) }
}

func isOfThePast(ts terms, i int) bool {
	t, next := &ts[i], ts.at(i+1)
	switch {
	case ts.hasWord("now rn currently still back yet again anymore since"): // it was down yesterday, is it back
		return false
	case ts.hasWord("today fixed after") || ts.hasPhrase("go down,went down,go offline,got drained,get drained,something break"): // which lasts
		return false
	case t.among("last past previous"):
		return next.is(duration) || next.among("week weekend month year hour few time maintenance outage downtime") || next.means(later)
	case t.among("was were"):
		return ts.at(i-1).among("who what when many") || ts.at(i-2).word == "many" && !ts.hasWord("drained reason") || i == 0 && !next.among("wondering just hoping")
	}
	return t.among("yesterday yesterdays overnight ago earlier") || t.among("ran did") && next.among("i on") && ts.at(i-1).among("what who")
}

func isHabit(ts terms, i int) bool {
	t := &ts[i]
	if ts.hasWord("now rn currently") || ts.at(i-1).means(me) { // i usually work there
		return false
	}
	return t.among("usually typically often tend tends mondays fridays weekends weekdays nights mornings evenings") ||
		t.word == "normally" && ts.hasWord("busy free full quiet") ||
		t.among("average avg typical median") && !ts.hasWord("load") || t.word == "time" && ts.at(i-1).among("best quietest busiest")
}

// isSupposition tells "would it start if" from "do you know if it has started".
func isSupposition(ts terms, i int) bool {
	wonders := ts.before(i, "me us for out please pls").among("know check see tell wonder wondering ask asking sure find curious confirm say look idea sorry")
	foresees := ts.hasWord("would happens happen") || ts.hasWord("will") && ts.at(i+1).among("i we") && !ts.hasWord("leave wait submitted")
	return ts[i].word == "if" && foresees && !wonders && !ts.at(i+1).among("not so any anything possible you") ||
		ts[i].among("with without") && ts.hasWord("would") && ts.at(i+1).among("fewer less more just only half shorter")
}

// isAboutWhenJobsCame holds for "submitted today", as lists go by the time at which jobs ended.
func isAboutWhenJobsCame(ts terms, i int) bool {
	when := ts.after(i, "in within during the this")
	return ts[i].among("submitted started queued launched") && !ts.at(i-1).means(me) &&
		(when.is(duration) || when.means(earlier, latest) || when.among("today morning since before after total"))
}

var hourOfDay = regexp.MustCompile(`^(\d\d?(:\d\d)?[ap]m|\d\d?:\d\d|noon|midnight)$`)

func isHourToCome(ts terms, i int) bool {
	return ts.hasWord("will") && ts.at(i-1).among("at by around after") && hourOfDay.MatchString(ts[i].word)
}

// isAboutAnotherDay holds for a node's past or its next jobs.
func isAboutAnotherDay(ts terms, i int) bool {
	t := &ts[i]
	return t.among("ever old age history") || t.among("next last") && i == len(ts)-1 || t.among("queued waiting pending") && ts.at(i+1).word == "for"
}

func asksToBeTold(ts terms, i int) bool {
	return ts[i].among("msg message text ping dm warn remind notify alert email wake nudge") && ts.at(i+1).among("me us") && ts.hasWord("when before once after if")
}

func isSizeOfJobs(ts terms, i int) bool {
	return ts[i].among("big bigger biggest large larger largest huge small tiny") && ts.at(i+1).means(jobs, grammar.Job) && !ts.says(grammar.Mine, me)
}

func isMultiple(ts terms, i int) bool {
	thing := ts.after(i, "a an of")
	return ts[i].among("half twice double triple quarter") && (thing.among("what that as it empty full") || thing.means(grammar.GPU) || thing.is(gpuType))
}

// isKindOfJob holds for what no list picks jobs by. One person's few jobs are told apart at a glance.
func isKindOfJob(ts terms, i int) bool {
	return ts[i].among("depend depends dependent blocking requeued restarted") ||
		ts[i].among("array arrays interactive mpi multinode exclusive") && !ts.says(grammar.Mine, me) && !ts.has(user)
}

func isAboutTheScript(ts terms, i int) bool {
	return ts[i].among("workdir directory folder environment env") ||
		ts[i].among("command script") && ts.before(i, "the is was batch sbatch").among("what whats which show")
}

// isAboutThoseBehind holds for "what depends on 61", and not for "what does 69 depend on".
func isAboutThoseBehind(ts terms, i int) bool {
	object := ts.after(i+1, "job")
	return ts[i].among("depends depend depending waiting waits wait") && ts.at(i+1).among("on for") && (object.is(jobID, jobName) || object.means(grammar.Mine)) &&
		ts.before(i, "is are jobs job else other still").among("what whats who whos which anything anyone anybody any")
}

func isPastWait(ts terms, i int) bool {
	return ts[i].among("wait queue pending queued") && ts.hasPhrase("long did,long was")
}

// twisted returns the first twist in a message that spoils the answer to a command, and its term.
func (r *reader) twisted(ts terms, command string) (*twist, *term) {
	asked := r.command(command)
	if asked.err != nil {
		return nil, nil
	}
	asking := slices.DeleteFunc(slices.Clone(ts), func(t term) bool { return t.background })
	for n := range twists {
		if !slices.Contains(strings.Split(twists[n].spoils, ","), asked.Request.Kind().Name) {
			continue
		}
		for i := range asking {
			if twists[n].at(asking, i) {
				return &twists[n], &asking[i]
			}
		}
	}
	return nil, nil
}
