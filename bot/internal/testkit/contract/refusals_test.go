package contract

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/discordfake"
	"slurmbot/bot/internal/testkit/slackfake"
)

type object = chatfake.Object

func TestAnUploadThatKeepsFailingLeavesTheTextToGoAlone(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		for range 5 {
			r.AnswerNext(pick(r, "/upload/", "/messages"), chatfake.Canned{Status: http.StatusServiceUnavailable})
		}
		must(t, r.send(r.Channel(1), "k", alert(chart())))
		posts := r.Posts(r.Channel(1))
		expect(t, "posts, text and files", []any{len(posts), posts[0].Text, len(posts[0].Files)},
			[]any{1, "8 v100 are free\nI could not attach the files.", 0})
	})
}

func TestDiscordPostsTheTextWhereItMayNotAttach(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	const attachFiles = 1 << 15
	fake.Deny(r.Channel(1), attachFiles)
	must(t, r.send(r.Channel(1), "k", alert(chart())))
	expectContains(t, r.Posts(r.Channel(1))[0].Text, "8 v100 are free")
}

func TestARefusedTokenIsToldFromARefusedMessage(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		r.KillChannel(r.Channel(1))
		expect(t, "a dead channel", errors.Is(r.send(r.Channel(1), "k", alert()), chat.ErrToken), false)
		r.RevokeToken()
		expect(t, "a revoked token", errors.Is(r.send(r.Channel(2), "k", alert(chart())), chat.ErrToken), true)
	})
}

func TestDiscordSaysHowFarARateLimitReaches(t *testing.T) {
	t.Parallel()
	r, _ := discordRig(t)
	for body, want := range map[string]chat.Reach{
		`{"retry_after": 20, "global": true}`:  chat.WholePlatform,
		`{"retry_after": 20, "global": false}`: chat.OneDestination,
		`error code: 1015`:                     chat.WholePlatform,
	} {
		r.AnswerNext("", chatfake.Canned{Status: http.StatusTooManyRequests, Body: body})
		expect(t, body, explained(t, r.send(r.Channel(1), "k", alert())).Limit, want)
	}
}

func TestDiscordOutlastsItsPassingRefusals(t *testing.T) {
	t.Parallel()
	r, _ := discordRig(t)
	for _, code := range []int{40004, 40006, 40333, 130000} {
		refusal := chatfake.JSON(http.StatusForbidden, object{"code": code, "message": "not now"})
		r.AnswerNext("/messages", refusal)
		err := r.send(r.Channel(1), "k", alert())
		expect(t, fmt.Sprint("failed, and for good, with ", code), []bool{err != nil, adapter.Permanent(err)}, []bool{true, false})
		r.AnswerNext("/gateway/bot", refusal)
	}
	r.start()
	expectContains(t, r.Mention(r.Member(1), "hello").Text, "You said hello")
}

func TestDiscordLogsInAgainWhenResumesComeToNothing(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	r.start()
	fake.DropResumes()
	r.DropSockets()
	eventually(t, "a second login", func() bool { return fake.Logins() == 2 })
	expectContains(t, r.Mention(r.Member(1), "hello").Text, "You said hello")
}

func TestAMentionIsAnsweredPlainlyWhereItCannotBeRepliedTo(t *testing.T) {
	t.Parallel()
	check := func(r *rig, count int) {
		post := r.WaitPosts(r.Channel(0), count)[count-1]
		expect(t, "text and thread", []string{post.Text, post.Thread}, []string{"You said hello", ""})
	}
	r, discord := discordRig(t)
	const readMessageHistory = 1 << 16
	discord.Deny(r.Channel(0), readMessageHistory)
	r.start()
	discord.Say(r.Member(1), "<@"+discordfake.Bot+"> hello")
	check(r, 1)

	r, slack := slackRig(t)
	r.start()
	for i, code := range []string{"restricted_action_non_threadable_channel", "restricted_action_thread_locked", "cannot_reply_to_message"} {
		slack.RefuseThreads(code)
		slack.Deliver("events_api", slack.Event(r.Member(1), object{"type": "app_mention", "channel": r.Channel(0).ID, "ts": "1.1", "text": "hello"}))
		check(r, i+1)
	}
}

