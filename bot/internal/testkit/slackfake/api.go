package slackfake

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
)

func refusal(code string) object { return object{"ok": false, "error": code} }

// violation fails the test and refuses the request.
func (f *Fake) violation(code string, detail any) object {
	f.Violation("%s: %v", code, detail)
	return refusal(code)
}

func (f *Fake) serveMethod(r *http.Request) chatfake.Canned {
	body := f.call(r)
	answer := chatfake.JSON(http.StatusOK, body)
	if wait, limited := body["retry_after"].(int); limited {
		answer = chatfake.JSON(http.StatusTooManyRequests, refusal("ratelimited"))
		answer.Header.Set("Retry-After", strconv.Itoa(wait))
	}
	answer.Header.Set("X-OAuth-Scopes", strings.Join(f.scopes, ","))
	return answer
}

func (f *Fake) call(r *http.Request) object {
	name := r.PathValue("method")
	method, known := map[string]struct {
		scope string
		serve func(*http.Request) object
	}{
		"auth.test":                    {"", f.authTest},
		"apps.connections.open":        {"", f.openConnection},
		"chat.postMessage":             {"chat:write", f.postMessage},
		"chat.postEphemeral":           {"chat:write", f.postEphemeral},
		"chat.update":                  {"chat:write", f.updateMessage},
		"views.publish":                {"", f.publishView},
		"conversations.open":           {"im:write", f.openConversation},
		"conversations.info":           {"channels:read", f.describeConversation},
		"files.getUploadURLExternal":   {"files:write", f.beginUpload},
		"files.completeUploadExternal": {"files:write", f.completeUpload},
	}[name]
	wanted, refused := BotToken, f.botRefusal
	if name == "apps.connections.open" {
		wanted, refused = AppToken, f.appRefusal
	}
	switch token := cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostFormValue("token")); {
	case !known:
		return f.violation("unknown_method", name)
	case token == "":
		return refusal("not_authed")
	case token != wanted && (token == BotToken || token == AppToken):
		return refusal("not_allowed_token_type")
	case token != wanted:
		return refusal("invalid_auth")
	case refused != "":
		return refusal(refused)
	case method.scope != "" && !slices.Contains(f.scopes, method.scope):
		return object{"ok": false, "error": "missing_scope", "needed": method.scope}
	}
	return method.serve(r)
}

func (f *Fake) authTest(*http.Request) object {
	return object{
		"ok": true, "team": "Fake workspace", "team_id": Team, "enterprise_id": f.org, "user": "slurmbot", "user_id": Bot, "bot_id": "B0000000001",
	}
}

func (f *Fake) openConnection(*http.Request) object {
	ticket := f.NewSecret()
	f.tickets[ticket] = true
	return object{"ok": true, "url": f.SocketOrigin() + "/socket?ticket=" + ticket}
}

var (
	channelID = regexp.MustCompile(`^[CGD][A-Z0-9]+$`)
	userID    = regexp.MustCompile(`^[UW][A-Z0-9]+$`)
)

// barred returns why the bot may not post in a channel, or nil.
func (f *Fake) barred(channel string) object {
	switch {
	case !channelID.MatchString(channel) || f.Dead(channel):
		return refusal("channel_not_found")
	case f.outside[channel]:
		return refusal("not_in_channel")
	}
	return nil
}

func (f *Fake) postMessage(r *http.Request) object {
	channel := r.FormValue("channel")
	if userID.MatchString(channel) {
		channel = dmOf(channel)
	}
	message, refused := f.readPost(r, channel)
	if refused != nil {
		return refused
	}
	f.Show(channel+message.Thread, message)
	return object{"ok": true, "channel": channel, "ts": message.ID}
}

// editLimit is chat.update's Tier 3, for the whole workspace.
var editLimit = chatfake.EditLimit{Count: 50, Within: time.Minute}

func (f *Fake) updateMessage(r *http.Request) object {
	message, refused := f.readPost(r, r.FormValue("channel"))
	if refused != nil {
		return refused
	}
	message.ID = r.FormValue("ts")
	switch found, wait := f.Rewrite(message); {
	case wait > 0:
		return object{"retry_after": int(wait/time.Second) + 1}
	case !found:
		return refusal("message_not_found")
	}
	return object{"ok": true, "channel": message.Channel, "ts": message.ID}
}

func (f *Fake) postEphemeral(r *http.Request) object {
	channel, user := r.FormValue("channel"), r.FormValue("user")
	message, refused := f.readPost(r, channel)
	if refused != nil {
		return refused
	}
	message.Ephemeral, message.Private, f.dmOfReader[message.ID] = true, true, dmOf(user)
	f.Show(f.clicks[channel+user], message)
	return object{"ok": true, "message_ts": message.ID}
}

