package alert

import (
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

const muteTraits = question.Personal | question.Changes | question.Operator

// Mute silences a rule or some nodes for a time or, with neither, every rule.
type Mute struct {
	Keeper
	Rule  string
	Nodes []string
	For   time.Duration
}

func (q Mute) Kind() question.Kind {
	return question.Kind{
		Name: "mute", Usage: "mute RULE | all | node NAME [TIME]", Summary: "Silence an alert rule, all of them or a node, for an hour unless you say",
		Examples: []string{"mute v100s-free 2h", "mute all 30m", "mute node {node} 2d"}, Traits: muteTraits,
		Words: grammar.Words{"mute": "mute,silence,snooze"},
		Match: grammar.Says("mute"),
		Read: func(s *grammar.Sentence) question.Request {
			s.TakeFirst(grammar.Means("mute"))
			asked := Mute{Keeper: q.Keeper}
			asked.Rule, asked.Nodes = takeMuted(s)
			asked.For = s.Duration(time.Hour)
			if asked.Rule == "" && len(asked.Nodes) == 0 {
				if !s.Take(grammar.All) {
					s.Fail(chat.Textf("Which rule? `alerts` lists them. You can also `mute all`, or `mute node NAME`."))
				}
				s.Take(grammar.Alerts)
			}
			return asked
		},
	}
}

// Unmute ends the Mute of a rule or of some nodes or, with neither, every one.
type Unmute struct {
	Keeper
	Rule  string
	Nodes []string
}

func (q Unmute) Kind() question.Kind {
	return question.Kind{
		Name: "unmute", Usage: "unmute [RULE | node NAME]", Summary: "End one mute, or all of them",
		Examples: []string{"unmute v100s-free", "unmute node {node}"}, Traits: muteTraits,
		Words: grammar.Words{"unmute": "unmute"},
		Match: grammar.Says("unmute"),
		Read: func(s *grammar.Sentence) question.Request {
			s.TakeFirst(grammar.Means("unmute"))
			asked := Unmute{Keeper: q.Keeper}
			asked.Rule, asked.Nodes = takeMuted(s)
			s.Take(grammar.Alerts)
			return asked
		},
	}
}

// takeMuted takes "node" and its names, or else the one word that is left, whatever it is: a rule can be called "down"
// or "node". One that is called "all" needs quotes.
func takeMuted(s *grammar.Sentence) (rule string, nodes []string) {
	if s.Has(grammar.Node) {
		if nodes = s.Nodes(true); len(nodes) > 0 {
			s.Take(grammar.Node)
			return "", nodes
		}
	}
	return s.TakeVerbatim(func(t *grammar.Token) bool {
		return t.Kind != grammar.DurationToken && t.Concept != grammar.All && t.Concept != grammar.Alerts
	}), nil
}

func (q Mute) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, func(ctx context.Context, e *Engine) (question.Result, error) { return e.mute(ctx, asker, q, given) })
}

func (e *Engine) mute(ctx context.Context, asker question.Asker, q Mute, given facts.Facts) (question.Result, error) {
	m := store.Mute{Until: given.Now.Add(q.For), By: asker.User.String()}
	wanted, undo := mutes{m}, "unmute"
	switch {
	case len(q.Nodes) > 0:
		// Where the nodes cannot be seen, as in an outage, their names are taken on trust.
		unseen := slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return c.Snapshot == nil || !c.Snapshot.HasNodes })
		if missing := question.Missing(given, "", "", q.Nodes); missing != nil && !unseen {
			return missing, nil
		}
		wanted, undo, m.Cluster = nil, "unmute node "+slurmstate.CompressHostlist(q.Nodes), strings.ToLower(asker.Cluster)
		for _, m.Node = range q.Nodes {
			wanted = append(wanted, m)
		}
	case q.Rule != "":
		rule := findRule(e.currentRules(), q.Rule)
		if rule == nil {
			return e.noSuchRule(q.Rule, asker, given), nil
		}
		wanted[0].Rule, undo = rule.Name, "unmute "+ruleWord(rule.Name)
	}
	err := e.options.Store.Write(ctx, func(tx *store.Tx) (err error) {
		for i := 0; i < len(wanted) && err == nil; i++ {
			err = tx.Mute(wanted[i])
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	what := wanted.rows()[0]
	e.options.Log.Info("alert muted", "alert", what.Rule, "nodes", slurmstate.CompressHostlist(q.Nodes), "all", q.Rule == "" && len(q.Nodes) == 0,
		"until", m.Until, "by", m.By)
	return question.NewNotice(chat.Textf("%s muted until %s", what.subject(), m.Until),
		chat.Textf("What is still news then will be posted. `%.200s` ends this sooner.", undo)), nil
}

// ruleWord writes a rule's name so that it does not mean all of them.
func ruleWord(name string) string {
	if meaning := grammar.ConceptOf(strings.ToLower(name)); meaning == grammar.All || meaning == grammar.Alerts {
		return grammar.Quoted(name)
	}
	return name
}

func (q Unmute) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, func(ctx context.Context, e *Engine) (question.Result, error) { return e.unmute(ctx, asker, q, given) })
}

