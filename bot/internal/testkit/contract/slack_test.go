package contract

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/slack"
	"slurmbot/bot/internal/testkit/chatfake"
	"slurmbot/bot/internal/testkit/slackfake"
)

func TestSlackMarkupIsRemovedFromQuestions(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	r.start()
	for sent, want := range map[string]string{
		"node <http://a.example.org|a.example.org>":         "node a.example.org",
		"i am <mailto:alice@example.org|alice@example.org>": "i am alice@example.org",
		"<https://example.org/x>":                           "https://example.org/x",
		"jobs of <@W123> <@U4|> <@U5|bob>":                  "jobs of @W123 @U4 @bob",
		"<#C1|gpus> <!here> <!subteam^S1|@ops>":             "#gpus @here @ops",
		"&lt;@U1&gt; &amp;lt;":                              "<@U1> &lt;",
	} {
		fake.MentionWith(r.Member(1), chatfake.Object{"text": sent + " <@" + slackfake.Bot + "|slurmbot>"})
		expect(t, sent, r.lastQuestion().Text, want)
	}
}

func TestSlackAnswersStayInTheirThread(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	r.start()
	reply := fake.MentionWith(r.Member(1), chatfake.Object{"text": "help", "thread_ts": "1.5"})
	private := r.Click(r.Member(2), reply, "Refresh")
	expect(t, "threads", []string{reply.Thread, private.Thread, r.Click(r.Member(2), private, "Share").Thread}, []string{"1.5", "1.5", "1.5"})
}

func TestSlackAcknowledgesWhatItIgnores(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	r.start()
	for _, event := range []chatfake.Object{
		{"type": "message", "channel_type": "im", "channel": "D1", "text": "help", "bot_id": "B1"},
		{"type": "app_mention", "channel": "C1", "text": "help", "bot_id": "B1"},
		{"type": "message", "channel_type": "im", "channel": "D1", "subtype": "message_changed"},
		{"type": "message", "channel_type": "channel", "channel": "C1", "text": "help"},
		{"type": "app_home_opened", "tab": "messages", "channel": "D1"},
		{"type": "an_event_that_slack_go_does_not_know"},
		{"type": "app_mention", "text": []int{1}},
	} {
		fake.Deliver("events_api", fake.Event(r.Member(1), event))
	}
	fake.Deliver("a_new_kind_of_envelope", chatfake.Object{})
	fake.Deliver("interactive", chatfake.Object{"type": "block_actions"})
	// slack-go cannot read this one either, but it is a question all the same.
	fake.MentionWith(r.Member(1), chatfake.Object{"text": "help", "blocks": "of a new kind"})
	r.finish()
	expect(t, "questions", len(r.questions()), 1)
}

func TestSlackAnswersARetryThatIsTheOnlyDelivery(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	fake.Event(r.Member(1), chatfake.Object{"type": "app_mention", "channel": r.Channel(0).ID, "ts": "1.5", "text": "missed"})
	r.start()
	r.Repeat()
	expect(t, "the reply", r.WaitPosts(r.Channel(0), 1)[0].Text, "You said missed")
}

func TestSlackHome(t *testing.T) {
	t.Parallel()
	r, _ := slackRig(t, func(o *slack.Options) { o.Command = "/hpc" })
	section := func(name string) chat.Reply { return echo(t.Context(), chat.Incoming{Text: name}) }
	r.home = []chat.Reply{section("GPUs"), section("jobs")}
	r.answer = func(ctx context.Context, in chat.Incoming) chat.Reply {
		if in.Text == "refresh: it" {
			return alert(chart())
		}
		return echo(ctx, in)
	}
	r.start()
	who := r.Member(1)
	home := r.Home(who)
	expect(t, "the tab", home.Text, "You said GPUs\nYou said jobs\nAsk in the Messages tab, or anywhere with /hpc help")
	expect(t, "the question", r.lastQuestion(),
		chat.Incoming{User: who.User, Channel: home.Channel, Private: true, Direct: true, Standing: chat.Member})
	expect(t, "after a click", r.Click(who, home, "Tell me when").Text, "You said watch it\n"+home.Text)
	expect(t, "after a click for a chart", r.Click(who, home, "Refresh").Text, "The answer is in the Messages tab\n"+home.Text)
	expect(t, "files in the DM", len(r.WaitPosts(who.DM(), 1)[0].Files), 1)
}

func TestSlackHomeSaysWhatItCannotHold(t *testing.T) {
	t.Parallel()
	r, _ := slackRig(t)
	long := alert()
	for range 10 {
		long.Add(chat.Quote(strings.Repeat("&", 500)))
	}
	for range 60 {
		r.home = append(r.home, long)
	}
	r.start()
	home := r.Home(r.Member(1))
	expectContains(t, home.Text, "ask in a message for the rest")
	expectContains(t, home.Text, "more than this tab can hold")
}

