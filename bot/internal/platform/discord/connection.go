package discord

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"math/rand/v2"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/bwmarrin/discordgo"
	"github.com/gorilla/websocket"
)

// The gateway's opcodes.
const (
	opDispatch       = 0
	opHeartbeat      = 1
	opIdentify       = 2
	opResume         = 6
	opReconnect      = 7
	opInvalidSession = 9
	opHello          = 10
)

// heartbeatSlack is how late the answer to a heartbeat may be before the socket counts as dead.
const heartbeatSlack = 5 * time.Second

// connection is one socket of a gateway's session.
type connection struct {
	*gateway
	socket      *websocket.Conn
	writing     sync.Mutex
	sequence    atomic.Int64
	interval    time.Duration
	established bool
}

// run reads until the socket fails, Discord asks for another, or ctx ends. It always returns an error.
func (c *connection) run(ctx context.Context, url string) error {
	var background sync.WaitGroup
	defer background.Wait()
	open, stop := context.WithCancel(ctx)
	defer stop()
	background.Go(func() {
		<-open.Done()
		if ctx.Err() != nil {
			// A normal closure ends the session, so that the bot shows as offline at once. Any other end leaves it to be resumed.
			_ = c.socket.WriteControl(websocket.CloseMessage,
				websocket.FormatCloseMessage(websocket.CloseNormalClosure, ""), time.Now().Add(time.Second))
		}
		_ = c.socket.Close()
	})
	c.sequence.Store(c.session.sequence)
	for deadline := time.Now().Add(c.options.Timeout); ; {
		if c.established {
			deadline = time.Now().Add(c.interval + min(heartbeatSlack, c.options.Timeout))
		}
		var frame discordgo.Event
		if err := cmp.Or(c.socket.SetReadDeadline(deadline), c.socket.ReadJSON(&frame)); err != nil {
			return err
		}
		greeted := c.interval > 0
		if err := c.onFrame(frame, url); err != nil {
			return err
		}
		if interval := c.interval; interval > 0 && !greeted {
			background.Go(func() { c.beat(open, interval) })
		}
	}
}

func (c *connection) onFrame(frame discordgo.Event, url string) error {
	switch frame.Operation {
	case opHello:
		return c.onHello(frame.RawData)
	case opHeartbeat:
		return c.heartbeat()
	case opReconnect:
		return errors.New("asked to reconnect")
	case opInvalidSession:
		if resumable := string(frame.RawData) == "true"; !resumable {
			c.session = session{}
		}
		return errors.New("the session is no longer valid")
	case opDispatch:
		return c.onDispatch(frame, url)
	}
	return nil
}

func (c *connection) onHello(data []byte) error {
	var hello struct {
		Milliseconds float64 `json:"heartbeat_interval"`
	}
	if json.Unmarshal(data, &hello) != nil || hello.Milliseconds < 1 {
		return errors.New("the greeting has no heartbeat interval")
	}
	c.interval = time.Duration(hello.Milliseconds) * time.Millisecond
	if c.session.id != "" {
		return c.send(opResume, struct {
			Token    string `json:"token"`
			Session  string `json:"session_id"`
			Sequence int64  `json:"seq"`
		}{"Bot " + c.options.Token, c.session.id, c.session.sequence})
	}
	return c.send(opIdentify, struct {
		Token      string            `json:"token"`
		Intents    discordgo.Intent  `json:"intents"`
		Properties map[string]string `json:"properties"`
	}{"Bot " + c.options.Token, c.intents(), map[string]string{"os": runtime.GOOS, "browser": "slurmbot", "device": "slurmbot"}})
}

func (c *connection) onDispatch(frame discordgo.Event, url string) error {
	if frame.Type == "READY" {
		var ready struct {
			Session string `json:"session_id"`
			URL     string `json:"resume_gateway_url"`
		}
		if err := json.Unmarshal(frame.RawData, &ready); err != nil {
			return err
		}
		c.session = session{id: ready.Session, url: cmp.Or(ready.URL, url)}
	}
	if !c.established {
		c.options.Report(nil)
	}
	c.established = true
	c.session.sequence = max(c.session.sequence, frame.Sequence)
	c.sequence.Store(c.session.sequence)
	c.onEvent(frame.Type, frame.RawData)
	return nil
}

// beat starts at a random point in the interval, as Discord asks. If it cannot write, reading soon fails too.
func (c *connection) beat(ctx context.Context, interval time.Duration) {
	for pause := rand.N(interval); ; pause = interval {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		if c.heartbeat() != nil {
			return
		}
	}
}

func (c *connection) heartbeat() error {
	if sequence := c.sequence.Load(); sequence > 0 {
		return c.send(opHeartbeat, sequence)
	}
	return c.send(opHeartbeat, nil)
}

func (c *connection) send(op int, data any) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	return cmp.Or(c.socket.SetWriteDeadline(time.Now().Add(c.options.Timeout)), c.socket.WriteJSON(struct {
		Op   int `json:"op"`
		Data any `json:"d"`
	}{op, data}))
}
