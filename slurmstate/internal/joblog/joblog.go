// Package joblog reads a file of sacct's jobs, also after a spreadsheet or an editor has saved it.
package joblog

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/gres"
	"slurmbot/slurmstate/internal/scontrol"
)

// Command prints such a file.
const Command = "sacct --allusers --allocations --duplicates --parsable2 --starttime=now-90days --endtime=now " +
	"--format=JobIDRaw,User,Account,Partition,QOS,Submit,Eligible,Start,End,Timelimit,ReqTRES,State"

const (
	// MostJobs is how many rows a file may have.
	MostJobs    = 5_000_000
	longestLine = 1 << 20
	// mostTitleLines is how far down the header may be.
	mostTitleLines = 100
)

// Read visits each job in the order of the file, and leaves out steps. Times that name no zone are in the given one.
func Read(text io.Reader, zone *time.Location, visit func(*slurmstate.Job)) error {
	lines := bufio.NewScanner(text)
	lines.Buffer(nil, longestLine)
	r := reader{dates: dates{zone: zone}, visit: visit}
	number := 0
	for lines.Scan() {
		number++
		if err := r.take(number, lines.Text()); err != nil {
			return err
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("line %d is longer than the limit of %d MiB, so this is not sacct's output", number+1, longestLine>>20)
	case err != nil:
		return err
	case number == 0:
		return errors.New("it is empty")
	case r.header == nil:
		return r.noHeader()
	case r.rows == 0:
		return errors.New("it has a header and no jobs")
	case !r.sized:
		return fmt.Errorf("the column %s is empty in every row", columnNames[tres])
	case len(r.undated) > 0:
		return fmt.Errorf("line %d: %q could have the day or the month first; save the dates as 2026-12-29T21:56:42", r.undated[0].line, r.dates.doubtful)
	}
	return nil
}

type reader struct {
	header *header
	// nearest is the line that came closest to being the header.
	nearest *header
	dates   dates
	rows    int
	lastID  string
	sized   bool
	// sawJob is set if a line above any header looks like a job.
	sawJob bool
	// undated holds rows until a later one shows whether the day or the month comes first.
	undated []row
	visit   func(*slurmstate.Job)
}

func (r *reader) take(number int, line string) error {
	if r.header == nil {
		r.sawJob = r.sawJob || jobLine.MatchString(line)
		switch h := readHeader(line); {
		case len(h.missing()) == 0:
			r.header = h
		case r.nearest == nil || len(h.missing()) < len(r.nearest.missing()):
			r.nearest = h
		}
		if r.header == nil && number >= mostTitleLines {
			return r.noHeader()
		}
		return nil
	}
	next, isJob, err := r.header.split(number, line)
	if err != nil || !isJob || r.isStep(&next.cells) {
		return err
	}
	r.lastID, r.sized = next.cells[jobID], r.sized || next.cells[tres] != ""
	if r.rows++; r.rows > MostJobs {
		return fmt.Errorf("it has more than the limit of %d jobs; give sacct a later --starttime", MostJobs)
	}
	r.dates.settle(next.cells[eligible], next.cells[start], next.cells[end])
	if r.undated = append(r.undated, next); r.dates.doubtful != "" {
		return nil
	}
	for _, ready := range r.undated {
		job, err := r.job(ready.cells)
		if err != nil {
			return fmt.Errorf("line %d: %w", ready.line, err)
		}
		r.visit(job)
	}
	r.undated = r.undated[:0]
	return nil
}

// isStep tells step 70.0 from job 70 as a data frame writes it, and mends the latter.
func (r *reader) isStep(c *cells) bool {
	id, step, dotted := strings.Cut(c[jobID], ".")
	c[jobID] = id
	return dotted && (step != "0" || id == r.lastID || c[user] == "")
}

var jobLine = regexp.MustCompile(`^\W*\d.*\b(COMPLETED|FAILED|CANCELLED|TIMEOUT|RUNNING|PENDING)\b`)

func (r *reader) noHeader() error {
	switch missing := r.nearest.missing(); {
	case len(missing) > len(columnNames)-3 && r.sawJob:
		return errors.New("it has jobs but no header to name the columns; run sacct without -n (--noheader)")
	case len(missing) > len(columnNames)-3:
		return errors.New("no line is a header such as JobIDRaw|User|Account, so this is not sacct's output")
	case r.nearest.separator == " ":
		return errors.New("its columns are lined up with spaces, which cuts long values; give sacct --parsable2")
	case len(missing) == 1:
		return fmt.Errorf("it lacks the column %s", missing[0])
	default:
		return fmt.Errorf("it lacks the columns %s", strings.Join(missing, ", "))
	}
}

func (r *reader) job(cells cells) (*slurmstate.Job, error) {
	label, tasks, _ := strings.Cut(cells[jobID], "_[")
	id, err := slurmstate.ParseJobID(label)
	if err != nil {
		return nil, err
	}
	word, _, _ := strings.Cut(strings.ToUpper(cells[state]), " ") // CANCELLED by 1001
	job := &slurmstate.Job{
		ID: id, Number: id.Number, User: cells[user], Partition: cells[partition], QOS: cells[qos], State: slurmstate.JobState(word),
		TimeLimit: scontrol.Duration(strings.ToUpper(cells[timeLimit])),
	}
	if tasks != "" {
		job.Tasks, _ = slurmstate.ParseRanges(strings.FieldsFunc(tasks+"]0", func(r rune) bool { return r == '%' || r == ']' })[0]) // sacct cuts a long list
	}
	if limit := strings.ToLower(cells[timeLimit]); !job.TimeLimit.Known && !slices.Contains([]string{"", "partition_limit", "invalid"}, limit) {
		return nil, fmt.Errorf("%s is %.40q, and not a length such as 1-12:00:00", columnNames[timeLimit], cells[timeLimit])
	}
	var ok bool
	if job.Size, ok = readSize(cells[tres]); !ok {
		return nil, fmt.Errorf("%s is %.40q, and not a list such as cpu=4,node=1", columnNames[tres], cells[tres])
	}
	for i, into := range []*time.Time{&job.Eligible, &job.Started, &job.Ends} {
		if *into, ok = r.dates.read(cells[eligible+column(i)]); !ok {
			return nil, fmt.Errorf("%s is %.40q, and not a time such as 2026-12-29T21:56:42", columnNames[eligible+column(i)], cells[eligible+column(i)])
		}
	}
	return job, nil
}

var tresItem = regexp.MustCompile(`^[\w/:.@+-]+=\d+(\.\d+)?[KMGTP]?$`)

func readSize(list string) (size slurmstate.JobSize, ok bool) {
	items := strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ' ' })
	for i, item := range items {
		name, amount, _ := strings.Cut(item, "=")
		if items[i] = strings.ToLower(name) + "=" + strings.ToUpper(amount); !tresItem.MatchString(items[i]) {
			return size, false
		}
	}
	return gres.Size(strings.Join(items, ",")), true
}
