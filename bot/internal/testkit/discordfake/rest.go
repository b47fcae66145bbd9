package discordfake

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
)

const (
	requestsPerSecond = 50
	// granted is View Channel, Send Messages, Attach Files, Read Message History and Send Messages in Threads.
	granted = 274878008320
	// mayPost is the first two of those.
	mayPost, attachFiles, readHistory = 1<<10 | 1<<11, 1 << 15, 1 << 16
)

type answer = chatfake.Canned

func (f *Fake) routes() http.Handler {
	routes := http.NewServeMux()
	for pattern, serve := range map[string]chatfake.Handler{
		"GET /gateway/bot":                             f.describeGateway,
		"GET /users/@me":                               func(*http.Request) answer { return ok(object{"id": Bot, "username": "slurmbot"}) },
		"GET /applications/@me":                        f.describeApplication,
		"GET /guilds/{guild}":                          describeGuild,
		"GET /guilds/{guild}/members/{user}":           f.describeMember,
		"GET /channels/{channel}":                      f.getChannel,
		"POST /users/@me/channels":                     f.openDM,
		"POST /channels/{channel}/messages":            f.createMessage,
		"PATCH /channels/{channel}/messages/{message}": f.editMessage,
		"PUT /applications/{app}/commands":             f.register,
	} {
		routes.Handle(strings.Replace(pattern, " ", " /api/{version}", 1), f.authorised(serve))
	}
	routes.Handle("POST /api/{version}/interactions/{id}/{token}/callback", chatfake.Handler(f.callback))
	routes.Handle("PATCH /api/{version}/webhooks/{app}/{token}/messages/@original", chatfake.Handler(f.editOriginal))
	routes.HandleFunc("GET /gateway/{purpose}", f.serveGateway)
	routes.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		f.violation(http.StatusNotFound, 0, r.Method+" "+r.URL.Path).ServeHTTP(w, r)
	})
	return routes
}

func (f *Fake) authorised(serve chatfake.Handler) chatfake.Handler {
	return func(r *http.Request) answer {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch {
		case !strings.HasPrefix(r.UserAgent(), "DiscordBot ("):
			return f.violation(http.StatusForbidden, 40333, "no proper User-Agent")
		case f.revoked || r.Header.Get("Authorization") != "Bot "+Token:
			return refusal(http.StatusUnauthorized, 0)
		case !f.requests.Allow():
			return rateLimited(true)
		}
		return serve(r)
	}
}

func ok(value any) answer { return chatfake.JSON(http.StatusOK, value) }

func refusal(status, code int) answer {
	return chatfake.JSON(status, object{"code": code, "message": http.StatusText(status)})
}

// violation fails the test and refuses the request.
func (f *Fake) violation(status, code int, detail any) answer {
	f.Violation("status %d, code %d: %v", status, code, detail)
	return refusal(status, code)
}

func (f *Fake) invalidBody(problems []string) answer {
	return f.violation(http.StatusBadRequest, 50035, problems)
}

func (f *Fake) describeGateway(*http.Request) answer {
	return ok(object{
		"url": f.SocketOrigin() + "/gateway/login", "shards": 1,
		"session_start_limit": object{"total": dailyLogins, "remaining": f.loginsLeft, "reset_after": 3_600_000, "max_concurrency": 1},
	})
}

func (f *Fake) describeApplication(*http.Request) answer {
	if f.contentIntent {
		return ok(object{"id": Application, "flags": 1 << 19})
	}
	return ok(object{"id": Application, "flags": 0})
}

func describeGuild(r *http.Request) answer {
	if r.PathValue("guild") != Guild {
		return refusal(http.StatusNotFound, 10004)
	}
	roles := []object{{"id": Guild, "permissions": fmt.Sprint(granted)}}
	for n := range 10 {
		roles = append(roles, object{"id": snowflake(rolePrefix, n), "permissions": "0", "mentionable": true})
	}
	return ok(object{"id": Guild, "name": "Fake server", "roles": roles})
}

func (f *Fake) describeMember(r *http.Request) answer {
	f.memberChecks++
	switch user := r.PathValue("user"); {
	case r.PathValue("guild") != Guild:
		return refusal(http.StatusNotFound, 10004)
	case strings.HasPrefix(user, strangerPrefix):
		return refusal(http.StatusNotFound, 10007)
	default:
		return ok(object{"user": object{"id": user}, "roles": []string{}})
	}
}

var wellFormedID = regexp.MustCompile(`^[1-9][0-9]*$`)

func describeChannel(id string) object {
	const text, dm, publicThread = 0, 1, 11
	if n, inThread := strings.CutPrefix(id, threadPrefix); inThread {
		return object{"id": id, "type": publicThread, "guild_id": Guild, "name": "a thread", "parent_id": channelPrefix + n}
	}
	if isDM(id) {
		return object{"id": id, "type": dm}
	}
	const category, forum = 4, 15
	kind := cmp.Or(map[string]int{categoryPrefix: category, forumPrefix: forum}[id[:min(2, len(id))]], text)
	return object{"id": id, "type": kind, "guild_id": Guild, "name": "cluster", "parent_id": snowflake(categoryPrefix, 1)}
}

func (f *Fake) getChannel(r *http.Request) answer {
	id := r.PathValue("channel")
	if !wellFormedID.MatchString(id) || f.Dead(id) {
		return refusal(http.StatusNotFound, 10003)
	}
	channel := describeChannel(id)
	channel["permission_overwrites"] = []object{{"id": Bot, "type": 1, "allow": "0", "deny": fmt.Sprint(f.denied[id])}}
	return ok(channel)
}

