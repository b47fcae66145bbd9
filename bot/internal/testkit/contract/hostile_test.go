package contract

import (
	"context"
	"flag"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

var hostileRounds = flag.Int("hostile", 100, "how many seeds of hostile replies to try")

// hostile makes replies whose every part is an attempt at markup.
type hostile struct {
	*rand.Rand
	// huge is set for the replies that also try the limits.
	huge bool
}

func (h hostile) text() string {
	pieces := []string{
		"<!channel>", "<!here|here>", "<@U0123>", "<@123>", "<@&123>", "<#C01>", "<!subteam^S1>", "<!date^1^{time}|x>", "<t:1:R>",
		"@everyone", "@here", "@channel", "@", "here", "<", ">", "!", "|", "||", "&", "&lt;", "&amp;", "</slurm:1>", "<:a:1>",
		"https://evil.example", "<https://evil.example|x>", "[x](https://evil.example)", "http:", "//", "discord.gg/x", "a@b.cc",
		"`", "``", "```", "*", "**", "_", "__", "~", "~~", `\`, ":", ":smile:", "# ", "-# ", "- ", "1. ", "> ", ">>> ", "[", "](", ")",
		"\n", "\r", "\t", "\x00", "\x1b[31m", "\u0085", "\u2028", "\u202e", "\u2066", "\u200b", "\u00a0", "\xff", "\xe2\x80",
		"a", "job", "7", " ", " ", "é", "漢字", "😀", "שלום", "../", `"`,
	}
	var text strings.Builder
	for range h.IntN(6) {
		text.WriteString(pieces[h.IntN(len(pieces))])
	}
	if h.huge && h.IntN(12) == 0 {
		return strings.Repeat(text.String(), h.IntN(1500))
	}
	return text.String()
}

func (h hostile) line() (line chat.Text) {
	for range h.IntN(5) {
		line = append(line, []chat.Text{
			chat.Quote(h.text()), chat.Quote(h.text()), chat.Textf("`%s`", h.text()), chat.Textf(" is "),
		}[h.IntN(4)]...)
	}
	return line
}

func (h hostile) count(usual, most int) int {
	if h.huge && h.IntN(3) == 0 {
		return h.IntN(most)
	}
	return h.IntN(usual)
}

func (h hostile) reply() chat.Reply {
	reply := chat.Reply{Headline: h.line(), Footer: h.line()}
	if squeeze(reply.Headline.Plain(chat.Clock{})) == "" {
		reply.Headline = chat.Textf("Job")
	}
	for range h.count(5, 30) {
		reply.Add(h.line())
		reply.AddTable([]chat.Column{{Title: h.text()}, {MaxWidth: 9}}, h.count(3, 20), chat.AllPages,
			func(int) []chat.Text { return []chat.Text{h.line(), h.line()} })
	}
	for range h.count(3, 40) {
		command := h.text()
		if !h.huge {
			command = command[:min(len(command), chat.MaxCommandLength)]
		}
		reply.Buttons = append(reply.Buttons, chat.Button{Label: h.text(), Command: command, Effect: chat.Answer})
	}
	for range h.count(2, 13) {
		reply.Files = append(reply.Files, chat.File{Name: h.text(), Data: []byte("x" + h.text())})
	}
	return reply
}

// squeeze leaves what a reader could tell apart: not spacing, nor a character from its lookalike.
func squeeze(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '\u200b' {
			return -1
		}
		return r
	}, strings.NewReplacer("∗", "*", "ˍ", "_", "∼", "~", "ˋ", "`").Replace(text))
}

// The fake fails the test for any ping or broken limit. Beyond that, markup that took effect would either be marked or
// change the text.
func TestHostileTextStaysText(t *testing.T) {
	each(t, socketModes(), func(t *testing.T, r *rig) {
		replies := make(chan chat.Reply, 1)
		r.answer = func(context.Context, chat.Incoming) chat.Reply { return <-replies }
		r.start()
		for seed := range uint64(*hostileRounds) {
			h := hostile{rand.New(rand.NewPCG(seed, 0)), seed%5 == 0}
			reply := h.reply()
			replies <- reply
			judge(t, reply, r.Slash(r.Member(1).InDM(), "x"), h.huge)
			if t.Failed() {
				t.Fatalf("seed %d; the last payloads: %.3000q", seed, r.Payloads()[len(r.Payloads())-2:])
			}
		}
		expect(t, "pinged", r.Pinged(), nil)
	})
}

var plainFileName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]*$`)

func judge(t *testing.T, reply chat.Reply, shown chatfake.Message, huge bool) {
	whole := squeeze(strings.Join(reply.Plain(chat.Clock{Now: time.Now()}), "\n"))
	body := strings.TrimSuffix(whole, squeeze(reply.Footer.Plain(chat.Clock{})))
	attached := slices.IndexFunc(shown.Files, func(f chatfake.File) bool { return f.Name == "answer.txt" })
	switch text := squeeze(directMessageNote.ReplaceAllString(shown.Text, "")); {
	case attached >= 0 && !strings.HasPrefix(squeeze(string(shown.Files[attached].Data)), body):
		t.Error("the attached answer is not whole")
	case attached < 0 && (!strings.HasPrefix(text, body) || !huge && text != whole):
		expect(t, "the text", text, whole)
	}
	bold := 0
	for _, mark := range shown.Marks {
		switch mark.Kind {
		case chatfake.Bold:
			bold++
		case chatfake.Code, chatfake.Table, chatfake.Small:
		default:
			t.Errorf("%q became %s", mark.Text, mark.Kind)
		}
	}
	expect(t, "runs of bold text", bold, 1)
	for _, file := range shown.Files {
		if !plainFileName.MatchString(file.Name) {
			t.Errorf("a file is named %q", file.Name)
		}
	}
}

var directMessageNote = regexp.MustCompile(`I am sending \d+ files? to you as a direct message\.`)
