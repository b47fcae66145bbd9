package paste

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// mostNodes bounds Found.Nodes, as a short hostlist can stand for very many.
const mostNodes = 1000

// output is what pasted rows, records and messages are about.
type output struct {
	jobs []mention
	at   map[slurmstate.JobID]int
	// header is set by that of a list of jobs.
	header bool
	// hostlists and partitions are those of sinfo's rows and scontrol's records. down is set by sinfo -R.
	hostlists, partitions []string
	down                  bool
	// ranOn holds the nodes that are named beside jobs.
	ranOn []string
}

// mention is a job in a paste. list is that of its state there, as in jobStates.
type mention struct {
	id   slurmstate.JobID
	list string
	own  bool
}

// add lets a later word on whether a job waits replace an earlier one.
func (o *output) add(job mention) {
	if at, seen := o.at[job.id]; !seen {
		o.at[job.id], o.jobs = len(o.jobs), append(o.jobs, job)
	} else if o.jobs[at].list == "pending" || job.list == "failed" {
		o.jobs[at].list = job.list
	}
}

func (r reader) takeOutput(c cues) *output {
	o := &output{at: make(map[slurmstate.JobID]int, len(c.states))}
	r.takeJobRows(c, o)
	r.takeRecords(c, o)
	r.takeNotices(c, o)
	if len(o.jobs) == 0 {
		r.takeNodeRows(c, o)
	}
	return o
}

func (r reader) aboutJobs(o *output, asked *rewriting) Found {
	found := Found{Nodes: expand(o.ranOn), Jobs: make([]slurmstate.JobID, len(o.jobs))}
	for i, job := range o.jobs {
		found.Jobs[i] = job.id
	}
	var named []mention
	for i := range r.words {
		if !r.isFree(i) || len(named) > mostCommands {
			continue
		}
		if id, isID := jobID(r.bare(i)); isID {
			if at, pasted := o.at[id]; pasted && !slices.Contains(named, o.jobs[at]) {
				named = append(named, o.jobs[at])
			}
		}
	}
	where := func(holds func(mention) bool) (jobs []mention) {
		for _, job := range o.jobs {
			if len(jobs) <= mostCommands && holds(job) {
				jobs = append(jobs, job)
			}
		}
		return jobs
	}
	isOwn := func(job mention) bool {
		_, own := r.inQueue(job.id)
		return job.own || own
	}
	waiting := where(func(job mention) bool { return job.list == "pending" && isOwn(job) })
	failed := where(func(job mention) bool { return job.list == "failed" })
	for _, jobs := range [][]mention{named, o.jobs, waiting, failed} {
		if len(jobs) > 0 && len(jobs) <= mostCommands {
			for _, job := range jobs {
				verb := "job "
				if job.list == "pending" {
					verb = "why "
				}
				found.Commands = append(found.Commands, verb+job.id.String())
			}
			return found
		}
	}
	switch {
	case len(waiting) > 0:
		found.Commands = just("my pending jobs")
	case asked != nil && len(asked.found().Commands) > 0:
		found.Commands = asked.commands
	case len(failed) > 0:
		found.Commands = just("my failed jobs")
	case len(where(func(job mention) bool { return job.list == "finished" || job.list == "cancelled" })) > 0:
		found.Commands = just("my finished jobs")
	case !slices.ContainsFunc(o.jobs, func(job mention) bool { return !isOwn(job) }):
		found.Commands = just("my jobs")
	default:
		found.Commands = just("jobs")
	}
	return found
}

func (o *output) hasNodes() bool { return len(o.hostlists)+len(o.partitions) > 0 }

func (o *output) aboutNodes() Found {
	found := Found{Nodes: expand(o.hostlists)}
	partitions := slices.Compact(o.partitions)
	switch {
	case len(found.Nodes) > 0 && (len(found.Nodes) <= mostCommands || len(o.hostlists) == 1 && len(o.hostlists[0]) < 200):
		hostlist := o.hostlists[0]
		if len(o.hostlists) > 1 {
			hostlist = slurmstate.CompressHostlist(found.Nodes)
		}
		found.Commands = just("node " + nodeWords(hostlist))
	case o.down:
		found.Commands = just("what's down")
	case len(partitions) == 1:
		found.Commands = just("partitions " + grammar.PartitionWord(partitions[0]))
	case len(partitions) > 1:
		found.Commands = just("partitions")
	default:
		found.Commands = just("nodes")
	}
	return found
}

// expand lists the first nodes once each.
func expand(hostlists []string) (nodes []string) {
	seen, work := map[string]bool{}, 0
	for _, hostlist := range hostlists {
		names, _ := slurmstate.ExpandHostlist(hostlist) // one that a column has cut names no node
		for _, name := range names[:min(len(names), mostNodes-work)] {
			if !seen[name] {
				seen[name], nodes = true, append(nodes, name)
			}
		}
		if work += max(1, len(names)); work >= mostNodes {
			break
		}
	}
	return nodes
}

