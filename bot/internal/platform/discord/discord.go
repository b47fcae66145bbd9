// Package discord connects the bot to Discord servers.
package discord

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/bwmarrin/discordgo"
	"golang.org/x/time/rate"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Permissions is what the bot's invitation must ask for.
const Permissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionSendMessages |
	discordgo.PermissionAttachFiles | discordgo.PermissionReadMessageHistory | discordgo.PermissionSendMessagesInThreads

const (
	// requestsPerSecond and requestBurst together stay within Discord's 50 in any second.
	requestsPerSecond, requestBurst = 40, 10
	// membershipMemory is how long someone who left a server may still ask by DM.
	membershipMemory = 5 * time.Minute
	channelMemory    = time.Hour
)

// Options says which servers to answer, and how.
type Options struct {
	Token  string
	Guilds []string
	// Prefix, such as "!", starts a question in a channel. It needs the privileged Message Content intent.
	Prefix string
	// Subcommands of /slurm, to which `ask` is added.
	Subcommands []chat.Subcommand
	// APIURL defaults to Discord's own, and has no version in it.
	APIURL string
	Logger *slog.Logger
	// Report, if set, is told nil when questions can arrive, and otherwise why they cannot.
	Report func(error)
	// Location is the zone of times inside tables and files.
	Location *time.Location
	// Timeout is how long a request or a handshake is waited for. It defaults to 30 seconds.
	Timeout time.Duration
}

// Adapter receives questions from Discord and posts to it.
type Adapter struct {
	options Options
	log     *slog.Logger
	// Acknowledgements have connections of their own, so that they never queue behind replies.
	client, ackClient *http.Client
	requests          *rate.Limiter
	lanes             adapter.Lanes
	members           *adapter.Cache[bool]
	parents, dms      *adapter.Cache[string]
	roles             *adapter.Cache[[]string]
}

// New makes an adapter without touching the network.
func New(options Options) *Adapter {
	options.Token = strings.TrimPrefix(options.Token, "Bot ")
	options.APIURL = strings.TrimSuffix(cmp.Or(options.APIURL, discordgo.EndpointDiscord+"api"), "/") + "/v" + discordgo.APIVersion
	options.Subcommands = withAsk(options.Subcommands)
	if options.Report == nil {
		options.Report = func(error) {}
	}
	options.Location = cmp.Or(options.Location, time.Local)
	options.Timeout = cmp.Or(options.Timeout, adapter.DefaultTimeout)
	return &Adapter{
		options:   options,
		log:       cmp.Or(options.Logger, slog.Default()).With("platform", chat.Discord),
		client:    adapter.NewClient(options.Timeout),
		ackClient: adapter.NewClient(options.Timeout),
		requests:  rate.NewLimiter(requestsPerSecond, requestBurst),
		members:   adapter.NewCache[bool](membershipMemory),
		parents:   adapter.NewCache[string](channelMemory),
		roles:     adapter.NewCache[[]string](channelMemory),
		dms:       adapter.NewCache[string](channelMemory),
	}
}

// Run answers questions until ctx ends, when it returns nil, or until a failure that someone must put right.
func (a *Adapter) Run(ctx context.Context, handler chat.Handler) error {
	defer a.client.CloseIdleConnections()
	defer a.ackClient.CloseIdleConnections()
	return adapter.Serve(ctx, handler, a.log, func(ctx context.Context, desk *adapter.Desk) error {
		return newGateway(&receiver{Adapter: a, desk: desk}).run(ctx)
	})
}

func (a *Adapter) logOutage(err error) {
	a.log.Warn("cannot reach Discord; trying again", "error", err)
}

func (a *Adapter) markup() markdown {
	return markdown{clock: chat.Clock{Now: time.Now().In(a.options.Location)}}
}
