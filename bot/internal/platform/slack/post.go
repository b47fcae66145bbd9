package slack

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Send posts once. Slack has no way to drop a repeat, so after a server error the message may or may not be there.
func (a *Adapter) Send(ctx context.Context, outgoing chat.Message) error {
	return a.deliver(ctx, outgoing.Reply, &route{
		filePatience: adapter.FilePatience,
		try:          func(_ context.Context, call func() error) error { return call() },
		post: func(content message) (string, error) {
			posted, err := a.postMessage(ctx, outgoing.To.ID, "", content)
			return posted.Channel, err
		},
	})
}

// postReply answers a mention or a DM, in the channel itself if the thread takes no reply.
func (a *Adapter) postReply(ctx context.Context, channel, thread string, reply chat.Reply) error {
	way := &route{thread: thread, try: func(ctx context.Context, call func() error) error { return a.lanes.Retry(ctx, channel, call) }}
	way.post = func(content message) (string, error) {
		posted, err := a.postMessage(ctx, channel, way.thread, content)
		if way.thread != "" && errors.Is(err, errNoThread) {
			way.thread = ""
			posted, err = a.postMessage(ctx, channel, "", content)
		}
		return posted.Channel, err
	}
	return a.deliver(ctx, reply, way)
}

func (m message) options(thread string) []slackapi.MsgOption {
	options := []slackapi.MsgOption{
		slackapi.MsgOptionText(m.Text, false), slackapi.MsgOptionBlocks(m.Blocks...), slackapi.MsgOptionParse(false),
		slackapi.MsgOptionDisableLinkUnfurl(), slackapi.MsgOptionDisableMediaUnfurl(),
	}
	if thread != "" {
		options = append(options, slackapi.MsgOptionTS(thread))
	}
	return options
}

func (a *Adapter) postEphemeral(ctx context.Context, in chat.Incoming, thread string, content message) error {
	_, err := a.api.PostEphemeralContext(ctx, in.Channel, in.User.ID, content.options(thread)...)
	return a.explain("chat.postEphemeral", err)
}

// postMessage returns the id of the channel, which for a DM is not the id that it was given.
func (a *Adapter) postMessage(ctx context.Context, to, thread string, content message) (chat.Placed, error) {
	channel, stamp, err := a.api.PostMessageContext(ctx, to, content.options(thread)...)
	if err == nil && stamp == "" {
		err = errUnconfirmed
	}
	return chat.Placed{Channel: channel, ID: stamp}, a.explain("chat.postMessage", err)
}

// response is what a response_url takes. slack-go's senders either ignore its answer or cannot turn unfurling off.
type response struct {
	message
	Type string `json:"response_type,omitempty"`
	// Replace is always sent, as it defaults to true after a click.
	Replace     bool   `json:"replace_original"`
	Thread      string `json:"thread_ts,omitempty"`
	Parse       string `json:"parse"`
	UnfurlLinks bool   `json:"unfurl_links"`
	UnfurlMedia bool   `json:"unfurl_media"`
}

// respond answers a command or a click, which works even in channels that the bot is not in.
func (a *Adapter) respond(ctx context.Context, url string, in chat.Incoming, thread string, effect chat.Effect, reply chat.Reply) error {
	body := response{Type: slackapi.ResponseTypeEphemeral, Parse: "none"}
	way := &route{try: adapter.Retry, filesFor: in.User.ID}
	switch effect {
	case chat.Share:
		body.Type, body.Thread, way.filesFor, way.thread = slackapi.ResponseTypeInChannel, thread, "", thread
	case chat.Replace:
		body.Type, body.Replace = "", true
	}
	way.post = func(content message) (string, error) {
		// A response_url puts only public answers in a thread. Where the bot may not post, it answers beside the thread.
		if thread != "" && body.Type == slackapi.ResponseTypeEphemeral {
			if err := a.postEphemeral(ctx, in, thread, content); !adapter.Permanent(err) {
				return in.Channel, err
			}
		}
		body.message = content
		if err := a.postResponse(ctx, url, body); err != nil {
			return "", a.explain("response_url", err)
		}
		if body.Replace {
			// Anything further is a note beside the answer, not in its place.
			body.Type, body.Replace = slackapi.ResponseTypeEphemeral, false
		}
		return in.Channel, nil
	}
	return a.deliver(ctx, reply, way)
}

var errorCode = regexp.MustCompile(`^[a-z_]{3,40}$`)

func (a *Adapter) postResponse(ctx context.Context, url string, body response) error {
	encoded, err := json.Marshal(body)
	if err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encoded))
	if err != nil {
		return err
	}
	request.Header.Set("Content-Type", "application/json")
	answer, err := a.client.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	// The reason comes as JSON or as a bare word. Anything else may be a proxy's page, quoting the URL.
	text, _ := io.ReadAll(io.LimitReader(answer.Body, 4096))
	var outcome struct{ Error string }
	if json.Unmarshal(text, &outcome) != nil {
		outcome.Error = string(text)
	}
	switch {
	case answer.StatusCode == http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(answer.Header.Get("Retry-After"))
		return &slackapi.RateLimitedError{RetryAfter: time.Duration(seconds) * time.Second}
	case errorCode.MatchString(outcome.Error):
		return slackapi.SlackErrorResponse{Err: outcome.Error}
	case answer.StatusCode != http.StatusOK:
		return fmt.Errorf("HTTP status %d", answer.StatusCode)
	}
	return nil
}
