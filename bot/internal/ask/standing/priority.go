package standing

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Priority asks for the asker's fair share and what makes up their waiting jobs' priority, or one job's.
type Priority struct{ Job slurmstate.JobID }

// saysPriority keeps these out of the lexicon, as many sites have a partition or a QOS called priority.
func saysPriority(t *grammar.Token) bool {
	return t.After != "in" && slices.Contains([]string{"priority", "priorities", "fairshare", "fair-share", "sprio", "sshare"}, strings.ToLower(t.Text))
}

func (Priority) Kind() question.Kind {
	return question.Kind{
		Name: "my priority", Usage: "my priority | priority ID", Summary: "Your fair share, and what makes up a waiting job's priority",
		Examples: []string{"my priority", "priority {job}"},
		Match: func(s *grammar.Sentence) bool {
			word := s.Find(saysPriority)
			if word == nil || s.HasOptions() {
				return false
			}
			other := s.Find(func(t *grammar.Token) bool {
				return t != word && !grammar.IsJobID(t) && !grammar.Means(grammar.Mine, grammar.Job)(t) && !s.Known.IsCluster(t.Text)
			})
			return other == nil && (s.HasJobID() || s.Has(grammar.Mine) && !s.Has(grammar.Job) || !s.Known.IsPartition(word.Text))
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.TakeVerbatim(saysPriority)
			if s.Take(grammar.Mine, grammar.Job); s.HasJobID() {
				return Priority{s.JobID()}
			}
			return Priority{}
		},
	}
}

func (q Priority) Needs() facts.Needs {
	return facts.Needs{Job: q.Job, Queue: true, Limits: true, Priority: true, People: true}
}

func (q Priority) Answer(given facts.Facts) question.Result {
	r := &priorityResult{Shares: []shareRow{}, Jobs: []jobPriority{}}
	if q.Job.Number != 0 {
		return r.ofJob(q.Job, given)
	}
	known, rest, instead := standingsOf("", given, chat.Textf("fair share"))
	if len(known) == 0 && instead != nil {
		return instead
	}
	for _, p := range known {
		reply := r.addShares(p)
		own := slices.DeleteFunc(slices.Clone(p.cluster.Snapshot.Queue.Waiting()), func(job *slurmstate.Job) bool { return job.User != p.Login })
		reply.Add(r.addJobs(p.cluster, own)...)
		reply.Add(chat.If(len(own) == 0 && p.cluster.Snapshot.Queue.Whole(), chat.Textf("You have no waiting jobs.")))
		reply.Add(phrase.JobsCaveat(p.cluster), phrase.LimitsAge(p.Standing, p.now))
		r.replies = append(r.replies, reply)
	}
	r.rest = rest
	return r
}

// priorityResult answers `my priority` and `priority 71`.
type priorityResult struct {
	Shares []shareRow    `json:"shares"`
	Jobs   []jobPriority `json:"jobs"`

	replies []chat.Reply
	rest    []chat.Text
}

type shareRow struct {
	Cluster string `json:"cluster"`
	Account string `json:"account"`
	User    string `json:"user"`
	// FairShare is from 0 to 1.
	FairShare slurmstate.Optional[float64] `json:"fair_share"`
}

type jobPriority struct {
	Cluster  string `json:"cluster"`
	ID       string `json:"id"`
	Priority uint32 `json:"priority"`
	// Parts is null where they are not known.
	Parts map[string]float64       `json:"parts"`
	Place slurmstate.Optional[int] `json:"place_in_queue"`
}

func (r *priorityResult) Reply(chat.Page) chat.Reply { return stacked(r.replies, r.rest) }

func (r *priorityResult) ofJob(id slurmstate.JobID, given facts.Facts) question.Result {
	var failures []chat.Text
	for _, c := range given.Clusters {
		var waiting []*slurmstate.Job
		for i := range c.Lookup.Jobs {
			if job := &c.Lookup.Jobs[i]; job.State.Waiting() {
				waiting = append(waiting, job)
			}
		}
		var lines []chat.Text
		switch {
		case len(waiting) > 0:
			lines = r.addJobs(c, waiting)
			if c.Priorities[waiting[0].ID] == nil && waiting[0].Priority > 0 {
				lines = append(lines, chat.If(c.StandingOf(waiting[0].User) == nil, chat.Textf("What makes it up I show only to its owner, in private.")).Or(
					chat.Textf("Slurm has not told me what makes it up.")))
			}
		case len(c.Lookup.Jobs) > 0:
			lines = []chat.Text{chat.Textf("Job %s %s; priority counts only while a job waits.", id, phrase.JobOutcome(&c.Lookup.Jobs[0]))}
		case c.Lookup.Failure != nil:
			failures = append(failures, chat.Textf("Asking %s about it failed: %s", c.Name, c.Lookup.Failure))
		}
		if len(lines) > 0 {
			reply := chat.Reply{Headline: phrase.Labelled(phrase.ClusterLabel(c, given), lines[0])}
			reply.Add(lines[1:]...)
			r.replies = append(r.replies, reply)
		}
	}
	switch r.rest = failures; {
	case len(r.replies) > 0:
		return r
	case len(failures) > 0:
		return question.Fail(question.Unreadable, chat.Textf("I cannot tell whether there is a job %s.", id), failures...)
	}
	return question.NoSuchJob(id, given.Clusters)
}

