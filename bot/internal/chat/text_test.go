package chat_test

import (
	"encoding/json"
	"errors"
	"strconv"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/chat"
)

var friday = time.Date(2026, time.December, 25, 12, 0, 0, 0, time.UTC)

func TestTextfKeepsForeignTextApart(t *testing.T) {
	got := chat.Textf("Job %s ends %s, 100%%: %s. Try `why %d`", "`*%s*`", friday, chat.Textf("our %s", errors.New("x")), 61)
	want := chat.Text{
		{Kind: chat.Own, Text: "Job "}, {Kind: chat.Foreign, Text: "`*%s*`"}, {Kind: chat.Own, Text: " ends "},
		{Kind: chat.Moment, At: friday}, {Kind: chat.Own, Text: ", 100"}, {Kind: chat.Own, Text: "%"}, {Kind: chat.Own, Text: ": "},
		{Kind: chat.Own, Text: "our "}, {Kind: chat.Foreign, Text: "x"}, {Kind: chat.Own, Text: ". Try "}, {Kind: chat.Code, Text: "why 61"},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestClean(t *testing.T) {
	for foreign, want := range map[string]string{
		"données 日本語":          "données 日本語",
		"two\nlines\u2028here": "two lines here",
		"\x1b[2J\u009b":        "\ufffd[2J\ufffd",
		"a\u202eb\u2066":       "a\ufffdb\ufffd",
		"bad\xff":              "bad\ufffd",
	} {
		if got := chat.Clean(foreign); got != want {
			t.Errorf("Clean(%q) = %q, want %q", foreign, got, want)
		}
	}
}

func TestDuration(t *testing.T) {
	for d, want := range map[time.Duration]string{
		-time.Second: "0s", 12 * time.Second: "12s", 150 * time.Second: "2m", 8 * time.Hour: "8h", 90 * time.Minute: "1h 30m",
		52*time.Hour + time.Minute: "2d 4h",
	} {
		if got := chat.Duration(d); got != want {
			t.Errorf("Duration(%v) = %q, want %q", d, got, want)
		}
	}
}

func TestClockSaysNoMoreThanNeeded(t *testing.T) {
	clock := chat.Clock{Now: friday.In(time.FixedZone("CET", 3600))}
	for ahead, want := range map[time.Duration]string{
		time.Hour: "14:00", 12 * time.Hour: "Sat 01:00", -24 * time.Hour: "24 Dec 13:00", 30 * 24 * time.Hour: "24 Jan 13:00",
		365 * 24 * time.Hour: "25 Dec 2027 13:00",
	} {
		if got := clock.Format(friday.Add(ahead)); got != want {
			t.Errorf("%v ahead reads %q, want %q", ahead, got, want)
		}
	}
}

func TestTablesLineUpOutsideASCII(t *testing.T) {
	table := chat.Table{
		Columns: []chat.Column{{Title: "name", MaxWidth: 7}, {}, {Title: "n", Right: true}},
		Rows: [][]chat.Text{
			{chat.Quote("日本語"), nil, chat.Quote("1")},
			{chat.Quote("donne\u0301es"), nil, chat.Quote("22")},
			{chat.Quote("much too long"), nil, chat.Quote("3")},
		},
	}
	want := []string{"name      n", "日本語    1", "donne\u0301es  22", "much t…   3"}
	if diff := cmp.Diff(want, table.Lines(chat.Clock{})); diff != "" {
		t.Error(diff)
	}
}

func TestPagesHoldEveryRowOnce(t *testing.T) {
	for _, count := range []int{1, 8, 9, 28, 29, 100} {
		next := 0
		for page, more := chat.Page(0), true; more; page++ {
			var reply chat.Reply
			reply.AddTable([]chat.Column{{}}, count, page, func(i int) []chat.Text { return []chat.Text{chat.Quote(strconv.Itoa(i))} })
			for _, line := range reply.Blocks[0].Table.Lines(chat.Clock{}) {
				if line != strconv.Itoa(next) {
					t.Fatalf("%d rows, page %d: got row %s, want %d", count, page, line, next)
				}
				next++
			}
			if more = reply.More; more && len(reply.Blocks) != 2 {
				t.Errorf("%d rows, page %d: it does not say what it left out", count, page)
			}
		}
		if next != count {
			t.Errorf("the pages held %d of %d rows", next, count)
		}
	}
}

// Replies wait in the outbox across upgrades, so this text must always decode.
func TestStoredReplyOpens(t *testing.T) {
	const stored = `{"headline":[{"kind":"own","text":"Ends "},{"kind":"moment","at":"2026-12-25T13:00:00Z"}],
		"blocks":[{"line":[{"kind":"code","text":"why 1"}]},
		{"table":{"columns":[{"title":"node","right":true,"max_width":3}],"rows":[[[{"kind":"foreign","text":"hop01"}]]]}}],
		"footer":[{"kind":"foreign","text":"lab"}],"buttons":[{"label":"More","command":"nodes","effect":"replace"}],
		"files":[{"name":"a.png","data":"AQI="}]}`
	var reply chat.Reply
	if err := json.Unmarshal([]byte(stored), &reply); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]string{"Ends 13:00", "why 1", "node", " ho…", "lab"}, reply.Plain(chat.Clock{Now: friday})); diff != "" {
		t.Error(diff)
	}
	if reply.Buttons[0] != (chat.Button{Label: "More", Command: "nodes", Effect: chat.Replace}) || string(reply.Files[0].Data) != "\x01\x02" {
		t.Errorf("buttons %+v, files %+v", reply.Buttons, reply.Files)
	}
}
