package alert

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/store"
)

// progress is where a rule stands on one cluster, for one destination.
type progress struct {
	definition string
	state      state
	// stored is the state as the store has it.
	stored string
	// observedAt is zero unless the previous poll was an observation: blind time counts towards nothing.
	observedAt time.Time
}

func loadProgress(tx *store.Tx) (map[store.RuleKey]progress, error) {
	rows, err := tx.RuleStates()
	all := make(map[store.RuleKey]progress, len(rows))
	for _, row := range rows {
		all[row.RuleKey] = progress{definition: respelt(row.Definition), state: decode[state](row.State), stored: row.State}
	}
	return all, err
}

// keyOf is the name under which a cluster's rules keep their state. An outage must not be forgotten when the name changes.
func (e *Engine) keyOf(cluster string) string {
	if e.options.Nameless {
		return ""
	}
	return cluster
}

// applies gives a rule the benefit of the doubt while the only cluster's name is not yet known.
func (e *Engine) applies(rule Rule, s *condition.Survey) bool {
	return covers(rule.Condition.Cluster, s.Name) || e.options.Nameless && s.Snapshot == nil
}

func (e *Engine) observeRules(ctx context.Context, s *condition.Survey) error {
	e.stepping.Lock()
	defer e.stepping.Unlock()
	here := func(key store.RuleKey, _ progress) bool { return key.Cluster == e.keyOf(s.Name) }
	next, messages, err := e.stepRules(ctx, s)
	if err == nil {
		err = e.storeProgress(ctx, e.keyOf(s.Name), next, messages)
	}
	if err != nil {
		// This poll is lost, and may have been a blind one.
		for key, p := range e.progress {
			if here(key, p) {
				p.observedAt = time.Time{}
				e.progress[key] = p
			}
		}
		return err
	}
	maps.DeleteFunc(e.progress, here)
	maps.Copy(e.progress, next)
	return nil
}

func (e *Engine) stepRules(ctx context.Context, s *condition.Survey) (next map[store.RuleKey]progress, messages []store.Outgoing, err error) {
	var muted mutes
	err = e.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		muted, err = tx.Mutes(e.options.Clock.Trusted(s.Now))
		return err
	})
	if err != nil {
		return nil, nil, err
	}
	mutedRules, mutedNodes := muted.rules(), muted.nodesOn(s.Name)
	s = s.Muting(mutedNodes)
	next = map[store.RuleKey]progress{}
	for _, rule := range e.currentRules() {
		if !e.applies(rule, s) {
			continue
		}
		found, known := s.Observe(rule.Condition, rule.margin)
		silent := !mutedRules.of(rule.Name).Until.IsZero() || rule.quietAt(s.Now.In(e.options.Zone))
		e.logBlindness(rule, s)
		for _, to := range rule.to {
			key := store.RuleKey{Rule: rule.Name, Cluster: e.keyOf(s.Name), To: to}
			barred := e.bars(ctx, rule, s.Name, to)
			e.logBar(rule, s.Name, to, barred)
			o := observation{Finding: found, now: s.Now, silent: silent || barred, muted: mutedNodes}
			var n condition.News
			if next[key], n = e.progress[key].step(rule, o, known); n.Kind != condition.NoNews {
				messages = append(messages, e.ruleMessage(ctx, s, rule, to, n))
			}
		}
	}
	return next, messages, nil
}

func (p progress) step(rule Rule, o observation, known bool) (progress, condition.News) {
	if definition := rule.definition(); p.definition != definition {
		p = progress{definition: definition}
	}
	if !known {
		p.observedAt = time.Time{}
		return p, condition.News{}
	}
	if !p.observedAt.IsZero() {
		o.elapsed = max(0, o.now.Sub(p.observedAt))
	}
	var n condition.News
	p.state, n = step(rule.policy, p.state, o)
	p.stored, p.observedAt = p.state.stored(rule.policy), o.now
	return p, n
}

// storeProgress writes what differs, and removes the states of rules that are gone.
func (e *Engine) storeProgress(ctx context.Context, cluster string, next map[store.RuleKey]progress, messages []store.Outgoing) error {
	var rows []store.RuleState
	for key, p := range next {
		if old := e.progress[key]; p.stored != old.stored || p.stored != "" && p.definition != old.definition {
			rows = append(rows, store.RuleState{RuleKey: key, Definition: p.definition, State: p.stored})
		}
	}
	for key, old := range e.progress {
		if _, kept := next[key]; key.Cluster == cluster && !kept && old.stored != "" {
			rows = append(rows, store.RuleState{RuleKey: key})
		}
	}
	if len(rows)+len(messages) == 0 {
		return nil
	}
	return e.options.Store.Write(ctx, func(tx *store.Tx) error {
		for _, row := range rows {
			if err := tx.SaveRuleState(row); err != nil {
				return err
			}
		}
		for _, message := range messages {
			if err := tx.Enqueue(message); err != nil {
				return err
			}
		}
		return nil
	})
}

// logBlindness tells the administrator of a rule that cannot work, as with a misspelt GPU type. The poller logs outages.
func (e *Engine) logBlindness(rule Rule, s *condition.Survey) {
	if s.Snapshot == nil || s.Failure != nil || s.Snapshot.AwaitsJobs() {
		return
	}
	var cause error
	if blind := s.Blind(rule.Condition); blind != nil {
		cause = errors.New(blind.Plain(chat.Clock{}))
	}
	e.logOnce(slog.LevelWarn, fmt.Sprintf("alert %s cannot be judged on %s", rule.Name, s.Name), cause)
}

func (e *Engine) ruleMessage(ctx context.Context, s *condition.Survey, rule Rule, to chat.Destination, n condition.News) store.Outgoing {
	message := e.announce(ctx, s, rule.Condition, to, n)
	message.Origin, message.Opens = rule.origin(s.Name), n.Kind == condition.Fired
	rule.callFor(&message, n)
	source := chat.Textf("alert %s", rule.Name)
	if n.Kind == condition.Repeated {
		source = chat.Textf("%s, reminder", source)
	}
	message.Reply.Footer = footer(s, source)
	if n.Kind == condition.Fired && message.Premise != nil {
		message.Premise.Rule = rule.Name
	}
	return message
}
