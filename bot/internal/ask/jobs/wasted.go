package jobs

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Wasted asks which jobs hold GPUs that do nothing.
type Wasted struct {
	Owners             question.Owners
	GPUType, Partition string
}

func (Wasted) Kind() question.Kind {
	return question.Kind{
		Name: "wasted gpus", Usage: "[my] wasted gpus [TYPE] [PARTITION] [USER]", Summary: "Jobs whose GPUs do nothing",
		Examples: []string{"wasted gpus", "my wasted gpus"},
		Words:    grammar.Words{phrase.Wasted: phrase.WastedWords},
		Match:    grammar.Says(phrase.Wasted),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(phrase.Wasted, grammar.Idle, grammar.Job, grammar.Running, grammar.Who, grammar.All)
			q := Wasted{Owners: question.Owners{Mine: s.Take(grammar.Mine), Account: s.Labelled(grammar.Account), User: s.User(false)}}
			q.GPUType, q.Partition = s.TypeAndPartition()
			return q
		},
	}
}

func (q Wasted) Needs() facts.Needs {
	return facts.Needs{
		Nodes: true, Queue: true, GPUUse: true, AwaitsGPUUse: true, People: q.Owners != question.Owners{}, GPUType: q.GPUType, Partition: q.Partition,
	}
}

func (q Wasted) Answer(given facts.Facts) question.Result {
	if !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return c.Snapshot.GPUUse != nil }) {
		return question.Fail(question.Unreadable, chat.Textf("To find wasted GPUs, add `prometheus: {url: http://HOST:9090}` to the cluster in my config."))
	}
	r := &WasteReport{asked: q, given: given}
	var unread []chat.Text
	r.given.Clusters = slices.DeleteFunc(slices.Clone(given.Clusters), func(c facts.Cluster) bool {
		if use := c.Snapshot.GPUUse; !use.Read() && (len(c.Snapshot.GPUTypes()) > 0 || use != nil) {
			unread = append(unread, phrase.Labelled(phrase.ClusterLabel(c, given), phrase.GPUUseAge(use, given.Now)))
		}
		return !c.Snapshot.GPUUse.Read()
	})
	if len(r.given.Clusters) == 0 {
		return question.Fail(question.Unreadable, chat.Textf("I cannot tell which GPUs are wasted."), unread...)
	}
	sight, failure := question.SightOf(q.Owners, r.given)
	if failure != nil {
		return failure
	}
	r.caveats, r.warnings, r.several = sight.Caveats, unread, len(given.Clusters) > 1
	for i := range r.given.Clusters {
		r.add(&r.given.Clusters[i])
	}
	slices.SortStableFunc(r.jobs, func(a, b wastefulJob) int { return cmp.Compare(b.Hours, a.Hours) })
	return r
}

// WasteReport answers `wasted gpus`.
type WasteReport struct {
	asked Wasted
	// given has the clusters whose use has been read.
	given   facts.Facts
	several bool
	total   slurmstate.Waste
	jobs    []wastefulJob
	// partial is set where jobs may be missing, idleAfter is the clusters' shortest, and at their oldest moment.
	partial, stale    bool
	idleAfter         time.Duration
	at                time.Time
	caveats, warnings []chat.Text
}

type wastefulJob struct {
	slurmstate.WastefulJob
	cluster *facts.Cluster
}

