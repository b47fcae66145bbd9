package condition

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/slurmstate"
)

// takeAccount reads "account physics". A request has its own, which is sbatch's -A.
func takeAccount(s *grammar.Sentence, c *Condition) {
	switch {
	case !s.Has(grammar.Account) || c.Subject.name == fitName:
	case !c.Subject.ofJobs:
		s.Fail(chat.Textf("An account narrows only a condition about jobs, and `%s` is not one.", c.Subject.name))
	default:
		if c.Account = strings.ToLower(s.Labelled(grammar.Account)); c.Account == "" {
			s.Fail(chat.Textf("Which account? Say it like `account physics`, in quotes if its name is a word of mine."))
		}
	}
}

// labelledWord writes a name to follow its label, where the words that only conditions have keep their meaning.
func labelledWord(name string, word func(string) string) string {
	if slices.Contains(strings.Split(phrase.WastedWords, ","), strings.ToLower(name)) {
		return grammar.Quoted(name)
	}
	return word(name)
}

// NoSuchAccount holds only where accounting has been read whole, and lacks the account.
func NoSuchAccount(snapshot *slurmstate.Snapshot, account string) bool {
	p := snapshot.Policy
	return account != "" && p.ListsEveryone() &&
		!slices.ContainsFunc(p.Associations, func(a slurmstate.Association) bool { return strings.EqualFold(a.Account, account) })
}

// counts reports whether a job's account is the condition's or lies under it, if the condition has one.
func (s *Survey) counts(c Condition, account string) bool {
	return c.Account == "" || strings.EqualFold(account, c.Account) || s.Snapshot.IsUnder(account, c.Account)
}

// awaitsFamily holds until the first read of the accounts, before which an account's figure may lack those under it.
func (s *Survey) awaitsFamily(c Condition) bool {
	return c.Account != "" && s.Snapshot.Live && s.Snapshot.HasAccounting && (s.Snapshot.Policy == nil || s.Snapshot.Policy.Only != nil)
}

// lacksFamily also holds after that, for as long as no read has worked.
func (s *Survey) lacksFamily(c Condition) bool {
	return s.awaitsFamily(c) || c.Account != "" && s.Snapshot.Policy != nil && s.Snapshot.Policy.Failure != nil && len(s.Snapshot.Policy.Associations) == 0
}

// mostNamed is how many of the jobs behind a figure a message names.
const mostNamed = 3

// tally is what a condition counts of some jobs.
type tally struct {
	count int
	// first holds the first few of them in the ledger's order.
	first []*slurmstate.Job
}

// ledger has a tally for each account, so that one walk of the queue serves the rules of all.
type ledger struct {
	byAccount map[string]*tally
	// order is nil where no job is named.
	order func(a, b *slurmstate.Job) int
	// partial is set where anyone's jobs may be missing, and unsure holds the accounts of those that could not be judged.
	partial bool
	unsure  []string
}

func (l *ledger) add(job *slurmstate.Job, count int) {
	t := l.byAccount[job.Account]
	if t == nil {
		t = &tally{}
		l.byAccount[job.Account] = t
	}
	t.count += count
	l.rank(t, job)
}

func (l *ledger) rank(t *tally, job *slurmstate.Job) {
	if l.order == nil || len(t.first) == mostNamed && l.order(job, t.first[mostNamed-1]) >= 0 {
		return
	}
	at, _ := slices.BinarySearchFunc(t.first, job, l.order)
	t.first = slices.Insert(t.first, at, job)
	t.first = t.first[:min(len(t.first), mostNamed)]
}

// countJobs gives the reading of the condition's account, or of all. fill runs once for all the accounts.
func (s *Survey) countJobs(c Condition, fill func(*ledger)) reading {
	if r, uncountable := s.jobsUncountable(c); uncountable {
		return r
	}
	everyones := c
	everyones.Account = ""
	key := everyones.String()
	l := s.ledgers[key]
	if l == nil {
		l = &ledger{byAccount: map[string]*tally{}}
		fill(l)
		s.ledgers[key] = l
	}
	var sum tally
	for account, t := range l.byAccount {
		if s.counts(c, account) {
			sum.count += t.count
			for _, job := range t.first {
				l.rank(&sum, job)
			}
		}
	}
	unsure := slices.ContainsFunc(l.unsure, func(account string) bool { return s.counts(c, account) })
	return reading{figure: sum.count, jobs: sum.first, partial: l.partial || unsure || s.lacksFamily(c)}
}

// jobsUncountable gives the reading of any condition on jobs, if they cannot be counted.
func (s *Survey) jobsUncountable(c Condition) (reading, bool) {
	switch gap := s.Snapshot.Queue.Gap(); {
	case NoSuchAccount(s.Snapshot, c.Account):
		return nothingToCount(chat.Textf("there is no account %s", c.Account)), true
	case gap == slurmstate.JobsStale:
		return reading{blind: chat.Textf("the jobs cannot be read")}, true
	case gap == slurmstate.JobsSkipped:
		return reading{blind: chat.Textf("a job's record cannot be read")}, true
	case gap != slurmstate.NoGap:
		return reading{blind: chat.Textf("I do not have everyone's jobs")}, true
	case c.Partition != "" && s.Snapshot.HasPartitions && s.Snapshot.Partition(c.Partition) == nil:
		return nothingToCount(chat.Textf("I know no partition %s", c.Partition)), true
	}
	return reading{}, false
}

// JobsBehind returns the first few jobs that a condition's figure is about. Not every audience may know of them.
func (s *Survey) JobsBehind(c Condition) []*slurmstate.Job {
	if c.AtMost {
		return nil
	}
	return s.measure(c).jobs
}

// ofAccount starts with a space, unless it is empty.
func ofAccount(c Condition) chat.Text {
	return chat.If(c.Account != "", chat.Textf(" of account %s", c.Account))
}

// jobCount writes "12 jobs of account physics".
func jobCount(c Condition, r reading) chat.Text {
	return chat.Textf("%s%s%s", chat.If(r.partial && r.figure > 0, chat.Textf("At least ")), chat.Count(r.figure, "job"), ofAccount(c))
}
