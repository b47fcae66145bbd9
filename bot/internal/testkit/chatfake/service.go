package chatfake

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"slurmbot/bot/internal/chat"
)

// patience is how long anything is waited for. It is generous, as only a failing test uses it up.
const patience = 2 * time.Minute

// Service is the part of a fake that is the same on both platforms.
type Service struct {
	t       testing.TB
	server  *httptest.Server
	api     API
	serial  atomic.Int64
	sockets sockets
	// sound ends at the first violation, after which nothing is worth waiting for.
	sound context.Context
	spoil context.CancelFunc

	mu           Lock
	publicURL    string
	ackDeadline  time.Duration
	secrets      []string
	payloads     []string
	pinged       []string
	mayPing      []string
	editsRefused int
	messages     []*Message
	waiting      map[string][]*Question
	dead         map[string]bool
	faults       Faults
	dice         *rand.Rand
	canned       []cannedFor
}

// Faults makes a share of the requests to the API fail.
type Faults struct {
	Seed uint64
	// The shares, from 0 to 1, that get 429, that get 500, and that get 500 although they took effect.
	RateLimited, ServerError, ErrorAfterStoring float64
}

// Canned is an HTTP answer.
type Canned struct {
	Status int
	Header http.Header
	Body   string
}

type cannedFor struct {
	pathPart string
	answer   Canned
}

// API is a platform's side of a Service.
type API struct {
	Name chat.Platform
	// ID makes the nth id with a prefix. The prefix tells channels, and people of each standing, apart.
	ID                         func(prefix string, n int) string
	ChannelPrefix, GroupPrefix string
	// Edits is the platform's limit on them.
	Edits        EditLimit
	UserPrefixes map[chat.Standing]string
	// Routes is given requests whose body has arrived whole.
	Routes http.Handler
	// RateLimited is the platform's 429.
	RateLimited Canned
	// DMOf returns the id of a person's DM with the bot.
	DMOf    func(user string) string
	Secrets []string
}

// Start serves on loopback until the test ends.
func Start(t testing.TB, api API) *Service {
	s := &Service{
		t: t, api: api, secrets: api.Secrets, ackDeadline: 3 * time.Second,
		waiting: map[string][]*Question{}, dead: map[string]bool{}, dice: rand.New(rand.NewPCG(0, 0)),
	}
	s.sound, s.spoil = context.WithCancel(context.Background())
	s.server = httptest.NewServer(http.HandlerFunc(s.serve))
	s.publicURL = s.server.URL
	t.Cleanup(s.Close)
	return s
}

// Close stops the fake early.
func (s *Service) Close() {
	s.server.Close()
	s.DropSockets()
	s.sockets.serving.Wait()
}

func (s *Service) serve(w http.ResponseWriter, r *http.Request) {
	if r.Header.Get("Upgrade") != "" {
		s.api.Routes.ServeHTTP(w, r)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the bot was killed in mid-request
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	payload := string(body)
	if r.Header.Get("Content-Type") == "application/x-www-form-urlencoded" {
		payload, _ = url.QueryUnescape(payload)
	}
	answer, takesEffect := s.fate(r.URL.Path, payload)
	if answer == nil {
		s.api.Routes.ServeHTTP(w, r)
		return
	}
	if takesEffect {
		s.api.Routes.ServeHTTP(httptest.NewRecorder(), r)
	}
	answer.ServeHTTP(w, r)
}

// fate records a request, and returns the failure that it is to meet, if any.
func (s *Service) fate(path, payload string) (answer *Canned, takesEffect bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.payloads = append(s.payloads, payload)
	if i := slices.IndexFunc(s.canned, func(c cannedFor) bool { return strings.Contains(path, c.pathPart) }); i >= 0 {
		answer := s.canned[i].answer
		s.canned = slices.Delete(s.canned, i, i+1)
		return &answer, false
	}
	// The page quotes the path, as a proxy's would, to catch errors that pass it on.
	serverError := &Canned{Status: http.StatusInternalServerError, Body: "<html>Cannot serve " + path + "</html>"}
	switch roll, f := s.dice.Float64(), s.faults; {
	case roll < f.RateLimited:
		return &s.api.RateLimited, false
	case roll < f.RateLimited+f.ServerError:
		return serverError, false
	case roll < f.RateLimited+f.ServerError+f.ErrorAfterStoring:
		return serverError, true
	}
	return nil, true
}

func (c Canned) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	maps.Copy(w.Header(), c.Header)
	w.WriteHeader(c.Status)
	fmt.Fprint(w, c.Body)
}

// Handler is a route that returns its answer.
type Handler func(*http.Request) Canned