func (r *WasteReport) add(c *facts.Cluster) {
	q, use := r.asked, c.Snapshot.GPUUse
	scope := slurmstate.ScopeOf(q.Partition, q.GPUType, nil)
	w := c.Snapshot.Waste(scope, func(job *slurmstate.Job) bool { return q.Owners.Match(c, job) && r.given.Within.HasJob(job) })
	for _, job := range w.Jobs {
		r.jobs = append(r.jobs, wastefulJob{job, c})
	}
	t := &r.total
	t.Held, t.Wasted, t.Parked, t.Unknown, t.Hours = t.Held+w.Held, t.Wasted+w.Wasted, t.Parked+w.Parked, t.Unknown+w.Unknown, t.Hours+w.Hours
	r.partial, r.idleAfter = r.partial || !c.Snapshot.Queue.Whole(), min(use.IdleAfter, cmp.Or(r.idleAfter, use.IdleAfter))
	if r.at.IsZero() || use.At.Before(r.at) {
		r.at = use.At
	}
	label := ""
	if r.several {
		label = c.Name
	}
	switch age := phrase.Labelled(label, phrase.GPUUseAge(use, r.given.Now)); {
	case use.Failure != nil:
		r.stale, r.warnings = true, append(r.warnings, age)
	case w.Held > 0 && use.MatchedNodes() == 0:
		r.warnings = append(r.warnings, phrase.Labelled(label, chat.Textf("Prometheus has no GPU series for these nodes; `slurmbot doctor` says why.")))
	default:
		r.caveats = append(r.caveats, age)
	}
}

// Qualify implements question.Qualified.
func (r *WasteReport) Qualify() (question.Outcome, []chat.Text) { return question.Answered, r.warnings }

// Reply implements question.Result.
func (r *WasteReport) Reply(page chat.Page) chat.Reply {
	reply := chat.Reply{Headline: r.headline()}
	reply.AddLines(len(r.jobs), page, r.Line)
	if t := r.total; t.Unknown > 0 && t.Unknown < t.Held {
		reply.Addf("The use of %s is unknown, so %s not counted.", chat.Count(t.Unknown, "held GPU"), chat.Plural(t.Unknown, "it is", "they are"))
	}
	reply.Add(r.caveats...)
	reply.Add(r.warnings...)
	return reply
}

// Listed is how many jobs the audience may know of.
func (r *WasteReport) Listed() int { return len(r.jobs) }

// Line tells of one of them.
func (r *WasteReport) Line(i int) chat.Text {
	w := r.jobs[i]
	var nodes []string
	for _, gpu := range w.GPUs {
		nodes = append(nodes, gpu.Node)
	}
	place := phrase.HostsWithin(slices.Compact(nodes), phrase.HostsInLine)
	if indices := phrase.GPUIndices(w.GPUs); w.GPUs[0].Node == w.GPUs[len(w.GPUs)-1].Node && len(indices) > 0 {
		place = chat.Textf("%s GPU %s", place, slurmstate.RangesOf(indices))
	}
	line := chat.Textf("Job %s (%s) %s: %s, %s", w.Job.Label(), w.Job.User, phrase.JobWaste(w.cluster.Snapshot.GPUUse, w.WastefulJob), place, phrase.GPUHours(w.Hours))
	if r.several {
		return phrase.Labelled(w.cluster.Name, line)
	}
	return line
}

// held names the GPUs that were looked at: "13 held v100 GPUs in partition gpu".
func (r *WasteReport) held() chat.Text {
	q, count := r.asked, r.total.Held
	return chat.Join([]chat.Text{
		chat.If(q.Owners.Mine, chat.Textf("your")).Or(chat.If(q.Owners.User != "", chat.Textf("%.40s's", q.Owners.User))).Or(chat.Textf("the")),
		chat.Textf("%d held", count), chat.Quote(q.GPUType), chat.Plural(count, "GPU", "GPUs"), r.narrowing(),
	}, " ")
}

func (r *WasteReport) narrowing() chat.Text {
	q := r.asked
	return chat.Join([]chat.Text{
		chat.If(q.Owners.Account != "", chat.Textf("under account %s", q.Owners.Account)),
		chat.If(q.Partition != "", chat.Textf("in partition %s", q.Partition)), chat.If(r.partial, chat.Textf("that I can see")),
	}, " ")
}

