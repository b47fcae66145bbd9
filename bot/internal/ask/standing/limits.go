// Package standing answers where one person stands with the accounting: their limits and their priority.
package standing

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

// Limits asks what binds a login, by default the asker's. The rest narrow it to jobs that name them.
type Limits struct {
	User, Account, QOS, Partition string
	Topic                         Topic
}

func (Limits) Kind() question.Kind {
	return question.Kind{
		Name: "my limits", Usage: "my limits [gpus | cpus | memory | jobs | walltime | budget | accounts] [account NAME] [qos NAME] [in PARTITION] | limits user LOGIN", Summary: "Your QOS and account limits, and what is left of them",
		Examples: []string{"my limits", "my limits qos normal", "limits user bob"},
		Match: func(s *grammar.Sentence) bool {
			return s.Has(grammar.Limit) && (s.Has(grammar.Mine, grammar.User, grammar.Account, grammar.QOS) || s.IsBareUser()) && !s.HasOptions() &&
				(!s.Has(grammar.Job) || saysLimitsJobs(s)) && !s.Has(grammar.Fit, grammar.Why, grammar.Partition) && !s.HasJobID()
		},
		Read: func(s *grammar.Sentence) question.Request {
			q := Limits{Account: s.Labelled(grammar.Account), QOS: s.Labelled(grammar.QOS)}
			if q.QOS == "limits" || q.QOS == "limit" { // "qos limits" names none
				q.QOS = ""
			}
			q.Partition = s.TakePartition()
			q.Topic = takeTopic(s)
			s.TakeFirst(grammar.Means(grammar.Limit))
			if !s.Take(grammar.Mine) {
				q.User = s.User(false)
			}
			s.Tolerate(grammar.Account, grammar.QOS, grammar.User, grammar.GPU, grammar.CPU, grammar.Memory, grammar.Usage)
			return q
		},
	}
}

func (q Limits) Needs() facts.Needs {
	return facts.Needs{Nodes: true, Queue: true, Limits: true, Login: q.User, Partition: q.Partition, People: true}
}

func (q Limits) Answer(given facts.Facts) question.Result {
	r := &limitList{Limits: []limitRow{}, Accounts: []accountRow{}}
	known, rest, instead := standingsOf(q.User, given, chat.Textf("limits"))
	for _, p := range known {
		if failure := r.add(p, q); failure != nil {
			instead = failure
		}
	}
	if len(r.parts) == 0 && instead != nil {
		return instead
	}
	r.rest = rest
	return r
}

// limitList answers `my limits`.
type limitList struct {
	Limits   []limitRow   `json:"limits"`
	Accounts []accountRow `json:"accounts"`

	parts []limitPart
	rest  []chat.Text
}

type limitRow struct {
	Cluster string `json:"cluster"`
	limits.JSON
	// Refills is null unless it is a budget.
	Refills slurmstate.Optional[bool] `json:"refills"`
}

type accountRow struct {
	Cluster    string                      `json:"cluster"`
	Account    string                      `json:"account"`
	Partition  slurmstate.Optional[string] `json:"partition"`
	Default    bool                        `json:"default"`
	QOS        []string                    `json:"qos"`
	DefaultQOS string                      `json:"default_qos"`
}

// limitPart is one cluster's part of the reply.
type limitPart struct {
	headline           chat.Text
	lead, rows, footer []chat.Text
}

func (r *limitList) add(p person, q Limits) question.Result {
	want := slurmstate.Want{Account: q.Account, QOS: q.QOS, Partition: q.Partition}
	bounds, bar := p.BoundsOn(want)
	if bar != nil {
		return question.Fail(question.NotFound, limits.Sentence(phrase.BarClause(bar, p.Login, q.Partition)), chat.If(len(bar.Choices) > 0, phrase.BarAdvice(bar, p.Login)))
	}
	memberships := p.memberships()
	usual := memberships[max(0, slices.IndexFunc(memberships, func(m slurmstate.Membership) bool {
		return q.Account != "" && strings.EqualFold(m.Account, q.Account) ||
			q.Account == "" && (q.QOS == "" || slices.ContainsFunc(m.QOS, func(name string) bool { return strings.EqualFold(name, q.QOS) }))
	}))]
	v := view{person: p, want: want, qos: cmp.Or(q.QOS, usual.DefaultQOS), times: limits.TimesOf(p.cluster.Snapshot, p.Standing, want)}
	v.want.Account = usual.Account
	for _, b := range bySetter(bounds) {
		r.Limits = append(r.Limits, limitRow{p.cluster.Name, *limits.NewJSON(&b), slurmstate.KnownIf(b.Refills, b.Kind.IsBudget())})
		if b.Account == usual.Account && strings.EqualFold(b.QOS, v.qos) {
			v.binding = append(v.binding, b)
		} else {
			v.others = append(v.others, b)
		}
	}
	for _, m := range p.Memberships() {
		r.Accounts = append(r.Accounts, accountRow{p.cluster.Name, m.Account, slurmstate.UnlessZero(m.Partition), m.Default, m.QOS, m.DefaultQOS})
	}
	r.parts = append(r.parts, v.part(q.Topic))
	return nil
}

