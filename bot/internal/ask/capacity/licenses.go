package capacity

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Licenses asks which of the licenses that Slurm counts are free, held and waited for.
type Licenses struct{ Name string }

const license grammar.Concept = "license"

func (Licenses) Kind() question.Kind {
	return question.Kind{
		Name: "licenses", Usage: "licenses [NAME]", Summary: "Software licenses: free, held and waited for", Examples: []string{"licenses"},
		Words: grammar.Words{license: "license,licenses,licence,licences"}, Match: grammar.Says(license),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(license)
			s.Tolerate(grammar.Free, grammar.Idle, grammar.Who, grammar.Using, grammar.Pending)
			return Licenses{s.TakeVerbatim(func(t *grammar.Token) bool { return t.Kind == grammar.NameToken && !s.Known.IsCluster(t.Text) })}
		},
	}
}

func (Licenses) Needs() facts.Needs { return facts.Needs{Queue: true} }

func (q Licenses) Answer(given facts.Facts) question.Result {
	r := &licenseList{Licenses: []licenseRow{}, asked: q}
	var names []string
	var unread []chat.Text
	for _, c := range given.Clusters {
		if !c.Snapshot.HasLicenses {
			unread = append(unread, chat.Textf("The licenses of %s were not read.%s", c.Name,
				chat.If(!c.Snapshot.Live, chat.Textf(" Saved output needs that of `scontrol show licenses`."))))
		}
		before, jobs := len(r.Licenses), c.Snapshot.LicenseJobs()
		for _, l := range c.Snapshot.Licenses {
			if names = append(names, l.Name); q.Name == "" || l.IsCalled(q.Name) {
				r.Licenses = append(r.Licenses, newLicenseRow(c, l, jobs[l.Name], phrase.ClusterLabel(c, given)))
			}
		}
		r.caveats = append(r.caveats, chat.If(len(r.Licenses) > before, phrase.JobsCaveat(c)))
	}
	switch {
	case len(unread) == len(given.Clusters):
		return question.Fail(question.Unreadable, chat.Textf("I know nothing of licenses."), unread...)
	case q.Name != "" && len(r.Licenses) == 0:
		return question.Fail(question.NotFound, chat.Textf("I know no license %.40s.", q.Name), append(unread, question.Choices(chat.Textf("Licenses"), names))...)
	}
	r.caveats = append(r.caveats, unread...)
	return r
}

// licenseList answers `licenses`.
type licenseList struct {
	Licenses []licenseRow `json:"licenses"`

	asked   Licenses
	caveats []chat.Text
}

type licenseRow struct {
	Cluster  string `json:"cluster"`
	Name     string `json:"name"`
	Total    int    `json:"total"`
	Used     int    `json:"used"`
	Free     int    `json:"free"`
	Reserved int    `json:"reserved"`
	// Wanted is how many of it the WaitingJobs ask for. Both are null unless all jobs can be seen.
	WaitingJobs slurmstate.Optional[int] `json:"waiting_jobs"`
	Wanted      slurmstate.Optional[int] `json:"wanted"`
	// Holders is in the order in which their time limits end.
	Holders []licenseHolder `json:"holders"`

	label string
}

type licenseHolder struct {
	Job    slurmstate.Optional[string]    `json:"job"`
	User   slurmstate.Optional[string]    `json:"user"`
	Count  int                            `json:"count"`
	EndsBy slurmstate.Optional[time.Time] `json:"ends_by"`

	job *slurmstate.Job
}

func newLicenseRow(c facts.Cluster, l slurmstate.License, jobs []slurmstate.LicenseJob, label string) licenseRow {
	row := licenseRow{Cluster: c.Name, Name: l.Name, Total: l.Total, Used: l.Used, Free: l.Free, Reserved: l.Reserved, Holders: []licenseHolder{}, label: label}
	waiting, wanted := 0, 0
	for _, j := range jobs {
		if j.Job.State.Waiting() {
			waiting, wanted = waiting+j.Job.Count(), wanted+j.Job.Count()*j.Count
			continue
		}
		row.Holders = append(row.Holders, licenseHolder{
			slurmstate.UnlessZero(j.Job.Label()), slurmstate.UnlessZero(j.Job.User), j.Count, slurmstate.UnlessZero(j.Job.Deadline()), j.Job,
		})
	}
	slices.SortStableFunc(row.Holders, func(a, b licenseHolder) int { return slurmstate.CompareDeadlines(a.job, b.job) })
	if c.Snapshot.Queue.Coverage == slurmstate.AllJobs {
		row.WaitingJobs, row.Wanted = slurmstate.Some(waiting), slurmstate.Some(wanted)
	}
	return row
}

func (r *licenseList) Reply(page chat.Page) chat.Reply {
	var reply chat.Reply
	switch len(r.Licenses) {
	case 0:
		reply.Headline = chat.Textf("Slurm counts no licenses here")
	case 1:
		reply = r.Licenses[0].inDetail(page)
	default:
		reply = r.asTable(page)
	}
	reply.Add(r.caveats...)
	return reply
}

func (r *licenseList) asTable(page chat.Page) chat.Reply {
	free, waited := 0, false
	for _, l := range r.Licenses {
		free, waited = free+min(1, l.Free), waited || l.Wanted.Value > 0
	}
	reply := chat.Reply{Headline: chat.Textf("%d of %d kinds of license can be had now", free, len(r.Licenses))}
	columns := []chat.Column{{}, {Title: "license"}, {Title: "free", Right: true}, {Title: "held", Right: true}, phrase.Titled(chat.Column{Title: "waited for", Right: true}, waited)}
	var reserved []chat.Text
	phrase.AddRows(&reply, columns, len(r.Licenses), page, func(i int) []chat.Text {
		l := &r.Licenses[i]
		reserved = append(reserved, chat.If(l.Reserved > 0, chat.Textf("%d %s", l.Reserved, l.Name)))
		return []chat.Text{
			chat.Quote(l.label), chat.Quote(l.Name), chat.Textf("%d/%d", l.Free, l.Total), chat.Textf("%d", l.Used),
			chat.If(l.Wanted.Value > 0, chat.Textf("%d", l.Wanted.Value)),
		}
	})
	if line := chat.Join(reserved, ", "); len(line) > 0 {
		reply.Addf("Set aside for reservations: %s", line)
	}
	reply.Addf("`licenses NAME` says who holds one, and until when.")
	return reply
}

func (l *licenseRow) inDetail(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: phrase.Labelled(l.label, chat.Textf("%d of %d %s %s %s free now", l.Free, l.Total, l.Name,
		chat.Plural(l.Total, "license", "licenses"), chat.Plural(l.Free, "is", "are")))}
	reply.AddLines(len(l.Holders), page, func(i int) chat.Text {
		h := l.Holders[i]
		return chat.Textf("%d held by %s%s", h.Count, phrase.JobAndOwner(h.job), chat.If(h.EndsBy.Known, chat.Textf(" until %s", h.EndsBy.Value)))
	})
	if l.Reserved > 0 {
		reply.Addf("%d %s set aside for reservations.", l.Reserved, chat.Plural(l.Reserved, "is", "are"))
	}
	if jobs := l.WaitingJobs.Value; jobs > 0 {
		reply.Addf("%s %s %d.", chat.Count(jobs, "waiting job"), chat.Plural(jobs, "wants", "want"), l.Wanted.Value)
	}
	return reply
}
