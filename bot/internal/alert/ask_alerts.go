package alert

import (
	"cmp"
	"context"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Alerts asks for each rule's state.
type Alerts struct{ Keeper }

func (q Alerts) Kind() question.Kind {
	return question.Kind{
		Name: "alerts", Usage: "alerts", Summary: "Each alert rule's state", Examples: []string{"alerts"},
		Match: grammar.Says(grammar.Alerts),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Alerts, grammar.Running)
			return q
		},
	}
}

// phase is where a rule stands, as `alerts` puts it.
type phase string

const (
	phaseFiring   phase = "firing"
	phaseRearming phase = "re-arming" // it has fired, and its condition no longer holds
	phasePending  phase = "pending"   // its condition holds, but has not yet for long enough
	phaseArmed    phase = "armed"
)

// ruleList is the result of `alerts`.
type ruleList struct {
	Alerts []ruleRow `json:"alerts"`
	// Faults is what keeps the running bot from judging or posting them.
	Faults []faultRow `json:"faults,omitempty"`
	// several is set where lines must name their cluster.
	several bool
}

type faultRow struct {
	Kind    health.Kind `json:"kind"`
	Message string      `json:"message"`
	line    chat.Text
}

type ruleRow struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	When    string `json:"when"`
	State   phase  `json:"state"`
	// Holds is unknown while the cluster cannot be read.
	Holds      slurmstate.Optional[bool]      `json:"holds"`
	LastPosted slurmstate.Optional[time.Time] `json:"last_posted"`
	MutedUntil slurmstate.Optional[time.Time] `json:"muted_until"`
	Quiet      bool                           `json:"quiet"`
	standing   chat.Text
}

func (Alerts) Needs() facts.Needs { return facts.Needs{Nodes: true} }

func (q Alerts) Do(ctx context.Context, _ question.Asker, given facts.Facts) question.Result {
	return q.consult(ctx, func(ctx context.Context, e *Engine) (question.Result, error) { return e.listRules(ctx, given) })
}

// listRules goes by the store and the facts alone, so that it also works beside the daemon.
func (e *Engine) listRules(ctx context.Context, given facts.Facts) (question.Result, error) {
	var stored map[store.RuleKey]progress
	var mutes, posts map[string]time.Time
	err := e.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		if stored, err = loadProgress(tx); err != nil {
			return err
		}
		if mutes, err = tx.Mutes(e.options.Clock.Trusted(given.Now)); err != nil {
			return err
		}
		posts, err = tx.LastPosts()
		return err
	})
	list := ruleList{Alerts: []ruleRow{}, Faults: e.faults(), several: len(given.Clusters) > 1}
	if err != nil && len(list.Faults) > 0 { // a store that cannot be written may not be readable either, and the fault says why
		failure := question.Fail(question.Unreadable, chat.Textf("I cannot read the rules' states just now."))
		for _, fault := range list.Faults {
			failure = failure.Adding(chat.Textf("⚠ %s.", fault.line))
		}
		return failure, nil
	}
	for _, cluster := range given.Clusters {
		s := e.survey(cluster.Cluster, given.Now)
		for _, rule := range e.currentRules() {
			if !e.applies(rule, s) {
				continue
			}
			o, known := s.Observe(rule.Condition, rule.margin)
			holds := slurmstate.KnownIf(o.Holds, known)
			current := rule.furthest(stored, e.keyOf(s.Name))
			var posted time.Time
			if !current.ToldAt.IsZero() {
				// An upgraded store knows a cluster that takes its name from Slurm only by its key.
				posted = cmp.Or(posts[rule.origin(s.Name)], posts[rule.origin(e.keyOf(s.Name))]).UTC()
			}
			list.Alerts = append(list.Alerts, ruleRow{
				Name: rule.Name, Cluster: s.Name, When: rule.Condition.String(), State: current.phase(holds), Holds: holds,
				LastPosted: slurmstate.UnlessZero(posted), MutedUntil: slurmstate.UnlessZero(mutes[rule.Name]),
				Quiet: rule.quietAt(given.Now.In(e.options.Zone)), standing: s.Standing(rule.Condition),
			})
		}
	}
	order := []phase{phaseFiring, phasePending, phaseRearming, phaseArmed}
	slices.SortStableFunc(list.Alerts, func(a, b ruleRow) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	return list, err
}

func (e *Engine) faults() (rows []faultRow) {
	if e.options.Faults == nil {
		return nil
	}
	faults, err := e.options.Faults()
	if err != nil {
		line := chat.Textf("I cannot tell whether the running bot is well: %s", err)
		return []faultRow{{health.Store, line.Plain(chat.Clock{}), line}}
	}
	for _, f := range faults {
		rows = append(rows, faultRow{f.Kind, f.Headline().Plain(chat.Clock{}), f.Headline()})
	}
	return rows
}

func (l ruleList) addFaults(reply *chat.Reply) {
	for _, f := range l.Faults {
		reply.Addf("⚠ %s.", f.line)
	}
}

// furthest is the state of a destination for which the rule has fired, if there is one.
func (r Rule) furthest(stored map[store.RuleKey]progress, cluster string) (furthest state) {
	for _, to := range r.to {
		if p := stored[store.RuleKey{Rule: r.Name, Cluster: cluster, To: to}]; p.definition == r.definition() && !furthest.On {
			furthest = p.state
		}
	}
	return furthest
}

func (s state) phase(holds slurmstate.Optional[bool]) phase {
	switch {
	case s.On && holds.Or(!s.Turning):
		return phaseFiring
	case s.On:
		return phaseRearming
	case holds.Or(s.Turning):
		return phasePending
	}
	return phaseArmed
}

func (l ruleList) Reply(page chat.Page) chat.Reply {
	if len(l.Alerts) == 0 {
		reply := chat.Reply{Headline: chat.Textf("No alerts are configured")}
		l.addFaults(&reply)
		reply.Addf("An administrator can add them to the config. For a message of your own, try `watch 4 a100`.")
		return reply
	}
	firing := 0
	for _, row := range l.Alerts {
		if row.State == phaseFiring {
			firing++
		}
	}
	reply := chat.Reply{Headline: chat.Textf("Alerts firing: %d of %d", firing, len(l.Alerts))}
	l.addFaults(&reply)
	reply.AddLines(len(l.Alerts), page, func(i int) chat.Text { return l.Alerts[i].line(l.several) })
	return reply
}

func (r ruleRow) line(withCluster bool) chat.Text {
	name := chat.Quote(r.Name)
	if withCluster {
		name = chat.Textf("%s on %s", r.Name, r.Cluster)
	}
	parts := []chat.Text{chat.Textf("%s", r.State)}
	if r.LastPosted.Known {
		parts = append(parts, chat.Textf("posted %s", r.LastPosted.Value))
	}
	if r.MutedUntil.Known {
		parts = append(parts, chat.Textf("muted until %s", r.MutedUntil.Value))
	} else if r.Quiet {
		parts = append(parts, chat.Textf("in quiet hours"))
	}
	return chat.Textf("%s (`%s`): %s. %s.", name, r.When, chat.Join(parts, ", "), r.standing)
}
