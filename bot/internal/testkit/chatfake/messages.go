package chatfake

import (
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
)

// Question is one that waits for its acknowledgement and its reply.
type Question struct {
	service  *Service
	answered chan struct{}
	// The service's lock guards the rest.
	sent  time.Time
	acked time.Duration
	reply *Message
}

// Ask starts the clock of a question. The next message shown under the same key is its reply.
func (s *Service) Ask(key string) *Question {
	asked := &Question{service: s, answered: make(chan struct{}), sent: time.Now()}
	s.mu.Do(func() { s.waiting[key] = append(s.waiting[key], asked) })
	return asked
}

// Acknowledge stops the clock, and reports whether that was in time.
func (q *Question) Acknowledge(at time.Time) (inTime bool) {
	q.service.mu.Do(func() {
		if q.acked == 0 {
			q.acked = max(at.Sub(q.sent), time.Nanosecond)
		}
		if inTime = q.acked <= q.service.ackDeadline; !inTime {
			q.service.Violation("a question was acknowledged after %s", q.acked)
		}
	})
	return inTime
}

// WaitAcknowledged is for a platform where the reply can overtake the acknowledgement.
func (q *Question) WaitAcknowledged() {
	q.service.Until("an acknowledgement", func() bool { return Load(&q.service.mu, &q.acked) > 0 })
}

// Reply waits for the reply, and returns it as it is now. A nil question, which could not be asked, has none.
func (q *Question) Reply() (reply Message) {
	if q == nil {
		return reply
	}
	select {
	case <-q.answered:
	case <-q.service.sound.Done():
	case <-time.After(patience):
		q.service.Violation("waited %s for a reply", patience)
	}
	q.service.mu.Do(func() {
		if q.reply != nil {
			reply = *q.reply
			reply.Acked = q.acked
		}
	})
	return reply
}

// Show records a message, as the reply to the oldest question that waits under key if there is one.
func (s *Service) Show(key string, message Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.notePings(message)
	s.messages = append(s.messages, &message)
	if questions := s.waiting[key]; len(questions) > 0 {
		message.Asked, questions[0].reply = true, &message
		close(questions[0].answered)
		if s.waiting[key] = questions[1:]; len(questions) == 1 {
			delete(s.waiting, key)
		}
	}
}

func (s *Service) notePings(message Message) {
	before := len(s.pinged)
	for _, mark := range message.Marks {
		if mark.Kind != Ping || slices.Contains(s.pinged[before:], mark.Text) {
			continue
		}
		if s.pinged = append(s.pinged, mark.Text); !slices.Contains(s.mayPing, mark.Text) {
			s.Violation("%s was pinged by: %s", mark.Text, message.Text)
		}
	}
}

// Attach adds files to the latest message that they could belong to, and reports whether there was one.
func (s *Service) Attach(files []File, belongs func(Message) bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range slices.Backward(s.messages) {
		if belongs(*message) {
			message.Files = slices.Concat(message.Files, files)
			return true
		}
	}
	return false
}

// ValueOf returns what a click on a message's button sends, and fails the test if it has none with that label.
func (s *Service) ValueOf(message Message, label string) (value string, found bool) {
	for _, button := range message.Buttons {
		if button.Label == label {
			return button.Value, true
		}
	}
	s.Violation("no button %q among %q on: %s", label, message.Labels(), message.Text)
	return "", false
}

// Messages implements Platform.
func (s *Service) Messages() []Message { return s.matching(func(*Message) bool { return true }) }

// Posts implements Platform.
func (s *Service) Posts(to chat.Destination) []Message {
	channel := s.channelOf(to)
	return s.matching(func(m *Message) bool { return m.Channel == channel && !m.Asked && !m.Ephemeral && !m.OnHome })
}

// WaitPosts implements Platform.
func (s *Service) WaitPosts(to chat.Destination, count int) []Message {
	s.Until("posts to "+to.String(), func() bool { return len(s.Posts(to)) >= count })
	return s.Posts(to)
}

func (s *Service) matching(wanted func(*Message) bool) (found []Message) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, message := range s.messages {
		if wanted(message) {
			found = append(found, *message)
		}
	}
	return found
}
