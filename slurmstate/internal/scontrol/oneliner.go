package scontrol

import (
	"bytes"
	"iter"
	"regexp"
)

// isOneLiner reports whether a line holds most of a job, as it does with -o.
func isOneLiner(line []byte) bool {
	const shortest = 200
	return len(line) > shortest && line[0] != ' ' && bytes.Contains(line, []byte(" SubmitTime="))
}

// owner finds where a one-line job's name ends.
var owner = regexp.MustCompile(` UserId=\S+ GroupId=`)

// splitOneLiner breaks a line where the multi-line form would.
func splitOneLiner(line []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		at := 0
		if found := owner.FindIndex(line); found != nil {
			at = found[0]
		}
		for {
			space := bytes.IndexByte(line[at:], ' ')
			if space < 0 {
				yield(line)
				return
			}
			at += space + 1
			if key, _, _ := bytes.Cut(line[at:min(len(line), at+longestKey)], []byte("=")); startsLine(key) {
				if !yield(withoutHetSet(line[:at-1])) {
					return
				}
				line, at = line[at:], 0
			}
		}
	}
}

const longestKey = 16

func startsLine(key []byte) bool {
	switch string(key) {
	case "UserId", "Priority", "JobState", "Requeue", "RunTime", "SubmitTime", "StartTime", "SuspendTime",
		"Partition", "ReqNodeList", "NodeList", "NumNodes", "TRES", "ReqTRES", "AllocTRES", "Socks/Node", "JOB_GRES", "Nodes", "MinCPUsNode",
		"Features", "Gres", "Reservation", "OverSubscribe", "Command", "WorkDir", "StdIn", "StdOut",
		"TresPerJob", "TresPerNode", "TresPerSocket", "TresPerTask":
		return true
	}
	return false
}

// afterName matches the fields that lie between a job's name and its owner.
var afterName = regexp.MustCompile(`( (HetJobIdSet|PackJobIdSet|SLUID|OriginalSLUID)=\S*)+$`)

func withoutHetSet(part []byte) []byte {
	if bytes.HasPrefix(part, []byte("JobId=")) {
		if found := afterName.FindIndex(part); found != nil {
			return part[:found[0]]
		}
	}
	return part
}
