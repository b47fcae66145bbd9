package alert

import (
	"cmp"
	"context"
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Watch asks for a DM when something happens. Exactly one of its parts is set.
type Watch struct {
	Keeper
	Condition *condition.Condition
	Job       slurmstate.JobID
	MyJobs    bool
	Nodes     []string
}

func (q Watch) Kind() question.Kind {
	return question.Kind{
		Name: "watch", Usage: "watch REQUEST | CONDITION | job ID | my jobs | node NAME", Summary: "Get a DM when something happens",
		Examples: []string{"watch 4 {type}", "watch job {job}", "watch my jobs", "watch node {node}", "watch free {type} >= 8"},
		Traits:   question.Personal | question.Changes, Common: 7,
		Words: condition.Words(), Match: grammar.Says(grammar.Watch),
		Menu: question.Menu("watch", "watch", chat.Option{Name: "what", Description: "4 a100, job 61, my jobs or node NAME", Required: true}),
		Read: q.read,
	}
}

func (q Watch) read(s *grammar.Sentence) question.Request {
	s.Take(grammar.Watch, grammar.When)
	switch {
	case s.HasJobID() && !s.HasWant() && !s.Has(grammar.Above, grammar.Below, grammar.AtLeast, grammar.AtMost, grammar.Free,
		grammar.Pending, grammar.Down, grammar.Drained):
		s.Take(grammar.Mine, grammar.Start, grammar.End, grammar.Running, grammar.Back)
		return Watch{Keeper: q.Keeper, Job: s.JobID()}
	case s.Has(grammar.Mine) && s.Take(grammar.Job):
		s.Take(grammar.Mine, grammar.Start, grammar.End, grammar.Running)
		return Watch{Keeper: q.Keeper, MyJobs: true}
	case s.NamesNodes() && !s.HasWant() && !s.Has(grammar.GPU, grammar.CPU, grammar.Free, grammar.Fit) && !s.HasName(s.Known.IsGPUType):
		s.Take(grammar.Node, grammar.Back, grammar.Up, grammar.Down, grammar.Drained)
		return Watch{Keeper: q.Keeper, Nodes: s.Nodes(true)}
	}
	c := condition.Read(s)
	return Watch{Keeper: q.Keeper, Condition: &c}
}

func (q Watch) Needs() facts.Needs { return facts.Needs{Nodes: true, Queue: true, Job: q.Job} }

func (q Watch) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, func(ctx context.Context, e *Engine) (question.Result, error) {
		return e.watch(ctx, asker, q, given)
	})
}

func (e *Engine) watch(ctx context.Context, asker question.Asker, q Watch, given facts.Facts) (question.Result, error) {
	cluster := asker.Cluster
	if q.Condition != nil {
		cluster = cmp.Or(q.Condition.Cluster, cluster)
	}
	named := len(given.Clusters)
	given.Clusters = slices.DeleteFunc(slices.Clone(given.Clusters), func(c facts.Cluster) bool { return !covers(cluster, c.Name) })
	if len(given.Clusters) == 0 && named > 0 {
		return question.Fail(question.NotFound, chat.Textf("There is no cluster %s.", cluster)), nil
	}
	if q.Condition == nil || q.Condition.Subject != condition.Unreachable {
		given.Clusters = slices.DeleteFunc(given.Clusters, func(c facts.Cluster) bool { return c.Snapshot == nil })
	}
	var p plan
	var instead question.Result
	switch {
	case len(given.Clusters) == 0:
		instead = question.Fail(question.Unreadable, chat.Textf("I have nothing from Slurm yet, so I cannot set that watch."),
			chat.Textf("Ask again in a moment."))
	case !q.MyJobs && q.Job.Number == 0 && !slices.ContainsFunc(given.Clusters,
		func(c facts.Cluster) bool { return !c.Hidden.Any(facts.HiddenNodes) }):
		instead = question.NodesArePrivate()
	case q.Condition != nil && q.Condition.Account != "" && !seesAllAccounts(asker, given):
		instead = question.Fail(question.Refused, chat.Textf("An account's totals are private here, so only operators may watch one, by asking in private."),
			chat.Textf("`watch my jobs` follows your own."))
	case q.Condition != nil:
		p, instead = e.planCondition(ctx, *q.Condition, cluster, given)
	case q.MyJobs:
		p, instead = planMyJobs(cluster, given)
	case len(q.Nodes) > 0:
		p, instead = e.planNodes(q.Nodes, cluster, given)
	default:
		p, instead = planJob(q.Job, given)
	}
	if instead != nil {
		return instead, nil
	}
	p.watch.Owner = asker.User.DM()
	return e.storePlan(ctx, p)
}

