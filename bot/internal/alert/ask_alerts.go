package alert

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Alerts asks for each rule's state, what was made in chat, and the mutes.
type Alerts struct{ Keeper }

func (q Alerts) Kind() question.Kind {
	return question.Kind{
		Name: "alerts", Usage: "alerts", Summary: "Each alert rule's state, what was made in chat, and the mutes", Examples: []string{"alerts"},
		Match: grammar.Says(grammar.Alerts),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Alerts, grammar.Running)
			return q
		},
	}
}

// Needs asks for the queue, which is dear to read at the terminal, only if a rule is about it.
func (q Alerts) Needs() facts.Needs {
	needs := facts.Needs{Nodes: true}
	if q.Keeper != nil {
		if e, err := q.Keeper(); err == nil {
			needs.Queue = slices.ContainsFunc(e.currentRules(), func(r Rule) bool { return r.Condition.AboutJobs() })
		}
	}
	return needs
}

func (q Alerts) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.consult(ctx, func(ctx context.Context, e *Engine) (question.Result, error) {
		return (&listing{Engine: e, asker: asker, given: given, centre: e.options.Centre(), withheld: map[string]bool{}}).run(ctx)
	})
}

// listing answers `alerts`. It goes by the store and the facts, so that it also works beside the daemon.
type listing struct {
	*Engine
	asker  question.Asker
	given  facts.Facts
	centre Centre

	stored map[store.RuleKey]progress
	mutes  mutes
	posts  map[string]time.Time
	// withheld holds the names and channels that would tell of another group.
	withheld map[string]bool
	list     ruleList
}

func (l *listing) run(ctx context.Context) (question.Result, error) {
	err := l.options.Store.Read(ctx, func(tx *store.Tx) (err error) {
		if l.stored, err = loadProgress(tx); err != nil {
			return err
		}
		if l.mutes, err = tx.Mutes(l.options.Clock.Trusted(l.given.Now)); err != nil {
			return err
		}
		l.posts, err = tx.LastPosts()
		return err
	})
	l.list = ruleList{Alerts: []ruleRow{}, several: len(l.given.Clusters) > 1}
	made := l.addMade()
	for _, cluster := range l.given.Clusters {
		l.addRules(ctx, cluster, made)
	}
	l.addBarredSummaries()
	l.addFaults()
	if err != nil && len(l.list.Faults) > 0 { // a store that cannot be written may not be readable either, and the fault says why
		failure := question.Fail(question.Unreadable, chat.Textf("I cannot read the rules' states just now."))
		for _, fault := range l.list.Faults {
			failure = failure.Adding(chat.Textf("⚠ %s.", fault.line))
		}
		return failure, nil
	}
	nodesHidden := slices.ContainsFunc(l.given.Clusters, func(c facts.Cluster) bool { return c.Hidden.Any(facts.HiddenNodes) })
	l.list.Mutes = slices.DeleteFunc(l.mutes.rows(), func(m muteRow) bool {
		return l.withheld[m.Rule] || len(m.Nodes) > 0 && nodesHidden || m.Rule != "" && findRule(l.currentRules(), m.Rule) == nil
	})
	order := []phase{phaseFiring, phasePending, phaseRearming, phaseArmed, phasePrivate}
	slices.SortStableFunc(l.list.Alerts, func(a, b ruleRow) int {
		return cmp.Or(cmp.Compare(a.number, b.number), slices.Index(order, a.State)-slices.Index(order, b.State))
	})
	return l.list, err
}

func (l *listing) isHere(to chat.Destination) bool {
	return !l.asker.Direct && to == chat.Destination{Platform: l.asker.User.Platform, ID: l.asker.Channel}
}

func (l *listing) mayKnowOf(account string) bool {
	return !slices.ContainsFunc(l.given.Clusters, func(c facts.Cluster) bool { return !mayKnowOf(l.asker, c.Name, account) })
}

// addMade lists what the asker may know of, and returns that by name.
func (l *listing) addMade() map[string]store.Made {
	byName := map[string]store.Made{}
	for _, m := range l.centre.Made {
		rule := findRule(l.currentRules(), m.Name())
		otherChannel := !l.isHere(m.To) && !l.mayKnowOf(m.Group)
		if otherChannel || rule != nil && !l.mayKnowOf(rule.Condition.Account) {
			l.withheld[m.Name()], l.withheld[m.To.String()], l.list.othersExist = true, otherChannel, true
			continue
		}
		byName[m.Name()] = m.Made
		l.list.Made = append(l.list.Made, madeRow{
			Name: m.Name(), Kind: m.Kind, Words: m.Words, origins: originsOf(m.Made), At: m.At.UTC(), number: m.Number, here: l.isHere(m.To),
		})
	}
	return byName
}

