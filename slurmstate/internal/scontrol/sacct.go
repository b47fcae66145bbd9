package scontrol

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
)

// The fields asked of sacct. GPUs come from TRES, as AllocGRES is a fatal error from 20.11.
const accountedFields = "JobID,JobIDRaw,User,Group,Account,QOS,Partition,Reservation,State,ExitCode," +
	"Submit,Eligible,Start,End,Timelimit,NodeList,AllocTRES,ReqTRES,JobName"

// maxAccounted bounds sacct's output for one id. It has room for an array of 200,000 tasks.
const maxAccounted = 64 << 20

// AccountingArgs are the options for the sacct whose output ReadAccounted reads. sacct escapes neither newlines nor its
// delimiter, so each field ends with a secret that no job's name can hold.
func AccountingArgs(secret string, ids ...slurmstate.JobID) []string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = id.String()
	}
	return []string{
		"--local", "--allusers", "--allocations", "--duplicates", "--noheader", "--parsable", "--noconvert", "--delimiter=|" + secret + "|",
		"--format=" + accountedFields, "--jobs=" + strings.Join(list, ","),
	}
}

// ReadAccounted reads sacct's jobs. It fails if there are some and none can be read.
func ReadAccounted(r io.Reader, secret string, cluster *slurmstate.Snapshot) ([]slurmstate.Job, error) {
	output, err := io.ReadAll(io.LimitReader(r, maxAccounted))
	if err != nil {
		return nil, err
	}
	if len(output) == maxAccounted {
		return nil, fmt.Errorf("the output is larger than the limit of %d MiB: ask for one task of the array", maxAccounted>>20)
	}
	names, values := strings.Split(accountedFields, ","), strings.Split(string(output), "|"+secret+"|")
	if last := len(values) - 1; last%len(names) != 0 || strings.TrimSpace(values[last]) != "" {
		return nil, errors.New("the output does not have the fields that were asked for")
	}
	b := newBuilder(cluster)
	var jobs []slurmstate.Job
	var failure error
	for row := range slices.Chunk(values[:len(values)-1], len(names)) {
		job, err := b.accountedJob(func(name string) string { return row[slices.Index(names, name)] })
		if err != nil {
			failure = err
			continue
		}
		jobs = append(jobs, job)
	}
	if len(jobs) == 0 {
		return nil, failure
	}
	return jobs, nil
}

func (b *builder) accountedJob(value func(name string) string) (slurmstate.Job, error) {
	id, err := slurmstate.ParseJobID(value("JobIDRaw"))
	if err != nil {
		return slurmstate.Job{}, err
	}
	state, _, _ := strings.Cut(value("State"), " ") // CANCELLED by 1001
	code, signal, hasExit := strings.Cut(value("ExitCode"), ":")
	job := slurmstate.Job{
		Number: id.Number, Name: b.text(value("JobName")), User: b.text(value("User")), Group: b.text(value("Group")),
		Account: b.text(value("Account")), QOS: b.text(value("QOS")), Partition: b.text(value("Partition")),
		Reservation: b.text(value("Reservation")), State: slurmstate.JobState(b.text(state)),
		Submitted: Time(value("Submit")), Eligible: Time(value("Eligible")), Started: Time(value("Start")), Ends: Time(value("End")),
		TimeLimit: b.timeLimit(value("Timelimit"), value("Partition")),
		NodeList:  b.word(strings.TrimPrefix(value("NodeList"), "None assigned")),
		Size:      gres.Size(b.text(cmp.Or(value("AllocTRES"), value("ReqTRES")))),
	}
	if hasExit && job.State.Ended() {
		job.Exit = slurmstate.Some(slurmstate.Exit{Code: int16(number(code).Value), Signal: int16(number(signal).Value)})
	}
	job.Size.GPUsUnknown = gres.MayBeUntracked(&job, b.cluster)
	return job, setLabel(&job, strings.TrimSpace(value("JobID"))) // the first field starts with the last row's newline
}
