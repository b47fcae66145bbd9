package here

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

var (
	// everywhere lifts the channel's defaults.
	everywhere   = regexp.MustCompile(`(?i)^everywhere |,? everywhere$`)
	onlyInConfig = regexp.MustCompile(`(?i)@|\b(for|after|every|repeat|quiet|ping|mention|notify|page|tell)\b`)
)

// Alert makes a rule for the channel.
type Alert struct {
	Keeper
	When string
	// Rules knows which accounts exist, which the facts may not tell.
	Rules alert.Keeper
}

func (q Alert) Kind() question.Kind {
	return question.Kind{
		Name: "alert here", Usage: "alert here when CONDITION", Summary: "Post in this channel when something happens, and when it is over",
		Examples: []string{"alert here when nodes down"}, Traits: traits,
		Exact: func(words []string) question.Request {
			rest, is := after(words, "alert here when", "alert here if", "alert here", "alert this channel when", "alert this channel if")
			if !is {
				return nil
			}
			return Alert{q.Keeper, strings.Join(rest, " "), q.Rules}
		},
	}
}

func (q Alert) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	draft, refusal := q.draft(store.MadeAlert, asker, given.Now)
	if refusal != nil {
		return refusal
	}
	if q.When == "" {
		return question.Fail(question.NotUnderstood, chat.Textf("When? Say it like `alert here when nodes down`."))
	}
	words := everywhere.ReplaceAllString(q.When, "")
	when, err := condition.Parse(words)
	if err != nil {
		return question.Fail(question.NotUnderstood, chat.Textf("I made no rule: %s", err),
			chat.If(onlyInConfig.MatchString(words), chat.Textf("For a delay, a repeat, quiet hours or a ping, write the rule in the config, with `for`, `repeat`, `quiet` or `mention`.")))
	}
	if defaults := q.defaultsOf(draft); words == q.When {
		when = when.Within(defaults.Cluster, defaults.Partition, defaults.Account)
	}
	if refusal := q.check(when, asker, given); refusal != nil {
		return refusal
	}
	draft.Words = when.String()
	made, instead := q.add(ctx, draft)
	if instead != nil {
		return instead
	}
	return acknowledge(made, chat.Textf("%s: I will post here when `%s`, and when that is over", made.Name(), made.Words))
}

// check refuses a rule that could never post.
func (q Alert) check(when condition.Condition, asker question.Asker, given facts.Facts) question.Result {
	if _, err := alert.ParseRules([]config.Alert{{Name: "here", When: when.String()}}); err != nil {
		return question.Fail(question.Refused, chat.Textf("I made no rule: %s", strings.TrimPrefix(err.Error(), `alert "here": when: `)))
	}
	given.Clusters = slices.DeleteFunc(slices.Clone(given.Clusters), func(c facts.Cluster) bool {
		return when.Cluster != "" && !strings.EqualFold(c.Name, when.Cluster)
	})
	if len(given.Clusters) == 0 {
		return question.Fail(question.NotFound, chat.Textf("There is no cluster %.40s.", when.Cluster),
			chat.Textf("Write `on node NAME` for a node, and `in NAME` for a partition."))
	}
	// This comes first, so that the reply is the same whether or not another group's account exists.
	if when.Account != "" && !slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool { return asker.Here.MayTotal(c.Name, when.Account) }) {
		return question.Fail(question.Refused, chat.Textf("I made no rule, as this is not the channel of account %.40s.", when.Account),
			chat.Textf("An account's totals are private here. Its entry in `channels` says which channel may have them."))
	}
	if q.Rules.LacksAccount(when.Account, given) {
		return question.Fail(question.NotFound, chat.Textf("I made no rule: there is no account %.40s.", when.Account))
	}
	if given.Clusters = given.Readable(); len(given.Clusters) == 0 {
		return nil // an admin may well want a rule during an outage
	}
	return when.Missing(given)
}