func (l *listing) addRules(ctx context.Context, cluster facts.Cluster, made map[string]store.Made) {
	surveyOf := l.surveysFor(ctx, cluster, l.given.Now)
	mutedRules, mutedNodes := l.mutes.rules(), l.mutes.nodesOn(cluster.Name)
	for _, rule := range l.currentRules() {
		s, account := surveyOf(rule.Condition).Muting(mutedNodes), rule.Condition.Account
		if !l.applies(rule, s) {
			continue
		}
		barred := slices.DeleteFunc(slices.Clone(rule.to), func(to chat.Destination) bool {
			// What a cluster keeps private is not known until it has been read.
			return account == "" || l.centre.Audience == nil || cluster.Snapshot == nil ||
				l.centre.Audience(to, []slurmstate.Cluster{cluster.Cluster}).MayTotal(cluster.Name, account)
		})
		if l.withheld[rule.Name] || !mayKnowOf(l.asker, s.Name, account) {
			l.withheld[rule.Name], l.list.othersExist, l.list.othersBarred = true, true, l.list.othersBarred || len(barred) > 0
			for _, to := range rule.to {
				l.withheld[to.String()] = l.withheld[to.String()] || !l.isHere(to)
			}
			continue
		}
		muted := mutedRules.of(rule.Name)
		row := ruleRow{
			Name: rule.Name, Cluster: s.Name, When: rule.Condition.String(), State: phasePrivate, Account: account,
			MutedUntil: slurmstate.UnlessZero(muted.Until), MutedBy: muted.By, Quiet: rule.quietAt(l.given.Now.In(l.options.Zone)),
			Barred: l.whyBarred(barred), here: slices.ContainsFunc(rule.to, l.isHere),
		}
		if m, isMade := made[rule.Name]; isMade {
			row.origins, row.number = originsOf(m), m.Number
		}
		if account == "" || l.asker.Viewer.MayTotal(s.Name, anyAccount) {
			l.judge(&row, rule, s)
		}
		l.list.Alerts = append(l.list.Alerts, row)
	}
}

// whyBarred names no channel that may be another group's.
func (l *listing) whyBarred(barred []chat.Destination) string {
	var named []string
	for _, to := range barred {
		name := "a channel"
		if l.isHere(to) || seesAllAccounts(l.asker, l.given) {
			name = to.String()
		}
		named = append(named, name)
	}
	if len(named) == 0 {
		return ""
	}
	return "posts nothing to " + strings.Join(slices.Compact(named), ", ") + ", as " + access.NotTheirChannel
}

func (l *listing) addBarredSummaries() {
	if l.centre.Barred == nil {
		return
	}
	var clusters []slurmstate.Cluster
	for _, c := range l.given.Clusters {
		clusters = append(clusters, c.Cluster)
	}
	for _, summary := range l.centre.Barred(clusters) {
		if l.withheld[summary.Name] || slices.ContainsFunc(summary.Accounts, func(account string) bool { return !l.mayKnowOf(account) }) {
			l.list.othersExist, l.list.othersBarred = true, true
		} else {
			l.list.BarredSummaries = append(l.list.BarredSummaries, barredRow{summary.Name, l.whyBarred(summary.To)})
		}
	}
}

func (l *listing) judge(row *ruleRow, rule Rule, s *condition.Survey) {
	o, known := s.Observe(rule.Condition, rule.margin)
	current := rule.furthest(l.stored, l.keyOf(s.Name))
	row.Holds = slurmstate.KnownIf(o.Holds, known && !o.Undecided)
	row.State, row.standing = current.phase(row.Holds), func() chat.Text { return s.Standing(rule.Condition) }
	if !current.ToldAt.IsZero() {
		// An upgraded store knows a cluster that takes its name from Slurm only by its key.
		row.LastPosted = slurmstate.UnlessZero(cmp.Or(l.posts[rule.origin(s.Name)], l.posts[rule.origin(l.keyOf(s.Name))]).UTC())
	}
}

func (l *listing) addFaults() {
	if l.options.Faults == nil {
		return
	}
	add := func(kind health.Kind, line chat.Text) {
		l.list.Faults = append(l.list.Faults, faultRow{kind, line.Plain(chat.Clock{}), line})
	}
	faults, err := l.options.Faults()
	if err != nil {
		add(health.Store, chat.Textf("I cannot tell whether the running bot is well: %s", err))
	}
	for _, f := range faults {
		rule := findRule(l.currentRules(), f.What)
		private := f.Kind == health.Rule && (l.withheld[f.What] || rule != nil && !mayKnowOf(l.asker, f.Name, rule.Condition.Account))
		if !private && (f.Kind != health.Channel || !l.withheld[f.Of]) {
			add(f.Kind, f.Headline())
		}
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