func (e *Engine) unmute(ctx context.Context, asker question.Asker, q Unmute, given facts.Facts) (question.Result, error) {
	ends, nothing := func(store.Mute) bool { return true }, chat.Textf("No alert was muted")
	if len(q.Nodes) > 0 {
		nodes := slurmstate.ScopeOf("", "", q.Nodes)
		ends = func(m store.Mute) bool {
			return nodes.HasNode(&slurmstate.Node{Name: m.Node}) && (asker.Cluster == "" || covers(m.Cluster, asker.Cluster))
		}
		nothing = chat.Textf("%s %s not muted", phrase.Hosts(q.Nodes), chat.Plural(len(q.Nodes), "was", "were"))
	} else if q.Rule != "" {
		rule := findRule(e.currentRules(), q.Rule)
		if rule == nil {
			return e.noSuchRule(q.Rule, asker, given), nil
		}
		ends, nothing = func(m store.Mute) bool { return m.Rule == rule.Name }, chat.Textf("%s was not muted by name", rule.Name)
	}
	var ended, left mutes
	err := e.options.Store.Write(ctx, func(tx *store.Tx) error {
		all, err := tx.Mutes(e.options.Clock.Trusted(given.Now))
		for i := 0; i < len(all) && err == nil; i++ {
			if ends(all[i]) {
				ended, err = append(ended, all[i]), tx.Unmute(all[i])
			} else {
				left = append(left, all[i])
			}
		}
		return err
	})
	if err != nil {
		return nil, err
	}
	var lines []chat.Text
	told := e.ruleNames(asker, given)
	for _, m := range ended.rows() {
		e.options.Log.Info("alert unmuted", "alert", m.Rule, "nodes", slurmstate.CompressHostlist(m.Nodes), "by", asker.User.String())
		if nothing = chat.Textf("No alert is muted now"); m.Rule == "" || q.Rule != "" || slices.Contains(told, m.Rule) {
			lines = append(lines, chat.Textf("%s no longer muted", m.subject()))
		}
	}
	if len(lines) == 0 {
		lines = []chat.Text{nothing}
	}
	done := question.NewNotice(lines[0])
	phrase.AddCapped(&done.Said, lines[1:])
	if all, muted := left.rules()[""]; muted {
		done.Said.Addf("All alerts stay muted until %s. `unmute` ends every mute.", all.Until)
	}
	return done, nil
}

// ruleNames lists the rules that the reply may name unasked.
func (e *Engine) ruleNames(asker question.Asker, given facts.Facts) (names []string) {
	for _, rule := range e.currentRules() {
		if !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return !mayKnowOf(asker, c.Name, rule.Condition.Account) }) {
			names = append(names, rule.Name)
		}
	}
	return names
}

func (e *Engine) noSuchRule(name string, asker question.Asker, given facts.Facts) question.Result {
	advice := chat.If(len(e.currentRules()) == 0, chat.Textf("None is configured."))
	if question.Missing(given, "", "", []string{name}) == nil {
		advice = chat.Textf("For a node, put `node` before its name, as in `mute node %s 2h`.", name)
	} else if grammar.ConceptOf(strings.ToLower(name)) == grammar.Node {
		advice = chat.Textf("For a node, give its name too, as in `node NAME`.")
	} else if nearest := slurmstate.NearestName(name, e.ruleNames(asker, given)); nearest != "" {
		advice = chat.Textf("The nearest name is `%s`, and `alerts` lists them all.", nearest)
	}
	return question.Fail(question.NotFound, chat.Textf("There is no alert %s.", name), advice)
}
