package paste

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// jobTools gives the options of each, as readOptions takes them. Those that mean the same have the same name.
var jobTools = map[string]string{
	"squeue": `A:account=X a:all federation h:noheader hide i:iterate=X j:jobs=X json local l:long L:licenses=X M:clusters=X me n:name=X
		noconvert o:format=X O:Format=X only-job-state p:partition=X P:priority q:qos=X R:reservation=X r:array sibling s:steps S:sort=X start
		t:states=X u:user=X v:verbose w:nodelist=X yaml`,
	"sacct": `a:allusers A:account=X array b:brief D:duplicates delimiter=X E:endtime=X fields=X j:jobs=X json l:long L:allclusters local
		M:clusters=X me n:noheader noconvert N:nodelist=X name=X o:format=X p:parsable P:parsable2 q:qos=X r:partition=X s:states=X S:starttime=X
		T:truncate u:user=X units=X v:verbose X:allocations yaml`,
	"sprio": `h:noheader j:jobs=X l:long M:clusters=X me n:norm o:format=X p:partition=X S:sort=X u:user=X v:verbose`,
	"sstat": `a:allsteps fields=X i:pidformat j:jobs=X n:noheader noconvert o:format=X p:parsable P:parsable2 v:verbose`,
	"seff":  `d:debug`,
}

// jobState is the list that has the jobs in a state. One that is not exact also has others.
type jobState struct {
	list  string
	exact bool
}

var jobStates = func() map[string]jobState {
	states := map[string]jobState{}
	for names, state := range map[string]jobState{
		"PD PENDING": {"pending", true}, "R RUNNING": {"running", true}, "F FAILED": {"failed", true}, "CA CANCELLED": {"cancelled", true},
		"CD COMPLETED": {"finished", true}, "CG COMPLETING CF CONFIGURING": {"running", false},
		"TO TIMEOUT OOM OUT_OF_MEMORY NF NODE_FAIL BF BOOT_FAIL DL DEADLINE": {"failed", false},
		"PR PREEMPTED": {"finished", false}, "S SUSPENDED RQ REQUEUED RH REQUEUE_HOLD SE SPECIAL_EXIT": {"", false},
	} {
		for name := range strings.FieldsSeq(names) {
			states[name] = state
		}
	}
	return states
}()

// jobQuery is what narrows a list of jobs.
type jobQuery struct {
	users, names, partitions, states, ids []string
	nodes, gpus                           string
}

func (c *command) readJobTool() {
	c.readOptions(jobTools[c.tool])
	for _, isID := jobID(strings.Split(c.bare(c.at), ",")[0]); isID && c.goesOn(c.at) && c.mayTakeIDs(); _, isID = jobID(c.bare(c.at)) {
		c.options["jobs"], c.at = c.options["jobs"]+","+c.bare(c.at), c.at+1
		c.readOptions(jobTools[c.tool])
	}
	c.readPipes()
	q := jobQuery{
		users: c.list("user"), names: c.list("name"), partitions: c.list("partition"), states: c.list("states"), ids: c.list("jobs"),
		nodes: strings.Join(c.list("nodelist"), ","),
	}
	if c.has("me") || c.tool == "sacct" && len(q.users) == 0 && !c.has("allusers") {
		q.users = just("$USER")
	}
	for _, pattern := range c.patterns {
		if !c.narrowJobs(&q, pattern) {
			c.cannot("grep " + pattern)
		}
	}
	switch {
	case len(q.ids) > 0:
		c.emitJobs(q.ids)
	case c.tool == "sprio" && len(q.partitions) == 0 && !slices.ContainsFunc(q.users, func(login string) bool { return login != "me" && !c.isMine(login) }):
		c.emit(just("my priority"))
	case c.tool == "seff" || c.tool == "sstat":
		c.cannot(c.tool + " without a job's id")
		c.add("my jobs", "my finished jobs")
	case q.nodes != "":
		if len(q.users)+len(q.names)+len(q.partitions) > 0 || c.has("account") || c.tool != "squeue" || !slices.Contains([]string{"", "running"}, c.jobLists(q.states)[0]) {
			c.refuse("user", "me", "name", "partition", "account", "states", "nodelist")
		}
		c.refuse("qos", "reservation", "licenses", "steps", "start")
		c.emit(just("node " + nodeWords(q.nodes) + " jobs"))
	default:
		c.refuse("qos", "reservation", "licenses", "steps")
		c.emitList(q)
	}
}

// mayTakeIDs keeps the 5 of "squeue --me 5 minutes ago" from being a job.
func (c *command) mayTakeIDs() bool {
	return len(c.options["jobs"]) < 200 && (c.tool == "seff" || c.tool == "sstat" || !c.goesOn(c.at+1) || isOption(c.raw(c.at+1)))
}

func (c *command) emitJobs(ids []string) {
	var commands []string
	for _, text := range ids {
		switch id, isID := jobID(text); {
		case !isID:
			c.refuse("jobs")
			commands = append(commands, "my jobs")
		case c.has("start"):
			commands = append(commands, "why "+id.String()+" start")
		case c.tool == "seff":
			commands = append(commands, "job "+id.String()+" efficiency")
		case c.tool == "sprio":
			commands = append(commands, "priority "+id.String())
		default:
			commands = append(commands, "job "+id.String())
		}
	}
	c.emit(commands)
}

func (c *command) isMine(login string) bool { return login == "$USER" || c.isAsker(login) }