func (e *Engine) planCondition(ctx context.Context, c condition.Condition, cluster string, given facts.Facts) (plan, question.Result) {
	c.Cluster = cluster
	if missing := c.Missing(given); missing != nil {
		return plan{}, missing
	}
	if len(c.Want.Unjudged) > 0 {
		return plan{}, question.Fail(question.Refused, chat.Textf("I cannot judge `%s`, so I could never tell you.", c.Want.Unjudged[0]),
			chat.Textf("Leave it out and ask again."))
	}
	expires := given.Now.Add(e.options.Watches.Expire)
	p := plan{
		watch:   store.Watch{Kind: store.WatchCondition, Target: c.String(), Cluster: cluster, Expires: expires},
		promise: chat.Textf("I will message you once when `%s`", c),
	}
	if c.Subject == condition.RequestFits {
		p.promise = chat.Textf("I will message you once when there is room for %s", grammar.FitPhrase(c.Want))
	}
	var hopeless chat.Text
	for _, known := range given.Clusters {
		s, unknownLimits := e.surveysFor(ctx, known, given.Now)(c), chat.Text(nil)
		if c.Subject == condition.RequestFits {
			st := known.Standing()
			s, unknownLimits = s.For(st), phrase.LimitsUnknown(known, st)
			if st.State == slurmstate.LimitsKnown {
				p.promise = chat.Textf("I will message you once when there is room for %s within your limits", grammar.FitPhrase(c.Want))
			}
		}
		if o, _ := s.Observe(c, 0); o.Holds {
			already := question.Notice{Said: s.Describe(c, condition.News{Kind: condition.Fired, Added: o.Members})}
			already.Message, already.Said.Footer = already.Said.Headline.Plain(chat.Clock{}), chat.Quote(s.Name)
			already.Said.Addf("That is true already, so I have set no watch.")
			return plan{}, already
		}
		if why := s.Hopeless(c); why != nil {
			hopeless = why
		} else {
			p.notes = append(p.notes, phrase.Labelled(phrase.ClusterLabel(known, given), s.Standing(c)))
			if len(unknownLimits) > 0 {
				p.notes = append(p.notes, chat.Textf("For as long as I do not know your limits, I go by the hardware alone. %s", unknownLimits))
			}
		}
	}
	if len(p.notes) == 0 {
		return plan{}, question.Fail(question.Refused, chat.Textf("That can never come true, so I have set no watch."), hopeless)
	}
	p.notes = append(p.notes, chat.Textf("The watch expires at %s.", expires))
	return p, nil
}

func (e *Engine) planNodes(names []string, cluster string, given facts.Facts) (plan, question.Result) {
	if missing := question.Missing(given, "", "", names); missing != nil {
		return plan{}, missing
	}
	p := plan{
		watch:   store.Watch{Kind: store.WatchNodes, Target: slurmstate.CompressHostlist(names), Cluster: cluster},
		promise: chat.Textf("I will message you whenever %s goes out of service or comes back", phrase.Hosts(names)),
		states:  map[string]string{},
	}
	c, rules := nodeSubscription(names)
	for _, known := range given.Clusters {
		// The last snapshot serves even if Slurm is failing now: it is what the asker knows.
		s := e.survey(slurmstate.Cluster{Name: known.Name, Snapshot: known.Snapshot}, given.Now)
		found, seen := s.Observe(c, 0)
		if !seen {
			continue
		}
		present, _ := step(rules, state{}, observation{Finding: found, now: s.Now})
		p.states[s.Name] = present.stored(rules)
		now := s.Standing(c)
		if node := s.Snapshot.Node(names[0]); len(names) == 1 {
			now = chat.Textf("It is now %s", phrase.BareCondition(node))
		}
		p.notes = append(p.notes, phrase.Labelled(phrase.ClusterLabel(known, given), now))
	}
	return p, nil
}

