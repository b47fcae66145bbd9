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
	"unicode/utf16"
	"unicode/utf8"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Limits from "Message Resource" and "Component Reference" in Discord's documentation.
const (
	maxContent    = 2000
	buttonsPerRow = 5
)

// message is the content of a post or an edit. No list is ever null or left out, so that an edit replaces everything.
type message struct {
	// Content holds all of the text. Embeds stays empty: readers can hide them, and a missing permission drops them.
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
type markdown struct {
	clock chat.Clock
	// roles holds those of a reply's pings that are not users.
	roles []string
}

func (m markdown) message(reply chat.Reply) message {
	return m.render(adapter.Fit(reply, m.clock, m.fits))
}

// withoutFiles is for where an upload fails.
func (m markdown) withoutFiles(reply chat.Reply) message {
	if len(reply.Files) > 0 {
		reply.Files, reply.Blocks = nil, append(slices.Clip(reply.Blocks), chat.Block{Line: adapter.FilesLeftOut()})
	}
	return m.render(adapter.FitWithoutFiles(reply, m.clock, m.fits))
}

func (m markdown) render(reply chat.Reply) message {
	content := message{
		Content: m.content(reply), Embeds: []discordgo.MessageEmbed{}, Components: buttonRows(reply.Buttons),
		Attachments: []attachment{}, files: reply.Files,
		AllowedMentions: discordgo.MessageAllowedMentions{Parse: []discordgo.AllowedMentionType{}},
	}
	content.AllowedMentions.Users, content.AllowedMentions.Roles = m.pinged(reply)
	for i, file := range reply.Files {
		content.Attachments = append(content.Attachments, attachment{strconv.Itoa(i), file.Name})
	}
	return content
}

var snowflake = regexp.MustCompile(`^[0-9]+$`)

func (m markdown) pinged(reply chat.Reply) (users, roles []string) {
	for _, id := range reply.Pings {
		if slices.Contains(m.roles, id) {
			roles = append(roles, id)
		} else if snowflake.MatchString(id) {
			users = append(users, id)
		}
	}
	return users, roles
}

func (m markdown) content(reply chat.Reply) string {
	users, roles := m.pinged(reply)
	pings := ""
	for _, id := range users {
		pings += "<@" + id + "> "
	}
	for _, id := range roles {
		pings += "<@&" + id + "> "
	}
	texts := append([]string{pings + "**" + m.Line(reply.Headline) + "**"}, adapter.Pack(reply.Blocks, m, m.clock, utf8.UTFMax*maxContent)...)
	if footer := m.Line(reply.Footer); footer != "" {
		texts = append(texts, "-# "+footer)
	}
	return strings.Join(texts, "\n")
}

// fits counts UTF-16 units, which are never fewer than Discord's characters.
func (m markdown) fits(reply chat.Reply) bool {
	return len(utf16.Encode([]rune(m.content(reply)))) <= maxContent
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
		case chat.Link:
			line.WriteString("<" + run.Text + ">") // which shows no preview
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
