// Package slack connects the bot to one Slack workspace, by Socket Mode or by HTTP.
package slack

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Options selects Socket Mode with AppToken, or HTTP mode with SigningSecret and Listen.
type Options struct {
	BotToken, AppToken    string
	SigningSecret, Listen string
	// APIURL defaults to Slack's own.
	APIURL string
	// Command is the slash command, as the Home tab names it. Whichever command Slack sends is answered.
	Command string
	Logger  *slog.Logger
	// Report, if set, is told nil when questions can arrive, and otherwise why they cannot.
	Report func(error)
	// Location is the zone of times inside tables and files.
	Location *time.Location
	// Timeout is how long a request or a silent socket is waited for. It defaults to 30 seconds.
	Timeout time.Duration
}

// Adapter receives questions from Slack and posts to it.
type Adapter struct {
	options Options
	log     *slog.Logger
	client  *http.Client
	api     *slackapi.Client
	lanes   adapter.Lanes
}

// Scopes lists the bot token's scopes, for the app's manifest.
func Scopes() []string {
	return []string{
		"commands", "chat:write", "app_mentions:read", "im:history", "im:write", "files:write", "channels:read", "groups:read",
	}
}

// Events lists the bot events to subscribe to, for the app's manifest.
func Events() []string { return []string{"app_mention", "message.im", "app_home_opened"} }

// New makes an adapter without touching the network.
func New(options Options) *Adapter {
	options.APIURL = strings.TrimSuffix(cmp.Or(options.APIURL, slackapi.APIURL), "/") + "/"
	options.Command = cmp.Or(options.Command, "/slurm")
	if options.Report == nil {
		options.Report = func(error) {}
	}
	options.Location = cmp.Or(options.Location, time.Local)
	options.Timeout = cmp.Or(options.Timeout, adapter.DefaultTimeout)
	client := adapter.NewClient(options.Timeout)
	return &Adapter{
		options: options,
		log:     cmp.Or(options.Logger, slog.Default()).With("platform", chat.Slack),
		client:  client,
		api: slackapi.New(options.BotToken, slackapi.OptionAppLevelToken(options.AppToken),
			slackapi.OptionAPIURL(options.APIURL), slackapi.OptionHTTPClient(client)),
	}
}

// Run answers questions until ctx ends, when it returns nil, or until a failure that someone must put right.
func (a *Adapter) Run(ctx context.Context, handler chat.Handler) error {
	defer a.client.CloseIdleConnections()
	return adapter.Serve(ctx, handler, a.log, func(ctx context.Context, desk *adapter.Desk) error {
		var self *slackapi.AuthTestResponse
		err := adapter.Persist(ctx, func() (err error) {
			self, err = a.identify(ctx)
			return err
		}, a.logOutage)
		if err != nil {
			return err
		}
		workspace := &workspace{Adapter: a, desk: desk, team: self.TeamID, org: self.EnterpriseID, bot: self.UserID}
		workspace.refusals.Interval = time.Minute
		if a.options.AppToken == "" {
			a.options.Report(nil)
			return workspace.listenHTTP(ctx)
		}
		return workspace.listenSocket(ctx)
	})
}

func (a *Adapter) identify(ctx context.Context) (*slackapi.AuthTestResponse, error) {
	self, err := a.api.AuthTestContext(ctx)
	if err == nil && self.TeamID == "" {
		err = errUnconfirmed
	}
	return self, a.explain("auth.test", err)
}

func (a *Adapter) logOutage(err error) {
	a.options.Report(err)
	a.log.Warn("cannot reach Slack; trying again", "error", err)
}

func (a *Adapter) clock() chat.Clock { return chat.Clock{Now: time.Now().In(a.options.Location)} }
