package slack

import (
	"context"
	"encoding/json"
	"errors"
	"net"
	"net/http"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// listenSocket leaves reconnecting to slack-go. Its queues are short and stall when full, so nothing here waits for
// more than an acknowledgement to be queued.
func (w *workspace) listenSocket(ctx context.Context) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	dialer, redials := adapter.NewDialer(w.options.Timeout), adapter.NewRedialLimit()
	dialer.NetDialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
		if err := redials.Wait(ctx); err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	socket := socketmode.New(w.api, socketmode.OptionDialer(dialer), socketmode.OptionPingInterval(w.options.Timeout))
	ended := make(chan error, 1)
	go func() { ended <- socket.RunContext(ctx) }()
	for {
		select {
		case event := <-socket.Events:
			if err := w.onSocketEvent(ctx, socket, event); err != nil {
				stop(err)
			}
		case err := <-ended:
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			if status, _ := errors.AsType[slackapi.StatusCodeError](err); status.Code == http.StatusNotFound {
				return &chat.DeliveryError{Err: w.explain(openSocket, err), Permanent: true, Remedy: "check slack.api_url"}
			}
			return w.explain(openSocket, err)
		}
	}
}

// onSocketEvent returns an error only if listening must end.
func (w *workspace) onSocketEvent(ctx context.Context, socket *socketmode.Client, event socketmode.Event) error {
	request := event.Request
	switch data := event.Data.(type) {
	case *slackapi.ConnectionErrorEvent:
		err := w.explain(openSocket, data.ErrorObj)
		if adapter.Permanent(err) {
			return err
		}
		if ctx.Err() == nil {
			w.logOutage(err)
		}
	case *socketmode.ErrorBadMessage:
		// slack-go gives up on a whole envelope over any part that is new to it. The few fields read here may be fine.
		if err := json.Unmarshal(data.Message, &request); err != nil {
			w.log.Warn("ignoring a frame that is no envelope")
			return nil
		}
	}
	switch {
	case request == nil:
	case request.Type == socketmode.RequestTypeHello:
		w.options.Report(nil)
		w.log.Info("connected", "workspace", w.team)
		if request.NumConnections > 1 {
			w.log.Warn("the app has other connections; if another copy of the bot is running, it gets some of the questions",
				"connections", request.NumConnections)
		}
	case request.EnvelopeID != "" && socket.AckCtx(ctx, request.EnvelopeID, nil) == nil:
		w.receive(request.Type, request.Payload)
	}
	return nil
}