func (f *Fake) readPost(r *http.Request, channel string) (message chatfake.Message, refused object) {
	if refused := f.barred(channel); refused != nil {
		return message, refused
	}
	if r.FormValue("thread_ts") != "" && f.threadRefusal != "" {
		return message, refusal(f.threadRefusal)
	}
	reading := readMessage(content{
		Text: r.FormValue("text"), Blocks: json.RawMessage(r.FormValue("blocks")), Parse: r.FormValue("parse"),
		LinkNames:   r.Form.Has("link_names"),
		UnfurlLinks: new(r.FormValue("unfurl_links") != "false"), UnfurlMedia: new(r.FormValue("unfurl_media") != "false"),
	})
	if len(reading.Problems) > 0 {
		return message, f.violation("invalid_blocks", reading.Problems)
	}
	message = reading.Message
	message.ID, message.Channel, message.Thread, message.Private = f.timestamp(), channel, r.FormValue("thread_ts"), isDM(channel)
	return message, nil
}

func (f *Fake) publishView(r *http.Request) object {
	var request struct {
		User string `json:"user_id"`
		View struct {
			Type   string
			Blocks json.RawMessage
		}
	}
	body, _ := io.ReadAll(r.Body)
	var reading reading
	reading.Require(json.Unmarshal(body, &request) == nil && request.View.Type == "home", "not a Home view")
	reading.Require(userID.MatchString(request.User) && len(body) <= maxViewBytes, "%d bytes for %q", len(body), request.User)
	if reading.blocks(request.View.Blocks, maxViewBlocks); len(reading.Problems) > 0 {
		return f.violation("invalid_arguments", reading.Problems)
	}
	message := reading.Message
	message.Channel, message.Private, message.OnHome = dmOf(request.User), true, true
	f.Show(homeKey(request.User), message)
	return object{"ok": true}
}

func (f *Fake) openConversation(r *http.Request) object {
	user := r.FormValue("users")
	if !userID.MatchString(user) || f.Dead(dmOf(user)) {
		return refusal("user_not_found")
	}
	return object{"ok": true, "channel": object{"id": dmOf(user)}}
}

func (f *Fake) describeConversation(r *http.Request) object {
	channel := r.FormValue("channel")
	if !channelID.MatchString(channel) || f.Dead(channel) {
		return refusal("channel_not_found")
	}
	if isDM(channel) && !slices.Contains(f.scopes, "im:read") {
		return object{"ok": false, "error": "missing_scope", "needed": "im:read"}
	}
	described := object{"id": channel, "name": "cluster", "is_member": !f.outside[channel]}
	maps.Copy(described, f.channels[channel])
	return object{"ok": true, "channel": described}
}

// responseURL is where the reply to a command or a click goes.
type responseURL struct {
	user, channel string
	clicked       *chatfake.Message
	issued        time.Time
	uses          int
}

const (
	responseURLUses     = 5
	responseURLLifetime = 30 * time.Minute
)

func (f *Fake) serveResponse(r *http.Request) chatfake.Canned {
	secret := r.PathValue("secret")
	to := f.responseURLs[secret]
	if to == nil || to.uses == responseURLUses || time.Since(to.issued) > responseURLLifetime {
		return chatfake.JSON(http.StatusNotFound, f.violation("used_url", "unknown, expired or used up"))
	}
	to.uses++
	var response struct {
		content
		Type    string `json:"response_type"`
		Thread  string `json:"thread_ts"`
		Replace *bool  `json:"replace_original"`
	}
	err := json.NewDecoder(r.Body).Decode(&response)
	reading := readMessage(response.content)
	reading.Require(response.Thread == "" || response.Type == "in_channel", "thread_ts is documented only with in_channel")
	if reading.Require(err == nil, "%v", err); len(reading.Problems) > 0 {
		return chatfake.JSON(http.StatusNotFound, f.violation("invalid_blocks", reading.Problems))
	}
	message := reading.Message
	message.ID, message.Channel, message.Thread, message.Ephemeral = f.timestamp(), to.channel, response.Thread, response.Type != "in_channel"
	// After a click, replacing is the default, and it cannot change who sees the message.
	if to.clicked != nil && (response.Replace == nil || *response.Replace) {
		message.ID, message.Thread, message.Ephemeral, message.Replaced = to.clicked.ID, to.clicked.Thread, to.clicked.Ephemeral, true
	}
	if message.Private = message.Ephemeral || isDM(to.channel); message.Private {
		f.dmOfReader[message.ID] = dmOf(to.user)
	}
	f.Show(secret, message)
	if to.clicked == nil {
		return chatfake.Canned{Status: http.StatusOK, Body: "ok"}
	}
	return chatfake.JSON(http.StatusOK, object{"ok": true})
}