func (h Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) { h(r).ServeHTTP(w, r) }

// JSON makes an answer of a value.
func JSON(status int, value any) Canned {
	return Canned{status, http.Header{"Content-Type": {"application/json"}}, string(Marshal(value))}
}

// Object is a JSON object. The fakes write their own, so that they share no types with the libraries under test.
type Object = map[string]any

// Marshal encodes a value that a fake has built.
func Marshal(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// Violation fails the test for something that the real service would not accept.
func (s *Service) Violation(format string, args ...any) {
	s.t.Errorf("fake platform: "+format, args...)
	s.spoil()
}

// Until waits for a condition, and fails the test if it does not come to hold.
func (s *Service) Until(what string, holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(5 * time.Millisecond) {
		if s.sound.Err() != nil {
			return false
		}
		if time.Now().After(deadline) {
			s.Violation("waited %s for %s", patience, what)
			return false
		}
	}
	return true
}

// Serial returns a new number each time.
func (s *Service) Serial() int { return int(s.serial.Add(1)) }

// NewSecret makes a token that must reach no log.
func (s *Service) NewSecret() string {
	secret := fmt.Sprintf("secret%016x", rand.Uint64())
	s.mu.Do(func() { s.secrets = append(s.secrets, secret) })
	return secret
}

// Origin is the scheme and host under which the fake hands out addresses.
func (s *Service) Origin() string { return Load(&s.mu, &s.publicURL) }

// SocketOrigin is Origin for a WebSocket.
func (s *Service) SocketOrigin() string { return "ws" + strings.TrimPrefix(s.Origin(), "http") }

// Dead reports whether a channel was killed.
func (s *Service) Dead(channel string) (dead bool) {
	s.mu.Do(func() { dead = s.dead[channel] })
	return dead
}

func (s *Service) channelOf(to chat.Destination) string {
	if to.Direct {
		return s.api.DMOf(to.ID)
	}
	return to.ID
}

// Name implements Platform.
func (s *Service) Name() chat.Platform { return s.api.Name }

// Channel implements Platform.
func (s *Service) Channel(n int) chat.Destination {
	return chat.Destination{Platform: s.api.Name, ID: s.api.ID(s.api.ChannelPrefix, n)}
}

// Member implements Platform.
func (s *Service) Member(n int) Person { return s.person(n, chat.Member) }

// Guest implements Platform.
func (s *Service) Guest(n int) Person { return s.person(n, chat.Guest) }

// Stranger implements Platform.
func (s *Service) Stranger(n int) Person { return s.person(n, chat.Stranger) }

func (s *Service) person(n int, standing chat.Standing) Person {
	user := chat.User{Platform: s.api.Name, ID: s.api.ID(s.api.UserPrefixes[standing], n)}
	return Person{User: user, Standing: standing, Channel: s.Channel(0).ID}
}

// URL implements Platform.
func (s *Service) URL() string { return s.Origin() + "/api/" }

// Secrets implements Platform.
func (s *Service) Secrets() []string { return slices.Clone(Load(&s.mu, &s.secrets)) }

// Payloads implements Platform.
func (s *Service) Payloads() []string { return slices.Clone(Load(&s.mu, &s.payloads)) }

// Pinged implements Platform.
func (s *Service) Pinged() []string { return slices.Clone(Load(&s.mu, &s.pinged)) }

// AllowPings implements Platform.
func (s *Service) AllowPings(ids ...string) {
	s.mu.Do(func() { s.mayPing = append(s.mayPing, ids...) })
}

// Group implements Platform.
func (s *Service) Group(n int) string { return s.api.ID(s.api.GroupPrefix, n) }

// SetFaults implements Platform.
func (s *Service) SetFaults(faults Faults) {
	s.mu.Do(func() { s.faults, s.dice = faults, rand.New(rand.NewPCG(faults.Seed, 0)) })
}

// AnswerNext implements Platform.
func (s *Service) AnswerNext(pathPart string, answer Canned) {
	s.mu.Do(func() { s.canned = append(s.canned, cannedFor{pathPart, answer}) })
}

// SetAckDeadline implements Platform.
func (s *Service) SetAckDeadline(deadline time.Duration) {
	s.mu.Do(func() { s.ackDeadline = deadline })
}

// SetPublicURL implements Platform.
func (s *Service) SetPublicURL(url string) { s.mu.Do(func() { s.publicURL = url }) }

// KillChannel implements Platform.
func (s *Service) KillChannel(to chat.Destination) {
	s.mu.Do(func() { s.dead[s.channelOf(to)] = true })
}
