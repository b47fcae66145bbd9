// Package slackfake is a Slack workspace on loopback, for tests: the Web API, Socket Mode and the Events API.
package slackfake

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

// The made-up credentials and ids of the workspace.
const (
	BotToken      = "xoxb-fake-bot-token"
	AppToken      = "xapp-fake-app-token"
	SigningSecret = "fake-signing-secret"
	Team          = "T0000000001"
	OtherTeam     = "T0000000002"
	Bot           = "U0BOT000001"
	// After JoinGrid, Team and SisterTeam are workspaces of Org.
	Org        = "E0000000001"
	SisterTeam = "T0000000003"
)

type object = chatfake.Object

// Fake implements chatfake.Platform.
type Fake struct {
	*chatfake.Service
	client *http.Client

	mu chatfake.Lock
	// eventsURL is set in HTTP mode.
	eventsURL string
	// botRefusal and appRefusal are the errors that each token now meets.
	botRefusal, appRefusal string
	scopes                 []string
	outside                map[string]bool
	tickets                map[string]bool
	unacknowledged         map[string]*chatfake.Question
	responseURLs           map[string]*responseURL
	uploads                map[string]*upload
	// dmOfReader maps an ephemeral message to its reader's DM.
	dmOfReader map[string]string
	lastEvent  object
	org        string
	// threadRefusal is the error that a post in a thread meets, and channels holds further fields of conversations.info.
	threadRefusal string
	channels      map[string]object
	// clicks maps a channel and a user to the key of their latest click there.
	clicks map[string]string
}

var _ chatfake.Platform = (*Fake)(nil)

// Start serves until the test ends.
func Start(t testing.TB) *Fake {
	f := &Fake{
		client:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		scopes:  strings.Fields("commands chat:write app_mentions:read im:history im:write files:write channels:read groups:read"),
		outside: map[string]bool{}, tickets: map[string]bool{}, unacknowledged: map[string]*chatfake.Question{},
		responseURLs: map[string]*responseURL{}, uploads: map[string]*upload{}, dmOfReader: map[string]string{},
		channels: map[string]object{}, clicks: map[string]string{},
	}
	routes := http.NewServeMux()
	routes.Handle("POST /api/{method}", f.answering(f.serveMethod))
	routes.Handle("POST /response/{secret}", f.answering(f.serveResponse))
	routes.Handle("POST /upload/{file}", f.answering(f.serveUpload))
	routes.HandleFunc("GET /socket", f.serveSocket)
	limited := chatfake.JSON(http.StatusTooManyRequests, refusal("ratelimited"))
	limited.Header.Set("Retry-After", "1")
	f.Service = chatfake.Start(t, chatfake.API{
		Name: chat.Slack, ID: numbered, ChannelPrefix: "C0", GroupPrefix: "S0", Edits: editLimit,
		UserPrefixes: map[chat.Standing]string{chat.Member: "U1", chat.Guest: "W2", chat.Stranger: "U3"},
		Routes:       routes, RateLimited: limited, DMOf: dmOf, Secrets: []string{BotToken, AppToken, SigningSecret},
	})
	return f
}

func (f *Fake) answering(serve chatfake.Handler) chatfake.Handler {
	return func(r *http.Request) chatfake.Canned {
		f.mu.Lock()
		defer f.mu.Unlock()
		return serve(r)
	}
}

func numbered(prefix string, n int) string { return fmt.Sprintf("%s%09d", prefix, n) }

func dmOf(user string) string { return "D" + user }

func isDM(channel string) bool { return strings.HasPrefix(channel, "D") }

func (f *Fake) timestamp() string { return fmt.Sprintf("1700000000.%06d", f.Serial()) }

// RevokeToken implements chatfake.Platform, as uninstalling the app does.
func (f *Fake) RevokeToken() {
	f.RevokeBotToken()
	f.mu.Do(func() { f.appRefusal = "invalid_auth" })
	f.DropSockets()
}

// RevokeBotToken leaves the socket open.
func (f *Fake) RevokeBotToken() { f.mu.Do(func() { f.botRefusal = "token_revoked" }) }

// RestoreBotToken stands for putting a new token in the config.
func (f *Fake) RestoreBotToken() { f.mu.Do(func() { f.botRefusal = "" }) }

// CloseFatally implements chatfake.Platform. What Slack answers to the next attempt is not documented; this is a guess.
func (f *Fake) CloseFatally() {
	f.mu.Do(func() { f.appRefusal = "not_allowed_token_type" })
	f.Dismiss(object{"type": "disconnect", "reason": "link_disabled"})
}

// RequestReconnect implements chatfake.Platform.
func (f *Fake) RequestReconnect() { f.Dismiss(object{"type": "disconnect", "reason": "warning"}) }

// RemoveScope takes a scope from the bot's token.
func (f *Fake) RemoveScope(scope string) {
	f.mu.Do(func() { f.scopes = slices.DeleteFunc(f.scopes, func(s string) bool { return s == scope }) })
}

// RemoveBotFrom leaves a channel in which commands still work, but the bot may not post.
func (f *Fake) RemoveBotFrom(channel chat.Destination) {
	f.mu.Do(func() { f.outside[channel.ID] = true })
}

// JoinGrid puts the workspace in Org.
func (f *Fake) JoinGrid() { f.mu.Do(func() { f.org = Org }) }

// RefuseThreads has every post in a thread meet an error.
func (f *Fake) RefuseThreads(code string) { f.mu.Do(func() { f.threadRefusal = code }) }

// Describe adds to what conversations.info says of a channel.
func (f *Fake) Describe(channel chat.Destination, fields chatfake.Object) {
	f.mu.Do(func() { f.channels[channel.ID] = fields })
}
