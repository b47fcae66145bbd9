package slackfake

import (
	"encoding/json"
	"regexp"
	"strings"

	"slurmbot/bot/internal/testkit/chatfake"
)

const (
	maxMessageBlocks = 50
	maxViewBlocks    = 100
	maxViewBytes     = 250_000
	// maxBlockText is the least that has been reported to meet msg_blocks_too_long.
	maxBlockText = 11_340
)

type content struct {
	Text        string
	Blocks      json.RawMessage
	Parse       string
	LinkNames   bool  `json:"link_names"`
	UnfurlLinks *bool `json:"unfurl_links"`
	UnfurlMedia *bool `json:"unfurl_media"`
}

type textObject struct {
	Type, Text string
	Verbatim   bool
	Emoji      *bool
}

type block struct {
	Type     string
	ID       string `json:"block_id"`
	Text     textObject
	Fields   []textObject
	Elements []json.RawMessage
}

type reading struct {
	chatfake.Reading
	characters int
}

func readMessage(c content) reading {
	var r reading
	r.Length("text", c.Text, 1, 4000)
	r.Require(c.Parse != "full" && !c.LinkNames, "names would become pings")
	r.Require(c.UnfurlLinks != nil && !*c.UnfurlLinks && c.UnfurlMedia != nil && !*c.UnfurlMedia, "links would unfurl")
	// With blocks, the text shows only in notifications, but it can still ping.
	if notification := r.Read(c.Text, markup); len(c.Blocks) == 0 {
		r.AddLine(notification)
		return r
	}
	r.blocks(c.Blocks, maxMessageBlocks)
	r.Require(r.characters <= maxBlockText, "%d characters in all", r.characters)
	return r
}

func (r *reading) blocks(encoded json.RawMessage, most int) {
	var blocks []block
	r.Require(json.Unmarshal(encoded, &blocks) == nil && len(blocks) <= most, "unreadable blocks, or more than %d", most)
	ids := map[string]bool{}
	for _, b := range blocks {
		r.Require(b.ID == "" || !ids[b.ID] && len(b.ID) <= 255, "block_id %q is repeated or too long", b.ID)
		ids[b.ID] = true
		r.block(b)
	}
}

func (r *reading) block(b block) {
	switch b.Type {
	case "section":
		r.AddLine(r.text("a section", b.Text, 3000))
		r.Require(len(b.Fields) <= 10, "%d fields", len(b.Fields))
		for _, field := range b.Fields {
			r.AddLine(r.text("a field", field, 2000))
		}
	case "header":
		r.Require(b.Text.Type == "plain_text", "a header with markup")
		r.AddLine(r.text("a header", b.Text, 150))
	case "context":
		r.Require(len(b.Elements) >= 1 && len(b.Elements) <= 10, "%d elements in a context", len(b.Elements))
		for _, element := range b.Elements {
			var text textObject
			r.Require(json.Unmarshal(element, &text) == nil, "an unreadable element")
			r.AddLine(r.text("a context", text, 3000))
		}
	case "actions":
		r.buttons(b.Elements)
	case "divider":
	default:
		r.Require(false, "this fake cannot judge a %q block", b.Type)
	}
}

func (r *reading) buttons(elements []json.RawMessage) {
	r.Require(len(elements) >= 1 && len(elements) <= 25, "%d buttons", len(elements))
	ids := map[string]bool{}
	for _, element := range elements {
		var button struct {
			Type, Value, URL string
			ID               string `json:"action_id"`
			Text             textObject
		}
		err := json.Unmarshal(element, &button)
		r.Require(err == nil && button.Type == "button" && button.Text.Type == "plain_text", "no button: %s", element)
		r.Require(!ids[button.ID] && len(button.ID) <= 255, "action_id %q is repeated or too long", button.ID)
		ids[button.ID] = true
		r.characters += r.Length("a button's value", button.Value, 0, 2000) + r.Length("a button's URL", button.URL, 0, 3000)
		r.Buttons = append(r.Buttons, chatfake.Button{Label: r.text("a label", button.Text, 75), Value: button.Value})
	}
}

func (r *reading) text(what string, text textObject, most int) string {
	r.characters += r.Length(what, text.Text, 1, most)
	switch {
	case text.Type == "plain_text" && text.Emoji != nil && !*text.Emoji:
		return r.Read(text.Text, nil)
	case text.Type == "plain_text":
		return r.Read(text.Text, []chatfake.Rule{emoji})
	case !text.Verbatim:
		r.Read(text.Text, bareWords)
	}
	r.Require(text.Type == "mrkdwn", "text of type %q", text.Type)
	return r.Read(text.Text, markup)
}

var (
	emoji = chatfake.Marking(chatfake.Emoji, `:[a-z0-9_+-]+:`)
	// bareWords are what Slack acts on in text that is not verbatim.
	bareWords = []chatfake.Rule{
		chatfake.Marking(chatfake.Ping, `@(?:here|channel|everyone)\b`),
		chatfake.Marking(chatfake.Link, `\b[a-z0-9-]+\.[a-z]{2,}\b`),
	}
	// markup follows docs.slack.dev/messaging/formatting-message-text. Where that is silent it assumes the worst:
	// angle brackets and addresses count inside code too.
	markup = []chatfake.Rule{
		chatfake.NewRule(`<([^<>\n]+)>`, readBrackets),
		chatfake.Marking(chatfake.Link, `(?i)\b[a-z]+://\S+`),
		chatfake.NewRule("(?s)```\n?(.*?)\n?```", literal(chatfake.Table)),
		chatfake.NewRule("(?<![\\p{L}\\p{Nd}])`([^`\n]+)`", literal(chatfake.Code)),
		emoji,
		chatfake.Marking(chatfake.Layout, `^(?:>|&gt;)(.*)`),
		chatfake.Marking(chatfake.Style, `(?<![A-Za-z0-9])([_~])(?=\S)(.+?)\1`),
		chatfake.Marking(chatfake.Bold, `(?<![A-Za-z0-9])\*(?=\S)(.+?)(?<=\S)\*`),
		chatfake.NewRule(`&(?:amp|lt|gt);`, func(_ *chatfake.Reading, groups []string) string { return unescape(groups[0]) }),
	}
	personOrGroup = regexp.MustCompile(`^(?:@([UW]\w+)|!subteam\^(S\w+))$`)
	date          = regexp.MustCompile(`^!date\^(\d+)\^(?:\{[a-z_]+\}| )+\|[^|]+$`)
)

func unescape(text string) string {
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(text)
}

func literal(kind chatfake.MarkKind) func(*chatfake.Reading, []string) string {
	return func(r *chatfake.Reading, groups []string) string { return r.Hold(r.Mark(kind, unescape(groups[1]))) }
}

func readBrackets(r *chatfake.Reading, groups []string) string {
	inside := groups[1]
	if parts := date.FindStringSubmatch(inside); parts != nil {
		return r.MarkTime(parts[1])
	}
	if id := personOrGroup.FindStringSubmatch(inside); id != nil {
		return r.Hold("@" + r.Mark(chatfake.Ping, id[1]+id[2]))
	}
	inside = unescape(inside)
	kind := chatfake.Link
	switch inside[0] {
	case '@', '!':
		kind = chatfake.Ping
	case '#':
		kind = chatfake.Mention
	}
	return r.Hold(r.Mark(kind, inside))
}