func planJob(id slurmstate.JobID, given facts.Facts) (plan, question.Result) {
	var plans []plan
	var ended, failure chat.Text
	for _, c := range given.Clusters {
		if c.Lookup.Failure != nil {
			failure = chat.Textf("%s cannot be asked: %.200s", c.Name, c.Lookup.Failure)
		}
		records := pointers(c.Lookup.Jobs)
		if len(records) == 0 {
			continue
		}
		f, event := follow(startFollowing(records), id, records, true, given.Now)
		f.Private, f.AsOf = c.Snapshot.Queue.Coverage == slurmstate.OwnJobs, max(0, c.Lookup.At.Unix())
		n := jobNews{event: event, id: id, job: f, records: records}
		newRoll(c.Snapshot, given.Now).judgeStart(&n)
		if event == jobEnded || c.Lookup.Forgotten {
			ended = phrase.Labelled(phrase.ClusterLabel(c, given), n.headline(given.Now))
			continue
		}
		plans = append(plans, plan{
			watch:   store.Watch{Kind: store.WatchJob, Target: id.String(), Cluster: c.Name},
			states:  map[string]string{c.Name: encode(jobsState{Jobs: map[string]followed{id.String(): n.job}})},
			promise: n.promise(),
			notes:   []chat.Text{phrase.Labelled(phrase.ClusterLabel(c, given), n.presently())},
		})
	}
	switch {
	case len(plans) == 1:
		return plans[0], nil
	case len(plans) > 1:
		return plan{}, question.Fail(question.NotUnderstood, chat.Textf("Several clusters have a job %s.", id),
			chat.Textf("Say which, as in `watch job %s on %s`.", id, plans[0].watch.Cluster))
	case ended != nil:
		return plan{}, question.NewNotice(ended, chat.Textf("It is over already, so I have set no watch."))
	case failure != nil:
		return plan{}, question.Fail(question.Unreadable, chat.Textf("I cannot look up job %s, so I have set no watch.", id), failure)
	}
	return plan{}, question.Fail(question.NotFound, chat.Textf("I can see no job %s, so I have set no watch.", id),
		chat.Textf("`my jobs` lists yours."))
}

func (n jobNews) promise() chat.Text {
	switch {
	case n.isArray() && n.job.Started:
		return chat.Textf("I will sum up array %s when its last task ends", n.id)
	case n.isArray():
		return chat.Textf("I will message you when array %s starts, and sum it up when its last task ends", n.id)
	case n.job.Started:
		return chat.Textf("I will message you when job %s nears its time limit or ends", n.id)
	}
	return chat.Textf("I will message you when job %s starts, nears its time limit or ends", n.id)
}

func (n jobNews) presently() chat.Text {
	if n.event == jobStuck {
		return chat.Textf("As it is, %s can never start: %s", n.id, n.whyStuck())
	}
	if n.isArray() {
		return chat.Textf("%s has %s", n.title(), phrase.ArrayCounts(slurmstate.Copies(n.records)))
	}
	return chat.Textf("%s %s", n.title(), phrase.JobOutcome(n.telling()))
}

func planMyJobs(cluster string, given facts.Facts) (plan, question.Result) {
	p := plan{
		watch:   store.Watch{Kind: store.WatchMyJobs, Cluster: cluster},
		promise: chat.Textf("I will message you when any of your jobs starts, nears its time limit or ends"),
		states:  map[string]string{},
	}
	for _, c := range given.Clusters {
		if c.Login == "" {
			continue
		}
		if c.Snapshot != nil && c.Snapshot.GPUUse != nil {
			p.promise = chat.Textf("I will message you when any of your jobs starts, leaves GPUs idle, nears its time limit or ends")
		}
		r := newRoll(c.Snapshot, given.Now)
		if r.queue.Coverage != slurmstate.AllJobs && len(r.jobsOf(c.Login)) == 0 {
			p.notes = append(p.notes, phrase.JobsCaveat(c))
			continue
		}
		present, events := r.advance(jobsState{Login: c.Login})
		p.states[c.Name] = encode(present)
		p.notes = append(p.notes, chat.Textf("That is every job of %s on %s, now and later.", c.Login, c.Name))
		if events = slices.DeleteFunc(events, func(n jobNews) bool { return n.event != jobStuck }); len(events) > 0 {
			p.notes = append(p.notes, chat.Textf("%s can never start already; `my jobs` shows which.", chat.Count(len(events), "job")))
		}
	}
	switch {
	case len(p.states) > 0:
		return p, nil
	case len(p.notes) > 0:
		return plan{}, question.Fail(question.Unreadable, chat.Textf("I cannot list your jobs, so I have set no watch."), p.notes...)
	}
	return plan{}, question.Fail(question.Refused, chat.Textf("I do not know which jobs are yours."), chat.Textf("Say `i am LOGIN` first."))
}