func failedChecks(r *rig, destinations ...chat.Destination) (failed []string) {
	for _, check := range r.newBot().Check(context.Background(), destinations) {
		if check.Err != nil {
			failed = append(failed, check.Subject)
		}
	}
	return failed
}

func TestDiscordCheckFailsWhatTakesNoMessages(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	expect(t, "failures", failedChecks(r, fake.Forum(), r.Channel(1), fake.Category()), []string{fake.Forum().String(), fake.Category().String()})
}

func TestSlackCheckPassesTheIDOfADM(t *testing.T) {
	t.Parallel()
	r, _ := slackRig(t)
	expect(t, "failures", failedChecks(r, chat.Destination{Platform: chat.Slack, ID: "D0000000001"}), nil)
}

func TestSlackAnswersAClickInItsThreadInPrivate(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	r.start()
	asked := r.Mention(r.Member(1), "hello")
	answer := r.Click(r.Member(2), asked, "Refresh")
	expect(t, "thread and privacy", []any{answer.Thread, answer.Ephemeral}, []any{asked.Thread, true})
	fake.RemoveBotFrom(r.Channel(0))
	answer = r.Click(r.Member(2), asked, "Refresh")
	expect(t, "thread and privacy once the bot has left", []any{answer.Thread, answer.Ephemeral}, []any{"", true})
}

func TestDiscordAnswersAReplyToItAndNoOther(t *testing.T) {
	t.Parallel()
	r, fake := discordRig(t)
	fake.AllowMessageContent()
	r.start()
	fake.Reply(r.Member(1), r.Member(2).ID, "me too")
	expectContains(t, fake.Reply(r.Member(1), discordfake.Bot, "free gpus").Reply().Text, "You said free gpus")
	r.finish()
	expect(t, "questions", len(r.questions()), 1)
}

func TestSlackGridWorkspacesAreMembersAndOtherOrganisationsAreNot(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	fake.JoinGrid()
	r.start()
	const org, sister, other, otherOrg = slackfake.Org, slackfake.SisterTeam, slackfake.OtherTeam, "E0000000002"
	inside, connect := r.Member(1), r.Member(1).In(r.Channel(1))
	fake.Describe(r.Channel(1), object{"is_ext_shared": true, "is_org_shared": true, "internal_team_ids": []string{slackfake.Team, sister}})
	is := func(want chat.Standing, what string, _ chatfake.Message) {
		expect(t, what, r.lastQuestion().Standing, want)
	}

	is(chat.Member, "a sister's command", fake.SlashWith(inside, "", object{"team_id": sister, "enterprise_id": org}))
	is(chat.Stranger, "another's command", fake.SlashWith(inside, "", object{"team_id": other, "enterprise_id": otherOrg}))

	installed := []object{{"team_id": slackfake.Team, "enterprise_id": org}}
	envelope := func(team, org string, shared bool) object {
		return object{"team_id": team, "enterprise_id": org, "authorizations": installed, "is_ext_shared_channel": shared}
	}
	is(chat.Member, "a sister's mention", fake.MentionFrom(inside, sister, envelope(sister, org, false)))
	is(chat.Member, "a sister's mention beside guests", fake.MentionFrom(connect, sister, envelope(slackfake.Team, org, true)))
	is(chat.Guest, "a guest's mention", fake.MentionFrom(connect, other, envelope(slackfake.Team, org, true)))

	click := func(who chatfake.Person, on chatfake.Message, team, org string) chatfake.Message {
		return fake.ClickWith(who, on, "Refresh", object{"team": nil, "enterprise": object{"id": org}, "user": object{"id": who.ID, "team_id": team}})
	}
	ours, shared, dm := r.Mention(inside, "hello"), r.Mention(connect, "hello"), r.DM(inside, "hello")
	is(chat.Member, "a sister's click", click(inside, ours, sister, org))
	is(chat.Member, "a sister's click in their DM", click(inside, dm, sister, org))
	is(chat.Guest, "a click in a DM that is not with the bot", click(r.Member(2), dm, other, org))
	is(chat.Guest, "a guest's click", click(connect, shared, other, org))
	is(chat.Stranger, "another's click", click(inside, ours, other, otherOrg))
}
