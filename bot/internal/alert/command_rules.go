package alert

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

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
	// several is set where lines must name their cluster.
	several bool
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

// listRules goes by the store and the facts alone, so that it also works beside the daemon.
func (e *Engine) listRules(ctx context.Context, facts answer.Facts) (answer.Result, error) {
	var stored map[store.RuleKey]progress
	var mutes map[string]time.Time
	err := e.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		if stored, err = loadProgress(tx); err == nil {
			mutes, err = tx.Mutes(facts.Now)
		}
		return err
	})
	list := ruleList{Alerts: []ruleRow{}, several: len(facts.Clusters) > 1}
	for _, cluster := range facts.Clusters {
		s := e.survey(cluster.Cluster, facts.Now)
		for _, rule := range e.currentRules() {
			if !e.applies(rule, s) {
				continue
			}
			o, known := s.observe(rule.Condition, rule.margin)
			holds := slurmstate.KnownIf(o.holds, known)
			current := rule.furthest(stored, e.keyOf(s.Name))
			list.Alerts = append(list.Alerts, ruleRow{
				Name: rule.Name, Cluster: s.Name, When: rule.Condition.String(), State: current.phase(holds), Holds: holds,
				LastPosted: slurmstate.UnlessZero(current.ToldAt), MutedUntil: slurmstate.UnlessZero(mutes[rule.Name]),
				Quiet: rule.quietAt(facts.Now.In(e.options.Zone)), standing: s.standing(rule.Condition),
			})
		}
	}
	order := []phase{phaseFiring, phasePending, phaseRearming, phaseArmed}
	slices.SortStableFunc(list.Alerts, func(a, b ruleRow) int { return slices.Index(order, a.State) - slices.Index(order, b.State) })
	return list, err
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

// Reply implements answer.Result.
func (l ruleList) Reply(page chat.Page) chat.Reply {
	if len(l.Alerts) == 0 {
		reply := chat.Reply{Headline: chat.Textf("No alerts are configured")}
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

func (e *Engine) mute(ctx context.Context, asker chat.User, q command.Mute, now time.Time) (answer.Result, error) {
	rule := findRule(e.currentRules(), q.Rule)
	if rule == nil {
		return e.noSuchRule(q.Rule), nil
	}
	until := now.Add(q.For)
	if err := e.options.Store.Write(ctx, func(tx *store.Tx) error { return tx.Mute(rule.Name, until) }); err != nil {
		return nil, err
	}
	e.options.Log.Info("alert muted", "alert", rule.Name, "until", until, "by", asker.String())
	return newNotice(chat.Textf("%s is muted until %s", rule.Name, until),
		chat.Textf("What is still news then will be posted. `unmute %s` ends this sooner.", rule.Name)), nil
}

func (e *Engine) unmute(ctx context.Context, asker chat.User, q command.Unmute, now time.Time) (answer.Result, error) {
	rule := findRule(e.currentRules(), q.Rule)
	if rule == nil && q.Rule != "" {
		return e.noSuchRule(q.Rule), nil
	}
	var ended []string
	err := e.options.Store.Write(ctx, func(tx *store.Tx) error {
		mutes, err := tx.Mutes(now)
		for _, name := range slices.Sorted(maps.Keys(mutes)) {
			if err == nil && (rule == nil || rule.Name == name) {
				ended, err = append(ended, name), tx.Unmute(name)
			}
		}
		return err
	})
	switch {
	case err != nil:
		return nil, err
	case len(ended) == 0 && rule != nil:
		return newNotice(chat.Textf("%s was not muted", rule.Name)), nil
	case len(ended) == 0:
		return newNotice(chat.Textf("No alert was muted")), nil
	}
	e.options.Log.Info("alerts unmuted", "alerts", ended, "by", asker.String())
	return newNotice(chat.Textf("%s %s no longer muted", strings.Join(ended, ", "), chat.Plural(len(ended), "is", "are"))), nil
}

func (e *Engine) noSuchRule(name string) answer.Result {
	var names []string
	for _, rule := range e.currentRules() {
		names = append(names, rule.Name)
	}
	advice := chat.Textf("None is configured.")
	if nearest := slurmstate.NearestName(name, names); nearest != "" {
		advice = chat.Textf("The nearest name is `%s`, and `alerts` lists them all.", nearest)
	}
	return answer.Fail(answer.NotFound, chat.Textf("There is no alert %s.", name), advice)
}
