// Package discordfake is a Discord server on loopback, for tests: the REST API and the gateway.
package discordfake

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"golang.org/x/time/rate"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

// The made-up token and ids of the bot and its server.
const (
	Token       = "fake.discord.token"
	Guild       = "123456789012345678"
	OtherGuild  = "123456789012345679"
	Bot         = "700000000000000001"
	Application = "700000000000000002"
)

// An id's first digits tell the fake what it names.
const (
	memberPrefix   = "10"
	channelPrefix  = "20"
	threadPrefix   = "30"
	strangerPrefix = "40"
	messagePrefix  = "50"
	categoryPrefix = "60"
	rolePrefix     = "71"
	forumPrefix    = "80"
	dmPrefix       = "9"
)

type object = chatfake.Object

// Fake implements chatfake.Platform.
type Fake struct {
	*chatfake.Service
	schemas *schemas

	mu            chatfake.Lock
	revoked       bool
	contentIntent bool
	dropsResumes  bool
	beforeReady   []Handshake
	logins        int
	loginsLeft    int
	session       *session
	requests      *rate.Limiter
	memberChecks  int
	commands      []command
	denied        map[string]int64
	nonces        map[string]string
	interactions  map[string]*interaction
	lastMessage   object
}

var _ chatfake.Platform = (*Fake)(nil)

// Start serves until the test ends. With SLURMBOT_SHARED set, payloads must also pass Discord's OpenAPI schema.
func Start(t testing.TB) *Fake {
	schemas, err := loadSchemas()
	if err != nil {
		t.Fatalf("reading Discord's OpenAPI schema: %v", err)
	}
	if schemas == nil {
		t.Log("SLURMBOT_SHARED is unset, so payloads are not checked against Discord's OpenAPI schema")
	}
	f := &Fake{
		schemas: schemas, loginsLeft: dailyLogins, requests: rate.NewLimiter(requestsPerSecond, requestsPerSecond),
		denied: map[string]int64{}, nonces: map[string]string{}, interactions: map[string]*interaction{},
	}
	f.Service = chatfake.Start(t, chatfake.API{
		Name: chat.Discord, ID: snowflake, ChannelPrefix: channelPrefix, GroupPrefix: rolePrefix, Edits: editLimit,
		UserPrefixes: map[chat.Standing]string{chat.Member: memberPrefix, chat.Stranger: strangerPrefix},
		Routes:       f.routes(), RateLimited: rateLimited(false), DMOf: dmOf, Secrets: []string{Token},
	})
	return f
}

func rateLimited(global bool) chatfake.Canned {
	answer := chatfake.JSON(http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": 0.05, "global": global})
	answer.Header.Set("Retry-After", "1")
	return answer
}

func snowflake(prefix string, n int) string { return fmt.Sprintf("%s%016d", prefix, n) }

// dmOf is one digit longer than the ids of other channels.
func dmOf(user string) string { return dmPrefix + user }

func isDM(channel string) bool {
	return len(channel) > len(Guild) && strings.HasPrefix(channel, dmPrefix)
}

// Thread returns a thread in Channel(n).
func (*Fake) Thread(n int) chat.Destination {
	return chat.Destination{Platform: chat.Discord, ID: snowflake(threadPrefix, n)}
}

// Category returns one, which takes no messages.
func (*Fake) Category() chat.Destination {
	return chat.Destination{Platform: chat.Discord, ID: snowflake(categoryPrefix, 1)}
}

// Forum returns one, which takes only new threads.
func (*Fake) Forum() chat.Destination {
	return chat.Destination{Platform: chat.Discord, ID: snowflake(forumPrefix, 1)}
}

// DropResumes closes the socket at every Resume from now on, with no code that says why.
func (f *Fake) DropResumes() { f.mu.Do(func() { f.dropsResumes = true }) }

// Guest implements chatfake.Platform.
func (f *Fake) Guest(n int) chatfake.Person { return f.Stranger(n) }

// WaitConnected implements chatfake.Platform, and waits for /slurm to be registered too.
func (f *Fake) WaitConnected() {
	f.Live()
	f.Until("/slurm to be registered", func() bool { return chatfake.Load(&f.mu, &f.commands) != nil })
}

// RevokeToken implements chatfake.Platform.
func (f *Fake) RevokeToken() {
	f.mu.Do(func() { f.revoked = true })
	f.CloseWith(closeBadToken)
}

// CloseFatally implements chatfake.Platform.
func (f *Fake) CloseFatally() { f.CloseWith(closeDisallowedIntent) }

// CloseWith closes every socket with a code.
func (f *Fake) CloseWith(code int) {
	for _, socket := range f.Sockets() {
		socket.CloseWith(code)
	}
}

// RequestReconnect implements chatfake.Platform.
func (f *Fake) RequestReconnect() { f.Dismiss(object{"op": opReconnect, "d": nil}) }

// InvalidateSession ends the session, so that the bot must log in again.
func (f *Fake) InvalidateSession() {
	f.mu.Do(func() { f.session = nil })
	f.Dismiss(object{"op": opInvalidSession, "d": false})
}

// AllowMessageContent turns the privileged intent on, as in the developer portal.
func (f *Fake) AllowMessageContent() { f.mu.Do(func() { f.contentIntent = true }) }

// Deny takes permissions from the bot in a channel.
func (f *Fake) Deny(channel chat.Destination, permissions int64) {
	f.mu.Do(func() { f.denied[channel.ID] = permissions })
}

// SetLoginsLeft sets how many of today's logins remain.
func (f *Fake) SetLoginsLeft(count int) { f.mu.Do(func() { f.loginsLeft = count }) }

// Logins counts new sessions, as opposed to resumed ones.
func (f *Fake) Logins() int { return chatfake.Load(&f.mu, &f.logins) }

// MemberChecks counts the times that the bot asked whether someone is a member.
func (f *Fake) MemberChecks() int { return chatfake.Load(&f.mu, &f.memberChecks) }
