package alert

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Mute silences a rule for a time.
type Mute struct {
	Keeper
	Rule string
	For  time.Duration
}

func (q Mute) Kind() question.Kind {
	return question.Kind{
		Name: "mute", Usage: "mute RULE [TIME]", Summary: "Silence an alert rule, for an hour unless you say",
		Examples: []string{"mute v100s-free 2h"}, Traits: question.Personal | question.Changes | question.Admin,
		Words: grammar.Words{"mute": "mute,silence,snooze"},
		Match: grammar.Says("mute"),
		Read: func(s *grammar.Sentence) question.Request {
			s.TakeFirst(grammar.Means("mute"))
			q.Rule, q.For = takeRuleName(s), s.Duration(time.Hour)
			if q.Rule == "" {
				s.Fail(chat.Textf("Which rule? `alerts` lists them."))
			}
			return q
		},
	}
}

// Unmute ends a Mute; of every rule if none is named.
type Unmute struct {
	Keeper
	Rule string
}

func (q Unmute) Kind() question.Kind {
	return question.Kind{
		Name: "unmute", Usage: "unmute [RULE]", Summary: "Let one rule post again, or all of them",
		Examples: []string{"unmute v100s-free"}, Traits: question.Personal | question.Changes | question.Admin,
		Words: grammar.Words{"unmute": "unmute"},
		Match: grammar.Says("unmute"),
		Read: func(s *grammar.Sentence) question.Request {
			s.TakeFirst(grammar.Means("unmute"))
			defer s.Take(grammar.Alerts)
			return Unmute{Keeper: q.Keeper, Rule: takeRuleName(s)}
		},
	}
}

// takeRuleName takes the one word that is left, whatever it is: a rule can be called "down".
func takeRuleName(s *grammar.Sentence) string {
	return s.TakeVerbatim(func(t *grammar.Token) bool {
		return t.Kind != grammar.DurationToken && t.Concept != grammar.All && t.Concept != grammar.Alerts
	})
}

func (q Mute) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, func(ctx context.Context, e *Engine) (question.Result, error) {
		return e.mute(ctx, asker.User, q, given.Now)
	})
}

func (e *Engine) mute(ctx context.Context, asker chat.User, q Mute, now time.Time) (question.Result, error) {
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

func (q Unmute) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, func(ctx context.Context, e *Engine) (question.Result, error) {
		return e.unmute(ctx, asker.User, q, given.Now)
	})
}

func (e *Engine) unmute(ctx context.Context, asker chat.User, q Unmute, now time.Time) (question.Result, error) {
	rule := findRule(e.currentRules(), q.Rule)
	if rule == nil && q.Rule != "" {
		return e.noSuchRule(q.Rule), nil
	}
	var ended []string
	err := e.options.Store.Write(ctx, func(tx *store.Tx) error {
		mutes, err := tx.Mutes(e.options.Clock.Trusted(now))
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

func (e *Engine) noSuchRule(name string) question.Result {
	var names []string
	for _, rule := range e.currentRules() {
		names = append(names, rule.Name)
	}
	advice := chat.Textf("None is configured.")
	if nearest := slurmstate.NearestName(name, names); nearest != "" {
		advice = chat.Textf("The nearest name is `%s`, and `alerts` lists them all.", nearest)
	}
	return question.Fail(question.NotFound, chat.Textf("There is no alert %s.", name), advice)
}
