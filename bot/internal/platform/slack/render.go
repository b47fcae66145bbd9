package slack

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/slackutilsx"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

const (
	// maxSection is from docs.slack.dev/reference/block-kit/blocks.
	maxSection = 3000
	// maxText keeps well below an undocumented cap, which others have met at about 11,000 characters.
	maxText = 8000
	// maxNotification is more than a notification shows.
	maxNotification = 300
)

// mrkdwn renders replies in Slack's markup.
type mrkdwn struct{ clock chat.Clock }

// message is the content of a post.
type message struct {
	// Text is what a notification shows.
	Text   string           `json:"text"`
	Blocks []slackapi.Block `json:"blocks"`
}

func (m mrkdwn) message(reply chat.Reply) message {
	headline := adapter.Clip(chat.Clean(reply.Headline.Plain(m.clock)), maxNotification)
	return message{Text: pings(reply) + m.Line(chat.Quote(headline)), Blocks: m.blocks(reply)}
}

var pingable = regexp.MustCompile(`^[UWS][A-Z0-9]+$`)

// pings ends in a space, unless it is empty. A user group's id begins with S.
func pings(reply chat.Reply) (markup string) {
	for _, id := range reply.Pings {
		switch {
		case !pingable.MatchString(id):
		case id[0] == 'S':
			markup += "<!subteam^" + id + "> "
		default:
			markup += "<@" + id + "> "
		}
	}
	return markup
}

func (m mrkdwn) blocks(reply chat.Reply) []slackapi.Block {
	var blocks []slackapi.Block
	for _, text := range m.sections(reply) {
		blocks = append(blocks, slackapi.NewSectionBlock(verbatim(text), nil, nil, slackapi.SectionBlockOptionExpand(true)))
	}
	if footer := m.Line(reply.Footer); footer != "" {
		blocks = append(blocks, slackapi.NewContextBlock("", verbatim(footer)))
	}
	var buttons []slackapi.BlockElement
	for i, button := range reply.Buttons {
		label := slackapi.NewTextBlockObject(slackapi.PlainTextType, button.Label, false, false)
		buttons = append(buttons, slackapi.NewButtonBlockElement(fmt.Sprint("button-", i), adapter.ButtonID(button), label))
	}
	if len(buttons) > 0 {
		blocks = append(blocks, slackapi.NewActionBlock("", buttons...))
	}
	return blocks
}

// verbatim keeps Slack from making pings and links of bare words.
func verbatim(text string) *slackapi.TextBlockObject {
	return &slackapi.TextBlockObject{Type: slackapi.MarkdownType, Text: text, Verbatim: true}
}

func (m mrkdwn) sections(reply chat.Reply) []string {
	return append([]string{pings(reply) + "*" + m.Line(reply.Headline) + "*"}, adapter.Pack(reply.Blocks, m, m.clock, maxSection)...)
}

func (m mrkdwn) fits(reply chat.Reply) bool {
	texts := append(m.sections(reply), m.Line(reply.Footer))
	room := maxText
	for _, button := range reply.Buttons {
		room -= len(button.Label) + len(adapter.ButtonID(button))
	}
	return adapter.Within(texts, maxSection, room)
}

// Line implements adapter.Markup.
func (m mrkdwn) Line(text chat.Text) string {
	var line strings.Builder
	for _, run := range adapter.Runs(text, m.clock) {
		switch run.Kind {
		case chat.Moment:
			fmt.Fprintf(&line, "<!date^%d^{date_short_pretty} {time}|%s>", run.At.Unix(), m.clock.Format(run.At))
		case chat.Link:
			line.WriteString("<" + slackutilsx.EscapeMessage(run.Text) + ">")
		case chat.Code:
			// Slack sees no markup that starts inside a word.
			if last, _ := utf8.DecodeLastRuneInString(line.String()); unicode.IsLetter(last) || unicode.IsDigit(last) {
				line.WriteByte(' ')
			}
			line.WriteString("`" + m.Row(run.Text) + "`")
		default:
			line.WriteString(prose(run.Text))
		}
	}
	if strings.HasPrefix(line.String(), "&gt;") {
		return adapter.Gap + line.String() // or it would be a quotation
	}
	return line.String()
}

// Row implements adapter.Markup.
func (mrkdwn) Row(row string) string { return slackutilsx.EscapeMessage(adapter.DefuseCode(row)) }

// An underscore that follows a letter or digit opens nothing, so ids such as 76_3 stay as they are.
var openingUnderscores = regexp.MustCompile(`(^|[^A-Za-z0-9_])_+|__+`)

var lookalikes = strings.NewReplacer("*", "∗", "~", "∼", "`", "ˋ")

// prose gives lookalikes to the characters of emphasis, for which Slack has no escape.
func prose(text string) string {
	text = openingUnderscores.ReplaceAllStringFunc(adapter.Defuse(text), func(found string) string {
		return strings.ReplaceAll(found, "_", "ˍ")
	})
	return slackutilsx.EscapeMessage(lookalikes.Replace(text))
}