func (r *priorityResult) addShares(p person) chat.Reply {
	var lines []chat.Text
	for i, m := range p.memberships() {
		r.Shares = append(r.Shares, shareRow{p.cluster.Name, m.Account, p.Login, m.Share.Factor})
		if !m.Share.Factor.Known || i >= mostAccountsTold {
			continue
		}
		lines = append(lines, chat.Textf("Your fair share in account %s%s is %s: %.2f, where 1 is best", m.Account, phrase.InPartition(m.Partition),
			level(m.Share.Factor.Value), m.Share.Factor.Value))
		lines = append(lines, limits.Sentence(chat.Join([]chat.Text{
			usedOfShare(chat.Textf("lately you have"), chat.Textf("your"), m.Share), usedOfShare(chat.Textf("the account has"), chat.Textf("its"), m.AccountShare),
		}, ", and ")))
	}
	if len(lines) == 0 {
		return chat.Reply{Headline: phrase.Labelled(p.label, chat.Textf("Slurm tells me of no fair share for you"))}
	}
	reply := chat.Reply{Headline: phrase.Labelled(p.label, lines[0])}
	reply.Add(lines[1:]...)
	if s := p.cluster.Snapshot.Settings; s != nil && s.UsageHalfLife.Value > 0 {
		reply.Addf("It recovers as past use fades: by half in %s.", s.UsageHalfLife.Value)
	}
	return reply
}

func level(factor float64) chat.Text {
	switch {
	case factor > 2.0/3:
		return chat.Textf("high")
	case factor < 1.0/3:
		return chat.Textf("low")
	}
	return chat.Textf("middling")
}

func usedOfShare(who, whose chat.Text, s slurmstate.FairShare) chat.Text {
	const about = 0.15
	if !s.EffectiveUsage.Known || s.NormalShares.Value == 0 {
		return nil
	}
	switch ratio := s.EffectiveUsage.Value / s.NormalShares.Value; {
	case ratio > 1+about:
		return chat.Textf("%s used %.1f times %s share", who, ratio, whose)
	case ratio < 1-about:
		return chat.Textf("%s used %.0f%% of %s share", who, 100*ratio, whose)
	}
	return chat.Textf("%s used about %s share", who, whose)
}

// mostJobsTold is how many waiting jobs a reply explains.
const mostJobsTold = 3

func (r *priorityResult) addJobs(c facts.Cluster, waiting []*slurmstate.Job) (lines []chat.Text) {
	slices.SortFunc(waiting, slurmstate.CompareWaiting)
	for i, job := range waiting {
		row := jobPriority{Cluster: c.Name, ID: job.Label(), Priority: job.Priority}
		if parts := c.Priorities[job.ID]; parts != nil {
			row.Parts = map[string]float64{}
			for _, part := range parts {
				row.Parts[part.Factor] += part.Points
			}
		}
		if i < mostJobsTold {
			var place chat.Text
			if ahead, all, known := c.Snapshot.Queue.Place(job); known {
				row.Place, place = slurmstate.Some(ahead+1), chat.Textf(", number %d of %d in line for partition %s", ahead+1, all, job.Partition)
			}
			lines = append(lines, priorityWords(job, place), partsWords(c.Priorities[job.ID]))
		}
		r.Jobs = append(r.Jobs, row)
	}
	if more := len(waiting) - mostJobsTold; more > 0 {
		lines = append(lines, chat.Textf("… and %s; `priority ID` explains one.", chat.Count(more, "more waiting job")))
	}
	return lines
}

func priorityWords(job *slurmstate.Job, place chat.Text) chat.Text {
	label := phrase.Shortened(job.Label(), 40)
	if job.Priority == 0 {
		return chat.Textf("Job %s has no priority while %s", label, phrase.ReasonOf(job).Meaning)
	}
	return chat.Textf("Job %s has priority %s%s", label, limits.Grouped(int64(job.Priority)),
		place.Or(chat.If(job.WaitClass() != slurmstate.WaitsForRoom, chat.Textf(", but waits because %s", phrase.ReasonOf(job).Meaning))))
}

func partsWords(parts []slurmstate.PriorityPart) chat.Text {
	parts = slices.SortedStableFunc(slices.Values(parts), func(a, b slurmstate.PriorityPart) int { return cmp.Compare(b.Points, a.Points) })
	var words []chat.Text
	for _, part := range parts {
		if points := int64(math.Round(part.Points)); points != 0 {
			words = append(words, chat.Textf("%s for %s", limits.Grouped(points), factorWords[part.Factor].Or(chat.Quote(part.Factor))))
		}
	}
	return chat.If(len(words) > 0, chat.Textf("That is %s.", chat.Join(words, ", ")))
}

var factorWords = map[string]chat.Text{
	slurmstate.FactorAge:         chat.Textf("time waited"),
	slurmstate.FactorAssociation: chat.Textf("its account"),
	slurmstate.FactorFairShare:   chat.Textf("fair share"),
	slurmstate.FactorJobSize:     chat.Textf("its size"),
	slurmstate.FactorPartition:   chat.Textf("its partition"),
	slurmstate.FactorQOS:         chat.Textf("its QOS"),
	slurmstate.FactorNice:        chat.Textf("its nice value"),
	slurmstate.FactorSite:        chat.Textf("the site's own rule"),
	slurmstate.FactorTRES:        chat.Textf("the resources that it asks for"),
}
