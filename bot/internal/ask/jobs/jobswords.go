package jobs

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

func readJobs(s *grammar.Sentence) question.Request {
	var q Jobs
	q.readExceptions(s)
	q.Name, q.Account = s.TakeJobName(), cmp.Or(q.Account, s.Labelled(grammar.Account))
	q.Mine = s.Take(grammar.Mine)
	if !q.Mine {
		q.User = cmp.Or(q.User, s.Labelled(grammar.User))
	}
	q.readState(s)
	q.WithGPUs = s.TakeFirst(func(t *grammar.Token) bool { return t.Concept == grammar.GPU && t.After == "with" }).Used
	if s.SaysFiller("type") { // before the partition, as many sites name one after its GPUs
		q.GPUType = s.GPUType()
	}
	q.Partition = cmp.Or(q.Partition, s.TakePartition())
	queue := s.Take(grammar.Queue)
	if !s.Take(grammar.Job) && !queue && !q.Waiting && s.IsBareUser() && s.Take(grammar.GPU, grammar.CPU) { // "bob's gpus": his jobs show them
		q.Running = true
		s.Take(grammar.Using)
	}
	s.Take(grammar.Who, grammar.Where)
	if q.Partition == "" {
		q.Partition = s.PartitionLikeKeyword()
	}
	q.WithGPUs = s.Take(grammar.GPU) || q.WithGPUs
	if q.GPUType == "" && s.HasName(s.Known.IsGPUType) {
		q.GPUType = s.GPUType()
	}
	if q.Account == "" {
		q.Account = s.Name(func(name string) bool { return s.Known.IsAccount(name) && !s.Known.IsUser(name) })
	}
	if !q.Mine && q.User == "" {
		// "queue bob" is a user's only if the queue shows that; otherwise the word names a partition.
		q.User = s.User(!queue)
	}
	q.User = s.Login(q.User)
	if queue && q.Partition == "" {
		q.Partition = s.StrangeName()
	}
	q.readPeriod(s, queue)
	return q
}

// readPeriod makes a list of the queue one of the jobs that ran then. A bare length after a first look only widens its failures.
func (q *Jobs) readPeriod(s *grammar.Sentence, queue bool) {
	spelt := s.HasPeriod()
	if q.Ended != "" || !q.Waiting && !q.Held && !q.ByEnd && (s.HasPeriod() || s.SaysWord("ran") || !q.Running) {
		q.Period = s.Period(slurmstate.Period{})
	}
	switch named := q.Period != (slurmstate.Period{}); {
	case q.Ended != "":
	case (queue || q.Running && !s.SaysWord("ran")) && q.Period == slurmstate.During(slurmstate.Span{Unit: slurmstate.UnitDay}):
		q.Period = slurmstate.Period{} // "the queue today" is the queue
	case named && (spelt || q.Period.IsCalendar() || !q.firstLook()):
		q.Ended, q.Running = Ran, false
	case s.HasPeriod():
		s.Fail(chat.Textf("I list waiting jobs only as they are now."))
	case !named && (s.SaysFiller("last") || s.SaysFiller("past")):
		s.Fail(chat.Textf("That lists the jobs that are in the queue. `my finished jobs` lists those that have ended."))
	}
}

// endings holds the spellings of grammar.End that speak of the past.
var endings = map[string]Ending{
	"failed": Failed, "fail": Failed, "fails": Failed, "died": Failed, "die": Failed, "killed": Failed,
	"cancelled": Cancelled, "canceled": Cancelled,
	"finished": Finished, "ended": Finished, "done": Finished, "completed": Finished, "complete": Finished,
}

// failures holds words that are not of the lexicon, for the same reason as "held".
var failures = map[string]Ending{"timed-out": TimedOut, "timedout": TimedOut, "timeout": TimedOut, "out-of-memory": OutOfMemory, "oom": OutOfMemory}

