package scontrol

import (
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// plainFields reads the fields of a job that each come from one line. Most lines are as in the record before, and are
// then not read again.
type plainFields struct {
	last jobRecord
	job  slurmstate.Job
}

func (f *plainFields) read(r *jobRecord, p pool) slurmstate.Job {
	job, last := &f.job, &f.last
	if r.user != last.user {
		job.User = p.text(withoutID(between(r.user, "UserId=", " GroupId=")))
		job.Group = p.text(withoutID(between(r.user, "GroupId=", " MCS_label=")))
	}
	if r.priority != last.priority {
		priority, _ := strconv.ParseUint(field(r.priority, "Priority="), 10, 32)
		job.Priority = uint32(priority)
		job.Account, job.QOS = p.word(between(r.priority, "Account=", " QOS=")), p.word(field(r.priority, "QOS="))
	}
	if r.state != last.state {
		job.State = slurmstate.JobState(p.text(field(r.state, "JobState=")))
		job.Reason, job.Dependency = p.word(reason(field(r.state, "Reason="))), p.word(field(r.state, "Dependency="))
	}
	if r.requeue != last.requeue {
		job.Restarts = int32(number(field(r.requeue, "Restarts=")).Value)
	}
	if r.submit != last.submit {
		job.Submitted, job.Eligible = Time(field(r.submit, "SubmitTime=")), Time(field(r.submit, "EligibleTime="))
	}
	if r.start != last.start {
		job.Started, job.Ends = Time(field(r.start, "StartTime=")), Time(field(r.start, "EndTime="))
	}
	if r.suspend != last.suspend {
		job.SuspendedAt = Time(field(r.suspend, "SuspendTime="))
		job.RanBefore = time.Duration(number(field(r.suspend, "SecsPreSuspend=")).Value) * time.Second
	}
	if r.partition != last.partition {
		job.Partition = p.word(field(r.partition, "Partition="))
	}
	if r.nodeList != last.nodeList {
		job.NodeList, job.PlannedNodes = p.word(field(r.nodeList, "NodeList=")), p.word(field(r.nodeList, "SchedNodeList="))
	}
	if r.required != last.required {
		job.RequiredNodes, job.ExcludedNodes = p.word(field(r.required, "ReqNodeList=")), p.word(field(r.required, "ExcNodeList="))
	}
	if r.features != last.features {
		job.Features = p.word(field(r.features, "Features="))
	}
	if r.reservation != last.reservation {
		job.Reservation = p.word(field(r.reservation, "Reservation="))
	}
	if r.sharing != last.sharing {
		job.Licenses = p.word(field(r.sharing, "Licenses="))
		job.Exclusive, job.Oversubscribes = isExclusive(r.sharing), field(r.sharing, "OverSubscribe=") == "YES"
	}
	f.last = *r
	return *job
}

// reason gives back the spaces that scontrol turns into underscores. Those in a list of nodes were never spaces.
func reason(text string) string {
	if !strings.Contains(text, "_") {
		return text
	}
	const list = "UnavailableNodes:"
	if sentence, nodes, ok := strings.Cut(text, list); ok {
		return strings.ReplaceAll(sentence, "_", " ") + list + nodes
	}
	return strings.ReplaceAll(text, "_", " ")
}

// isExclusive reads OverSubscribe=NO, which in 26.05 has given that meaning to a key of its own.
func isExclusive(line string) bool {
	line, _, _ = strings.Cut(line, " Contiguous=")
	if exclusive := field(line, "Exclusive="); exclusive != "" {
		return exclusive == "NODE" || exclusive == "TOPO"
	}
	sharing := field(line, "OverSubscribe=")
	return sharing == "NO" || sharing == "TOPO"
}
