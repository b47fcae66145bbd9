package standing

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/slurmstate"
)

// view is a person's limits under the account and QOS that a job would get.
type view struct {
	person
	// want names that account, and qos is that QOS.
	want slurmstate.Want
	qos  string
	// binding holds the limits on such a job, and others those under another account or QOS.
	binding, others []slurmstate.Breach
	times           limits.Times
}

// answer gives the first line, and the lines that must follow it.
func (v *view) answer(topic Topic) (chat.Text, []chat.Text) {
	under := chat.Textf("(account %s, QOS %s%s)", v.want.Account, v.qos, chat.If(v.want.Partition != "", chat.Textf(", partition %s", v.want.Partition)))
	switch topic {
	case Accounts:
		return v.accountsAnswer(), nil
	case Budget:
		return v.budgetAnswer()
	case Walltime:
		var each []chat.Text
		for _, row := range v.times.Usual {
			each = append(each, chat.Textf("%s %s", row.Partition, chat.If(row.Time.Value == slurmstate.Unlimited, chat.Textf("no limit")).Or(chat.Textf("%s", row.Time.Value))))
		}
		if more := len(each) - phrase.MaxListed; more > 0 {
			each = append(each[:phrase.MaxListed], chat.Textf("and %d more", more))
		}
		return chat.Textf("%s %s", limits.Capital(v.longest().Or(chat.Textf("I cannot tell how long a job can run"))), under),
			[]chat.Text{v.times.Longer(), chat.If(len(each) > 1, chat.Textf("By partition: %s", chat.Join(each, ", ")))}
	case "":
		first, by := v.left(GPUs)
		if by == nil { // CPUs may be all that is limited, or all that there is
			cpus, onCPUs := v.left(CPUs)
			first = chat.If(onCPUs != nil || len(v.cluster.Snapshot.GPUTypes()) == 0, cpus).Or(first)
		}
		return chat.Textf("%s %s", limits.Capital(chat.Join([]chat.Text{first, v.longest()}, ", and ")), under), nil
	default:
		clause, by := v.left(topic)
		var cause chat.Text
		if by != nil && !topic.covers(by) {
			cause = v.Row(by)
		}
		return chat.Textf("%s %s", limits.Capital(clause), under), []chat.Text{cause}
	}
}

// left is a clause that says how much more can be had now, with the limit that decides it.
func (v *view) left(topic Topic) (chat.Text, *slurmstate.Breach) {
	key := slurmstate.LimitKey{Name: slurmstate.GrpTRES, TRES: topicTRES[topic]}
	left, by := v.LeftOf(key.TRES, v.want)
	onAll := slices.DeleteFunc(slices.Clone(v.binding), func(b slurmstate.Breach) bool { return !topic.covers(&b) || b.TRES != key.TRES })
	unsure := slices.ContainsFunc(onAll, func(b slurmstate.Breach) bool { return b.Kind.Scope != slurmstate.Minimum && !b.Left().Known })
	verb, noun := chat.If(topic == Jobs, chat.Textf("start")).Or(chat.Textf("take")), limits.Unit(key, left == 1)
	if topic == Jobs {
		noun = chat.Plural(int(left), "job", "jobs")
	}
	switch {
	case by == nil && unsure:
		return chat.Textf("I cannot tell what is left of %s limit on %s", v.Whose(), noun), nil
	case by == nil && slices.ContainsFunc(v.binding, func(b slurmstate.Breach) bool { return topic.covers(&b) }):
		return chat.Textf("only the limits below cap %s %s", v.Whose(), noun), nil
	case by == nil:
		return chat.Textf("no limit caps %s %s", v.Whose(), noun), nil
	case left == 0:
		return chat.Textf("%s can %s no more %s now", v.Who(), verb, noun), by
	}
	return chat.Textf("%s can %s %s%s more %s", v.Who(), verb, chat.If(unsure, chat.Textf("at most ")), limits.Figure(key, left), noun), by
}

// longest names the partition unless the default one allows as much.
func (v *view) longest() chat.Text {
	most := limits.Longest(v.times.Usual)
	if most == nil {
		return nil
	}
	byDefault := slices.ContainsFunc(v.times.Usual, func(row slurmstate.TimeAllowed) bool {
		p := v.cluster.Snapshot.Partition(row.Partition)
		return p != nil && p.Default && row.Time == most.Time
	})
	return chat.Textf("a job can run for %s%s", limits.UpTo(most.Time.Value), chat.If(!byDefault && v.want.Partition == "", phrase.InPartition(most.Partition)))
}

