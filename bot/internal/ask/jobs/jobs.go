package jobs

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/pending"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Jobs asks for a list of jobs. With neither Waiting nor Running, it means both.
type Jobs struct {
	Mine                     bool
	User, Account, Partition string
	Waiting, Running         bool
}

func (Jobs) Kind() question.Kind {
	return question.Kind{
		Name: "jobs", Usage: "my jobs | jobs [USER] [account NAME] | queue [PARTITION] | pending | running",
		Summary: "Jobs with their CPUs, GPUs, state and time", Examples: []string{"my jobs", "jobs bob", "queue", "pending"},
		Common: 6, Menu: question.Menu("jobs", "jobs", chat.Option{Name: "user", Description: "A login", Prefix: "user "}, question.PartitionOption),
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Job, grammar.Queue, grammar.Pending, grammar.Running) || len(s.Tokens) == 1 && s.Has(grammar.Mine) ||
				(len(s.Tokens) == 1 || s.Has(grammar.GPU, grammar.CPU) && !s.Has(grammar.Free, grammar.Idle)) && s.IsBareUser()
		},
		Read: readJobs,
	}
}

func readJobs(s *grammar.Sentence) question.Request {
	q := Jobs{Account: s.Labelled(grammar.Account), Partition: s.TakePartition()}
	q.Mine, q.Waiting, q.Running = s.Take(grammar.Mine), s.Take(grammar.Pending), s.Take(grammar.Running)
	queue := s.Take(grammar.Queue)
	if !s.Take(grammar.Job) && !queue && !q.Waiting && s.IsBareUser() && s.Take(grammar.GPU, grammar.CPU) { // "bob's gpus": his jobs show them
		q.Running = true
		s.Take(grammar.Using)
	}
	s.Take(grammar.Who, grammar.Where)
	if q.Partition == "" {
		q.Partition = s.PartitionLikeKeyword()
	}
	if s.SaysFiller("last") || s.SaysFiller("past") {
		s.Fail(chat.Textf("I list only the jobs that are in the queue. `job ID` tells how one ended."))
	}
	if q.Account == "" {
		q.Account = s.Name(func(name string) bool { return s.Known.IsAccount(name) && !s.Known.IsUser(name) })
	}
	if !q.Mine {
		// "queue bob" is a user's only if the queue shows that; otherwise the word names a partition.
		q.User = s.User(!queue)
	}
	if queue && q.Partition == "" {
		q.Partition = s.StrangeName()
	}
	return q
}

func (q Jobs) Needs() facts.Needs {
	return facts.Needs{Queue: true, People: q.Mine || q.User != "", Partition: q.Partition}
}

func (q Jobs) Answer(given facts.Facts) question.Result {
	owners := question.Owners{Mine: q.Mine, User: q.User, Account: q.Account}
	sight, failure := question.SightOf(owners, given)
	if failure != nil {
		return failure
	}
	list := &jobList{asked: q, Sight: sight, now: given.Now, several: len(given.Clusters) > 1}
	scope := slurmstate.ScopeOf(q.Partition, "", nil)
	for at := range given.Clusters {
		c := &given.Clusters[at]
		for job := range c.Snapshot.Queue.All() {
			if owners.Match(c, job) && scope.HasJob(job) {
				list.add(c, job)
			}
		}
	}
	slices.SortFunc(list.rows, func(a, b listedJob) int { return compareListed(a.Job, b.Job) })
	return list
}

// jobList answers "my jobs", "jobs bob", "queue gpu" and "pending".
type jobList struct {
	asked Jobs
	question.Sight
	now     time.Time
	several bool
	// rows has the running jobs, longest first, and then the waiting ones in the scheduler's order.
	rows []listedJob
	// running and waiting count each of an array's tasks, and take in the withheld jobs, which have no row.
	running, suspended, cleaning, waiting, withheld int
}

type listedJob struct {
	cluster *facts.Cluster
	*slurmstate.Job
}

func (l *jobList) add(cluster *facts.Cluster, job *slurmstate.Job) {
	both := l.asked.Waiting == l.asked.Running
	switch {
	case job.State.Waiting() && (both || l.asked.Waiting):
		l.waiting += job.Count()
	case job.CleaningUp && both:
		l.cleaning++
	case job.State == slurmstate.JobSuspended && both:
		l.suspended++
	case job.State != slurmstate.JobSuspended && job.State.Active() && (both || l.asked.Running):
		l.running++
	default:
		return
	}
	if job.ID == (slurmstate.JobID{}) {
		l.withheld += job.Count()
	} else {
		l.rows = append(l.rows, listedJob{cluster, job})
	}
}

func compareListed(a, b *slurmstate.Job) int {
	switch aWaits, bWaits := a.State.Waiting(), b.State.Waiting(); {
	case aWaits && bWaits:
		return slurmstate.CompareWaiting(a, b)
	case aWaits:
		return 1
	case bWaits:
		return -1
	}
	return cmp.Or(a.Started.Compare(b.Started), cmp.Compare(a.ID.Number, b.ID.Number), cmp.Compare(a.ID.Index, b.ID.Index))
}

func (l *jobList) MarshalJSON() ([]byte, error) {
	jobs := make([]jobJSON, len(l.rows))
	for i, row := range l.rows {
		jobs[i] = newJobJSON(row.cluster.Name, row.Job, row.cluster.Snapshot.AsOf(l.now))
	}
	return json.Marshal(struct {
		Jobs      []jobJSON `json:"jobs"`
		Running   int       `json:"running"`
		Suspended int       `json:"suspended"`
		Cleaning  int       `json:"cleaning_up"`
		Waiting   int       `json:"waiting"`
		Withheld  int       `json:"withheld"`
		Complete  bool      `json:"complete"`
	}{jobs, l.running, l.suspended, l.cleaning, l.waiting, l.withheld, !l.Partial})
}