func (q *Jobs) readState(s *grammar.Sentence) {
	q.Waiting, q.Running = s.Take(grammar.Pending), s.Take(grammar.Running)
	q.ByEnd = s.TakeFirst(func(t *grammar.Token) bool { return t.After == "by" && strings.EqualFold(t.Text, "end") && !q.Waiting }).Used
	q.Running = q.Running || q.ByEnd
	// Not a word of the lexicon, where it would take the place of a node or partition of that name in stored watches.
	q.Held = s.SaysFiller("held") && s.TakeFirst(func(t *grammar.Token) bool { return strings.EqualFold(t.Text, "held") }).Used
	ending := s.TakeFirst(func(t *grammar.Token) bool { return t.Concept == grammar.End && endings[strings.ToLower(t.Text)] != "" })
	q.Ended = endings[strings.ToLower(ending.Text)]
	if kind := s.TakeVerbatim(func(t *grammar.Token) bool {
		return (q.Ended == "" || q.Ended == Failed) && !t.Quoted() && failures[strings.ToLower(t.Text)] != "" && !s.Known.IsUser(t.Text) && !s.Known.IsPartition(t.Text)
	}); kind != "" {
		q.Ended = failures[strings.ToLower(kind)]
	}
	if q.Ended != "" && (q.Waiting || q.Running || q.Held) || q.Held && q.Running {
		s.Fail(chat.Textf("I list running, waiting, held and ended jobs one kind at a time. `my jobs` has some of each."))
	}
}

// readExceptions takes a name that is nothing else for a login, as most logins have no job in the queue.
func (q *Jobs) readExceptions(s *grammar.Sentence) {
	e := &q.Except
	labels := map[string]struct {
		excepted *[]string
		asked    *string
	}{"user": {&e.Users, &q.User}, "account": {&e.Accounts, &q.Account}, "partition": {&e.Partitions, &q.Partition}, "type": {&e.GPUTypes, &q.GPUType}}
	for words := s.Excepted(); len(words) > 0; words = words[1:] {
		word, lower := words[0], strings.ToLower(words[0])
		switch label, labelled := labels[lower]; {
		case labelled && len(words) > 1:
			// In "except short user bob", unlike "except short, user bob", the label ends the exceptions.
			if words = words[1:]; s.SaysWord(word+" "+words[0]) || *label.asked != "" {
				*label.excepted = append(*label.excepted, words[0])
			} else {
				*label.asked = words[0]
			}
		case slices.Contains([]string{"mine", "my", "me"}, lower):
			e.Mine = true
		case lower == "jobs":
		case s.Known.IsPartition(word):
			e.Partitions = append(e.Partitions, word)
		case s.Known.IsGPUType(word):
			e.GPUTypes = append(e.GPUTypes, lower)
		case s.Known.IsAccount(word) && !s.Known.IsUser(word):
			e.Accounts = append(e.Accounts, word)
		case s.CouldBeLogin(word) && lower != "held":
			e.Users = append(e.Users, word)
		default:
			s.Fail(chat.Textf("I can leave out a user, an account, a partition or a GPU type, but not “%.40s”.", word))
		}
	}
	for i, user := range e.Users {
		e.Users[i] = s.Login(user)
	}
}

// words writes the question as a command.
func (q Jobs) words() string {
	var words, excepted []string
	add := func(to *[]string, wanted bool, word string) {
		if wanted {
			*to = append(*to, word)
		}
	}
	add(&words, q.Mine, "my")
	add(&words, q.Running, "running")
	add(&words, q.Waiting, "pending")
	add(&words, q.Held, "held")
	add(&words, q.Ended != "", string(q.Ended))
	add(&words, true, "jobs")
	add(&words, q.User != "", "user "+grammar.NameWord(q.User))
	add(&words, q.Account != "", "account "+grammar.NameWord(q.Account))
	add(&words, q.Name != "", "named "+grammar.NameWord(q.Name))
	add(&words, q.GPUType != "", "type "+grammar.NameWord(q.GPUType))
	add(&words, q.WithGPUs, "with gpus")
	add(&words, q.Partition != "", "in "+grammar.PartitionWord(q.Partition))
	add(&words, q.ByEnd, "by end")
	add(&words, q.Period != slurmstate.Period{}, grammar.PeriodWords(q.Period))
	add(&excepted, q.Except.Mine, "mine")
	for _, kind := range q.Except.kinds() {
		for _, name := range kind.names {
			excepted = append(excepted, kind.label+" "+name)
		}
	}
	add(&words, len(excepted) > 0, "except "+strings.Join(excepted, ", "))
	return strings.Join(words, " ")
}

type exceptedKind struct {
	label string
	names []string
}

func (e Exceptions) kinds() []exceptedKind {
	return []exceptedKind{{"user", e.Users}, {"account", e.Accounts}, {"partition", e.Partitions}, {"type", e.GPUTypes}}
}
