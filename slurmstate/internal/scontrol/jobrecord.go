package scontrol

import "slurmbot/slurmstate/internal/report"

// A job's record has three parts. Its owner can put any text, newlines included, into each of them.
//
//	head   JobId to RunTime: id, name, owner and account, then the state
//	body   SubmitTime to MinCPUsNode: times, partition, required and excluded nodes, then size and placement
//	tail   Features to the next record: command, comment, paths, and then what the job asked for
//
// Only a real body starts with a time that carries the secret. Between two such starts there is always one real line for
// each of NodeList, JobId and UserId, so where there are no others, those are the real ones. The real JobState line is
// the last. In the body, only the required and excluded nodes are free text, and they end at the real NodeList.

// head holds the lines of use, each named after the key that it starts with.
type head struct {
	id, user, priority, state, requeue, runTime string
}

type body struct {
	submit, start, suspend, partition, required, nodeList string
	amounts
	placement []string
}

type amounts struct {
	size, sockets, requested, allocated, jobGRES, least string
}

type tail struct {
	features, sharing, reservation      string
	perJob, perNode, perSocket, perTask string
	cpusPerGPU, memoryPerGPU            string
	// stdIns counts StdIn lines. garbled is set where free text may have hidden or imitated the request.
	stdIns  int
	garbled bool
	// progress is how far the tail has got.
	progress int
}

type jobRecord struct {
	head
	body
	tail
	paths report.Paths
	// numbers holds the JobIds that the job may have, if the record is in doubt.
	numbers []uint32
	// nodeLists counts the NodeList lines up to the next body.
	nodeLists int
}

// bodyLine takes in a line, and reports whether the body goes on.
func (b *body) bodyLine(text, key string) (more bool) {
	switch {
	case b.required == "":
		b.earlyLine(text, key)
	case b.nodeList == "":
		if key == "NodeList" {
			b.nodeList = text
		}
		return true
	default:
		b.lateLine(text, key)
	}
	return key != "MinCPUsNode"
}

func (b *body) earlyLine(text, key string) {
	switch key {
	case "StartTime":
		b.start = text
	case "SuspendTime", "PreemptTime": // which of the two starts the line depends on the release
		b.suspend = text
	case "Partition":
		b.partition = text
	case "ReqNodeList":
		b.required = text
	}
}

func (b *body) lateLine(text, key string) {
	switch key {
	case "NumNodes":
		b.size = text
	case "ReqTRES":
		b.requested = text
	case "AllocTRES", "TRES":
		b.allocated = text
	case "Socks/Node":
		b.sockets = text
	case "MinCPUsNode":
		b.least = text
	case "JOB_GRES":
		b.jobGRES = text
	case "Nodes":
		b.placement = append(b.placement, text)
	}
}

// pathLine lets the last of each line stand, as the real ones follow the comment and the command.
func (r *jobRecord) pathLine(text, key string) {
	switch value := text[min(len(key)+1, len(text)):]; key {
	case "WorkDir":
		r.paths = report.Paths{WorkDir: value, Filled: true}
	case "StdOut":
		r.paths.Out = emptyIfNothing(value)
	case "StdErr":
		r.paths.Err = emptyIfNothing(value)
	}
}

func emptyIfNothing(value string) string {
	if isNothing(value) {
		return ""
	}
	return value
}

func (t *tail) tailLine(text, key string) {
	keep := func(line *string) (repeated bool) {
		if *line != "" {
			return true
		}
		*line = text
		return false
	}
	switch key {
	case "Features":
		keep(&t.features)
	case "OverSubscribe":
		keep(&t.sharing)
	case "Reservation":
		if t.sharing == "" {
			t.reservation = text
		}
	case "Gres": // 17.11
		if t.sharing == "" {
			keep(&t.perNode)
			t.reservation = text
		}
	case "WorkDir":
		t.progress = max(t.progress, hasWorkDir)
	case "StdOut":
		t.progress = hasStdOut
	case "StdIn":
		t.stdIns++
	case "CpusPerTres":
		t.garbled = keep(&t.cpusPerGPU) || t.garbled
	case "MemPerTres":
		t.garbled = keep(&t.memoryPerGPU) || t.garbled
	case "TresPerJob":
		t.garbled = keep(&t.perJob) || t.garbled
	case "TresPerNode":
		t.garbled = keep(&t.perNode) || t.garbled
	case "TresPerSocket":
		t.garbled = keep(&t.perSocket) || t.garbled
	case "TresPerTask":
		t.garbled = keep(&t.perTask) || t.garbled
	}
}
