package slack

import (
	"errors"
	"fmt"
	"time"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// errUnconfirmed stands for {"ok":false} without a reason, which slack-go takes for success.
var errUnconfirmed = errors.New("the answer confirmed nothing")

// These are wrapped by refusals that a caller can work around.
var (
	errNoThread = errors.New("the thread takes no reply")
	errNoScope  = errors.New("the token lacks a scope")
)

const (
	threadRemedy   = "ask outside the thread"
	openSocket     = "apps.connections.open"
	botTokenRemedy = "install the app again at api.slack.com/apps and put its Bot User OAuth Token (xoxb-) in slack.bot_token"
	appTokenRemedy = "at api.slack.com/apps, turn Socket Mode on, make an app-level token (xapp-) with connections:write, " +
		"and put it in slack.app_token"
)

// explain turns a failure of a Web API method into one that is safe to log and says whether to try again.
func (a *Adapter) explain(method string, err error) error {
	if err == nil {
		return nil
	}
	failure := fmt.Errorf("slack %s: %w", method, adapter.Redact(err, a.options.BotToken, a.options.AppToken))
	if limited, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		return &chat.DeliveryError{Err: failure, RetryAfter: max(limited.RetryAfter, time.Second)}
	}
	refusal, _ := errors.AsType[slackapi.SlackErrorResponse](err)
	remedy := remedyFor(refusal)
	if method == openSocket && (remedy == botTokenRemedy || refusal.Err == "missing_scope") {
		remedy = appTokenRemedy
	}
	switch remedy {
	case "":
		return failure
	case botTokenRemedy, appTokenRemedy:
		failure = fmt.Errorf("%w: %w", failure, chat.ErrToken)
	case threadRemedy:
		failure = fmt.Errorf("%w: %w", failure, errNoThread)
	}
	if refusal.Err == "missing_scope" {
		failure = fmt.Errorf("%w: %w", failure, errNoScope)
	}
	return &chat.DeliveryError{Err: failure, Permanent: true, Remedy: remedy}
}

// remedyFor returns "" for a failure that may pass.
func remedyFor(refusal slackapi.SlackErrorResponse) string {
	switch refusal.Err {
	case "invalid_auth", "not_authed", "token_revoked", "token_expired", "account_inactive", "not_allowed_token_type":
		return botTokenRemedy
	case "missing_scope":
		return fmt.Sprintf("add the scope %s under OAuth & Permissions, and install the app again", refusal.Needed)
	case "channel_not_found":
		return "check the channel's id, and invite the bot if the channel is private"
	case "not_in_channel":
		return "invite the bot to the channel with /invite"
	case "is_archived":
		return "unarchive the channel, or choose another"
	case "restricted_action", "restricted_action_read_only_channel", "restricted_action_thread_only_channel", "ekm_access_denied":
		return "ask a workspace admin to let the bot post there"
	case "restricted_action_non_threadable_channel", "restricted_action_thread_locked", "cannot_reply_to_message", "thread_not_found":
		return threadRemedy
	case "user_not_in_channel", "no_permission":
		return "invite the bot and the person to the channel"
	case "user_not_found", "user_disabled", "cannot_dm_bot":
		return "check that the id is that of an active person in this workspace"
	case "messages_tab_disabled":
		return "turn on the Messages tab under App Home in the app's settings"
	case "not_enabled":
		return "turn on the Home tab under App Home in the app's settings"
	case "file_uploads_disabled", "file_uploads_except_images_disabled", "file_upload_size_restricted", "storage_limit_reached":
		return "ask a workspace admin to allow the bot's uploads"
	case "expired_url", "used_url", "message_not_found":
		return "ask again"
	case "invalid_blocks", "no_text", "msg_too_long", "msg_blocks_too_long", "invalid_arguments":
		return "report this as a bug in slurmbot"
	}
	return ""
}
