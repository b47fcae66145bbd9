package slurmstate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// LicenseCount is so many of one license.
type LicenseCount struct {
	Name  string
	Count int
}

func (l LicenseCount) String() string { return fmt.Sprintf("%s:%d", l.Name, l.Count) }

// ParseLicenses reads a list such as matlab:2,ansys. It fails on one that leaves Slurm a choice, as a|b does.
func ParseLicenses(list string) (licenses []LicenseCount, ok bool) {
	for _, item := range strings.FieldsFunc(list, func(r rune) bool { return r == ',' || r == ';' }) {
		name, count := item, uint64(1)
		if at := strings.IndexAny(item, ":*="); at >= 0 {
			var err error
			if count, err = strconv.ParseUint(item[at+1:], 10, 30); err != nil {
				return nil, false
			}
			name = item[:at]
		}
		if name == "" || strings.ContainsAny(name, "|() ") {
			return nil, false
		}
		licenses = append(licenses, LicenseCount{name, int(count)})
	}
	return licenses, true
}

// JoinLicenses writes what ParseLicenses reads.
func JoinLicenses(licenses []LicenseCount) string {
	items := make([]string, len(licenses))
	for i, l := range licenses {
		items[i] = l.String()
	}
	return strings.Join(items, ",")
}

func licenseCount(licenses []LicenseCount, name string) (count int64) {
	for _, l := range licenses {
		if strings.EqualFold(l.Name, name) {
			count += int64(l.Count)
		}
	}
	return count
}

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
		named, _ := ParseLicenses(strings.ReplaceAll(job.Licenses, "|", ",")) // a list that cannot be read names none
		for _, l := range named {
			jobs[l.Name] = append(jobs[l.Name], LicenseJob{job, l.Count})
		}
	}
	return jobs
}

// licenseBar says which license keeps the request from starting, or that one might.
func (s *Snapshot) licenseBar(want *Want, now time.Time) (bar *Bar, doubts Doubts) {
	if len(want.Licenses) > 0 && !s.HasLicenses {
		return nil, DoubtLicenses
	}
	for _, asked := range want.Licenses {
		var l License
		if at := slices.IndexFunc(s.Licenses, func(l License) bool { return l.Name == asked.Name }); at >= 0 {
			l = s.Licenses[at]
		}
		need, open := int(licenseCount(want.Licenses, asked.Name)), max(0, l.Free-l.Reserved)
		switch {
		case need > l.Total:
			bar = &Bar{Cause: BarNoLicense, Name: asked.Name, Need: need, Have: l.Total}
			for i := 0; l.Name == "" && i < len(s.Licenses); i++ {
				bar.Choices = append(bar.Choices, s.Licenses[i].Name)
			}
			return bar, 0
		case need <= open:
		case need <= l.Free && want.Reservation != "": // it may be the one that has them
			doubts = DoubtLicenses
		default:
			bar = cmp.Or(bar, &Bar{Cause: BarLicensesInUse, Name: l.Name, Need: need, Have: open, Until: s.licensesBackBy(l.Name, need-open, now)})
		}
	}
	return bar, doubts
}

// licensesBackBy is when running jobs will have given back so many, or zero.
func (s *Snapshot) licensesBackBy(name string, count int, now time.Time) time.Time {
	holders := slices.DeleteFunc(s.LicenseJobs()[name], func(h LicenseJob) bool { return !h.Job.ends() })
	slices.SortFunc(holders, func(a, b LicenseJob) int { return CompareDeadlines(a.Job, b.Job) })
	for _, h := range holders {
		if count -= h.Count; count <= 0 {
			return later(h.Job.Deadline(), now)
		}
	}
	return time.Time{}
}

// spellLicenses gives licenses the names that the cluster has for them, since sbatch insists on those.
func (s *Snapshot) spellLicenses(typed []LicenseCount) []LicenseCount {
	spelt := slices.Clone(typed)
	for i, asked := range typed {
		exact := slices.ContainsFunc(s.Licenses, func(l License) bool { return l.Name == asked.Name })
		if at := slices.IndexFunc(s.Licenses, func(l License) bool { return l.IsCalled(asked.Name) }); at >= 0 && !exact {
			spelt[i].Name = s.Licenses[at].Name
		}
	}
	return spelt
}