func (c *command) emitList(q jobQuery) {
	lists := c.jobLists(q.states)
	// A list shows no start times, so a few jobs are told one by one.
	if c.has("start") && len(q.users) == 1 && c.isMine(q.users[0]) && len(q.names)+len(q.partitions) == 0 && slices.Equal(lists, just("pending")) &&
		q.gpus == "" && !c.has("account") && !c.has("clusters") {
		if ids := c.ownWaiting(func(*slurmstate.Job) bool { return true }); len(ids) > 0 && len(ids) <= mostCommands {
			for _, id := range ids {
				q.ids = append(q.ids, id.String())
			}
			c.emitJobs(q.ids)
			return
		}
	}
	var subjects []string
	for _, list := range lists {
		jobs := strings.TrimSpace(list + " jobs")
		if len(q.users) == 0 {
			subjects = append(subjects, jobs)
		}
		for _, login := range q.users {
			if c.isMine(login) {
				subjects = append(subjects, "my "+jobs)
			} else {
				subjects = append(subjects, jobs+" user "+grammar.NameWord(login))
			}
		}
	}
	c.emit(subjects, labelled("account", c.list("account"), grammar.NameWord), labelled("named", q.names, grammar.NameWord), just(q.gpus),
		labelled("in", q.partitions, grammar.PartitionWord), just(c.period(lists)))
}

// jobLists gives the word before "jobs" for each list that the states take, and at least one.
func (c *command) jobLists(states []string) (lists []string) {
	switch {
	case slices.ContainsFunc(states, func(s string) bool { return strings.EqualFold(s, "all") }):
		return []string{"", "finished"}
	case len(states) > 0:
	case c.tool == "sacct":
		return just("finished")
	case c.tool == "sprio" || c.has("start"):
		return just("pending")
	default:
		return just("")
	}
	exact := map[string]bool{}
	for _, name := range states {
		state := jobStates[strings.ToUpper(name)]
		if exact[state.list] = exact[state.list] || state.exact; !slices.Contains(lists, state.list) {
			lists = append(lists, state.list)
		}
	}
	if exact["pending"] && exact["running"] {
		lists = append(just(""), slices.DeleteFunc(lists, func(list string) bool { return list == "" || list == "pending" || list == "running" })...)
		exact[""] = true
	}
	if slices.ContainsFunc(lists, func(list string) bool { return !exact[list] }) {
		c.cannot("--states=" + strings.Join(states, ","))
	}
	return lists
}

var (
	plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@-]{0,63}$`)
	timeAgo   = regexp.MustCompile(`^now-(\d{1,4})(minute|hour|day|week)s?$`)
)

// narrowJobs reports whether it could tell what grep was to find. The list of jobs tries an unknown login as a job's name.
func (c *command) narrowJobs(q *jobQuery, pattern string) bool {
	only := func(list *[]string) bool {
		free := len(*list) == 0
		if free {
			*list = just(pattern)
		}
		return free
	}
	_, isID := jobID(pattern)
	_, isState := jobStates[strings.ToUpper(pattern)]
	switch {
	case pattern == "$USER" || c.isAsker(pattern):
		return only(&q.users) || len(q.users) == 1 && (q.users[0] == "$USER" || c.isAsker(q.users[0]))
	case !plainName.MatchString(pattern) || reasonCodes[strings.ToLower(pattern)] != "" || mayBeLimit(strings.ToLower(pattern)):
		return false
	case isState:
		return only(&q.states)
	case c.known.IsPartition(pattern):
		return only(&q.partitions)
	case q.gpus == "" && c.known.IsGPUType(pattern):
		q.gpus = "type " + grammar.NameWord(pattern)
	case q.gpus == "" && strings.EqualFold(pattern, "gpu"):
		q.gpus = "with gpus"
	case isID:
		return only(&q.ids)
	case c.known.IsNodes(pattern):
		c.options["nodelist"], q.nodes = pattern, cmp.Or(q.nodes, pattern)
		return q.nodes == pattern
	default:
		return only(&q.users) || only(&q.names)
	}
	return true
}

// period writes sacct's window.
func (c *command) period(lists []string) string {
	start, end := strings.ToLower(c.options["starttime"]), strings.ToLower(c.options["endtime"])
	if start == "" || start == "now" || slices.Contains(lists, "running") || slices.Contains(lists, "pending") {
		if end != "now" {
			c.refuse("endtime")
		}
		return ""
	}
	from, to := c.moment(start), c.moment(cmp.Or(end, "now"))
	switch now := c.given.Now; {
	case from.IsZero() || !from.Before(now):
		c.refuse("starttime")
	case !to.After(from):
		c.refuse("endtime")
	case to.Before(now):
		return "from " + from.Format(toTheMinute) + " to " + to.Format(toTheMinute)
	case strings.HasPrefix(start, "now"):
		return grammar.DurationWord(now.Sub(from))
	default:
		return "since " + from.Format(toTheMinute)
	}
	return ""
}

const toTheMinute = "2006-01-02T15:04"

// moment reads a time as sacct takes it, in lower case. It is zero for any other text.
func (c *command) moment(text string) time.Time {
	now := c.given.Now
	if ago := timeAgo.FindStringSubmatch(text); ago != nil {
		count, _ := strconv.Atoi(ago[1]) // the pattern admits only digits
		return now.Add(-time.Duration(count) * slurmstate.TimeUnit(ago[2]))
	}
	switch text {
	case "now":
		return now
	case "today", "midnight":
		text = now.Format(time.DateOnly)
	}
	if !strings.Contains(text, "-") {
		return time.Time{}
	}
	moment, _ := slurmstate.ParseMoment(strings.ToUpper(text), now)
	return moment
}
