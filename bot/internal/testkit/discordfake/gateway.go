package discordfake

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/time/rate"

	"slurmbot/bot/internal/testkit/chatfake"
)

const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
	opHeartbeatAck   = 11

	closeUnknownError     = 4000
	closeDecodeError      = 4002
	closeBadToken         = 4004
	closeDisallowedIntent = 4014

	intentGuildMessages  = 1 << 9
	intentDirectMessages = 1 << 12
	intentMessageContent = 1 << 15
	// Members and presences, which this application is never granted.
	otherPrivilegedIntents = 1<<1 | 1<<8

	heartbeatMilliseconds = 1000
	framesPerMinute       = 120
	maxFrameBytes         = 4096
	dailyLogins           = 1000
)

// Handshake is a way in which a new connection can go wrong.
type Handshake string

// What Discord is known to do before READY.
const (
	ReconnectBeforeHello Handshake = "op 7 before Hello"
	ReconnectBeforeReady Handshake = "op 7 before READY"
	AckBeforeReady       Handshake = "op 11 before READY"
	InvalidBeforeReady   Handshake = "op 9 before READY"
	NeverHello           Handshake = "no Hello"
	NeverReady           Handshake = "no READY"
)

// SpoilNextHandshake applies to one connection each time that it is called.
func (f *Fake) SpoilNextHandshake(how Handshake) {
	f.mu.Do(func() { f.beforeReady = append(f.beforeReady, how) })
}

// session keeps its events, to replay those that a resuming bot missed.
type session struct {
	id      string
	intents int
	socket  *chatfake.Socket
	events  []object
}

func (s *session) dispatch(name string, data object) {
	event := object{"op": opDispatch, "t": name, "s": len(s.events) + 1, "d": data}
	s.events = append(s.events, event)
	s.socket.Send(event)
}

type login struct {
	Token      string
	Intents    int
	Properties map[string]string
	Session    string `json:"session_id"`
	Seq        int
}

func (f *Fake) serveGateway(w http.ResponseWriter, r *http.Request) {
	if r.FormValue("encoding") != "json" || r.FormValue("v") != "9" && r.FormValue("v") != "10" {
		f.Violation("the gateway was dialled as %s", r.URL)
	}
	var spoiled Handshake
	f.mu.Do(func() {
		if len(f.beforeReady) > 0 {
			spoiled, f.beforeReady = f.beforeReady[0], f.beforeReady[1:]
		}
	})
	f.ServeSocket(w, r, func(socket *chatfake.Socket) {
		switch spoiled {
		case ReconnectBeforeHello:
			socket.Send(object{"op": opReconnect, "d": nil})
		case NeverHello:
		default:
			socket.Send(object{"op": opHello, "d": object{"heartbeat_interval": heartbeatMilliseconds}})
		}
		err := f.readFrames(socket, spoiled, r.PathValue("purpose") == "resume")
		f.mu.Do(func() {
			if f.session != nil && f.session.socket == socket && websocket.IsCloseError(err, websocket.CloseNormalClosure, websocket.CloseGoingAway) {
				f.session = nil
			}
		})
	})
}

func (f *Fake) readFrames(socket *chatfake.Socket, spoiled Handshake, atResumeURL bool) error {
	allowance := rate.NewLimiter(rate.Every(time.Minute/framesPerMinute), framesPerMinute)
	for {
		encoded, err := socket.Read()
		if err != nil {
			return err
		}
		var frame struct {
			Op int
			D  json.RawMessage
		}
		var credentials login
		switch err := json.Unmarshal(encoded, &frame); {
		case err != nil || len(encoded) > maxFrameBytes || !allowance.Allow():
			f.Violation("a frame that is unreadable, too long or one too many")
			socket.CloseWith(closeDecodeError)
		case frame.Op == opHeartbeat:
			socket.Send(object{"op": opHeartbeatAck})
		case frame.Op != opIdentify && frame.Op != opResume || json.Unmarshal(frame.D, &credentials) != nil:
			f.Violation("an unexpected frame with op %d", frame.Op)
		case frame.Op == opResume && !atResumeURL:
			f.Violation("resuming elsewhere than at resume_gateway_url")
		case spoil(socket, spoiled):
		default:
			f.mu.Do(func() { f.admit(socket, frame.Op, credentials) })
		}
	}
}

// spoil reports whether the login is to go unanswered.
func spoil(socket *chatfake.Socket, how Handshake) bool {
	switch how {
	case ReconnectBeforeReady:
		socket.Send(object{"op": opReconnect, "d": nil})
	case InvalidBeforeReady:
		socket.Send(object{"op": opInvalidSession, "d": false})
	case AckBeforeReady:
		socket.Send(object{"op": opHeartbeatAck})
	}
	return how != "" && how != AckBeforeReady
}

func (f *Fake) admit(socket *chatfake.Socket, op int, credentials login) {
	switch {
	case f.revoked || strings.TrimPrefix(credentials.Token, "Bot ") != Token:
		socket.CloseWith(closeBadToken)
	case op == opResume && f.dropsResumes:
		socket.CloseWith(closeUnknownError)
	case op == opResume:
		f.resume(socket, credentials)
	case credentials.Intents&otherPrivilegedIntents != 0 || credentials.Intents&intentMessageContent != 0 && !f.contentIntent:
		socket.CloseWith(closeDisallowedIntent)
	default:
		f.logins++
		if f.loginsLeft--; f.loginsLeft <= 0 || len(credentials.Properties) == 0 {
			f.Violation("a login without properties, or the last of the day, which costs the token")
		}
		f.session = &session{id: fmt.Sprint("session-", f.logins), intents: credentials.Intents, socket: socket}
		f.session.dispatch("READY", object{
			"v": 9, "session_id": f.session.id, "resume_gateway_url": f.SocketOrigin() + "/gateway/resume",
			"user": object{"id": Bot, "username": "slurmbot", "bot": true}, "application": object{"id": Application},
			"guilds": []object{{"id": Guild, "unavailable": true}},
		})
		f.Ready(socket)
	}
}

func (f *Fake) resume(socket *chatfake.Socket, credentials login) {
	if f.session == nil || f.session.id != credentials.Session || credentials.Seq > len(f.session.events) {
		socket.Send(object{"op": opInvalidSession, "d": false})
		return
	}
	f.session.socket = socket
	for _, event := range f.session.events[credentials.Seq:] {
		socket.Send(event)
	}
	f.session.dispatch("RESUMED", object{})
	f.Ready(socket)
}

// Dispatch sends any event, once there is a session. If its socket is down, the event waits to be replayed.
func (f *Fake) Dispatch(name string, data chatfake.Object) {
	f.dispatch(name, func(int) object { return data })
}

// dispatch sends what event makes of the session's intents, unless that is nil.
func (f *Fake) dispatch(name string, event func(intents int) object) {
	f.Until("a session", func() (sent bool) {
		f.mu.Do(func() {
			if sent = f.session != nil; sent {
				if data := event(f.session.intents); data != nil {
					f.session.dispatch(name, data)
				}
			}
		})
		return sent
	})
}
