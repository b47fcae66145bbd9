package here

import (
	"context"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// Summary schedules a summary for the channel.
type Summary struct {
	Keeper
	Times string
}

func (q Summary) Kind() question.Kind {
	return question.Kind{
		Name: "summary here", Usage: "summary here at TIME [daily | on weekdays | on DAYS]", Summary: "Post a summary in this channel, on a schedule",
		Examples: []string{"summary here at 9:00 on weekdays"}, Traits: traits,
		Exact: func(words []string) question.Request {
			rest, is := after(words, "summary here")
			if !is {
				return nil
			}
			return Summary{q.Keeper, strings.Join(rest, " ")}
		},
	}
}

func (q Summary) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	draft, refusal := q.draft(store.MadeSummary, asker, given.Now)
	if refusal != nil {
		return refusal
	}
	times, problem := readTimes(q.Times)
	if problem != nil {
		return question.Fail(question.NotUnderstood, problem, timesAdvice)
	}
	defaults := q.defaultsOf(draft)
	if isKeptFrom(asker.Here, defaults, given) { // as in a thread, which has its channel's defaults and no entry of its own
		return question.Fail(question.Refused, chat.Textf("I made no summary, as I could not post it here."),
			chat.Textf("The totals of account %s are private, and go only to the channel itself that `channels` gives it. Ask me there.", defaults.Account))
	}
	draft.Words = times.String()
	made, instead := q.add(ctx, draft)
	if instead != nil {
		return instead
	}
	zone := given.Now.Location().String()
	if zone == "Local" {
		zone, _ = given.Now.Zone()
	}
	scope := narrowing(defaults)
	return acknowledge(made, chat.Textf("%s: I will post a summary here %s, %s time", made.Name(), made.Words, zone),
		chat.If(len(scope) > 0, chat.Textf("It covers this channel's %s.", scope)))
}

func isKeptFrom(audience question.Totals, defaults config.Channel, given facts.Facts) bool {
	return defaults.Account != "" && slices.ContainsFunc(given.Clusters, func(c facts.Cluster) bool {
		return (defaults.Cluster == "" || strings.EqualFold(c.Name, defaults.Cluster)) && !audience.MayTotal(c.Name, defaults.Account)
	})
}
