package slackfake

import (
	"cmp"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"slurmbot/bot/internal/testkit/chatfake"
)

const (
	maxConnections = 10
	maxAckBytes    = 20480
	pingEvery      = 100 * time.Millisecond
)

func (f *Fake) serveSocket(w http.ResponseWriter, r *http.Request) {
	var valid bool
	f.mu.Do(func() {
		ticket := r.FormValue("ticket")
		valid = f.tickets[ticket]
		delete(f.tickets, ticket)
	})
	if !valid || len(f.Sockets()) >= maxConnections {
		f.Violation("a socket with a used ticket, or more than %d at once", maxConnections)
		w.WriteHeader(http.StatusForbidden)
		return
	}
	f.ServeSocket(w, r, func(socket *chatfake.Socket) {
		var pinging sync.WaitGroup
		defer pinging.Wait()
		closed := make(chan struct{})
		defer close(closed)
		pinging.Go(func() { ping(socket, closed) })
		socket.Send(object{"type": "hello", "num_connections": len(f.Sockets())})
		f.Ready(socket)
		for frame, err := socket.Read(); err == nil; frame, err = socket.Read() {
			f.onAck(frame, time.Now())
		}
	})
}

func ping(socket *chatfake.Socket, closed <-chan struct{}) {
	for {
		socket.Ping()
		select {
		case <-closed:
			return
		case <-time.After(pingEvery):
		}
	}
}

func (f *Fake) onAck(frame []byte, at time.Time) {
	var ack struct {
		Envelope string `json:"envelope_id"`
	}
	err := json.Unmarshal(frame, &ack)
	f.mu.Do(func() {
		if asked := f.unacknowledged[ack.Envelope]; err != nil || asked == nil || len(frame) >= maxAckBytes {
			f.Violation("a frame that acknowledges nothing: %s", frame)
		} else {
			asked.Acknowledge(at)
			delete(f.unacknowledged, ack.Envelope)
		}
	})
}

// UseHTTP makes the fake send to the bot's URL, where otherwise it waits for a socket.
func (f *Fake) UseHTTP(eventsURL string) { f.mu.Do(func() { f.eventsURL = eventsURL }) }

func (f *Fake) httpURL() string { return chatfake.Load(&f.mu, &f.eventsURL) }

// WaitConnected implements chatfake.Platform. In HTTP mode it waits for the bot to pass Slack's check of the URL.
func (f *Fake) WaitConnected() {
	if f.httpURL() == "" {
		f.Live()
		return
	}
	f.Until("the bot to answer the challenge", func() bool {
		answer, err := f.post("events_api", object{"type": "url_verification", "challenge": "a challenge"}, 0)
		return err == nil && answer == "a challenge"
	})
}

// Deliver sends any payload as an envelope of that kind, and waits for its acknowledgement.
func (f *Fake) Deliver(kind string, payload chatfake.Object) {
	f.deliver("unanswered", kind, payload, 0)
}

// deliver returns once the bot has acknowledged, or nil if it cannot be reached.
func (f *Fake) deliver(key, kind string, payload object, retry int) *chatfake.Question {
	if f.httpURL() != "" {
		asked := f.Ask(key)
		if _, err := f.post(kind, payload, retry); err != nil {
			f.Violation("delivering by HTTP: %v", err)
			return nil
		}
		asked.Acknowledge(time.Now())
		return asked
	}
	socket := f.Live()
	if socket == nil {
		return nil
	}
	id, asked := fmt.Sprint("envelope-", f.Serial()), f.Ask(key)
	f.mu.Do(func() { f.unacknowledged[id] = asked })
	socket.Send(object{
		"envelope_id": id, "type": kind, "payload": payload, "accepts_response_payload": kind != "events_api", "retry_attempt": retry,
	})
	asked.WaitAcknowledged()
	return asked
}

func (f *Fake) post(kind string, payload object, retry int) (string, error) {
	contentType, body := encode(kind, payload)
	request, err := http.NewRequest(http.MethodPost, f.httpURL(), strings.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header = Sign(SigningSecret, time.Now(), body)
	request.Header.Set("Content-Type", contentType)
	if retry > 0 {
		request.Header.Set("X-Slack-Retry-Num", strconv.Itoa(retry))
	}
	response, err := f.client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = cmp.Or(err, fmt.Errorf("status %s", response.Status))
	}
	return string(answer), err
}

func encode(kind string, payload object) (contentType, body string) {
	form := url.Values{}
	switch kind {
	case "events_api":
		return "application/json", string(chatfake.Marshal(payload))
	case "interactive":
		form.Set("payload", string(chatfake.Marshal(payload)))
	default:
		for name, value := range payload {
			form.Set(name, fmt.Sprint(value))
		}
	}
	return "application/x-www-form-urlencoded", form.Encode()
}

// Sign returns the headers with which Slack vouches for a request.
func Sign(secret string, at time.Time, body string) http.Header {
	stamp := strconv.FormatInt(at.Unix(), 10)
	mac := hmac.New(sha256.New, []byte(secret))
	fmt.Fprintf(mac, "v0:%s:%s", stamp, body)
	return http.Header{"X-Slack-Request-Timestamp": {stamp}, "X-Slack-Signature": {fmt.Sprintf("v0=%x", mac.Sum(nil))}}
}
