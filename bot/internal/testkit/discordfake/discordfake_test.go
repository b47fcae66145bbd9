package discordfake

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
)

func request(t *testing.T, fake *Fake, method, path string, body any) (status int) {
	t.Helper()
	request, err := http.NewRequest(method, fake.URL()+"v9"+path, bytes.NewReader(chatfake.Marshal(body)))
	if err != nil {
		t.Fatal(err)
	}
	request.Header = http.Header{"Authorization": {"Bot " + Token}, "User-Agent": {"DiscordBot (x, 1)"}, "Content-Type": {"application/json"}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode
}

func message(fields object) object {
	whole := object{"content": "x", "allowed_mentions": object{"parse": []string{}}}
	maps.Copy(whole, fields)
	return whole
}

func TestItRefusesWhatDiscordWould(t *testing.T) {
	spy := &chatfake.Spy{TB: t}
	fake := Start(spy)
	x := func(count int) string { return strings.Repeat("x", count) }
	row := func(count int, label, id string) object {
		button := object{"type": 2, "style": 2, "label": label, "custom_id": id}
		return object{"components": []object{{"type": 1, "components": slices.Repeat([]object{button}, count)}}}
	}
	cases := map[string]object{
		"":                  {"content": x(2000)},
		"content has 2001":  {"content": x(2001)},
		"an empty message":  {"content": ""},
		"lets the text":     {"allowed_mentions": nil},
		"who is pinged":     {"allowed_mentions": object{"parse": nil}},
		"embeds, which":     {"embeds": []object{{"description": "x"}}},
		"nonce has 26":      {"nonce": x(26)},
		"label has 81":      row(1, x(81), "a"),
		"custom_id has 101": row(1, "a", x(101)),
		"twice":             row(2, "a", "a"),
		"a row of 6":        row(6, "a", "a"),
	}
	if fake.schemas != nil {
		cases["OpenAPI"] = object{"tts": "loudly"}
	}
	for violation, fields := range cases {
		request(t, fake, http.MethodPost, "/channels/1/messages", message(fields))
		spy.Expect(violation)
	}
	options := []object{{"type": 3, "name": "a", "description": "a"}, {"type": 3, "name": "b", "description": "b", "required": true}}
	for violation, command := range map[string]object{
		"is no name":          {"name": "Slurm", "description": "a"},
		"follows an optional": {"name": "slurm", "description": "a", "options": options},
	} {
		request(t, fake, http.MethodPut, "/applications/"+Application+"/commands", []object{command})
		spy.Expect(violation)
	}
}

func TestTheRulesOfAnInteraction(t *testing.T) {
	spy := &chatfake.Spy{TB: t}
	fake := Start(spy)
	begin := func(token string) *chatfake.Question {
		asked := fake.Ask(token)
		fake.mu.Do(func() {
			fake.interactions[token] = &interaction{kind: typeCommand, id: "1", channel: "1", question: asked}
		})
		return asked
	}
	deferReply := func(token string) int {
		return request(t, fake, http.MethodPost, "/interactions/1/"+token+"/callback", object{"type": replyLater})
	}
	edit := func(fields object) {
		request(t, fake, http.MethodPatch, "/webhooks/"+Application+"/first/messages/@original", message(fields))
	}
	fake.SetAckDeadline(time.Hour)
	first := begin("first")
	edit(nil)
	spy.Expect("unacknowledged")
	if statuses := []int{deferReply("first"), deferReply("first")}; !slices.Equal(statuses, []int{204, 400}) {
		t.Errorf("acknowledging twice gave %v", statuses)
	}
	edit(object{"flags": flagEphemeral})
	spy.Expect("cannot make a message ephemeral")
	edit(nil)
	spy.Expect("")
	if reply := first.Reply(); reply.Text != "x" || reply.Private {
		t.Errorf("the reply to a public deferral is %+v", reply)
	}

	fake.SetAckDeadline(0)
	begin("late")
	deferReply("late")
	spy.Expect("acknowledged after")
}

func TestItReadsMarkup(t *testing.T) {
	for text, want := range map[string]chatfake.MarkKind{
		`**a\***`: chatfake.Bold, "_a_": chatfake.Style, "||a||": chatfake.Style, "`*a*`": chatfake.Code, "```\n*a*\n```": chatfake.Table,
		"> a": chatfake.Layout, "1. a": chatfake.Layout, "-# a": chatfake.Small, ":smile:": chatfake.Emoji, "[a](b)": chatfake.Link,
		"discord.gg/a": chatfake.Link, "<@1>": chatfake.Mention, "@everyone": chatfake.Mention, "<t:1:f>": chatfake.Time,
	} {
		var r reading
		if r.Read(text, markup); len(r.Marks) != 1 || r.Marks[0].Kind != want {
			t.Errorf("%q is read as %v, want only %s", text, r.Marks, want)
		}
	}
}
