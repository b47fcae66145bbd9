package discordfake

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"slurmbot/bot/internal/testkit/chatfake"
)

const (
	maxFileBytes    = 10 << 20
	maxRequestBytes = 25 << 20
)

type content struct {
	Content    string
	Flags      int
	Embeds     []json.RawMessage
	Components []struct {
		Type       int
		Components []button
	}
	Attachments []struct {
		ID       json.Number
		Filename string
	}
	AllowedMentions *struct {
		Parse, Users, Roles []string
		RepliedUser         bool `json:"replied_user"`
	} `json:"allowed_mentions"`
}

type button struct {
	Type, Style int
	Label       string
	ID          string `json:"custom_id"`
}

type reading struct{ chatfake.Reading }

// read decodes a request's JSON, which comes alone or beside files, and checks it against the operation's schema.
func (f *Fake) read(request *http.Request, operation string, into any) *reading {
	r := &reading{}
	r.Require(request.ContentLength <= maxRequestBytes, "a request of %d bytes", request.ContentLength)
	var payload []byte
	if parts, err := request.MultipartReader(); err != nil {
		r.Require(request.Header.Get("Content-Type") == "application/json", "a body that is not said to be JSON")
		payload, _ = io.ReadAll(request.Body)
	} else {
		for part, err := parts.NextPart(); err == nil; part, err = parts.NextPart() {
			data, _ := io.ReadAll(part)
			if part.FormName() == "payload_json" {
				payload = data
				continue
			}
			r.Require(part.FormName() == fmt.Sprintf("files[%d]", len(r.Files)), "a part named %s", part.FormName())
			r.Require(len(data) <= maxFileBytes, "a file of %d bytes", len(data))
			r.Files = append(r.Files, chatfake.File{Name: part.FileName(), Data: data})
		}
	}
	err := json.Unmarshal(payload, into)
	r.Require(err == nil, "unreadable JSON: %v", err)
	err = f.schemas.validate(operation, payload)
	r.Require(err == nil, "against the OpenAPI schema: %v", err)
	return r
}

func (r *reading) message(c content, channel string) {
	r.Channel, r.Private = channel, isDM(channel)
	r.Require(c.Content != "" || len(c.Embeds) > 0 || len(r.Files) > 0, "an empty message")
	r.Length("the content", c.Content, 0, 2000)
	allowed := c.AllowedMentions
	listed := allowed != nil && allowed.Parse != nil && len(allowed.Parse) == 0 && !allowed.RepliedUser
	r.Require(listed, "allowed_mentions lets the text decide who is pinged")
	r.AddLine(r.Read(c.Content, markup))
	for i, mark := range r.Marks {
		id, isRole := strings.CutPrefix(strings.TrimPrefix(mark.Text, "@"), "&")
		if !listed || mark.Kind != chatfake.Mention || isRole != strings.HasPrefix(id, rolePrefix) {
			continue
		}
		if isRole && slices.Contains(allowed.Roles, id) || !isRole && slices.Contains(allowed.Users, id) {
			r.Marks[i] = chatfake.Mark{Kind: chatfake.Ping, Text: id}
		}
	}
	r.Require(len(c.Embeds) == 0, "embeds, which are hidden from readers who have turned link previews off")
	r.buttons(c)
	r.Require(len(r.Files) <= 10 && (c.Attachments == nil || len(c.Attachments) == len(r.Files)),
		"%d files, of which %d are listed", len(r.Files), len(c.Attachments))
	for i := range r.Files {
		r.Files[i].Channel = channel
	}
}

func (r *reading) buttons(c content) {
	r.Require(len(c.Components) <= 5, "%d rows of buttons", len(c.Components))
	for _, row := range c.Components {
		r.Require(row.Type == 1 && len(row.Components) >= 1 && len(row.Components) <= 5, "a row of %d buttons", len(row.Components))
		for _, b := range row.Components {
			r.Require(b.Type == 2 && b.Style >= 1 && b.Style <= 4, "a component of type %d and style %d", b.Type, b.Style)
			r.Require(!slices.ContainsFunc(r.Buttons, func(other chatfake.Button) bool { return other.Value == b.ID }), "custom_id %q twice", b.ID)
			r.Length("a label", b.Label, 1, 80)
			r.Length("a custom_id", b.ID, 1, 100)
			r.Buttons = append(r.Buttons, chatfake.Button{Label: r.Read(b.Label, nil), Value: b.ID})
		}
	}
}

// markup follows "Message Formatting" in Discord's documentation and its help page on Markdown. A mention pings
// only where allowed_mentions lists it.
var markup = []chatfake.Rule{
	// Of an escape, a fence, code and a tag, whichever starts first hides the others.
	chatfake.NewRule("(?s)\\\\([^0-9A-Za-z\\s])|```\n?(.+?)\n?```|(`+)(.*?[^`])\\3(?!`)|<t:(\\d+)(?::[tTdDfFR])?>|<((?:[@#/:]|a:|\\w+:)[^>\n]+)>", readLiteral),
	chatfake.Marking(chatfake.Mention, `@(?:everyone|here)`),
	chatfake.Marking(chatfake.Link, `\[(.+?)\]\(.+?\)`),
	chatfake.Marking(chatfake.Link, `(?i)\b(?:[a-z]+://|discord\.gg/|discord(?:app)?\.com/)\S+|\w+@\w+\.\w+`),
	chatfake.Marking(chatfake.Emoji, `:[a-z0-9_+-]+:`),
	chatfake.Marking(chatfake.Small, `^-# (.*)`),
	chatfake.Marking(chatfake.Layout, `^ *(?:#{1,3} |>>> |> |[-*] |\d+\. )(.*)`),
	chatfake.Marking(chatfake.Bold, `(?s)\*\*(.+?)\*\*(?!\*)`),
	chatfake.Marking(chatfake.Style, `(?s)(__|~~|\|\||\*|_)(.+?)\1`),
}

func readLiteral(r *chatfake.Reading, groups []string) string {
	switch escaped, table, code, epoch, tag := groups[1], groups[2], groups[4], groups[5], groups[6]; {
	case escaped != "":
		return r.Hold(escaped)
	case table != "":
		return r.Hold(r.Mark(chatfake.Table, table))
	case code != "":
		return r.Hold(r.Mark(chatfake.Code, code))
	case epoch != "":
		return r.MarkTime(epoch)
	case strings.ContainsAny(tag[:1], "@#/"):
		return r.Hold(r.Mark(chatfake.Mention, tag))
	default:
		return r.Hold(r.Mark(chatfake.Link, tag))
	}
}