func (v *view) accountsAnswer() chat.Text {
	var accounts, qos []string
	for _, m := range v.memberships() {
		if !slices.Contains(accounts, m.Account) {
			accounts = append(accounts, m.Account)
		}
		for _, name := range m.QOS {
			if !slices.Contains(qos, name) {
				qos = append(qos, name)
			}
		}
	}
	return limits.Capital(chat.Textf("%s can use %s %s%s", v.Who(), chat.Plural(len(accounts), "account", "accounts"), phrase.Listed(accounts),
		chat.If(len(qos) > 0, chat.Textf(" and QOS %s", phrase.Listed(qos)))))
}

// budgetAnswer tells of the budget that is nearest its end, in the usual account if that has one.
func (v *view) budgetAnswer() (chat.Text, []chat.Text) {
	notBudget := func(b slurmstate.Breach) bool { return !b.Kind.IsBudget() }
	budgets := slices.DeleteFunc(slices.Clone(v.binding), notBudget)
	var usual chat.Text
	if len(budgets) == 0 {
		budgets = slices.DeleteFunc(slices.Clone(v.others), notBudget)
		usual = chat.Textf("No budget binds %s jobs in account %s with QOS %s", v.Whose(), v.want.Account, v.qos)
	}
	if len(budgets) == 0 {
		return usual, nil
	}
	share := func(b slurmstate.Breach) float64 {
		return float64(b.Left().Or(max(1, b.Value))) / float64(max(1, b.Value))
	}
	b := slices.MinFunc(budgets, func(a, b slurmstate.Breach) int { return cmp.Compare(share(a), share(b)) })
	left := chat.If(b.Left().Known, chat.Textf("%s has %s left", v.Name(&b), limits.Amount(b.LimitKey, b.Left().Value))).Or(
		chat.Textf("I cannot see what is left of %s", v.Name(&b)))
	return chat.Textf("%s; %s", limits.Capital(left), v.refill(&b)), []chat.Text{limits.Sentence(usual)}
}

func (v *view) refill(b *slurmstate.Breach) chat.Text {
	settings := v.cluster.Snapshot.Settings
	if settings == nil {
		return chat.Textf("I cannot see whether it refills")
	}
	reset := nextReset(settings.UsageReset, v.today)
	return chat.Join([]chat.Text{
		chat.If(b.Refills && !reset.IsZero(), chat.Textf("it is reset on %s", reset.Format("2 Jan 2006"))),
		chat.If(b.Decays, chat.Textf("past use fades by half in %s", settings.UsageHalfLife.Value)),
	}, ", and ").Or(chat.Textf("it does not refill"))
}

// nextReset is the day on which PriorityUsageResetPeriod next clears all use, or zero. Slurm's week begins on Sunday.
func nextReset(period string, now time.Time) time.Time {
	year, month, day := now.Date()
	switch strings.ToLower(period) {
	case "daily":
		day++
	case "weekly":
		day += 7 - int(now.Weekday())
	case "monthly":
		month, day = month+1, 1
	case "quarterly":
		month, day = month+3-(month-1)%3, 1
	case "yearly":
		year, month, day = year+1, time.January, 1
	default:
		return time.Time{}
	}
	return time.Date(year, month, day, 0, 0, 0, 0, now.Location())
}

// openPartitions is empty where all are open, unless they are asked for.
func (v *view) openPartitions(asked bool) chat.Text {
	var open []string
	var needed chat.Text
	s := v.cluster.Snapshot
	for _, name := range s.PartitionNames() {
		switch may, p := v.MayUse(name), s.Partition(name); {
		case may.Value:
			open = append(open, name)
		case may.Known && p != nil && p.Default:
			needed = chat.Textf(" The default, %s, is not, so a job needs `-p`.", name)
			fallthrough
		case may.Known:
			asked = true
		}
	}
	return chat.If(asked, chat.Textf("Partitions open to %s: %s.%s", v.Who(), phrase.Listed(open).Or(chat.Textf("none that I know of")), needed))
}
