package scontrol

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// People trim what they paste. A trimmed record is read by its keys, in any order, and only from saved text that holds
// no whole job: beside a whole one, it may be that job's own text imitating a record.

// maxTrimmed bounds the bytes that are kept in case no whole job turns up.
const maxTrimmed = 64 << 20

// trimmedText holds the lines from the first JobId on.
type trimmedText struct {
	lines []string
	size  int
}

func (t *trimmedText) add(text, key string) {
	if key == "" || key != "JobId" && t.size == 0 {
		return
	}
	if t.size += len(text); t.size <= maxTrimmed {
		t.lines = append(t.lines, text)
	} else {
		t.lines = nil
	}
}

// trimmedRecord is one job's first line, the first value of each other key, and its lines of placement.
type trimmedRecord struct {
	id        string
	fields    record
	placement []string
}

func (t *trimmedText) records() []trimmedRecord {
	var records []trimmedRecord
	inJob := false
	for _, line := range t.lines {
		switch key, _, _ := strings.Cut(line, "="); key {
		case "JobId":
			id, rest, oneLine := strings.Cut(line, " UserId=")
			records, inJob = append(records, trimmedRecord{id: id, fields: record{}}), true
			if oneLine {
				records[len(records)-1].addLine("UserId=" + rest)
			}
		case nodeKey, partitionKey, reservationKey:
			inJob = false
		default:
			if inJob {
				records[len(records)-1].addLine(line)
			}
		}
	}
	return records
}

func (r *trimmedRecord) addLine(line string) {
	for token := range strings.FieldsSeq(line) {
		switch key, value, _ := strings.Cut(token, "="); key {
		case "Command", "SubmitLine", "WorkDir", "Comment", "AdminComment", "SystemComment", "Extra", "StdIn", "StdOut", "StdErr":
			return // free text, to the end of the line
		case "Nodes":
			r.placement = append(r.placement, token)
		case "CPU_IDs", "Mem", "GRES", "GRES_IDX":
			if len(r.placement) > 0 && len(r.placement[len(r.placement)-1]) < maxFreeText {
				r.placement[len(r.placement)-1] += " " + token
			}
		default:
			if value != "" && r.fields[key] == "" {
				r.fields[key] = value
			}
		}
	}
}

// line puts together those of the keys that the record has.
func (r *trimmedRecord) line(keys ...string) string {
	var pairs []string
	for _, key := range keys {
		if value, ok := r.fields[key]; ok {
			pairs = append(pairs, key+"="+value)
		}
	}
	return strings.Join(pairs, " ")
}

// laidOut leaves out OverSubscribe, which would vouch that no request for GPUs was trimmed away.
func (r *trimmedRecord) laidOut() *jobRecord {
	return &jobRecord{
		head: head{
			id: r.id, user: r.line("UserId", "GroupId"), priority: r.line("Priority", "Account", "QOS"),
			state: r.line("JobState", "Reason", "Dependency"), requeue: r.line("Restarts", "ExitCode"), runTime: r.line("TimeLimit"),
		},
		body: body{
			submit: r.line("SubmitTime", "EligibleTime"), start: r.line("StartTime", "EndTime"),
			suspend: r.line("SuspendTime", "SecsPreSuspend"), partition: r.line("Partition"),
			required: r.line("ReqNodeList", "ExcNodeList"), nodeList: r.line("NodeList", "SchedNodeList"),
			amounts: amounts{
				size: r.line("NumNodes", "NumCPUs", "NumTasks"), sockets: r.line("Socks/Node"), jobGRES: r.line("JOB_GRES"),
				requested: r.line("ReqTRES"), allocated: r.line("AllocTRES", "TRES"),
			},
			placement: r.placement,
		},
		tail: tail{
			features: r.line("Features"), reservation: r.line("Reservation"), perJob: r.line("TresPerJob"),
			perNode: r.line("TresPerNode", "Gres"), perSocket: r.line("TresPerSocket"), perTask: r.line("TresPerTask"),
		},
	}
}

func (b *builder) trimmedJob(r *trimmedRecord) (slurmstate.Job, error) {
	if err := r.fields.require("UserId", "JobState"); err != nil {
		return slurmstate.Job{}, err
	}
	job, err := b.job(r.laidOut())
	names, _ := slurmstate.ExpandHostlist(job.NodeList) // a list that does not expand names no node
	if job.State.Active() {
		job.Size.Nodes = cmp.Or(job.Size.Nodes, len(names))
	}
	isCut := func(line string) bool { return strings.Count(line, "(") != strings.Count(line, ")") }
	if len(job.Shares) > 0 && len(job.Shares) < job.Size.Nodes || slices.ContainsFunc(r.placement, isCut) {
		return job, errors.New("its record is cut short")
	}
	// A request for each node or task gives no total without their number.
	perUnit := r.line("TresPerNode", "Gres") != "" && r.line("NumNodes") == "" || r.line("TresPerTask") != "" && r.line("NumTasks") == ""
	if perUnit && len(job.Shares) == 0 && !strings.Contains(r.line("JOB_GRES", "ReqTRES", "AllocTRES", "TRES", "TresPerJob"), "gpu") {
		job.Size.GPUs, job.Size.GPUsUnknown = nil, true
	}
	return job, err
}

// readTrimmed replaces a result that has no job.
func (s *jobScan) readTrimmed() {
	s.skipped = notes{}
	for _, r := range s.trimmed.records() {
		if job, err := s.builder.trimmedJob(&r); err != nil {
			s.skip(&head{id: r.id}, err)
		} else {
			s.result.Jobs, s.result.Found = append(s.result.Jobs, job), true
			s.noteMoment(&job, r.line("RunTime"))
		}
	}
}
