package report

import (
	"cmp"
	"fmt"
	"path"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
)

// Paths is what Slurm keeps of where a job writes.
type Paths struct {
	Out, Err, WorkDir string
	// Batch is set where the job is known to be a script's, and so has a log whether or not Slurm kept its name.
	Batch bool
	// Filled is set where the controller has filled in the commonest patterns already.
	Filled bool
}

// noTask is what Slurm fills in for %a where there is no one task.
const noTask = 4294967294

// Logs names a job's logs. One that ended without starting has none.
func (p Paths) Logs(job *slurmstate.Job) (logs slurmstate.Logs) {
	// The script runs once, in the first component.
	if job.State.Ended() && job.NodeList == "" || job.ID.Form == slurmstate.HetComponent && job.ID.Index > 0 {
		return logs
	}
	if logs.Guessed = p.Out == "" && p.Batch && p.WorkDir != ""; logs.Guessed {
		if p.Out, p.Filled = "slurm-%j.out", false; job.ID.Form == slurmstate.ArrayTask || len(job.Tasks) > 0 {
			p.Out = "slurm-%A_%a.out"
		}
	}
	if logs.Out, logs.Err = p.file(p.Out, job), p.file(p.Err, job); logs.Err == logs.Out {
		logs.Err = ""
	}
	return logs
}

func (p Paths) file(pattern string, job *slurmstate.Job) string {
	if pattern == "" || pattern == "/dev/null" {
		return ""
	}
	if len(job.Tasks) > 0 {
		pattern = strings.ReplaceAll(pattern, strconv.FormatUint(noTask, 10), "%a")
	}
	name := p.fill(pattern, job)
	if !path.IsAbs(name) && p.WorkDir != "" {
		name = strings.TrimSuffix(p.WorkDir, "/") + "/" + name
	}
	return strings.ToValidUTF8(name, "\uFFFD")
}

// fill follows "filename pattern" in sbatch's manual, and leaves what is not settled yet.
func (p Paths) fill(pattern string, job *slurmstate.Job) string {
	if strings.Contains(pattern, `\`) {
		return strings.ReplaceAll(pattern, `\`, "")
	}
	var name strings.Builder
	for {
		before, rest, found := strings.Cut(pattern, "%")
		name.WriteString(before)
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
		if len(digits) == len(rest) {
			if found {
				name.WriteString("%" + rest)
			}
			return name.String()
		}
		const widest = 10
		width, _ := strconv.Atoi(digits) // none is 0
		letter := rest[len(digits)]
		value := patternValue(letter, min(width, widest), job)
		if p.Filled && digits == "" && strings.IndexByte("jAaux", letter) >= 0 {
			value = "" // it came from %% or from the job's name
		}
		name.WriteString(cmp.Or(value, "%"+rest[:len(digits)+1]))
		pattern = rest[len(digits)+1:]
	}
}

// patternValue is "" for a letter that is no pattern, or has no value yet.
func patternValue(letter byte, width int, job *slurmstate.Job) string {
	padded := func(n uint32) string { return fmt.Sprintf("%0*d", width, n) }
	array, task := job.Number, uint32(noTask)
	if job.ID.Form == slurmstate.ArrayTask {
		array, task = job.ID.Number, job.ID.Index
	}
	if len(job.Tasks) > 0 && strings.IndexByte("jJab", letter) >= 0 {
		return ""
	}
	switch letter {
	case '%':
		return "%"
	case 'j', 'J':
		return padded(job.Number)
	case 'A':
		return padded(array)
	case 'a':
		return padded(task)
	case 'b':
		return padded(task % 10)
	case 'n', 't':
		return padded(0)
	case 's':
		return "batch"
	case 'u':
		return job.User
	case 'x':
		return job.Name
	case 'N':
		if nodes, _ := slurmstate.ExpandHostlist(job.NodeList); len(nodes) > 0 && !job.State.Waiting() { // a bad list names none
			return nodes[0]
		}
	}
	return ""
}
