package scontrol

import (
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// JobOptions says how jobs were printed.
type JobOptions struct {
	// Secret is what was given to TimeFormat. Without one, a careful forgery passes for a job.
	Secret string
	// Cluster supplies partitions' time limits and the make-up of nodes. It may be nil.
	Cluster *slurmstate.Snapshot
	// Bytes is about how long the output is, or 0.
	Bytes int64
	// Logs gives each job a Report that names its logs, for which a whole queue has no room.
	Logs bool
}

// Jobs is what one output holds.
type Jobs struct {
	// Found is whether the output holds jobs or says that there are none.
	Found bool
	Jobs  []slurmstate.Job
	// Doubts lists the jobs whose id, owner, name or placement is no more than a guess.
	Doubts  []Doubt
	Skipped []slurmstate.Skip
	// Unverified is set where it was read with no secret.
	Unverified bool
	// Cut is set where it stops inside a record, and Untrimmed where its jobs have all that scontrol prints.
	Cut, Untrimmed bool
	// HasOthers is set where it may also hold what Cluster reads.
	HasOthers bool
	// PrintedAt is when the running jobs had run for as long as it says. It is zero where none tells.
	PrintedAt time.Time
}

// Doubt is a real job whose record holds a line twice, so that its own text or a neighbour's may have fooled the reader.
type Doubt struct {
	// Index is its place in Jobs.
	Index int
	// Numbers holds each JobId that it may have.
	Numbers []uint32
}

// ErrNoSecret means that scontrol printed jobs without heeding SLURM_TIME_FORMAT.
var ErrNoSecret = errors.New("scontrol ignores SLURM_TIME_FORMAT")

// ReadJobs reads the output of "scontrol show job", and passes over other text.
func ReadJobs(r io.Reader, options JobOptions) (Jobs, error) {
	s := jobScan{JobOptions: options, builder: newBuilder(options.Cluster)}
	end, err := eachLine(r, s.line)
	if err != nil {
		return Jobs{}, err
	}
	if s.Secret != "" && s.bodies == 0 && len(s.numbers) > 0 {
		if !s.plainTime {
			return Jobs{Cut: true}, nil
		}
		return Jobs{}, ErrNoSecret
	}
	s.result.Cut, s.result.Unverified = s.isCut(end), s.Secret == ""
	if s.inBody {
		s.skip(&s.open.head, errors.New("its record is cut short"))
	} else if s.finish(); s.Secret == "" && s.next.id != "" && !s.strayTail {
		s.skip(&s.next, errors.New("its record lacks a real job's fields"))
	}
	if len(s.result.Jobs) == 0 && len(s.trimmed.lines) > 0 {
		s.readTrimmed()
	}
	if jobs := s.result.Jobs; cap(jobs) > 2*len(jobs) {
		s.result.Jobs = slices.Clone(jobs) // it is kept until the next read
	}
	s.result.Skipped, s.result.Untrimmed = s.skipped.list(), s.progress == hasStdOut
	if !s.result.PrintedAt.IsZero() {
		s.result.PrintedAt = later(s.result.PrintedAt, s.lastSubmit)
	}
	return s.result, nil
}

type jobScan struct {
	JobOptions
	builder *builder
	result  Jobs
	skipped notes
	trimmed trimmedText

	// open is the record whose body was met last.
	open   jobRecord
	inBody bool
	bodies int
	// read counts bytes.
	read int64
	// hostCut is whether the record before the open one lacks the end of its tail.
	hostCut bool
	// progress is the furthest that a finished record's tail has got.
	progress   int
	lastSubmit time.Time
	// plainTime is whether a SubmitTime came without the secret.
	plainTime bool
	// pastHead is whether a field of a body came with no SubmitTime before it, as in a trimmed record.
	pastHead bool

	// next is the likeliest head since that body; numbers and users tell of every JobId and UserId line.
	next      head
	numbers   []uint32
	users     int
	strayTail bool

	// recent holds a line for each place in a record, and place counts lines since the last JobId.
	recent [64]splitLine
	place  int
	// replaced is the line that last had to leave recent.
	replaced splitLine
}

type splitLine struct{ line, text, key string }

const noJobs = "No jobs in the system"

const maxName = 1024

func (s *jobScan) line(line []byte) error {
	s.read += int64(len(line)) + 1
	if s.Secret == "" && isOneLiner(line) {
		for part := range splitOneLiner(line) {
			s.part(part)
		}
	} else {
		s.part(line)
	}
	switch {
	case s.bodies > maxRecords, len(s.numbers) > maxRecords, len(s.open.placement) > maxRecords:
		return errManyRecords
	case s.builder.listed > maxListed:
		return errManyListed
	}
	return nil
}

// recall splits a line as leadingKey does. Most lines are the same as in the record before, and then cost no memory.
func (s *jobScan) recall(line []byte) (text, key string) {
	known := &s.recent[s.place%len(s.recent)]
	if known.line != string(line) {
		s.replaced, known.line = *known, string(line)
		text, key := leadingKey(line)
		known.text = known.line[len(line)-len(text):]
		known.key = known.text[:len(key)]
	}
	if s.place++; known.key == "JobId" {
		s.place = 1
	}
	return known.text, known.key
}

func (s *jobScan) part(line []byte) {
	text, key := s.recall(line)
	if s.Secret == "" && len(s.result.Jobs) == 0 {
		s.trimmed.add(text, key)
	}
	if s.inBody && s.Secret == "" && key == "JobId" {
		s.skip(&s.open.head, errors.New("its record is cut short"))
		s.open, s.inBody = jobRecord{}, false
	}
	switch key {
	case "NodeList":
		s.open.nodeLists++
	case nodeKey, partitionKey, reservationKey:
		s.result.HasOthers = true
	case "":
		s.result.HasOthers = s.result.HasOthers || strings.Contains(text, " = ") || strings.HasPrefix(text, "No ") && text != noJobs
	}
	switch {
	case s.inBody:
		s.inBody = s.open.bodyLine(text, key)
	case key == "JobId":
		s.idLine(text)
	case key == "SubmitTime" && s.startsBody(text):
		s.startBody(text)
	case len(s.numbers) > 0:
		s.headLine(text, key)
	case key != "":
		s.open.tailLine(text, key)
		if s.Logs {
			s.open.pathLine(text, key)
		}
	case strings.TrimSpace(text) == noJobs:
		s.result.Found = true
	}
}

func (s *jobScan) startsBody(text string) bool {
	if s.Secret == "" {
		return len(s.numbers) > 0
	}
	value, _, _ := strings.Cut(text, " ")
	_, secret, _ := strings.Cut(value, secretMark)
	return secret == s.Secret
}

// jobNumber is 0 for a line that is no real job's.
func jobNumber(idLine string) uint32 {
	id, _ := slurmstate.ParseJobID(field(idLine, "JobId="))
	return id.Number
}

func (s *jobScan) idLine(text string) {
	s.numbers = append(s.numbers, jobNumber(text))
	// Straight after another JobId line, this is more likely part of that job's name.
	if s.next.id == "" || s.next.user != "" || s.strayTail {
		s.open.garbled = s.open.garbled || s.next.id != ""
		if s.Secret == "" {
			s.next = head{} // only the secret proves that the other lines belong to a real job
		}
		s.next.id, s.strayTail = text, false
	}
}

func (s *jobScan) headLine(text, key string) {
	switch key {
	case "UserId":
		s.next.user = text
		s.users++
	case "SubmitTime":
		s.plainTime = true
	case "Priority":
		s.next.priority = text
	case "JobState":
		s.next.state = text
	case "Requeue":
		s.next.requeue = text
	case "RunTime":
		s.next.runTime = text
	case "Partition", "NodeList", "NumNodes", "StartTime":
		s.pastHead = true
	case "MinCPUsNode":
		if s.Secret == "" {
			s.skip(&s.next, errors.New("it has no SubmitTime"))
		}
	case "StdOut", "WorkDir", "TresPerJob", "TresPerNode", "TresPerSocket", "TresPerTask":
		s.strayTail, s.open.garbled = true, true
	case "":
		if s.next.user == "" && len(s.next.id) < maxName {
			s.next.id += "\n" + text
		}
	}
}

func (s *jobScan) startBody(submit string) {
	s.finish()
	s.hostCut = s.bodies > 0 && s.open.stdIns == 0
	s.open = jobRecord{head: s.next, body: body{submit: submit, placement: s.open.placement[:0]}}
	if len(s.numbers) != 1 || s.users != 1 {
		if s.bodies == 0 && len(s.numbers) > 0 {
			s.numbers = s.numbers[:1] // no job's text comes before the first line
		}
		s.open.numbers = append([]uint32{}, s.numbers...)
	}
	s.next, s.numbers, s.users, s.strayTail = head{}, s.numbers[:0], 0, false
	s.inBody, s.result.Found = true, true
	s.bodies++
}

// finish turns the open record into a job.
func (s *jobScan) finish() {
	r := &s.open
	if r.submit == "" {
		return
	}
	if s.Secret == "" && s.hostCut && r.stdIns > 1 {
		return // a copy of a record inside another job's text, followed by the rest of that job's tail
	}
	if r.nodeLists > 1 && r.numbers == nil {
		r.numbers = []uint32{jobNumber(r.id)}
	}
	job, err := s.builder.job(r)
	err = cmp.Or(r.complete(), err)
	// With a secret the job is real, and a forger's nonsense must not hide it: settling the doubt mends it.
	if err != nil && (s.Secret == "" || r.numbers == nil) {
		s.skip(&r.head, err)
		return
	}
	if s.Logs {
		job.Report = &slurmstate.Report{Logs: r.paths.Logs(&job)}
	}
	s.progress = max(s.progress, r.progress)
	if s.Secret == "" {
		s.noteMoment(&job, r.runTime)
	}
	if r.numbers != nil {
		s.result.Doubts = append(s.result.Doubts, Doubt{Index: len(s.result.Jobs), Numbers: r.numbers})
	}
	s.result.Jobs = append(s.withRoom(s.result.Jobs), job)
}

// noteMoment works out from a running job when it was printed.
func (s *jobScan) noteMoment(job *slurmstate.Job, runTimeLine string) {
	s.lastSubmit = later(s.lastSubmit, job.Submitted)
	if job.State != slurmstate.JobRunning || job.Started.IsZero() {
		return
	}
	if ran := Duration(field(runTimeLine, "RunTime=")); ran.Known && ran.Value != slurmstate.Unlimited {
		s.result.PrintedAt = later(s.result.PrintedAt, later(job.Started, job.SuspendedAt).Add(ran.Value-job.RanBefore))
	}
}

// withRoom grows a long list straight to the size of the last queue or of the output, or failing that in large steps.
// append would leave several times the list as garbage, and touching that memory costs more than parsing.
func (s *jobScan) withRoom(jobs []slurmstate.Job) []slurmstate.Job {
	const long, step, longestStep = 1024, 4, 256
	if len(jobs) < max(long, cap(jobs)) {
		return jobs
	}
	last := len(s.builder.cluster.Queue.Jobs)
	size := last * 17 / 16
	switch {
	case last == 0 && s.Bytes > s.read:
		size = int(min(s.Bytes/s.read+1, longestStep)) * len(jobs) * 9 / 8
	case last == 0:
		size = step * len(jobs)
	case size <= len(jobs):
		size = len(jobs) * 3 / 2
	}
	return append(make([]slurmstate.Job, 0, size), jobs...)
}

func (s *jobScan) skip(h *head, why error) {
	id, _, _ := strings.Cut(field(h.id, "JobId="), "\n")
	s.skipped.add(slurmstate.SkippedJob, id, why)
}
