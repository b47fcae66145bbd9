// Package slackfake is a Slack workspace on loopback, for tests: the Web API, Socket Mode and the Events API.
package slackfake

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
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
)

type object = chatfake.Object

// Fake implements chatfake.Platform.
type Fake struct {
	*chatfake.Service
	client *http.Client

	mu sync.Mutex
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
}

var _ chatfake.Platform = (*Fake)(nil)

// Start serves until the test ends.
func Start(t testing.TB) *Fake {
	f := &Fake{
		client:  &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		scopes:  strings.Fields("commands chat:write app_mentions:read im:history im:write files:write channels:read groups:read"),
		outside: map[string]bool{}, tickets: map[string]bool{}, unacknowledged: map[string]*chatfake.Question{},
		responseURLs: map[string]*responseURL{}, uploads: map[string]*upload{}, dmOfReader: map[string]string{},
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /api/{method}", f.answering(f.serveMethod))
	routes.HandleFunc("POST /response/{secret}", f.answering(f.serveResponse))
	routes.HandleFunc("POST /upload/{file}", f.answering(f.serveUpload))
	routes.HandleFunc("GET /socket", f.serveSocket)
	limited := chatfake.JSON(http.StatusTooManyRequests, refusal("ratelimited"))
	limited.Header.Set("Retry-After", "1")
	f.Service = chatfake.Start(t, chatfake.API{
		Routes: routes, RateLimited: limited, DMOf: dmOf, Secrets: []string{BotToken, AppToken, SigningSecret},
	})
	return f
}

func (f *Fake) answering(serve func(*http.Request) chatfake.Canned) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var answer chatfake.Canned
		f.locked(func() { answer = serve(r) })
		answer.ServeHTTP(w, r)
	}
}

func (f *Fake) locked(change func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	change()
}

func dmOf(user string) string { return "D" + user }

func isDM(channel string) bool { return strings.HasPrefix(channel, "D") }

func (f *Fake) timestamp() string { return fmt.Sprintf("1700000000.%06d", f.Serial()) }

// Name implements chatfake.Platform.
func (*Fake) Name() chat.Platform { return chat.Slack }

// Channel implements chatfake.Platform.
func (*Fake) Channel(n int) chat.Destination {
	return chat.Destination{Platform: chat.Slack, ID: fmt.Sprintf("C%010d", n)}
}

// Member implements chatfake.Platform.
func (f *Fake) Member(n int) chatfake.Person { return f.person("U1", n, chat.Member) }

// Guest implements chatfake.Platform.
func (f *Fake) Guest(n int) chatfake.Person { return f.person("W2", n, chat.Guest) }

// Stranger implements chatfake.Platform.
func (f *Fake) Stranger(n int) chatfake.Person { return f.person("U3", n, chat.Stranger) }

func (f *Fake) person(prefix string, n int, standing chat.Standing) chatfake.Person {
	user := chat.User{Platform: chat.Slack, ID: fmt.Sprintf("%s%09d", prefix, n)}
	return chatfake.Person{User: user, Standing: standing, Channel: f.Channel(0).ID}
}

// RevokeToken implements chatfake.Platform, as uninstalling the app does.
func (f *Fake) RevokeToken() {
	f.RevokeBotToken()
	f.locked(func() { f.appRefusal = "invalid_auth" })
	f.DropSockets()
}

// RevokeBotToken leaves the socket open.
func (f *Fake) RevokeBotToken() { f.locked(func() { f.botRefusal = "token_revoked" }) }

// CloseFatally implements chatfake.Platform. What Slack answers to the next attempt is not documented; this is a guess.
func (f *Fake) CloseFatally() {
	f.locked(func() { f.appRefusal = "not_allowed_token_type" })
	f.Dismiss(object{"type": "disconnect", "reason": "link_disabled"})
}

// RequestReconnect implements chatfake.Platform.
func (f *Fake) RequestReconnect() { f.Dismiss(object{"type": "disconnect", "reason": "warning"}) }

// RemoveScope takes a scope from the bot's token.
func (f *Fake) RemoveScope(scope string) {
	f.locked(func() { f.scopes = slices.DeleteFunc(f.scopes, func(s string) bool { return s == scope }) })
}

// RemoveBotFrom leaves a channel in which commands still work, but the bot may not post.
func (f *Fake) RemoveBotFrom(channel chat.Destination) {
	f.locked(func() { f.outside[channel.ID] = true })
}