func (f *Fake) openDM(r *http.Request) answer {
	var request struct {
		User string `json:"recipient_id"`
	}
	reading := f.read(r, "POST /users/@me/channels", &request)
	if len(reading.Problems) > 0 {
		return f.invalidBody(reading.Problems)
	}
	return ok(describeChannel(dmOf(request.User)))
}

func (f *Fake) createMessage(r *http.Request) answer {
	channel := r.PathValue("channel")
	switch {
	case isDM(channel) && f.Dead(channel):
		return refusal(http.StatusForbidden, 50007)
	case !wellFormedID.MatchString(channel) || f.Dead(channel):
		return refusal(http.StatusNotFound, 10003)
	case strings.HasPrefix(channel, categoryPrefix) || strings.HasPrefix(channel, forumPrefix):
		return refusal(http.StatusBadRequest, 50008)
	case f.denied[channel]&mayPost != 0:
		return refusal(http.StatusForbidden, 50013)
	}
	var request struct {
		content
		Nonce   string
		Enforce bool `json:"enforce_nonce"`
		ReplyTo struct {
			ID string `json:"message_id"`
		} `json:"message_reference"`
	}
	reading := f.read(r, "POST /channels/{channel_id}/messages", &request)
	reading.Length("the nonce", request.Nonce, 0, 25)
	if reading.message(request.content, channel); len(reading.Problems) > 0 {
		return f.invalidBody(reading.Problems)
	}
	switch denied := f.denied[channel]; {
	case len(reading.Files) > 0 && denied&attachFiles != 0:
		return refusal(http.StatusForbidden, 50013)
	case request.ReplyTo.ID != "" && denied&readHistory != 0:
		return refusal(http.StatusForbidden, 160002)
	}
	if earlier := f.nonces[request.Nonce]; request.Enforce && request.Nonce != "" && earlier != "" {
		return ok(object{"id": earlier, "channel_id": channel})
	}
	message := reading.Message
	message.ID, message.Thread = snowflake(messagePrefix, f.Serial()), request.ReplyTo.ID
	f.nonces[request.Nonce] = message.ID
	f.Show(request.ReplyTo.ID, message)
	return ok(object{"id": message.ID, "channel_id": channel})
}

// editLimit is what others have seen in the headers, as Discord publishes none for a route.
var editLimit = chatfake.EditLimit{Count: 5, Within: 5 * time.Second, EachChannel: true}

func (f *Fake) editMessage(r *http.Request) answer {
	channel := r.PathValue("channel")
	if f.Dead(channel) {
		return refusal(http.StatusNotFound, 10003)
	}
	var request content
	reading := f.read(r, "PATCH /channels/{channel_id}/messages/{message_id}", &request)
	if reading.message(request, channel); len(reading.Problems) > 0 {
		return f.invalidBody(reading.Problems)
	}
	reading.ID = r.PathValue("message")
	switch found, wait := f.Rewrite(reading.Message); {
	case wait > 0:
		return chatfake.JSON(http.StatusTooManyRequests, object{"message": "You are being rate limited.", "retry_after": wait.Seconds(), "global": false})
	case !found:
		return refusal(http.StatusNotFound, 10008)
	}
	return ok(object{"id": reading.ID, "channel_id": channel})
}

func (f *Fake) register(r *http.Request) answer {
	if r.PathValue("app") != Application {
		return f.violation(http.StatusForbidden, 50001, "commands for another application")
	}
	var commands []command
	reading := f.read(r, "PUT /applications/{application_id}/commands", &commands)
	reading.Require(len(commands) <= 100, "%d commands", len(commands))
	for _, c := range commands {
		characters := reading.command(c, 0)
		reading.Require(characters <= 8000, "/%s has %d characters", c.Name, characters)
	}
	if len(reading.Problems) > 0 {
		return f.invalidBody(reading.Problems)
	}
	f.commands = commands
	return ok(commands)
}

const optionSubcommand, optionGroup, optionString = 1, 2, 3

// command is also a subcommand or an option.
type command struct {
	Type                   int
	Name, Description      string
	Required, Autocomplete bool
	Choices                []json.RawMessage
	Options                []command
}

var commandName = regexp.MustCompile(`^[-_'\p{Ll}\p{Lo}\p{N}]{1,32}$`)

func (r *reading) command(c command, depth int) (characters int) {
	r.Require(commandName.MatchString(c.Name), "%q is no name for a command or option", c.Name)
	r.Require(len(c.Options) <= 25 && len(c.Choices) <= 25, "too many options or choices in %s", c.Name)
	r.Require(!c.Autocomplete || len(c.Choices) == 0, "%s has both choices and autocomplete", c.Name)
	r.Require(c.Type != optionGroup || depth == 1, "%s is a group within a group", c.Name)
	characters = len(c.Name) + r.Length("the description of "+c.Name, c.Description, 1, 100)
	names := map[string]bool{}
	for i, option := range c.Options {
		r.Require(!names[option.Name], "%s has %s twice", c.Name, option.Name)
		r.Require(i == 0 || !option.Required || c.Options[i-1].Required, "%s is required, and follows an optional one", option.Name)
		names[option.Name] = true
		characters += r.command(option, depth+1)
	}
	return characters
}
