package discord

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

const tokenRemedy = "reset the token under Bot at discord.com/developers/applications, and put the new one in discord.token"

// call is one request to the REST API.
type call struct {
	// purpose names the call in errors, where its path may not appear.
	purpose      string
	method, path string
	body         any
	files        []chat.File
	// interactionToken is set for the calls that it authorises, in place of the bot's token.
	interactionToken string
	acknowledges     bool
}

func (a *Adapter) get(ctx context.Context, purpose, path string, result any) error {
	return a.do(ctx, call{purpose: purpose, method: http.MethodGet, path: path}, result)
}

// do makes a call once, and decodes the answer into result unless that is nil.
func (a *Adapter) do(ctx context.Context, c call, result any) error {
	contentType, body, err := c.encode()
	if err != nil {
		return fmt.Errorf("discord: %s: %w", c.purpose, err)
	}
	client := *a.client
	if c.acknowledges {
		client = *a.ackClient
	}
	last := &lastResponse{next: client.Transport}
	client.Transport = last
	// A session for each call: a lasting one keeps a bucket for every interaction for ever, makes edits one at a time,
	// and sleeps through cancellation. Left unset, its retries are off; below LogError, so is its own log.
	session := &discordgo.Session{
		Client: &client, Ratelimiter: discordgo.NewRatelimiter(), LogLevel: discordgo.LogError - 1,
		UserAgent: "DiscordBot (https://github.com/bwmarrin/discordgo, v" + discordgo.VERSION + ") slurmbot",
	}
	if c.interactionToken == "" {
		session.Token = "Bot " + a.options.Token
		if err := a.requests.Wait(ctx); err != nil {
			return fmt.Errorf("discord: %s: %w", c.purpose, err)
		}
	}
	answer, err := session.RequestWithLockedBucket(c.method, a.options.APIURL+c.path, contentType, body,
		session.Ratelimiter.LockBucket(""), 0, discordgo.WithContext(ctx))
	if err == nil && result != nil {
		err = json.Unmarshal(answer, result)
	}
	if err != nil {
		return a.explain(c, last, err)
	}
	return nil
}

func (c call) encode() (contentType string, body []byte, err error) {
	switch {
	case len(c.files) > 0:
		return discordgo.MultipartBodyWithJSON(c.body, uploads(c.files))
	case c.body != nil:
		body, err = json.Marshal(c.body)
	}
	return "application/json", body, err
}

// lastResponse notes what discordgo's errors leave out.
type lastResponse struct {
	next       http.RoundTripper
	status     int
	retryAfter time.Duration
	// global is set by a limit on all of the bot's requests.
	global bool
}

func (l *lastResponse) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := l.next.RoundTrip(request)
	if err == nil {
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		l.status, l.retryAfter = response.StatusCode, time.Duration(seconds)*time.Second
		l.global = l.status == http.StatusTooManyRequests && isGlobal(response)
	}
	return response, err
}

// isGlobal leaves the body to be read again. One that is not Discord's comes from Cloudflare, which bars everything.
func isGlobal(limited *http.Response) bool {
	body, _ := io.ReadAll(io.LimitReader(limited.Body, 1<<16))
	_ = limited.Body.Close()
	limited.Body = io.NopCloser(bytes.NewReader(body))
	var limit struct{ Global bool }
	return json.Unmarshal(body, &limit) != nil || limit.Global ||
		limited.Header.Get("X-RateLimit-Global") == "true" || limited.Header.Get("X-RateLimit-Scope") == "global"
}

func (l *lastResponse) reach() chat.Reach {
	if l.global {
		return chat.WholePlatform
	}
	return chat.OneDestination
}

// refusal is an HTTP error, with Discord's own code if it gave one. The body is left out, as it may quote the URL.
type refusal struct{ status, code int }

func (r refusal) Error() string {
	if r.code == 0 {
		return fmt.Sprintf("HTTP status %d", r.status)
	}
	return fmt.Sprintf("HTTP status %d, code %d", r.status, r.code)
}

func hasCode(err error, code int) bool {
	refused, ok := errors.AsType[refusal](err)
	return ok && refused.code == code
}

