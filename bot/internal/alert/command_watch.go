package alert

import (
	"cmp"
	"context"
	"slices"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// plan is a watch that is ready to be stored.
type plan struct {
	watch store.Watch
	// states holds, by cluster, what is already so and therefore no news.
	states  map[string]string
	promise chat.Text
	notes   []chat.Text
}

func (e *Engine) watch(ctx context.Context, asker chat.User, q command.Watch, cluster string, facts answer.Facts) (answer.Result, error) {
	if q.Condition != nil {
		cluster = cmp.Or(q.Condition.Cluster, cluster)
	}
	named := len(facts.Clusters)
	facts.Clusters = slices.DeleteFunc(slices.Clone(facts.Clusters), func(c answer.Cluster) bool { return !covers(cluster, c.Name) })
	if len(facts.Clusters) == 0 && named > 0 {
		return answer.Fail(answer.NotFound, chat.Textf("There is no cluster %s.", cluster)), nil
	}
	if q.Condition == nil || q.Condition.Subject != command.Unreachable {
		facts.Clusters = slices.DeleteFunc(facts.Clusters, func(c answer.Cluster) bool { return c.Snapshot == nil })
	}
	var p plan
	var instead answer.Result
	switch {
	case len(facts.Clusters) == 0:
		instead = answer.Fail(answer.Unreadable, chat.Textf("I have nothing from Slurm yet, so I cannot set that watch."),
			chat.Textf("Ask again in a moment."))
	case q.Condition != nil:
		p, instead = e.planCondition(*q.Condition, cluster, facts)
	case q.MyJobs:
		p, instead = planMyJobs(cluster, facts)
	case len(q.Nodes) > 0:
		p, instead = e.planNodes(q.Nodes, cluster, facts)
	default:
		p, instead = planJob(q.Job, facts)
	}
	if instead != nil {
		return instead, nil
	}
	p.watch.Owner = asker.DM()
	return e.storePlan(ctx, p)
}

func (e *Engine) planCondition(c command.Condition, cluster string, facts answer.Facts) (plan, answer.Result) {
	c.Cluster = cluster
	nodes := slices.Concat(c.Nodes, c.Want.RequiredNodes)
	if missing := answer.Missing(facts, cmp.Or(c.GPUType, c.Want.GPUType), cmp.Or(c.Partition, c.Want.Partition), nodes); missing != nil {
		return plan{}, missing
	}
	if len(c.Want.Unjudged) > 0 {
		return plan{}, answer.Fail(answer.Refused, chat.Textf("I cannot judge `%s`, so I could never tell you.", c.Want.Unjudged[0]),
			chat.Textf("Leave it out and ask again."))
	}
	expires := facts.Now.Add(e.options.Watches.Expire)
	p := plan{
		watch:   store.Watch{Kind: store.WatchCondition, Target: c.String(), Cluster: cluster, Expires: expires},
		promise: chat.Textf("I will message you once when `%s`", c),
	}
	if c.Subject == command.RequestFits {
		p.promise = chat.Textf("I will message you once when there is room for %s", command.FitWords(c.Want))
	}
	var hopeless chat.Text
	for _, known := range facts.Clusters {
		s := e.survey(known.Cluster, facts.Now)
		if o, _ := s.observe(c, 0); o.holds {
			already := notice{reply: s.describe(c, news{kind: fired, added: o.members})}
			already.Message, already.reply.Footer = already.reply.Headline.Plain(chat.Clock{}), chat.Quote(s.Name)
			already.reply.Addf("That is true already, so I have set no watch.")
			return plan{}, already
		}
		if why := s.hopeless(c); why != nil {
			hopeless = why
		} else {
			p.notes = append(p.notes, onCluster(facts, s.Name, s.standing(c)))
		}
	}
	if len(p.notes) == 0 {
		return plan{}, answer.Fail(answer.Refused, chat.Textf("That can never come true, so I have set no watch."), hopeless)
	}
	p.notes = append(p.notes, chat.Textf("The watch expires at %s.", expires))
	return p, nil
}

// hopeless says why a condition cannot come true on this cluster, or nothing if it can.
func (s *survey) hopeless(c command.Condition) chat.Text {
	r := s.measure(c)
	switch {
	case r.absent:
		return chat.Textf("On %s, %s.", s.Name, r.blind)
	case c.Subject == command.RequestFits && r.blind == nil && s.Snapshot.Fit(c.Want, s.now).Never:
		why := chat.Textf("It would not fit even if %s were idle; `%s` says why.", s.Name, c)
		if c.Want.GPUs < 2 || c.Want.Nodes > 1 {
			return why
		}
		anywhere := command.Condition{Subject: command.FreeGPUCount, GPUType: c.Want.GPUType, Count: c.Want.GPUs}
		if s.hopeless(anywhere) != nil {
			return why
		}
		return chat.Textf("%s That is for one node: `watch %s` counts over several.", why, anywhere)
	case c.Subject == command.RequestFits || !offersCapacity(c) || r.blind != nil:
		return nil
	}
	most := 0
	for part := range s.supplies(c) {
		if c.OnOneNode {
			most = max(most, part.installed)
		} else {
			most += part.installed
		}
	}
	if most < c.Count {
		return chat.Textf("%s has at most %d %s%s.", s.Name, most, resource(c, most), whereabouts(c))
	}
	return nil
}

// onCluster names the cluster where there are several.
func onCluster(facts answer.Facts, cluster string, line chat.Text) chat.Text {
	if len(facts.Clusters) > 1 {
		return chat.Textf("%s: %s", cluster, line)
	}
	return line
}

func (e *Engine) planNodes(names []string, cluster string, facts answer.Facts) (plan, answer.Result) {
	if missing := answer.Missing(facts, "", "", names); missing != nil {
		return plan{}, missing
	}
	p := plan{
		watch:   store.Watch{Kind: store.WatchNodes, Target: slurmstate.CompressHostlist(names), Cluster: cluster},
		promise: chat.Textf("I will message you whenever %s goes out of service or comes back", hostlist(names)),
		states:  map[string]string{},
	}
	c, rules := nodeSubscription(names)
	for _, known := range facts.Clusters {
		// The last snapshot serves even if Slurm is failing now: it is what the asker knows.
		s := e.survey(slurmstate.Cluster{Name: known.Name, Snapshot: known.Snapshot}, facts.Now)
		o, seen := s.observe(c, 0)
		if !seen {
			continue
		}
		present, _ := step(rules, state{}, o)
		p.states[s.Name] = present.stored(rules)
		now := s.standing(c)
		if node := s.Snapshot.Node(names[0]); len(names) == 1 {
			now = chat.Textf("It is now %s", s.trouble(c.Subject, node))
		}
		p.notes = append(p.notes, onCluster(facts, s.Name, now))
	}
	return p, nil
}

func planJob(id slurmstate.JobID, facts answer.Facts) (plan, answer.Result) {
	var plans []plan
	var ended, failure chat.Text
	for _, c := range facts.Clusters {
		if c.Lookup.Failure != nil {
			failure = chat.Textf("%s cannot be asked: %.200s", c.Name, c.Lookup.Failure)
		}
		records := pointers(c.Lookup.Jobs)
		if len(records) == 0 {
			continue
		}
		f, event := follow(startFollowing(records), id, records, true, facts.Now)
		f.Private = c.Snapshot.Queue.Coverage == slurmstate.OwnJobs
		n := jobNews{event, id, f, records}
		if event == jobEnded || c.Lookup.Forgotten {
			ended = onCluster(facts, c.Name, n.headline(facts.Now))
			continue
		}
		plans = append(plans, plan{
			watch:   store.Watch{Kind: store.WatchJob, Target: id.String(), Cluster: c.Name},
			states:  map[string]string{c.Name: encode(jobsState{Jobs: map[string]followed{id.String(): f}})},
			promise: n.promise(),
			notes:   []chat.Text{onCluster(facts, c.Name, n.presently())},
		})
	}
	switch {
	case len(plans) == 1:
		return plans[0], nil
	case len(plans) > 1:
		return plan{}, answer.Fail(answer.NotUnderstood, chat.Textf("Several clusters have a job %s.", id),
			chat.Textf("Say which, as in `watch job %s on %s`.", id, plans[0].watch.Cluster))
	case ended != nil:
		return plan{}, newNotice(ended, chat.Textf("It is over already, so I have set no watch."))
	case failure != nil:
		return plan{}, answer.Fail(answer.Unreadable, chat.Textf("I cannot look up job %s, so I have set no watch.", id), failure)
	}
	return plan{}, answer.Fail(answer.NotFound, chat.Textf("I can see no job %s, so I have set no watch.", id),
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
	if n.isArray() {
		jobs := make([]slurmstate.Job, len(n.records))
		for i, job := range n.records {
			jobs[i] = *job
		}
		return chat.Textf("%s has %s", n.title(), answer.ArrayCounts(jobs))
	}
	return chat.Textf("%s %s", n.title(), answer.JobOutcome(n.telling()))
}

func planMyJobs(cluster string, facts answer.Facts) (plan, answer.Result) {
	p := plan{
		watch:   store.Watch{Kind: store.WatchMyJobs, Cluster: cluster},
		promise: chat.Textf("I will message you when any of your jobs starts, nears its time limit or ends"),
		states:  map[string]string{},
	}
	for _, c := range facts.Clusters {
		if c.Login == "" {
			continue
		}
		r := &roll{queue: c.Snapshot.Queue, now: facts.Now}
		if r.queue.Coverage != slurmstate.AllJobs && len(r.jobsOf(c.Login)) == 0 {
			p.notes = append(p.notes, answer.JobsCaveat(c))
			continue
		}
		present, _ := r.advance(jobsState{Login: c.Login})
		p.states[c.Name] = encode(present)
		p.notes = append(p.notes, chat.Textf("That is every job of %s on %s, now and later.", c.Login, c.Name))
	}
	switch {
	case len(p.states) > 0:
		return p, nil
	case len(p.notes) > 0:
		return plan{}, answer.Fail(answer.Unreadable, chat.Textf("I cannot list your jobs, so I have set no watch."), p.notes...)
	}
	return plan{}, answer.Fail(answer.Refused, chat.Textf("I do not know which jobs are yours."), chat.Textf("Say `i am LOGIN` first."))
}

// storePlan answers a repeated request with the watch that the first one made.
func (e *Engine) storePlan(ctx context.Context, p plan) (result answer.Result, err error) {
	err = e.options.Store.Write(ctx, func(tx *store.Tx) error {
		others, err := tx.WatchesOf(p.watch.Owner)
		if err != nil {
			return err
		}
		var id int64
		if at := slices.IndexFunc(others, p.repeats); at >= 0 {
			id, err = others[at].ID, p.renew(tx, others[at].ID)
		} else if limit := e.options.Watches.PerUser; len(others) >= limit {
			result = answer.Fail(answer.Refused, chat.Textf("You have %d %s, which is the limit.", limit, chat.Plural(limit, "watch", "watches")),
				chat.Textf("`watches` lists them, and `unwatch` ends one."))
			return nil
		} else {
			id, err = p.add(tx)
		}
		done := newNotice(p.promise, p.notes...)
		done.Watch, done.reply.Footer = id, chat.Textf("watch %d", id)
		done.reply.Offer("Stop watching", unwatchWords(id))
		result = done
		return err
	})
	return result, err
}

func (p plan) repeats(other store.Watch) bool {
	return other.Kind == p.watch.Kind && other.Target == p.watch.Target && other.Cluster == p.watch.Cluster
}

func (p plan) add(tx *store.Tx) (int64, error) {
	id, err := tx.AddWatch(p.watch)
	if err != nil {
		return 0, err
	}
	return id, p.saveStates(tx, id)
}

// renew keeps the promise that the reply makes, which may have a later expiry, another login or another job of that id.
func (p plan) renew(tx *store.Tx, id int64) error {
	if !p.watch.Expires.IsZero() {
		return tx.ExtendWatch(id, p.watch.Expires)
	}
	return p.saveStates(tx, id)
}

func (p plan) saveStates(tx *store.Tx, id int64) error {
	for cluster, present := range p.states {
		if err := tx.SaveWatchState(id, cluster, present); err != nil {
			return err
		}
	}
	return nil
}
