package scontrol

import (
	"bytes"
	"slices"
	"strings"
)

// scontrol ends each record with a blank line. People drop that line, and trim records, so its lack proves nothing.
// An output has lost its end where its last record is also open and reads as the first part of one of scontrol's own.

// alwaysPrinted lists, in order, keys that every release prints for each kind of record.
var alwaysPrinted = map[string][]string{
	nodeKey: strings.Fields("NodeName CoresPerSocket CPUAlloc CPUTot CPULoad AvailableFeatures ActiveFeatures Gres RealMemory AllocMem " +
		"FreeMem Sockets Boards State ThreadsPerCore TmpDisk Weight Owner MCS_label BootTime SlurmdStartTime CfgTRES AllocTRES CurrentWatts"),
	partitionKey: strings.Fields("PartitionName AllowGroups AllocNodes Default QoS DefaultTime GraceTime Hidden MaxNodes MaxTime MinNodes " +
		"LLN Nodes PriorityJobFactor PriorityTier RootOnly ReqResv OverSubscribe PreemptMode State TotalCPUs TotalNodes JobDefaults"),
	reservationKey: strings.Fields("ReservationName StartTime EndTime Duration Nodes NodeCnt CoreCnt Features PartitionName Flags TRES " +
		"Users Accounts Licenses State BurstBuffer"),
	licenseKey: strings.Fields("LicenseName Total Used Free Remote"),
}

// reach counts how many of those keys a record has. It is 0 for a trimmed one, which lacks some and has later ones.
func (r record) reach(kind string) int {
	keys := alwaysPrinted[kind]
	has := func(key string) bool { _, ok := r[key]; return ok }
	lacking := slices.IndexFunc(keys, func(key string) bool { return !has(key) })
	switch {
	case lacking < 0:
		return len(keys)
	case slices.ContainsFunc(keys[lacking:], has):
		return 0
	}
	return lacking
}

// stopsShort reports whether the open record ends before the one above it did or, if it is the first, before a whole one would.
// People often leave off the last key, but then end the line.
func (s *clusterScan) stopsShort(end ending) bool {
	expected, known := s.reached[s.kind]
	if !known {
		expected = len(alwaysPrinted[s.kind]) - 1 + min(1, len(end.rest))
	}
	reach := s.fields.reach(s.kind)
	return reach > 0 && reach < expected
}

// ending is how an output stops.
type ending struct {
	// rest is what follows the last newline.
	rest string
	// closed is set where a blank line or a prompt follows the last field.
	closed bool
}

// note takes in the line that is the last so far.
func (e *ending) note(line []byte, whole bool) {
	if !whole {
		e.rest = string(line)
		return
	}
	e.closed = len(line) == 0 || line[0] != ' ' && bytes.IndexByte(line, '=') < 0 || line[len(line)-1] <= ' ' && len(bytes.TrimSpace(line)) == 0
}

// inFirstKey reports whether the output stops inside one of the keys that start a record.
func (e *ending) inFirstKey(keys ...string) bool {
	rest := strings.TrimSpace(e.rest)
	return rest != "" && slices.ContainsFunc(keys, func(key string) bool { return strings.HasPrefix(key+"=", rest) })
}

// open reports whether more of the last record could have followed.
func (e *ending) open() bool {
	switch {
	case strings.TrimSpace(e.rest) == "":
		return !e.closed
	case e.rest[0] == ' ':
		return true
	}
	_, key := leadingKey([]byte(e.rest))
	return key != nil
}

// inKey reports whether the output stops inside a later line's indent or key.
func (e *ending) inKey() bool {
	_, key := leadingKey([]byte(e.rest))
	return !e.closed && strings.HasPrefix(e.rest, " ") && key == nil && !strings.Contains(strings.TrimSpace(e.rest), " ")
}

// isCut reports whether the output has lost its end. It comes before the open record is finished.
func (s *clusterScan) isCut(end ending) bool {
	if s.kind == "" {
		return false
	}
	if end.inFirstKey(s.kind) {
		return true
	}
	if !end.open() {
		return false
	}
	if s.stopsShort(end) {
		return true
	}
	// Past those keys, only a last line that is itself broken off tells.
	words := strings.Fields(end.rest)
	switch {
	case s.fields.reach(s.kind) < len(alwaysPrinted[s.kind]) || end.rest == "":
		return false
	case s.freeKey == "Reason":
		return !reasonStamp.MatchString(s.fields["Reason"])
	case s.freeKey != "":
		return false
	}
	return end.inKey() || len(words) > 0 && !strings.Contains(strings.TrimSuffix(words[len(words)-1], "="), "=")
}

// isCut reports whether the output has lost its end. It comes before the open record is finished.
func (s *jobScan) isCut(end ending) bool {
	switch {
	case s.progress == 0 && s.open.progress == 0 && !s.open.untrimmed() && !s.next.untrimmed():
		return false
	case s.bodies == 0:
		return end.open() && !s.pastHead
	case end.inFirstKey("JobId"):
		return true
	case !end.open():
		return false
	case s.inBody, s.next.id != "" && (!s.strayTail || s.next.state == ""):
		return true
	case s.open.progress < s.leastProgress(end):
		return true
	}
	return s.open.progress > 0 && (end.inKey() || s.breaksOff(end.rest))
}

// How far a tail has got. Only a batch job is printed with its files.
const (
	hasWorkDir = 1
	hasStdOut  = 2
)

// untrimmed goes by fields that nobody keeps who trims a record.
func (h *head) untrimmed() bool {
	return strings.Contains(h.user, " MCS_label=") && strings.Contains(h.priority, " Nice=")
}

// leastProgress is how far the open record's tail would go, if it were like those before it.
func (s *jobScan) leastProgress(end ending) int {
	least := s.progress
	if s.bodies == 1 && end.rest != "" {
		least = hasStdOut
	}
	if field(s.open.requeue, "BatchFlag=") == "0" {
		return min(least, hasWorkDir)
	}
	return least
}

// breaksOff reports whether a last line is only the first part of one that the output has shown whole.
func (s *jobScan) breaksOff(rest string) bool {
	key, value, found := strings.Cut(strings.TrimSpace(rest), "=")
	if !found {
		return false
	}
	for _, known := range append(s.recent[:], s.replaced) {
		if known.key != "" && known.key == key || known.key == "StdErr" && key == "StdOut" {
			if whole := strings.TrimSpace(known.text[len(known.key)+1:]); len(whole) > len(value) && strings.HasPrefix(whole, value) {
				return true
			}
		}
	}
	return false
}
