package adapter

import (
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

// DefaultTimeout bounds a request or a handshake.
const DefaultTimeout = 30 * time.Second

// NewClient makes an HTTP client that honours HTTPS_PROXY and keeps few connections once a burst is over.
func NewClient(timeout time.Duration) *http.Client {
	return &http.Client{
		Timeout: timeout,
		// A redirect would carry the token elsewhere.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			ForceAttemptHTTP2:   true,
			MaxConnsPerHost:     128,
			IdleConnTimeout:     30 * time.Second,
			TLSHandshakeTimeout: timeout,
			// Without pings, every request would go on using an HTTP/2 connection that a firewall has forgotten.
			HTTP2: &http.HTTP2Config{SendPingTimeout: timeout / 2},
		},
	}
}

// NewDialer makes a WebSocket dialer that honours HTTPS_PROXY.
func NewDialer(timeout time.Duration) *websocket.Dialer {
	return &websocket.Dialer{Proxy: http.ProxyFromEnvironment, HandshakeTimeout: timeout}
}

// Redact returns err's text as a new error, without the secrets and without the URL, which for a reply is itself one.
func Redact(err error, secrets ...string) error {
	text := err.Error()
	if failed, ok := errors.AsType[*url.Error](err); ok {
		text = failed.Err.Error()
	}
	for _, secret := range secrets {
		if secret != "" {
			text = strings.ReplaceAll(text, secret, "[secret]")
		}
	}
	return errors.New(text)
}

// Decode hands a JSON payload to the function that takes its type.
func Decode[T any](payload []byte, handle func(T)) error {
	var decoded T
	err := json.Unmarshal(payload, &decoded)
	if err == nil {
		handle(decoded)
	}
	return err
}
