package standing

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// person is a login whose associations are known on one cluster.
type person struct {
	limits.Words
	cluster facts.Cluster
	label   string
	now     time.Time
	// today is now in the zone that dates are told in.
	today time.Time
}

// memberships has those for any partition before those for one. Only the first can be the default.
func (p person) memberships() []slurmstate.Membership {
	all := p.Memberships()
	rank := func(m slurmstate.Membership) int {
		switch {
		case m.Partition != "" && slices.ContainsFunc(all, func(o slurmstate.Membership) bool { return o.Account == m.Account && o.Partition == "" }):
			return 2
		case m.Default:
			return 0
		}
		return 1
	}
	sorted := slices.SortedStableFunc(slices.Values(all), func(a, b slurmstate.Membership) int { return rank(a) - rank(b) })
	for i := 1; i < len(sorted); i++ {
		sorted[i].Default = false
	}
	return sorted
}

// standingsOf finds a login, or with "" the asker, on each cluster. rest has a line for each where they are not known.
// instead is set if on one of those there may be something to know. what is "limits" or "fair share".
func standingsOf(user string, given facts.Facts, what chat.Text) (known []person, rest []chat.Text, instead question.Result) {
	for _, c := range given.Clusters {
		st, settings := c.Standing(), c.Snapshot.Settings
		outcome, line, advice := question.Unreadable, chat.Textf("I cannot tell %s %s on %s.", whose(user), what, c.Name), chat.Text(nil)
		if user != "" && st.State != slurmstate.LimitsNotEnforced {
			st = c.StandingOf(user)
		}
		switch {
		case st == nil:
			outcome, line = question.Refused, chat.Textf("On %s I show people only their own %s.", c.Name, what)
			advice = chat.If(c.Standing().State == slurmstate.LimitsNeedLogin, phrase.LimitsUnknown(c, c.Standing()))
		case st.State == slurmstate.LimitsKnown:
			now := c.Snapshot.AsOf(given.Now)
			known = append(known, person{limits.Words{Standing: st, Reader: c.Login}, c, phrase.ClusterLabel(c, given), now, now.In(given.Now.Location())})
			continue
		case st.State == slurmstate.NoAccount:
			outcome, line = question.NotFound, chat.Textf("%.40s has no Slurm account on %s.", st.Login, c.Name)
			advice = chat.If(user == "", phrase.NotYou(st.Login))
		case st.State == slurmstate.LimitsNeedLogin:
			outcome, advice = question.Refused, phrase.LimitsUnknown(c, st)
		case st.State.Unknown():
			advice = phrase.LimitsUnknown(c, st)
		case settings == nil:
			advice = chat.Textf("Its slurm.conf was not read, so I do not know whether it has accounts.")
		case !settings.Accounting:
			outcome, line = question.Answered, chat.Textf("%s has no accounting, so people have no %s there.", c.Name, what)
		default:
			outcome, line = question.Answered, chat.Textf("%s enforces no accounts, so I know of no %s there.", c.Name, what)
		}
		rest = append(rest, chat.Join([]chat.Text{line, advice}, " "))
		if outcome != question.Answered {
			instead = question.Fail(outcome, line, advice)
		}
	}
	return known, rest, instead
}

func whose(user string) chat.Text {
	return chat.If(user == "", chat.Textf("your")).Or(chat.Textf("%.40s's", user))
}

// stacked puts the clusters' replies before the lines about those that have none. There must be one or the other.
func stacked(replies []chat.Reply, rest []chat.Text) chat.Reply {
	for _, line := range rest {
		replies = append(replies, chat.Reply{Headline: line})
	}
	return phrase.StackReplies(replies)
}
