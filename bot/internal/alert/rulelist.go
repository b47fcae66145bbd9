package alert

import (
	"cmp"
	"slices"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/phrase"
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
	phasePrivate  phase = "private" // the asker may not know
)

// ruleList is the result of `alerts`.
type ruleList struct {
	// Alerts has the config's rules, and then those made in chat.
	Alerts []ruleRow `json:"alerts"`
	// Made has all that was made in chat, its rules too.
	Made            []madeRow   `json:"made,omitempty"`
	Mutes           []muteRow   `json:"mutes,omitempty"`
	BarredSummaries []barredRow `json:"barred_summaries,omitempty"`
	// Faults is what keeps the running bot from judging or posting them.
	Faults []faultRow `json:"faults,omitempty"`
	// several is set where lines must name their cluster.
	several bool
	// othersExist is set where other groups' were left out, and othersBarred where privacy keeps one of those from a channel.
	othersExist, othersBarred bool
}

type barredRow struct {
	Name   string `json:"name"`
	Barred string `json:"barred"`
}

type faultRow struct {
	Kind    health.Kind `json:"kind"`
	Message string      `json:"message"`
	line    chat.Text
}

// origins says where something was made in chat, and by whom.
type origins struct {
	Channel string `json:"channel,omitempty"`
	Maker   string `json:"maker,omitempty"`
}

func originsOf(m store.Made) origins {
	return origins{m.To.String(), chat.User{Platform: m.To.Platform, ID: m.Maker}.String()}
}

func (o origins) sentence(here bool) chat.Text {
	return chat.If(o.Channel != "", chat.Textf("Made in %s%s%s.", o.Channel, chat.If(here, chat.Textf(" (here)")), setBy(o.Maker)))
}

type ruleRow struct {
	Name    string `json:"name"`
	Cluster string `json:"cluster"`
	When    string `json:"when"`
	Account string `json:"account,omitempty"`
	State   phase  `json:"state"`
	// Holds is unknown while the cluster cannot be read.
	Holds      slurmstate.Optional[bool]      `json:"holds"`
	LastPosted slurmstate.Optional[time.Time] `json:"last_posted"`
	MutedUntil slurmstate.Optional[time.Time] `json:"muted_until"`
	MutedBy    string                         `json:"muted_by,omitempty"`
	Quiet      bool                           `json:"quiet"`
	// Barred says so where privacy keeps it from a destination.
	Barred string `json:"barred,omitempty"`
	origins

	// standing is worded only for the page that is shown. It is nil in phasePrivate.
	standing func() chat.Text
	// number is 0 for a rule of the config.
	number int64
	// here is set if it posts in the channel that asked.
	here bool
}

type madeRow struct {
	Name  string         `json:"name"`
	Kind  store.MadeKind `json:"kind"`
	Words string         `json:"words"`
	origins
	At     time.Time `json:"made_at"`
	number int64
	here   bool
}

// entry is a line of the list.
type entry struct {
	number int64
	here   bool
	line   func() chat.Text
}

// entries has the config's first. Where they fill more than a page, the channel's own lead, lest they be out of sight.
func (l ruleList) entries() (all []entry) {
	listed := map[int64]bool{}
	for _, row := range l.Alerts {
		all, listed[row.number] = append(all, entry{row.number, row.here, func() chat.Text { return row.line(l.several) }}), true
	}
	for _, row := range l.Made {
		if !listed[row.number] {
			all = append(all, entry{row.number, row.here, row.line})
		}
	}
	for _, row := range l.BarredSummaries {
		all = append(all, entry{line: func() chat.Text { return chat.Textf("⚠ Summary %s %s.", row.Name, row.Barred) }})
	}
	var trial chat.Reply
	trial.AddLines(len(all), 0, func(int) chat.Text { return nil })
	rank := func(e entry) int {
		if e.here && (trial.More || e.number > 0) || !trial.More && e.number == 0 {
			return 0
		}
		return 1
	}
	slices.SortStableFunc(all, func(a, b entry) int { return cmp.Or(rank(a)-rank(b), cmp.Compare(a.number, b.number)) })
	return all
}

func (l ruleList) Reply(page chat.Page) chat.Reply {
	entries := l.entries()
	reply := chat.Reply{Headline: l.headline(len(entries))}
	for _, f := range l.Faults {
		reply.Addf("⚠ %s.", f.line)
	}
	var muted []chat.Text
	for _, m := range l.Mutes {
		if m.Rule == "" { // a rule's own is in its line
			muted = append(muted, chat.Textf("%s.", m.line()))
		}
	}
	if len(muted) > phrase.MaxLines { // too many to stand above the list, so they are paged with it
		for _, line := range muted[phrase.MaxLines:] {
			entries = append(entries, entry{line: func() chat.Text { return line }})
		}
		muted = muted[:phrase.MaxLines]
	}
	if page <= 0 {
		reply.Add(muted...)
	}
	reply.AddLines(len(entries), page, func(i int) chat.Text { return entries[i].line() })
	switch {
	case l.othersExist:
		reply.Addf("Those of groups are shown only in the group's channel, and to operators in private.")
	case len(entries) == 0:
		reply.Addf("An admin can add them to the config, or say `alert here when nodes down`. For a message of your own, try `watch 4 a100`.")
	}
	reply.Add(chat.If(l.othersBarred, chat.Textf("⚠ One of those posts nothing to a channel, as %s.", access.NotTheirChannel)))
	return reply
}

func (l ruleList) headline(entries int) chat.Text {
	counts := map[phase]int{}
	for _, row := range l.Alerts {
		counts[row.State]++
	}
	judged := len(l.Alerts) - counts[phasePrivate]
	switch {
	case judged > 0 && judged < len(l.Alerts):
		return chat.Textf("Alerts firing: %d of the %d whose state I can show here", counts[phaseFiring], judged)
	case judged > 0:
		return chat.Textf("Alerts firing: %d of %d%s", counts[phaseFiring], judged, chat.If(entries > judged, chat.Textf(", and %d more listed", entries-judged)))
	case entries > 0:
		return chat.Textf("Alerts, summaries and boards: %d", entries)
	case l.othersExist:
		return chat.Textf("There are no alerts that I can show here")
	}
	return chat.Textf("No alerts are configured")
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
		parts = append(parts, chat.Textf("muted until %s%s", r.MutedUntil.Value, setBy(r.MutedBy)))
	} else if r.Quiet {
		parts = append(parts, chat.Textf("in quiet hours"))
	}
	standing := chat.Textf("Only operators see its state, in private")
	if r.standing != nil {
		standing = r.standing()
	}
	return chat.Join([]chat.Text{
		chat.Textf("%s (`%s`): %s. %s.", name, r.When, chat.Join(parts, ", "), standing), r.sentence(r.here),
		chat.If(r.Barred != "", chat.Textf("⚠ It %s.", r.Barred)),
	}, " ")
}

func (r madeRow) line() chat.Text {
	return chat.Textf("%s: %s. %s", r.Name, chat.Join([]chat.Text{chat.Textf("%s", r.Kind), chat.Quote(r.Words)}, " "), r.sentence(r.here))
}
