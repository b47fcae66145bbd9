package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

// ErrNoAccounting means that the cluster keeps no record of its past jobs.
var ErrNoAccounting = errors.New("Slurm keeps no accounting there, so past jobs cannot be read") //nolint:staticcheck // Slurm is a name

// mostAccounted bounds the runs that one lookup holds.
const mostAccounted = 250_000

func (c *commands) finishedJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	return fromAccounting(id, func(id slurmstate.JobID) ([]slurmstate.Job, error) { return c.accounted(ctx, last, id) })
}

// accounted returns all that accounting has under the ids, which is nothing at a site without it.
func (c *commands) accounted(ctx context.Context, last *slurmstate.Snapshot, ids ...slurmstate.JobID) (jobs []slurmstate.Job, err error) {
	if last.Settings != nil && !last.Settings.Accounting {
		return nil, nil
	}
	query := c.newSacct(ctx, last)
	read, err := query.read(ctx, []string{jobsOption(ids)}, func(job slurmstate.Job) error {
		if jobs = append(jobs, job); len(jobs) > mostAccounted {
			return fmt.Errorf("there are more runs than the limit of %d: ask for one task of the array", mostAccounted)
		}
		return nil
	})
	switch {
	case errors.Is(err, ErrNoAccounting):
		return nil, nil
	case err != nil:
		return nil, err
	case len(jobs) == 0:
		return nil, read.Unread
	}
	return jobs, nil
}

func jobsOption(ids []slurmstate.JobID) string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = id.String()
	}
	return "--jobs=" + strings.Join(list, ",")
}

// sacct reads runs with their steps. One goroutine may use it.
type sacct struct {
	runner
	form    scontrol.Accounting
	cluster *slurmstate.Snapshot
	timeout time.Duration
	// logins is by uid, and nil until a canceller has needed it.
	logins map[uint32]string
}

// knownFields is the fields that this release's sacct has. They are asked for anew as often as the settings.
type knownFields struct {
	fields []string
	at     time.Time
}

func (c *commands) newSacct(ctx context.Context, last *slurmstate.Snapshot) *sacct {
	known := c.sacctFields.Load()
	if known == nil || time.Since(known.at) > settingsEvery {
		help := shortOutput(ctx, c.runner, call{program: "sacct", args: []string{"--helpformat"}})
		if known = (&knownFields{scontrol.AccountingFields(help), time.Now()}); help != "" {
			c.sacctFields.Store(known)
		}
	}
	return &sacct{runner: c.runner, form: scontrol.Accounting{Fields: known.fields, Secret: newSecret()}, cluster: last}
}

// read visits the runs that the options pick. After an error, the last one visited may have lacked steps.
func (s *sacct) read(ctx context.Context, options []string, visit func(slurmstate.Job) error) (scontrol.Accounted, error) {
	command := call{
		program: "sacct", args: append(s.form.Args(), options...), env: []string{"TZ=UTC"}, timeout: s.timeout,
		failsWith: []string{"slurmdbd", "database", "DBD_", "persist", "Persist"},
	}
	read, err := parseOutput(ctx, s.runner, command, func(r io.Reader) (scontrol.Accounted, error) {
		return s.form.Read(r, s.cluster, func(job slurmstate.Job) error {
			if by := &job.Report.CancelledBy; by.Known && by.Value.Login == "" {
				by.Value.Login = s.loginOf(ctx, by.Value.UID)
			}
			return visit(job)
		})
	})
	if saysAny(err, "accounting storage is disabled") {
		err = ErrNoAccounting
	}
	return read, err
}

// loginOf asks the controller, as this host may not know the cluster's users. It is "" where that fails.
func (s *sacct) loginOf(ctx context.Context, uid uint32) string {
	if s.logins == nil {
		s.logins = map[uint32]string{}
		users, _ := parseOutput(ctx, s.runner, listUsers(), readUsers)
		for _, u := range users {
			if uid, err := strconv.ParseUint(u.uid, 10, 32); err == nil {
				s.logins[uint32(uid)] = u.login
			}
		}
	}
	return s.logins[uid]
}

// fromAccounting asks for a task by its own id, as its array may be large. That does not find one that never started,
// and not every slurmrestd takes a component's id, so the rest are asked for by their plain number.
func fromAccounting(id slurmstate.JobID, ask func(slurmstate.JobID) ([]slurmstate.Job, error)) ([]slurmstate.Job, error) {
	var records []slurmstate.Job
	var err error
	if id.Form == slurmstate.ArrayTask {
		records, err = ask(id)
	}
	if err == nil && len(records) == 0 {
		records, err = ask(slurmstate.JobID{Number: id.Number})
	}
	if err != nil {
		return nil, err
	}
	return latestRun(records, id), nil
}

// latestRun picks from accounting's records those that id means today. Slurm uses numbers again, and keeps a record of
// each run of a requeued job. One that accounting holds for running, though the controller knows nothing of it, is not
// to be believed.
func latestRun(records []slurmstate.Job, id slurmstate.JobID) []slurmstate.Job {
	records = slices.DeleteFunc(records, func(j slurmstate.Job) bool { return !j.Matches(id) })
	if len(records) == 0 {
		return nil
	}
	slices.SortStableFunc(records, bySubmission)
	records = withEarlierRuns(records)
	slices.SortStableFunc(records, bySubmission)
	newest := records[len(records)-1]
	var jobs []slurmstate.Job
	seen := map[slurmstate.JobID]bool{}
	for _, job := range slices.Backward(records) {
		if !seen[job.ID] && job.SameSubmission(&newest) && job.State.Ended() {
			jobs = append(jobs, job)
		}
		seen[job.ID] = true
	}
	slices.Reverse(jobs)
	return jobs
}

func bySubmission(a, b slurmstate.Job) int { return a.Submitted.Compare(b.Submitted) }
