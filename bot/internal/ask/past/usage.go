// Package past answers from recorded history.
package past

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Usage asks for recorded CPU and GPU hours.
type Usage struct{ facts.UsageQuery }

func (Usage) Kind() question.Kind {
	return question.Kind{
		Name: "usage", Summary: "Recorded CPU and GPU hours",
		Usage:    "[my] usage [USER] [account NAME] [in PARTITION] [PERIOD] [by user | account | partition | qos | node | type]",
		Examples: []string{"usage 7d by user", "my usage last month", "usage account physics", "usage 30d by type"},
		Match:    grammar.Says(grammar.Usage),
		Read:     readUsage,
	}
}

func readUsage(s *grammar.Sentence) question.Request {
	groupings := []facts.Grouping{facts.ByUser, facts.ByAccount, facts.ByNode, facts.ByType, facts.ByPartition, facts.ByQOS}
	s.TakeFirst(func(t *grammar.Token) bool { return strings.EqualFold(t.Text, "hours") })
	q := facts.UsageQuery{Period: s.Period(slurmstate.Last(7 * 24 * time.Hour)), By: s.GroupingAfterBy(groupings...)}
	q.Account, q.Mine = s.Labelled(grammar.Account), s.Take(grammar.Mine)
	if !q.Mine {
		q.Login = s.User(false)
	}
	s.Take(grammar.Usage, grammar.GPU, grammar.CPU, grammar.Summary)
	q.Partition = s.TakePartition()
	if q.Account == "" {
		q.Account = s.Name(s.Known.IsAccount)
	}
	if misgrouped := s.Find(func(t *grammar.Token) bool { return t.After == "by" || t.After == "per" }); !q.Mine && q.Login == "" && misgrouped == nil {
		q.Name = s.User(true)
	}
	if q.Mine && s.Has(grammar.Account) {
		s.Fail(chat.Textf("For an account's use, name it: `usage account NAME`. For your own in each, say `my usage by account`."))
	}
	if q.By == "" {
		q.By = s.Grouping(groupings...)
	}
	return Usage{q}
}

func (q Usage) Needs() facts.Needs {
	login := cmp.Or(q.Login, q.Name)
	return facts.Needs{Usage: &q.UsageQuery, Limits: login != "" || q.Account != "", Login: login}
}

func (q Usage) Answer(given facts.Facts) question.Result {
	if fault := phrase.PeriodFault(q.Period, given.AsOf()); fault != nil {
		return question.Fail(question.NotUnderstood, fault)
	}
	if given.Usage == nil {
		return noHistory().Adding(importAdvice(given.Clusters))
	}
	if len(given.Usage.Rows) == 0 && len(given.Readable()) == len(given.Clusters) {
		if missing := question.Missing(given, "", q.Partition, nil); missing != nil {
			return missing
		}
	}
	result := UsageOf(given.Usage)
	result.calendar, result.now = q.Period.IsCalendar(), given.AsOf()
	var failure question.Result
	for i, c := range given.Clusters {
		if c.Hidden.Any(facts.Presumed) && !q.Narrowed() && slices.ContainsFunc(result.Rows, func(row UsageEntry) bool { return row.Name == facts.Withheld }) {
			result.notes = append(result.notes, chat.Textf("I name nobody else on %s until its slurmdbd has told me whether usage is private.", c.Name))
		}
		if i >= len(given.Usage.Subjects) {
			continue
		}
		subject := given.Usage.Subjects[i]
		if lack, lacking := q.lack(c, subject); lacking {
			failure, result.notes = lack, append(result.notes, lack.Reply(0).Headline)
		} else {
			result.narrowTo(subject, q.Mine)
		}
	}
	if failure != nil && len(result.Clusters) == 0 {
		return failure
	}
	result.importAdvice = importAdvice(slices.DeleteFunc(slices.Clone(given.Clusters), func(c facts.Cluster) bool {
		return !slices.ContainsFunc(result.Clusters, func(total UsageTotal) bool { return total.Cluster == c.Name && total.unobserved() >= notableGap })
	}))
	return result
}

// lack says why a cluster has no figures for the person or the account.
func (q Usage) lack(c facts.Cluster, subject facts.UsageSubject) (failure question.Failure, lacking bool) {
	inPrivate := chat.Textf("To see your own, ask me `my usage` in private. If you have not yet linked and proved your login, say `i am LOGIN` first.")
	switch {
	case subject.Withheld && c.Hidden.Any(facts.Presumed):
		failure = question.Fail(question.Refused,
			chat.Textf("I show people only their own use of %s until its slurmdbd has told me whether usage is private.", c.Name), inPrivate)
	case subject.Withheld && q.Mine:
		failure = question.Fail(question.Refused, chat.Textf("I cannot show your use of %s here.", c.Name), inPrivate)
	case subject.Withheld:
		failure = question.Fail(question.Refused, chat.Textf("That use of %s is private.", c.Name), inPrivate)
	case !subject.Unknown:
		return failure, false
	case q.Mine && subject.Login == "":
		failure = question.Fail(question.Refused, chat.Textf("I do not know your login on %s.", c.Name),
			chat.Textf("Tell me with `i am LOGIN`, or ask for `usage LOGIN`."))
	case q.Name != "" && q.Account == "" && !c.Hidden.Any(facts.HiddenGroupUse):
		failure = question.Fail(question.NotFound, chat.Textf("I know no user or account %.40s on %s.", q.Name, c.Name))
	case len(subject.Accounts) > 0:
		failure = question.Fail(question.NotFound, chat.Textf("I know no account %.40s on %s.", q.Account, c.Name),
			chat.Textf("`usage by account` lists those that have run jobs."))
	default:
		failure = question.Fail(question.NotFound, chat.Textf("I know no user %.40s on %s.", subject.Login, c.Name))
	}
	return failure, true
}

func importAdvice(clusters []facts.Cluster) (advice chat.Text) {
	for _, c := range clusters {
		advice = advice.Or(phrase.ImportAdvice(c))
	}
	return advice
}

func noHistory() question.Failure {
	return question.Fail(question.Unreadable, chat.Textf("No history has been recorded here."),
		chat.Textf("`slurmbot serve` records it while it runs. Ask as the same user, with the same config."))
}
