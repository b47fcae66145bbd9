package slack

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	slackapi "github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
)

// Path is where HTTP mode takes commands, clicks and events alike.
const Path = "/slack/events"

const maxRequestBytes = 1 << 20

func (w *workspace) listenHTTP(ctx context.Context) error {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", w.options.Listen)
	if err != nil {
		return fmt.Errorf("slack: %w: set slack.listen to a free address of this machine", err)
	}
	routes := http.NewServeMux()
	routes.HandleFunc("POST "+Path, w.serveHTTP)
	server := &http.Server{
		Handler: routes, ReadTimeout: w.options.Timeout, WriteTimeout: w.options.Timeout,
		ErrorLog: slog.NewLogLogger(w.log.Handler(), slog.LevelWarn),
	}
	w.log.Info("listening", "workspace", w.team, "address", listener.Addr().String())
	ended := make(chan error, 1)
	go func() { ended <- server.Serve(listener) }()
	select {
	case err := <-ended:
		return fmt.Errorf("slack: serving %s: %w", w.options.Listen, err)
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

func (w *workspace) serveHTTP(response http.ResponseWriter, request *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(response, request.Body, maxRequestBytes))
	if err != nil {
		http.Error(response, "the body is unreadable or too large", http.StatusBadRequest)
		return
	}
	kind, payload := readRequest(request.Header, body)
	if kind == "" {
		return
	}
	if err := w.verify(request.Header, body); err != nil {
		w.refusals.Do(func() {
			w.log.Warn("refused a request; if it was Slack's, check slack.signing_secret and this machine's clock", "error", err)
		})
		http.Error(response, "the signature is wrong or stale", http.StatusUnauthorized)
		return
	}
	var verification struct{ Type, Challenge string }
	if json.Unmarshal(payload, &verification) == nil && verification.Type == "url_verification" {
		response.Header().Set("Content-Type", "text/plain")
		fmt.Fprint(response, verification.Challenge)
		return
	}
	response.Header().Set("Content-Length", "0")
	if http.NewResponseController(response).Flush() == nil {
		w.receive(kind, payload)
	}
}

// readRequest puts a request in the form that Socket Mode gives it. The kind is "" for Slack's check of the
// certificate, which may come unsigned.
func readRequest(header http.Header, body []byte) (kind string, payload []byte) {
	if strings.HasPrefix(header.Get("Content-Type"), "application/json") {
		return socketmode.RequestTypeEventsAPI, body
	}
	form, _ := url.ParseQuery(string(body)) // what can be read is enough
	switch {
	case form.Get("ssl_check") == "1":
		return "", nil
	case form.Has("payload"):
		return socketmode.RequestTypeInteractive, []byte(form.Get("payload"))
	}
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	payload, _ = json.Marshal(fields) // strings always marshal
	return socketmode.RequestTypeSlashCommands, payload
}

func (w *workspace) verify(header http.Header, body []byte) error {
	verifier, err := slackapi.NewSecretsVerifier(header, w.options.SigningSecret)
	if err != nil {
		return err
	}
	if _, err := verifier.Write(body); err != nil {
		return err
	}
	return verifier.Ensure()
}
