package slackfake

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
)

func post(t *testing.T, to, contentType, body string) {
	t.Helper()
	response, err := http.Post(to, contentType, strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	_, _ = io.Copy(io.Discard, response.Body)
	response.Body.Close()
}

func section(text string, verbatim bool) object {
	return object{"type": "section", "text": object{"type": "mrkdwn", "text": text, "verbatim": verbatim}}
}

func times(count int, item object) (items []object) {
	for range count {
		items = append(items, item)
	}
	return items
}

func TestItRefusesWhatSlackWould(t *testing.T) {
	spy := &chatfake.Spy{TB: t}
	fake := Start(spy)
	buttons := func(count int, label, value string) []object {
		button := object{"type": "button", "action_id": "a", "value": value, "text": object{"type": "plain_text", "text": label}}
		return []object{{"type": "actions", "elements": times(count, button)}}
	}
	for violation, blocks := range map[string][]object{
		"":                        times(3, section(strings.Repeat("x", 3000), true)),
		"3001 characters":         times(1, section(strings.Repeat("x", 3001), true)),
		"0 characters":            times(1, section("", true)),
		"more than 50":            times(51, section("x", true)),
		"12000 characters in all": times(4, section(strings.Repeat("x", 3000), true)),
		"!channel was pinged":     times(1, section("```<!channel>```", true)),
		"@here was pinged":        times(1, section("@here", false)),
		"control characters":      times(1, section("\u202e", true)),
		"a label has 76":          buttons(1, strings.Repeat("x", 76), "v"),
		"value has 2001":          buttons(1, "x", strings.Repeat("v", 2001)),
		"26 buttons":              buttons(26, "x", "v"),
		"is repeated":             buttons(2, "x", "v"),
		"a header has 151":        {{"type": "header", "text": object{"type": "plain_text", "text": strings.Repeat("x", 151)}}},
		"11 elements":             {{"type": "context", "elements": times(11, object{"type": "mrkdwn", "text": "x"})}},
	} {
		post(t, fake.URL()+"chat.postMessage", "application/x-www-form-urlencoded", url.Values{
			"token": {BotToken}, "channel": {"C1"}, "text": {"x"}, "unfurl_links": {"false"}, "unfurl_media": {"false"},
			"blocks": {string(chatfake.Marshal(blocks))},
		}.Encode())
		spy.Expect(violation)
	}
}

func TestAResponseURLWorksFiveTimes(t *testing.T) {
	spy := &chatfake.Spy{TB: t}
	fake := Start(spy)
	_, to := fake.newResponseURL(responseURL{user: "U1", channel: "C1"})
	for _, violation := range []string{"", "", "", "", "", "used_url"} {
		post(t, to, "application/json", `{"text":"x","unfurl_links":false,"unfurl_media":false}`)
		spy.Expect(violation)
	}
}

func TestALateAcknowledgementIsAViolation(t *testing.T) {
	spy := &chatfake.Spy{TB: t}
	fake := Start(spy)
	slow := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { time.Sleep(20 * time.Millisecond) }))
	defer slow.Close()
	fake.UseHTTP(slow.URL)
	fake.SetAckDeadline(10 * time.Millisecond)
	fake.SlashUnanswered(fake.Member(1), "help")
	spy.Expect("acknowledged after")
}

func TestItReadsMarkup(t *testing.T) {
	for text, want := range map[string]chatfake.MarkKind{
		"a *b* c": chatfake.Bold, "_a_": chatfake.Style, "~a~": chatfake.Style, "`*a*`": chatfake.Code, "```\n*a*\n```": chatfake.Table,
		"&gt; a": chatfake.Layout, ":smile:": chatfake.Emoji, "<https://a|b>": chatfake.Link, "https://a": chatfake.Link,
		"<#C1>": chatfake.Mention, "<@U1>": chatfake.Ping, "<!date^1^{time}|x>": chatfake.Time,
	} {
		var r reading
		if r.Read(text, markup); len(r.Marks) != 1 || r.Marks[0].Kind != want {
			t.Errorf("%q is read as %v, want only %s", text, r.Marks, want)
		}
	}
}