func (l *jobList) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: l.headline()}
	who := chat.Column{Title: "user", MaxWidth: 10}
	if l.oneUser() {
		who.Title = "name"
	}
	state := chat.Column{Title: "state"}
	if l.onlyWaiting() {
		state.Title = "why"
	}
	columns := []chat.Column{
		phrase.Titled(chat.Column{Title: "cluster"}, l.several), {Title: "job"}, who,
		{Title: "CPU", Right: true}, {Title: "GPU", Right: true}, state, {Title: "for", Right: true},
	}
	reply.AddTable(columns, len(l.rows), page, func(i int) []chat.Text { return l.cells(l.rows[i]) })
	if at := slices.IndexFunc(l.rows, func(r listedJob) bool { return r.State.Waiting() }); at >= 0 {
		reply.Addf("For the cause of a wait, ask: `why %s`", l.rows[at].ID)
	}
	reply.Add(l.Caveats...)
	if l.withheld > 0 && len(l.rows) > 0 {
		reply.Addf("They make up %d of these.", l.withheld)
	}
	return reply
}

func (l *jobList) oneUser() bool { return l.asked.Mine || l.asked.User != "" }

func (l *jobList) onlyWaiting() bool { return l.asked.Waiting && !l.asked.Running }

func (l *jobList) headline() chat.Text {
	q, total := l.asked, l.running+l.suspended+l.cleaning+l.waiting
	scope := []chat.Text{
		chat.If(q.Account != "", chat.Textf("under account %s", q.Account)),
		chat.If(q.Partition != "", chat.Textf("in partition %s", q.Partition)),
	}
	count, kind, split := chat.Textf("no"), chat.Text(nil), chat.Text(nil)
	if total > 0 {
		count = chat.Textf("%d", total)
	}
	switch {
	case l.onlyWaiting():
		kind = chat.Textf("waiting")
	case q.Running && !q.Waiting:
		kind = chat.Textf("running")
	case total > 0:
		between := phrase.CountedParts([]int{l.suspended, l.cleaning}, chat.Textf("suspended"), chat.Textf("cleaning up"))
		split = chat.Join([]chat.Text{chat.Textf("%d running", l.running), between, chat.Textf("%d waiting", l.waiting)}, ", ")
	}
	jobs := chat.Join(append([]chat.Text{count, kind, chat.Plural(total, "job", "jobs")}, scope...), " ")
	var line chat.Text
	switch unsure := l.Partial && l.withheld == 0; {
	case unsure && q.Mine:
		line = chat.Textf("I can see %s of yours", jobs)
	case unsure && q.User != "":
		line = chat.Textf("I can see %s of %s", jobs, q.User)
	case unsure:
		line = chat.Textf("I can see %s", jobs)
	case q.Mine:
		line = chat.Textf("You have %s", jobs)
	case q.User != "":
		line = chat.Textf("%s has %s", q.User, jobs)
	default:
		line = chat.Textf("There %s %s", chat.Plural(total, "is", "are"), jobs)
	}
	return chat.Join([]chat.Text{line, split}, ": ")
}

func (l *jobList) cells(row listedJob) []chat.Text {
	who := chat.Quote(row.User)
	if l.oneUser() {
		who = phrase.JobName(row.Job)
	}
	gpus := chat.Textf("%d", row.Size.TotalGPUs())
	if row.Size.GPUsUnknown {
		gpus = chat.Textf("?")
	}
	state, since := phrase.JobStateWord(row.State), row.Started
	if row.State.Waiting() {
		state, since = waitLabel(phrase.ReasonOf(row.Job), l.onlyWaiting()), row.Submitted
	} else if row.CleaningUp {
		state, since = chat.Textf("cleanup"), row.Ends
	}
	return []chat.Text{
		chat.If(l.several, chat.Quote(row.cluster.Name)), listedID(row.Job), who,
		chat.Textf("%d", row.Size.CPUs), gpus, state, roughly(row.cluster.Snapshot.AsOf(l.now), since),
	}
}

// listedID never cuts the number, which the reader may want to type.
func listedID(job *slurmstate.Job) chat.Text {
	const mostTaskText = 7
	if len(job.Tasks.String()) > mostTaskText {
		return chat.Textf("%s_[…]", job.ID)
	}
	return chat.Quote(job.Label())
}

// roughly is the time between two moments in its largest unit alone, for a narrow column.
func roughly(later, earlier time.Time) chat.Text {
	if later.IsZero() || earlier.IsZero() {
		return chat.Textf("?")
	}
	largest, _, _ := strings.Cut(chat.Duration(later.Sub(earlier)), " ")
	return chat.Quote(largest)
}

// waitLabel is a reason in one word. Unless the cause is asked for, it only tells the ordinary waits from the others.
func waitLabel(reason pending.Reason, cause bool) chat.Text {
	switch {
	case reason.Class == slurmstate.WaitsForever:
		return chat.Textf("stuck")
	case reason.Class == slurmstate.WaitsOnHold:
		return chat.Textf("held")
	case !cause:
		return chat.Textf("waiting")
	case reason.Class == slurmstate.WaitsAtLimit:
		return chat.Textf("quota")
	}
	switch reason.Code {
	case "Resources", "Priority", "Dependency", "Licenses", "Reservation":
		return phrase.SpokenCode(reason.Code)
	case "BeginTime":
		return chat.Textf("start time")
	case "JobArrayTaskLimit":
		return chat.Textf("array cap")
	case "ReqNodeNotAvail", "NodeDown":
		return chat.Textf("nodes")
	case "None":
		return chat.Textf("new")
	}
	return chat.Textf("other")
}