func (v *view) part(topic Topic) limitPart {
	headline, lead := v.answer(topic)
	part := limitPart{headline: phrase.Labelled(v.label, headline), lead: lead}
	offTopic := func(b slurmstate.Breach) bool { return !topic.covers(&b) }
	binding, others := slices.DeleteFunc(slices.Clone(v.binding), offTopic), slices.DeleteFunc(slices.Clone(v.others), offTopic)
	for i := range binding {
		part.rows = append(part.rows, v.Row(&binding[i]))
	}
	if len(others) > 0 {
		part.rows = append(part.rows, chat.Textf("With another QOS or account:"))
	}
	for _, b := range others {
		options := chat.Join([]chat.Text{ // those that the row does not name
			chat.If(b.Account != v.want.Account && b.SetOn.Kind != slurmstate.SetOnUser && b.SetOn.Name != b.Account, chat.Textf("-A %s", b.Account)),
			chat.If(!strings.EqualFold(b.QOS, v.qos) && b.SetOn.Name != b.QOS, chat.Textf("--qos=%s", b.QOS)),
		}, " ")
		part.rows = append(part.rows, chat.Textf("%s%s", v.Row(&b), chat.If(len(options) > 0, chat.Textf(", with `%s`", options))))
	}
	var accounts []chat.Text
	for _, m := range v.memberships() {
		accounts = append(accounts, membershipWords(m))
	}
	if more := len(accounts) - mostAccountsTold; more > 0 && topic == "" {
		accounts = append(accounts[:mostAccountsTold], chat.Textf("… and %s", chat.Count(more, "more account")))
	}
	part.footer = []chat.Text{limits.Billing(slices.Concat(binding, others)...)}
	switch topic {
	case Accounts:
		part.rows, part.footer = accounts, []chat.Text{v.openPartitions(true)}
	case "":
		part.footer = slices.Concat(part.footer, accounts, []chat.Text{v.openPartitions(false)})
	default:
	}
	part.footer = append(part.footer, phrase.LimitsAge(v.Standing, v.now))
	return part
}

// bySetter brings each QOS's and each account's limits together, in the order of their first.
func bySetter(bounds []slurmstate.Breach) []slurmstate.Breach {
	first := map[slurmstate.Setter]int{}
	for i, b := range slices.Backward(bounds) {
		first[b.SetOn] = i
	}
	return slices.SortedStableFunc(slices.Values(bounds), func(a, b slurmstate.Breach) int { return first[a.SetOn] - first[b.SetOn] })
}

const mostAccountsTold = 4

// membershipWords reads "Account physics (default) has QOS normal (default), short".
func membershipWords(m slurmstate.Membership) chat.Text {
	account := phrase.WithAside(chat.Textf("Account %s%s", m.Account, phrase.InPartition(m.Partition)), chat.If(m.Default, chat.Textf("default")))
	if m.QOS == nil {
		return chat.Textf("%s: I cannot see which QOS it has.", account)
	}
	others := slices.DeleteFunc(slices.Clone(m.QOS), func(name string) bool { return name == m.DefaultQOS })
	return chat.Textf("%s has QOS %s.", account, chat.Join([]chat.Text{
		chat.If(len(others) < len(m.QOS), phrase.WithAside(chat.Quote(m.DefaultQOS), chat.If(len(others) > 0, chat.Textf("default")))), phrase.Listed(others),
	}, ", "))
}

func (r *limitList) Reply(page chat.Page) chat.Reply {
	var replies []chat.Reply
	for _, part := range r.parts {
		reply := chat.Reply{Headline: part.headline}
		reply.Add(part.lead...)
		reply.AddLines(len(part.rows), page, func(i int) chat.Text { return part.rows[i] })
		reply.Add(part.footer...)
		replies = append(replies, reply)
	}
	return stacked(replies, r.rest)
}
