package source

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/restjson"
	"slurmbot/slurmstate/internal/scontrol"
)

// A capture's past.txt holds sacct's rows. Its first line has the words sacct=SECRET, since=EPOCH and fields=LIST, and
// may have only=LOGIN and gpus=tracked. Of two records of one run, the later has all its steps.

const (
	capturedPast = 24 * time.Hour
	// maxCapturedPast has room for 300,000 jobs.
	maxCapturedPast = 256 << 20
)

var errNoSavedPast = errors.New(`the saved output has no accounting: "slurmbot capture DIR" saves the last day of it`)

// sacctRecorder keeps the rows of each sacct that succeeds.
type sacctRecorder struct {
	runner
	rows *bytes.Buffer
}

func (r sacctRecorder) run(ctx context.Context, c call, read func(io.Reader) error) error {
	if c.program != "sacct" {
		return r.runner.run(ctx, c, read)
	}
	before := r.rows.Len()
	err := r.runner.run(ctx, c, func(output io.Reader) error { return read(io.TeeReader(output, r.rows)) })
	if err != nil {
		r.rows.Truncate(before)
	}
	return err
}

// addPast saves the last day of accounting, where there is any.
func (c *capture) addPast(ctx context.Context, live *commands, cluster *slurmstate.Snapshot) error {
	past, err := live.past(ctx, cluster)
	rows, since := &bytes.Buffer{}, c.at.Add(-capturedPast)
	if err == nil {
		past.sacct.runner = sacctRecorder{live.runner, rows}
		err = past.Read(ctx, since, time.Now(), func([]slurmstate.Job) error {
			if rows.Len() > maxCapturedPast {
				return fmt.Errorf("it is larger than the limit of %d MiB", maxCapturedPast>>20)
			}
			return nil
		})
	}
	if errors.Is(err, ErrNoAccounting) {
		return nil
	} else if err != nil {
		return err
	}
	form, text, only := past.sacct.form, rows.Bytes(), past.scope.OnlyOf
	if c.names != nil {
		var hidden []byte
		err = form.Rows(rows, func(values []string) error {
			c.names.Accounted(form.Fields, values)
			hidden = append(hidden, strings.Join(values, form.Delimiter())+form.Delimiter()+"\n"...)
			return nil
		})
		text, only = hidden, c.names.User(only)
	}
	remarks := fmt.Sprintf(" sacct=%s since=%d fields=%s", form.Secret, since.Unix(), strings.Join(form.Fields, ","))
	if only != "" {
		remarks += " only=" + only
	}
	if past.tracksGPUs {
		remarks += " gpus=tracked"
	}
	c.add("past.txt", remarks, append(text, captureEnd+"\n"...))
	return err
}

// remark is the value that a capture's first line gives a key, or "".
func (f savedFile) remark(key string) string {
	first, _, _ := strings.Cut(f.head, "\n")
	for word := range strings.FieldsSeq(first) {
		if value, found := strings.CutPrefix(word, key+"="); found && f.captured {
			return value
		}
	}
	return ""
}

func (f savedFile) isPast() bool { return f.remark("sacct") != "" }

// HasSavedPast reports whether the source is saved output with a capture of accounting in it.
func (s *Source) HasSavedPast(ctx context.Context) bool {
	r, isSaved := s.reader.(*saved)
	if !isSaved {
		return false
	}
	files, _ := r.list(ctx) // the read of the cluster says what fails
	return slices.ContainsFunc(files, savedFile.isPast)
}

// past reads the newest capture of accounting.
func (s *saved) past(ctx context.Context, cluster *slurmstate.Snapshot) (*Past, error) {
	files, err := s.list(ctx)
	if files = slices.DeleteFunc(files, func(f savedFile) bool { return !f.isPast() }); len(files) == 0 {
		return nil, cmp.Or(err, errNoSavedPast)
	}
	p := &Past{cluster: cluster}
	return p, s.read(ctx, files[len(files)-1].path, func(file savedFile, r *bufio.Reader) error {
		p.scope = slurmstate.PastScope{OnlyOf: file.remark("only"), Since: scontrol.Time(file.remark("since")), Until: file.at}
		p.tracksGPUs = file.remark("gpus") == "tracked"
		text, err := io.ReadAll(io.LimitReader(r, 2*maxCapturedPast))
		_, text, _ = bytes.Cut(text, []byte("\n"))
		text, whole := bytes.CutSuffix(bytes.TrimSpace(text), []byte(captureEnd))
		if err != nil || !whole {
			return cmp.Or(err, errors.New("it is cut short"))
		}
		type run struct {
			number    uint32
			submitted int64
		}
		places := map[run]int{}
		form := scontrol.Accounting{Fields: strings.Split(file.remark("fields"), ","), Secret: file.remark("sacct")}
		read, err := form.Read(bytes.NewReader(text), cluster, func(job slurmstate.Job) error {
			if at, seen := places[run{job.Number, job.Submitted.Unix()}]; seen {
				p.runs[at] = job
			} else {
				places[run{job.Number, job.Submitted.Unix()}], p.runs = len(p.runs), append(p.runs, job)
			}
			return nil
		})
		return cmp.Or(err, read.Unread)
	})
}

// accounted returns the saved runs that id may mean.
func (s *saved) accounted(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	past, err := s.past(ctx, last)
	if errors.Is(err, errNoSavedPast) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(past.runs, func(j slurmstate.Job) bool { return !j.Matches(id) }), nil
}

func (s *saved) finishedJob(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	runs, err := s.accounted(ctx, last, id)
	return latestRun(runs, id), err
}

// logs reads the saved jobs again. A capture leaves their paths out, but its accounting may have them.
func (s *saved) logs(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	jobs, _ := s.accounted(ctx, last, id) // the other files may do
	files, err := s.list(ctx)
	for _, file := range files {
		_, isJSON := restjson.Find([]byte(file.head))
		if err != nil || file.captured && !isJSON {
			continue
		}
		err = s.read(ctx, file.path, func(file savedFile, r *bufio.Reader) error {
			read, _ := readSavedJobs(file, r, last, true) // a file that is not of jobs has none
			jobs = append(jobs, slices.DeleteFunc(read.Jobs, func(j slurmstate.Job) bool { return !j.Matches(id) })...)
			return nil
		})
	}
	return jobs, err
}