// explain turns a failure into one that is safe to log and says whether to try again.
func (a *Adapter) explain(c call, last *lastResponse, err error) error {
	if _, unanswered := errors.AsType[*url.Error](err); unanswered || last.status < http.StatusMultipleChoices {
		return fmt.Errorf("discord: %s: %w", c.purpose, adapter.Redact(err, a.options.Token, c.interactionToken))
	}
	refused := refusal{status: last.status}
	if rest, ok := errors.AsType[*discordgo.RESTError](err); ok && rest.Message != nil {
		refused.code = rest.Message.Code
	}
	failure := fmt.Errorf("discord: %s: %w", c.purpose, refused)
	if limited, ok := errors.AsType[*discordgo.RateLimitError](err); ok && limited.RetryAfter > 0 {
		return &chat.DeliveryError{Err: failure, RetryAfter: limited.RetryAfter, Limit: last.reach()}
	}
	switch remedy := remedyFor(refused.code); {
	case refused.status == http.StatusTooManyRequests || refused.code == discordgo.ErrCodeOpeningDirectMessagesTooFast:
		return &chat.DeliveryError{Err: failure, RetryAfter: max(last.retryAfter, time.Second), Limit: last.reach()}
	case refused.code == codeOldMessageEdits:
		return &chat.DeliveryError{Err: failure, RetryAfter: max(last.retryAfter, time.Minute), Limit: chat.OneDestination}
	case passes(refused.code):
		return &chat.DeliveryError{Err: failure}
	case remedy != "":
		return &chat.DeliveryError{Err: failure, Permanent: true, Remedy: remedy}
	case refused.status == http.StatusUnauthorized && c.interactionToken == "":
		return &chat.DeliveryError{Err: fmt.Errorf("%w: %w", failure, chat.ErrToken), Permanent: true, Remedy: tokenRemedy}
	case refused.status < http.StatusInternalServerError && refused.code != 0:
		return &chat.DeliveryError{Err: failure, Permanent: true, Remedy: "look the code up in Discord's list of JSON error codes"}
	}
	return failure
}

// From "JSON Error Codes" in Discord's documentation, where discordgo's list lacks them.
const (
	codeOldMessageEdits  = 30046
	codeForumNeedsThread = 40058
	codeNoSharedGuild    = 50278
	codeNoHistory        = 160002
)

// passes reports whether a refusal ends by itself.
func passes(code int) bool {
	switch code {
	case 20016, 20028, 20029, 40062: // slow mode, and limits on the rate of writing
	case 40004, 40006: // sending, or the feature, is temporarily disabled
	case 40333: // Cloudflare blocks the request
	case 110001, 130000: // not available yet, or overloaded
	default:
		return false
	}
	return true
}

const textChannelRemedy = "choose a text channel or a thread, as a forum or a category takes no messages"

func remedyFor(code int) string {
	switch code {
	case discordgo.ErrCodeUnknownChannel:
		return "check the channel's id"
	case discordgo.ErrCodeUnknownGuild:
		return "check the server's id in discord.guilds, and invite the bot with the link that `slurmbot init` prints"
	case discordgo.ErrCodeUnknownUser, discordgo.ErrCodeUnknownMember:
		return "check the person's id"
	case discordgo.ErrCodeMissingAccess, discordgo.ErrCodeMissingPermissions:
		return "give the bot View Channel, Send Messages, Attach Files and Read Message History there"
	case discordgo.ErrCodeCannotSendMessagesInVoiceChannel, codeForumNeedsThread:
		return textChannelRemedy
	case discordgo.ErrCodeCannotSendMessagesToThisUser, codeNoSharedGuild:
		return "that person must share a server with the bot, and allow direct messages from its members"
	case discordgo.ErrCodeUnknownInteraction, discordgo.ErrCodeUnknownWebhook, discordgo.ErrCodeInvalidWebhookTokenProvided:
		return "the question expired, and must be asked again"
	case discordgo.ErrCodeCannotSendEmptyMessage, discordgo.ErrCodeInvalidFormBody, discordgo.ErrCodeRequestEntityTooLarge:
		return "check the ids in the config, and otherwise report this as a bug in slurmbot"
	}
	return ""
}
