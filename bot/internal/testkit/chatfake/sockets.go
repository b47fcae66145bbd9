package chatfake

import (
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
)

// Socket is the fake's end of a WebSocket. Writing never fails: to a dead one, it is lost, as on a network.
type Socket struct {
	conn    *websocket.Conn
	writing sync.Mutex
	// A retired socket gets no new questions, and a silent one passes nothing at all.
	ready, retired, silent atomic.Bool
}

type sockets struct {
	serving sync.WaitGroup
	made    atomic.Int64
	mu      sync.Mutex
	open    []*Socket
}

// ServeSocket accepts a WebSocket, and closes it when serve returns.
func (s *Service) ServeSocket(w http.ResponseWriter, r *http.Request, serve func(*Socket)) {
	s.sockets.serving.Add(1)
	defer s.sockets.serving.Done()
	// Listed under the lock with the handshake, so that nothing that the bot has seen open is missed by DropSockets.
	s.sockets.mu.Lock()
	conn, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	socket := &Socket{conn: conn}
	if err == nil {
		s.sockets.open = append(s.sockets.open, socket)
	}
	s.sockets.mu.Unlock()
	if err != nil {
		return
	}
	serve(socket)
	socket.drop()
	s.sockets.mu.Lock()
	defer s.sockets.mu.Unlock()
	s.sockets.open = slices.DeleteFunc(s.sockets.open, func(open *Socket) bool { return open == socket })
}

// Ready marks a socket as fit for questions.
func (s *Service) Ready(socket *Socket) {
	socket.ready.Store(true)
	s.sockets.made.Add(1)
}

// Sockets lists those that are open, oldest first.
func (s *Service) Sockets() []*Socket {
	s.sockets.mu.Lock()
	defer s.sockets.mu.Unlock()
	return slices.Clone(s.sockets.open)
}

// Live waits for a socket that is fit for questions, and returns the newest. It is nil if none comes.
func (s *Service) Live() (live *Socket) {
	s.Until("the bot to connect", func() bool {
		for _, socket := range s.Sockets() {
			if socket.ready.Load() && !socket.retired.Load() {
				live = socket
			}
		}
		return live != nil
	})
	return live
}

// Connections implements Platform.
func (s *Service) Connections() int { return int(s.sockets.made.Load()) }

// WaitConnections implements Platform.
func (s *Service) WaitConnections(count int) {
	s.Until("the bot to connect again", func() bool { return s.Connections() >= count })
}

// DropSockets implements Platform.
func (s *Service) DropSockets() {
	for _, socket := range s.Sockets() {
		socket.drop()
	}
}

// SilenceSockets implements Platform.
func (s *Service) SilenceSockets() {
	for _, socket := range s.Sockets() {
		socket.retired.Store(true)
		socket.silent.Store(true)
	}
}

// Dismiss sends a last frame on every socket, and leaves it to the bot to hang up.
func (s *Service) Dismiss(frame Object) {
	for _, socket := range s.Sockets() {
		socket.retired.Store(true)
		socket.Send(frame)
	}
}

func (s *Socket) drop() {
	s.retired.Store(true)
	_ = s.conn.Close()
}

// Send writes a frame of JSON.
func (s *Socket) Send(frame any) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if !s.silent.Load() {
		_ = s.conn.WriteMessage(websocket.TextMessage, Marshal(frame))
	}
}

// Ping writes a WebSocket ping.
func (s *Socket) Ping() {
	if !s.silent.Load() {
		_ = s.conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(patience))
	}
}

// CloseWith writes a close frame.
func (s *Socket) CloseWith(code int) {
	s.retired.Store(true)
	_ = s.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, ""), time.Now().Add(patience))
}

// Read returns the next frame that gets through.
func (s *Socket) Read() ([]byte, error) {
	for {
		if _, frame, err := s.conn.ReadMessage(); err != nil || !s.silent.Load() {
			return frame, err
		}
	}
}