func (r *WasteReport) headline() chat.Text {
	q, t := r.asked, r.total
	has := chat.If(r.stale, chat.Textf("had")).Or(chat.Plural(max(1, t.Wasted), "has", "have"))
	then := chat.If(r.stale, chat.Textf(", as of %s ago", r.given.Now.Sub(r.at)))
	switch {
	case t.Held == 0:
		whose := chat.If(q.Owners.Mine, chat.Textf("of yours")).Or(chat.If(q.Owners.User != "", chat.Textf("of %.40s", q.Owners.User)))
		return chat.Join([]chat.Text{chat.Textf("No running job"), whose, r.narrowing(), chat.Textf("holds"), chat.Quote(q.GPUType), chat.Textf("GPUs")}, " ")
	case t.Unknown == t.Held:
		return chat.Textf("I cannot tell what is wasted: the use of %s is unknown", r.held())
	case t.Wasted == 0 && t.Unknown > 0:
		return chat.Textf("None of %s is known to have been idle for %s%s", r.held(), r.idleAfter, then)
	case t.Wasted == 0:
		return chat.Textf("None of %s %s been idle for %s%s", r.held(), has, r.idleAfter, then)
	}
	return chat.Textf("%d of %s %s done nothing for %s or more%s: %s wasted", t.Wasted, r.held(), has, r.idleAfter, then, phrase.GPUHours(t.Hours))
}

// Brief is the answer in a line or two, for a summary.
func (r *WasteReport) Brief() []chat.Text {
	lines := []chat.Text{r.headline()}
	if r.total.Wasted > 0 {
		lines[0] = chat.Textf("%s since they last worked, by jobs that still run", lines[0])
	}
	return append(lines, r.warnings...)
}

type wastedJSON struct {
	Cluster string `json:"cluster"`
	Job     string `json:"job"`
	User    string `json:"user"`
	Node    string `json:"node"`
	Indices []int  `json:"indices"`
	// State is parked if all of them are, and Parked has those that are.
	State       slurmstate.GPUState `json:"state"`
	Parked      []int               `json:"parked_indices"`
	IdleSeconds int64               `json:"idle_seconds"`
	Hours       float64             `json:"gpu_hours"`
}

func (w wastefulJob) json() (rows []wastedJSON) {
	use := w.cluster.Snapshot.GPUUse
	for rest := w.GPUs; len(rest) > 0; {
		end := slices.IndexFunc(rest, func(g slurmstate.HeldGPU) bool { return g.Node != rest[0].Node })
		if end < 0 {
			end = len(rest)
		}
		gpus := rest[:end]
		parked := slices.DeleteFunc(slices.Clone(gpus), func(g slurmstate.HeldGPU) bool { return g.State != slurmstate.GPUParked })
		row := wastedJSON{
			Cluster: w.cluster.Name, Job: w.Job.Label(), User: w.Job.User, Node: gpus[0].Node, Indices: phrase.GPUIndices(gpus), State: slurmstate.GPUIdle,
			Parked: phrase.GPUIndices(parked), IdleSeconds: int64(use.IdleFor(gpus).Seconds()), Hours: hundredths(use.HoursIdle(gpus)),
		}
		if len(parked) == len(gpus) {
			row.State = slurmstate.GPUParked
		}
		rows, rest = append(rows, row), rest[end:]
	}
	return rows
}

func hundredths(hours float64) float64 { return math.Round(100*hours) / 100 }

// MarshalJSON has a row for each job and node.
func (r *WasteReport) MarshalJSON() ([]byte, error) {
	rows := []wastedJSON{}
	for _, job := range r.jobs {
		rows = append(rows, job.json()...)
	}
	t := r.total
	return json.Marshal(struct {
		Wasted    []wastedJSON `json:"wasted"`
		GPUs      int          `json:"wasted_gpus"`
		Parked    int          `json:"parked_gpus"`
		Held      int          `json:"held_gpus"`
		Unknown   int          `json:"unknown_gpus"`
		Hours     float64      `json:"gpu_hours"`
		IdleAfter int64        `json:"idle_after_seconds"`
		At        time.Time    `json:"at"`
	}{rows, t.Wasted, t.Parked, t.Held, t.Unknown, hundredths(t.Hours), int64(r.idleAfter.Seconds()), r.at})
}
