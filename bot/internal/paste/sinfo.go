package paste

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/grammar"
)

const sinfoOptions = `a:all d:dead e:exact federation F:future h:noheader hide i:iterate=X json local l:long M:clusters=X n:nodes=X noconvert
	N:Node o:format=X O:Format=X p:partition=X r:responding R:list-reasons s:summarize S:sort=X t:states=X T:reservation v:verbose yaml`

// nodeStates gives our word for each of sinfo's.
var nodeStates = map[string]string{
	"idle": "idle", "mix": "mixed", "mixed": "mixed", "alloc": "allocated", "allocated": "allocated", "down": "down",
	"drain": "drained", "drained": "drained", "draining": "drained", "drng": "drained", "resv": "reserved", "reserved": "reserved",
	"comp": "completing", "completing": "completing", "maint": "maintenance", "plnd": "planned", "planned": "planned",
}

// nodeQuery is what narrows a list of nodes, in our words.
type nodeQuery struct {
	states, partitions   []string
	gpus, names, feature string
}

func (c *command) readSinfo() {
	c.readOptions(sinfoOptions)
	c.readPipes()
	c.refuse("future", "responding")
	q := nodeQuery{partitions: c.list("partition")}
	if names := strings.Join(c.list("nodes"), ","); names != "" {
		q.names = nodeWords(names)
	}
	for _, name := range c.list("states") {
		switch state := nodeStates[strings.ToLower(name)]; {
		case strings.EqualFold(name, "all"):
		case state == "":
			c.refuse("states")
		case !slices.Contains(q.states, state):
			q.states = append(q.states, state)
		}
	}
	for _, pattern := range c.patterns {
		if !c.narrowNodes(&q, pattern) {
			c.cannot("grep " + pattern)
		}
	}
	in, rest := labelled("in", q.partitions, grammar.PartitionWord), just(q.names+" "+q.feature)
	onlyDown := !slices.ContainsFunc(q.states, func(state string) bool { return state != "down" && state != "drained" })
	switch {
	case c.has("reservation"):
		c.emit(just("reservations"))
	case (c.has("list-reasons") || c.has("dead")) && onlyDown:
		c.emit(just("what's down"), just(q.gpus), rest, in)
	case c.has("Node") || c.has("states") || len(q.states) > 0 || q.gpus+q.names+q.feature != "":
		c.emit(just(strings.Join(q.states, " or ")), just(q.gpus), just("nodes"), rest, in)
	default:
		c.emit(just("partitions"), labelled("", q.partitions, grammar.PartitionWord))
	}
}

// nodeWords writes a hostlist for the grammar, which knows one by its brackets.
func nodeWords(hostlist string) string {
	if strings.Contains(hostlist, "[") {
		return grammar.Quoted(hostlist)
	}
	names := strings.Split(hostlist, ",")
	for i, name := range names {
		names[i] = grammar.NameWord(name)
	}
	return strings.Join(names, " ")
}

// narrowNodes reports whether it could tell what grep was to find.
func (c *command) narrowNodes(q *nodeQuery, pattern string) bool {
	lower := strings.ToLower(pattern)
	switch {
	case !plainName.MatchString(pattern):
		return false
	case nodeStates[lower] != "" && len(q.states) == 0:
		q.states = just(nodeStates[lower])
	case c.known.IsGPUType(pattern) && q.gpus == "":
		q.gpus = grammar.NameWord(pattern)
	case c.known.IsPartition(pattern) && len(q.partitions) == 0:
		q.partitions = just(pattern)
	case lower == "gpu" && q.gpus == "":
		q.gpus = "gpus"
	case c.known.IsNodes(pattern) && q.names == "":
		q.names = grammar.NameWord(pattern)
	case c.known.IsFeature(pattern) && q.feature == "":
		q.feature = "feature " + grammar.NameWord(pattern)
	default:
		return false
	}
	return true
}

const scontrolOptions = "a:all d:details json local M:clusters=X o:oneliner v:verbose yaml"

// readScontrol adds no command unless it is one that only reads.
func (c *command) readScontrol() {
	c.readOptions(scontrolOptions)
	verb := c.key(c.at)
	if !c.goesOn(c.at) || verb != "show" && verb != "ping" {
		return
	}
	c.at++
	c.readOptions(scontrolOptions)
	if verb == "ping" {
		c.emit(just("status"))
		return
	}
	if !c.goesOn(c.at) {
		return
	}
	entity, name, _ := strings.Cut(c.bare(c.at), "=")
	entity = strings.ToLower(entity)
	c.at++
	c.readOptions(scontrolOptions)
	if next := c.bare(c.at); name == "" && c.goesOn(c.at) &&
		(hasDigit(next) || c.known.IsNodes(next) || c.known.IsPartition(next) || !c.goesOn(c.at+1) && !asksToRun[c.key(c.at)]) {
		name, c.at = next, c.at+1
	}
	c.readOptions(scontrolOptions)
	c.readPipes()
	c.options["name"] = name
	// Of one record, grep picks fields. Of all records, it would pick among them.
	if name == "" && len(c.patterns) > 0 {
		c.cannot("grep " + c.patterns[0])
	}
	is := func(whole string) bool { return abridges(entity, whole) }
	switch names := c.list("name"); {
	case is("jobid") && len(names) > 0:
		c.options["jobs"] = name
		c.emitJobs(names)
	case is("jobid"):
		c.emit(just("jobs"))
	case is("nodename") && len(names) > 0:
		c.emit(just("node " + nodeWords(name)))
	case is("nodename"):
		c.emit(just("nodes"))
	case is("partitionname"):
		c.emit(just("partitions"), labelled("", names, grammar.PartitionWord))
	case is("reservationname") || entity == "resv":
		c.emit(just("reservations"))
	case is("license"):
		c.emit(just("licenses"), labelled("", names, grammar.NameWord))
	default:
		c.cannot("scontrol show " + entity)
		c.add("status", "partitions")
	}
}