// takeRecords reads scontrol's records, and the other places where a key names a job.
func (r reader) takeRecords(c cues, o *output) {
	var job *mention
	inRecord := false
	for n, i := range c.fields {
		key, value, _ := strings.Cut(r.bare(i), "=")
		id, isID := jobID(value)
		opensRecord := n+1 < len(c.fields) && c.fields[n+1] == i+1
		switch {
		case key == "JobId" && isID && opensRecord:
			o.add(mention{id: id})
			job, inRecord = &o.jobs[o.at[id]], true
		case key == "JobState" && job != nil:
			job.list = jobStates[value].list
		case key == "NodeName" && opensRecord:
			o.hostlists, inRecord = append(o.hostlists, value), true
		case key == "PartitionName" && opensRecord:
			o.partitions, inRecord = append(o.partitions, value), true
		case (key == "StepId" || strings.EqualFold(key, "Job_id")) && isID:
			o.add(mention{id: id})
			job = nil
			r.takeNotice(i, i+1)
		}
		if inRecord && r.isFree(i) {
			r.take(i, i+1)
			if key == "Reason" { // a node's ends with who gave it, in brackets
				r.take(i, r.closing(i, "]")+1)
			}
			// Free text in a record is known by the field that follows it on the line or opens the next.
			if n+1 < len(c.fields) && c.fields[n+1] < i+mostArguments {
				r.take(i, c.fields[n+1])
			}
		}
	}
}

// notices are Slurm's messages that have a job's id, which stands at the #.
var notices = func() (all []notice) {
	for _, n := range [][2]string{
		{"submitted batch job #", ""}, {"job # queued and waiting for resources", "pending"}, {"pending job allocation #", "pending"},
		{"job # has been allocated resources", ""}, {"granted job allocation #", ""}, {"job allocation # has been revoked", ""},
		{"job # has exceeded its time limit", ""}, {"force terminated job #", ""}, {"job # exceeded memory limit", ""}, {"step # cgroup", ""},
		{"job id # cluster", ""},
	} {
		words := strings.Fields(n[0])
		id := slices.Index(words, "#")
		all = append(all, notice{words[:id], words[id+1:], max(slices.Index(words, "job"), slices.Index(words, "step")), n[1]})
	}
	return all
}()

type notice struct {
	before, after []string
	// cue is the place of "job" or "step" in it.
	cue  int
	list string
}

func (r reader) takeNotices(c cues, o *output) {
	for _, i := range c.notices {
		if !hasDigit(r.raw(i+1)) && !hasDigit(r.raw(i+2)) {
			continue
		}
		// *** JOB 81 ON n1 CANCELLED AT ..., whose stars a chat may have eaten.
		if id, isID := jobID(r.bare(i + 1)); isID && !hasLower(r.raw(i)) && r.raw(i+2) == "ON" && r.raw(i+4) != "" && !hasLower(r.raw(i+4)) {
			o.add(mention{id: id})
			o.ranOn = append(o.ranOn, r.raw(i+3))
			r.takeNotice(i, i+4)
			continue
		}
		for _, n := range notices {
			at := i - n.cue + len(n.before)
			if !r.reads(i-n.cue, n.before) || !r.reads(at+1, n.after) {
				continue
			}
			if id, isID := jobID(r.bare(at)); isID {
				o.add(mention{id: id, list: n.list})
				end := r.takeNotice(i-n.cue, at+1+len(n.after))
				if r.key(i+1) == "id" {
					r.takeLabelledLines(end - 1)
				}
			}
		}
	}
}

var noticeWords = setOf(`slurm array task summary began ended failed queued reached run time limit exitcode detected oom_kill oom-kill event events
	event(s in some of the step tasks have been may your processes killed by cgroup out-of-memory handler on cluster`)

// takeNotice takes the words, and those on either side that are a program's. It returns the place after them.
func (r reader) takeNotice(from, to int) int {
	isProgram := func(i int) bool {
		raw := r.raw(i)
		return r.isFree(i) && (noticeWords[r.key(i)] || strings.ContainsAny(raw, "=*") || !hasLower(raw) && raw != "I" ||
			strings.HasSuffix(raw, ":") && (r.key(i) == "error" || isSpeaker(r.key(i))))
	}
	for r.continues(from) && isProgram(from-1) {
		from--
	}
	r.take(from, to)
	return r.takeWhile(to, isProgram)
}

// takeLabelledLines takes the rest of seff's report, where each line is a label and a value.
func (r reader) takeLabelledLines(i int) {
	for r.has(i) {
		end, labelled := i, false
		for ; end == i || r.continues(end); end++ {
			labelled = labelled || end < i+4 && strings.HasSuffix(r.raw(end), ":")
		}
		if !labelled {
			return
		}
		r.take(i, end)
		i = end
	}
}
