package discord

import (
	"bytes"
	"fmt"
	"mime"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Limits from "Message Resource" and "Component Reference" in Discord's documentation.
const (
	maxContent    = 2000
	maxEmbed      = 4096
	maxAllEmbeds  = 6000
	buttonsPerRow = 5
)

// message is the content of a post or an edit. No list is ever null or left out, so that an edit replaces everything.
type message struct {
	// Content is the headline, which is what a notification shows.
	Content         string                           `json:"content"`
	Embeds          []discordgo.MessageEmbed         `json:"embeds"`
	Components      []discordgo.ActionsRow           `json:"components"`
	Attachments     []attachment                     `json:"attachments"`
	AllowedMentions discordgo.MessageAllowedMentions `json:"allowed_mentions"`

	files []chat.File
}

type attachment struct {
	ID   string `json:"id"`
	Name string `json:"filename"`
}

// markdown renders replies in Discord's markup.
type markdown struct{ clock chat.Clock }

func (m markdown) message(reply chat.Reply) message {
	reply = adapter.Fit(reply, m.clock, m.fits)
	content := message{
		Content: m.headline(reply), Embeds: []discordgo.MessageEmbed{}, Components: buttonRows(reply.Buttons),
		Attachments: []attachment{}, files: reply.Files,
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}
	for _, text := range m.body(reply) {
		content.Embeds = append(content.Embeds, discordgo.MessageEmbed{Description: text})
	}
	for i, file := range reply.Files {
		content.Attachments = append(content.Attachments, attachment{strconv.Itoa(i), file.Name})
	}
	return content
}

func (m markdown) headline(reply chat.Reply) string { return "**" + m.Line(reply.Headline) + "**" }

// body ends with the footer as small print, since an embed's own footer cannot show a time in the reader's zone.
func (m markdown) body(reply chat.Reply) []string {
	texts := adapter.Pack(reply.Blocks, m, m.clock, maxEmbed)
	if footer := m.Line(reply.Footer); footer != "" {
		texts = append(texts, "-# "+footer)
	}
	return adapter.JoinWithin(texts, maxEmbed)
}

func (m markdown) fits(reply chat.Reply) bool {
	return len(m.headline(reply)) <= maxContent && adapter.Within(m.body(reply), maxEmbed, maxAllEmbeds)
}

func buttonRows(buttons []chat.Button) []discordgo.ActionsRow {
	rows := []discordgo.ActionsRow{}
	for some := range slices.Chunk(buttons, buttonsPerRow) {
		var row discordgo.ActionsRow
		for _, button := range some {
			row.Components = append(row.Components,
				discordgo.Button{Label: button.Label, Style: discordgo.SecondaryButton, CustomID: adapter.ButtonID(button)})
		}
		rows = append(rows, row)
	}
	return rows
}

func uploads(files []chat.File) []*discordgo.File {
	var list []*discordgo.File
	for _, file := range files {
		list = append(list, &discordgo.File{
			Name: file.Name, ContentType: mime.TypeByExtension(path.Ext(file.Name)), Reader: bytes.NewReader(file.Data),
		})
	}
	return list
}

var (
	inlineMarkup = regexp.MustCompile("[\\\\*_~|`\\[\\]<]")
	// What would make a line a heading, a quotation, small print or an item of a list.
	lineMarkup = regexp.MustCompile(`^([#>+-])|^(\d+)([.)] )`)
)

// Line implements adapter.Markup.
func (m markdown) Line(text chat.Text) string {
	var line strings.Builder
	for _, run := range adapter.Runs(text, m.clock) {
		switch run.Kind {
		case chat.Moment:
			style := "f"
			if run.At.Sub(m.clock.Now).Abs() < 12*time.Hour {
				style = "t" // the time of day is enough
			}
			fmt.Fprintf(&line, "<t:%d:%s>", run.At.Unix(), style)
		case chat.Code:
			// Discord looks for the end of bold text before it looks for code.
			line.WriteString("`" + strings.ReplaceAll(m.Row(run.Text), "**", "*"+adapter.Gap+"*"+adapter.Gap) + "`")
		default:
			line.WriteString(inlineMarkup.ReplaceAllString(adapter.Defuse(run.Text), `\$0`))
		}
	}
	return lineMarkup.ReplaceAllString(line.String(), `$2\$1$3`)
}

// Row implements adapter.Markup.
func (markdown) Row(row string) string { return adapter.DefuseCode(row) }
