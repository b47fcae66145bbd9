package discord

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Discord resets the token of a bot that logs in 1,000 times in a day, and allows one login in five seconds.
const (
	loginEvery, loginBurst = 2 * time.Minute, 10
	loginGap               = 5 * time.Second
	// loginReserve is left unused of Discord's own count, which also covers restarts and other copies of the bot.
	loginReserve = 50
)

// A session is given up after resumeTries failures to resume it, or after one that ends resumePatience after the first began.
const resumeTries, resumePatience = 3, 20 * time.Second

const intentRemedy = "turn on Message Content Intent under Bot at discord.com/developers/applications, or remove discord.prefix"

// gateway keeps a session with Discord alive. It does not use discordgo's Open, which deadlocks for good on frames
// that Discord may send before READY, hides close codes, and cannot resume at the address that Discord names.
type gateway struct {
	*receiver
	redials, logins, loginGaps *rate.Limiter
	// session is the zero value when there is none to resume.
	session session
}

type session struct {
	id, url  string
	sequence int64
	// failures counts the Resumes in a row that came to nothing, of which the first began at failingSince.
	failures     int
	failingSince time.Time
}

// failedToResume forgets a session that Discord will neither resume nor refuse.
func (s *session) failedToResume(began time.Time) {
	if s.failures++; s.failures == 1 {
		s.failingSince = began
	}
	if s.failures >= resumeTries || time.Since(s.failingSince) >= resumePatience {
		*s = session{}
	}
}

func newGateway(r *receiver) *gateway {
	return &gateway{
		receiver: r, redials: adapter.NewRedialLimit(),
		logins: rate.NewLimiter(rate.Every(loginEvery), loginBurst), loginGaps: rate.NewLimiter(rate.Every(loginGap), 1),
	}
}

// run returns when ctx ends or on a permanent failure. Failed attempts back off; a working one starts that afresh.
func (g *gateway) run(ctx context.Context) error {
	failed := func(err error) {
		g.options.Report(err)
		g.logOutage(err)
	}
	for {
		if err := adapter.Persist(ctx, func() error { return g.connect(ctx) }, failed); err != nil {
			return err
		}
	}
}

// connect lasts as long as one connection, and returns nil if that worked for a while and may be replaced.
func (g *gateway) connect(ctx context.Context) error {
	if err := g.redials.Wait(ctx); err != nil {
		return err
	}
	url := g.session.url
	if g.session.id == "" {
		var err error
		if url, err = g.prepareLogin(ctx); err != nil {
			return err
		}
	}
	socket, response, err := adapter.NewDialer(g.options.Timeout).DialContext(ctx, url+"?v="+discordgo.APIVersion+"&encoding=json", nil)
	if err != nil {
		// The address for resuming may be gone for good, and the session will have lapsed by the time the network is back.
		g.session = session{}
		return fmt.Errorf("discord: dialling the gateway: %w", adapter.Redact(err))
	}
	defer response.Body.Close()
	link, began := &connection{gateway: g, socket: socket}, time.Now()
	err = g.explainClose(link.run(ctx, url))
	if link.established {
		g.session.failures = 0
	} else if g.session.id != "" {
		g.session.failedToResume(began)
	}
	if link.established && !adapter.Permanent(err) && ctx.Err() == nil {
		g.log.Info("reconnecting", "cause", err)
		return nil
	}
	return err
}

// prepareLogin returns the gateway's address, once a new session is within Discord's budget.
func (g *gateway) prepareLogin(ctx context.Context) (string, error) {
	var gateway discordgo.GatewayBotResponse
	if err := g.get(ctx, "finding the gateway", "/gateway/bot", &gateway); err != nil {
		// This call names nothing that could be wrong, but the token.
		if refusal, ok := errors.AsType[*chat.DeliveryError](err); ok && !errors.Is(err, chat.ErrToken) {
			refusal.Permanent = false
		}
		return "", err
	}
	if budget := gateway.SessionStartLimit; budget.Total > 0 && budget.Remaining <= loginReserve {
		return "", &chat.DeliveryError{
			Err:        fmt.Errorf("discord: only %d of today's %d logins are left", budget.Remaining, budget.Total),
			Remedy:     "waiting for more, to keep the token; look for a copy of the bot that keeps restarting",
			RetryAfter: time.Duration(budget.ResetAfter) * time.Millisecond,
		}
	}
	return gateway.URL, cmp.Or(g.logins.Wait(ctx), g.loginGaps.Wait(ctx))
}

// explainClose follows "Gateway Close Event Codes" in Discord's documentation.
func (g *gateway) explainClose(err error) error {
	failure := fmt.Errorf("discord: gateway: %w", adapter.Redact(err, g.options.Token))
	closed, ok := errors.AsType[*websocket.CloseError](err)
	if !ok {
		return failure
	}
	switch closed.Code {
	case 4004:
		return &chat.DeliveryError{Err: fmt.Errorf("%w: %w", failure, chat.ErrToken), Permanent: true, Remedy: tokenRemedy}
	case 4014:
		return &chat.DeliveryError{Err: failure, Permanent: true, Remedy: intentRemedy}
	case 4010, 4011:
		return &chat.DeliveryError{Err: failure, Permanent: true, Remedy: "give slurmbot an application of its own, in few servers"}
	case 4012, 4013:
		return &chat.DeliveryError{Err: failure, Permanent: true, Remedy: "upgrade slurmbot, as Discord's API has changed"}
	case 4003, 4007, 4009:
		g.session = session{}
	}
	return failure
}

func (a *Adapter) intents() discordgo.Intent {
	intents := discordgo.IntentGuilds | discordgo.IntentGuildMessages | discordgo.IntentDirectMessages
	if a.options.Prefix != "" {
		intents |= discordgo.IntentMessageContent
	}
	return intents
}
