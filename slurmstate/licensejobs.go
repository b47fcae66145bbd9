package slurmstate

import (
	"strconv"
	"strings"
)

// IsCalled reports whether a name means the license, in any case and with or without its @server.
func (l License) IsCalled(name string) bool {
	bare, _, _ := strings.Cut(l.Name, "@")
	return strings.EqualFold(l.Name, name) || strings.EqualFold(bare, name)
}

// LicenseJob is a job that holds or waits for so many of a license. Each of an array's tasks takes that many.
type LicenseJob struct {
	Job   *Job
	Count int
}

// LicenseJobs lists the running and waiting jobs by the licenses that they name. A job that offers a choice, as in a|b,
// waits for each; which one it holds is not told.
func (s *Snapshot) LicenseJobs() map[string][]LicenseJob {
	jobs := map[string][]LicenseJob{}
	for job := range s.Queue.All() {
		if job.Licenses == "" || !job.State.Waiting() && (!job.State.Active() || strings.Contains(job.Licenses, "|")) {
			continue
		}
		for item := range strings.FieldsFuncSeq(job.Licenses, func(r rune) bool { return r == ',' || r == ';' || r == '|' }) {
			name, written, _ := strings.Cut(strings.Replace(item, "*", ":", 1), ":")
			count, err := strconv.Atoi(written)
			if err != nil {
				count = 1
			}
			jobs[name] = append(jobs[name], LicenseJob{job, count})
		}
	}
	return jobs
}
