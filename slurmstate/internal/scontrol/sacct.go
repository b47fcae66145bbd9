package scontrol

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
	"slurmbot/slurmstate/internal/report"
)

// Accounted tells what a read of accounting met besides its runs.
type Accounted struct {
	// Unread is why the last record that could not be read was left out.
	Unread error
	// LocalTimes is set if sacct did not heed SLURM_TIME_FORMAT, as behind a wrapper that drops the environment.
	LocalTimes bool
}

// jobsPerBuilder bounds what a long output's jobs leave behind in the pool.
const jobsPerBuilder = 20_000

// Read visits each run once its steps have been read. It keeps none, so the output may be of any length.
func (a Accounting) Read(r io.Reader, cluster *slurmstate.Snapshot, visit func(slurmstate.Job) error) (Accounted, error) {
	s := accountingScan{builder: newBuilder(cluster), visit: visit, columns: map[string]int{}, logins: map[uint32]string{0: "root"}}
	for i, name := range a.Fields {
		s.columns[name] = i
	}
	err := a.Rows(r, s.row)
	if err == nil {
		err = s.finish()
	}
	return s.Accounted, err
}

type accountingScan struct {
	*builder
	Accounted
	visit   func(slurmstate.Job) error
	columns map[string]int
	// logins holds the names of the uids that have come so far.
	logins map[uint32]string
	jobs   int
	// open is the row of the run whose steps are being read, or empty.
	open  []string
	steps []report.Step
}

// values gives a row's value of a field, or "" if that was not asked for.
type values func(field string) string

func (s *accountingScan) valuesOf(row []string) values {
	return func(field string) string {
		if at, asked := s.columns[field]; asked {
			return row[at]
		}
		return ""
	}
}

func (s *accountingScan) row(row []string) error {
	value := s.valuesOf(row)
	if number, step, isStep := strings.Cut(value("JobIDRaw"), "."); isStep {
		if len(s.open) > 0 && s.valuesOf(s.open)("JobIDRaw") == number {
			s.steps = append(s.steps, s.step(step, value))
		}
		return nil
	}
	err := s.finish()
	s.open, s.steps = append(s.open[:0], row...), s.steps[:0]
	s.LocalTimes = s.LocalTimes || strings.Contains(value("Submit"), ":")
	return err
}

func (s *accountingScan) finish() error {
	if len(s.open) == 0 {
		return nil
	}
	if s.jobs++; s.jobs%jobsPerBuilder == 0 {
		s.builder = newBuilder(s.cluster)
	}
	value := s.valuesOf(s.open)
	job, err := s.accountedJob(value)
	if err != nil {
		s.Unread = fmt.Errorf("the record of job %.40q cannot be read: %w", value("JobID"), err)
		return nil
	}
	job.Report = s.report(&job, value)
	return s.visit(job)
}

func (b *builder) accountedJob(value values) (slurmstate.Job, error) {
	id, err := slurmstate.ParseJobID(value("JobIDRaw"))
	if err != nil {
		return slurmstate.Job{}, err
	}
	state, _, _ := strings.Cut(value("State"), " ") // CANCELLED by 1001
	job := slurmstate.Job{
		Number: id.Number, Name: b.text(value("JobName")), User: b.text(cmp.Or(value("User"), value("UID"))), Group: b.text(value("Group")),
		Account: b.text(value("Account")), QOS: b.text(value("QOS")), Partition: b.text(value("Partition")),
		Reservation: b.text(value("Reservation")), State: slurmstate.JobState(b.text(state)), Restarts: int32(number(value("Restarts")).Value),
		Submitted: Time(value("Submit")), Eligible: Time(value("Eligible")), Started: Time(value("Start")), Ends: Time(value("End")),
		TimeLimit: b.timeLimit(value("Timelimit"), value("Partition")),
		NodeList:  b.word(strings.TrimPrefix(value("NodeList"), "None assigned")),
		Size:      b.sizes.of(cmp.Or(value("AllocTRES"), value("ReqTRES")), func(s string) slurmstate.JobSize { return gres.Size(b.text(s)) }),
	}
	if job.State.Ended() {
		job.Exit = exitOf(value("ExitCode"))
	}
	if ran := number(value("ElapsedRaw")); ran.Known {
		job.SetSuspended(time.Duration(ran.Value)*time.Second, Duration(value("Suspended")).Value)
	}
	job.Size.GPUsUnknown = gres.MayBeUntracked(&job, b.cluster)
	return job, setLabel(&job, value("JobID"))
}

func exitOf(text string) slurmstate.Optional[slurmstate.Exit] {
	code, signal, ok := strings.Cut(text, ":")
	return slurmstate.KnownIf(slurmstate.Exit{Code: int16(number(code).Value), Signal: int16(number(signal).Value)}, ok)
}

func (s *accountingScan) report(job *slurmstate.Job, value values) *slurmstate.Report {
	told := report.OfSteps(job, s.steps)
	if bad := &told.BadStep.Value; told.BadStep.Known {
		bad.ID, bad.Name = s.text(bad.ID), s.text(bad.Name)
	}
	told.FailedNode, told.DerivedExit = s.word(value("FailedNode")), exitOf(value("DerivedExitCode"))
	told.Logs = report.Paths{Out: value("StdOut"), Err: value("StdErr"), WorkDir: value("WorkDir"), Batch: report.HasBatch(s.steps)}.Logs(job)
	owner, err := strconv.ParseUint(value("UID"), 10, 32)
	if err == nil {
		s.logins[uint32(owner)] = job.User
	}
	if by, byErr := strconv.ParseUint(strings.TrimPrefix(value("State"), "CANCELLED by "), 10, 32); byErr == nil {
		told.CancelledBy = slurmstate.Some(slurmstate.Canceller{UID: uint32(by), Owner: err == nil && by == owner, Login: s.logins[uint32(by)]})
	}
	return &told
}

func (b *builder) step(id string, value values) report.Step {
	state, by, _ := strings.Cut(value("State"), " ")
	usage := value("TRESUsageInTot")
	return report.Step{
		ID: id, Name: value("JobName"), State: slurmstate.JobState(b.text(state)), Exit: exitOf(value("ExitCode")).Value,
		Started: Time(value("Start")), Ends: Time(value("End")), KilledByRoot: by == "by 0",
		CPUTime: cpuTime(value("TotalCPU")), MemoryBytes: gres.Count(usage, "mem").Value, Sampled: usage != "",
	}
}

// cpuTime reads a duration that may have milliseconds, as 00:05.032 has.
func cpuTime(text string) time.Duration {
	whole, fraction, _ := strings.Cut(text, ".")
	return Duration(whole).Value + time.Duration(number((fraction + "000")[:3]).Value)*time.Millisecond
}