func TestSlackSaysWhenFilesCannotFollow(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	r.answer = func(ctx context.Context, in chat.Incoming) chat.Reply {
		reply := echo(ctx, in)
		reply.Files = []chat.File{chart()}
		return reply
	}
	r.start()
	fake.RemoveBotFrom(r.Channel(0))
	shared := r.Click(r.Member(1), r.Slash(r.Member(1), "chart"), "Share")
	expect(t, "sharing works where the bot is not", shared.Private, false)
	expectContains(t, r.WaitPosts(r.Channel(0), 1)[0].Text, "could not attach the files\nTo put that right, invite the bot")

	fake.RemoveScope("files:write")
	must(t, r.send(r.Channel(1), "k", alert(chart())))
	posts := r.WaitPosts(r.Channel(1), 2)
	expect(t, "the alert", posts[0].Text, "8 v100 are free")
	expectContains(t, posts[1].Text, "add the scope files:write")
}

func TestSlackFailuresInsideStatus200(t *testing.T) {
	t.Parallel()
	r, _ := slackRig(t)
	r.AnswerNext("chat.postMessage", chatfake.JSON(http.StatusOK, chatfake.Object{"ok": false}))
	if r.send(r.Channel(1), "k", alert()) == nil {
		t.Error(`{"ok":false} passed for a delivery`)
	}
	for _, code := range strings.Fields(`invalid_auth not_authed token_revoked account_inactive missing_scope channel_not_found
		not_in_channel is_archived restricted_action messages_tab_disabled invalid_blocks no_text msg_too_long message_not_found`) {
		r.AnswerNext("chat.postMessage", chatfake.JSON(http.StatusOK, chatfake.Object{"ok": false, "error": code}))
		expect(t, code+" is permanent", explained(t, r.send(r.Channel(1), "k", alert())).Permanent, true)
	}
}

func TestSlackNoticesARevokedBotTokenOnAnOpenSocket(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	r.start()
	fake.RevokeBotToken()
	fake.Deliver("events_api", fake.Event(r.Member(1), chatfake.Object{"type": "app_mention", "channel": "C1", "text": "help"}))
	r.expectFatal("slack.bot_token")
}

func TestSlackGivesUpOnTheWrongKindOfAppToken(t *testing.T) {
	t.Parallel()
	r, _ := slackRig(t, func(o *slack.Options) { o.AppToken = slackfake.BotToken })
	r.launch()
	r.expectFatal("slack.app_token")
}

func TestSlackCheckNamesMissingScopesAndInvitations(t *testing.T) {
	t.Parallel()
	r, fake := slackRig(t)
	fake.RemoveScope("im:history")
	fake.RemoveBotFrom(r.Channel(1))
	report := fmt.Sprint(r.newBot().Check(t.Context(), []chat.Destination{r.Channel(1)}))
	expectContains(t, report, "lacks im:history:")
	expectContains(t, report, "/invite")
}

func TestSlackHTTPChecksSignatures(t *testing.T) {
	t.Parallel()
	r, eventsURL := slackHTTPRig(t)
	r.start()
	asked := func(words string) string {
		return fmt.Sprintf(`{"event_id":%q,"team_id":%q,"event":{"type":"app_mention","user":"U1","channel":"C1","text":%[1]q}}`, words, slackfake.Team)
	}
	signed := func(secret string, age time.Duration, body string) http.Header {
		header := slackfake.Sign(secret, time.Now().Add(-age), body)
		header.Set("Content-Type", "application/json")
		return header
	}
	const secret = slackfake.SigningSecret
	good, bad, huge := asked("good"), asked("bad"), asked(strings.Repeat("x", 600_000))
	for _, c := range []struct {
		name, body string
		header     http.Header
		status     int
	}{
		{"unsigned", bad, http.Header{"Content-Type": {"application/json"}}, http.StatusUnauthorized},
		{"another secret", bad, signed("other", 0, bad), http.StatusUnauthorized},
		{"another body", bad, signed(secret, 0, good), http.StatusUnauthorized},
		{"stale", bad, signed(secret, 6*time.Minute, bad), http.StatusUnauthorized},
		{"from the future", bad, signed(secret, -10*time.Minute, bad), http.StatusUnauthorized},
		{"an unsigned challenge", `{"type":"url_verification","challenge":"c"}`, http.Header{}, http.StatusUnauthorized},
		{"too large", huge, signed(secret, 0, huge), http.StatusBadRequest},
		{"the certificate check", "ssl_check=1&text=bad&user_id=U1", http.Header{}, http.StatusOK},
		{"good", good, signed(secret, time.Minute, good), http.StatusOK},
		{"replayed", good, signed(secret, time.Minute, good), http.StatusOK},
	} {
		request, err := http.NewRequest(http.MethodPost, eventsURL, strings.NewReader(c.body))
		must(t, err)
		request.Header, request.Close = c.header, true
		response, err := http.DefaultClient.Do(request)
		must(t, err)
		_, _ = io.Copy(io.Discard, response.Body)
		response.Body.Close()
		expect(t, c.name, response.StatusCode, c.status)
	}
	r.finish()
	expect(t, "questions", []any{len(r.questions()), r.lastQuestion().Text}, []any{1, "good"})
}

func TestSlackHTTPSaysWhenItsAddressIsTaken(t *testing.T) {
	t.Parallel()
	r, _ := slackHTTPRig(t)
	r.start()
	r.launch()
	r.expectFatal("slack.listen")
}
