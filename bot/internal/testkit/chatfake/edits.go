package chatfake

import (
	"slices"
	"time"
)

// EditLimit is how many edits a platform takes in a time.
type EditLimit struct {
	Count       int
	Within      time.Duration
	EachChannel bool
}

// Rewrite puts a message in the place of the one with its id and channel, unless that must wait.
func (s *Service) Rewrite(message Message) (found bool, wait time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	now, limit := time.Now(), s.api.Edits
	var recent []time.Time
	for _, m := range s.messages {
		if !limit.EachChannel || m.Channel == message.Channel {
			recent = append(recent, slices.DeleteFunc(slices.Clone(m.Edits), func(at time.Time) bool { return now.Sub(at) >= limit.Within })...)
		}
	}
	if len(recent) >= limit.Count {
		s.editsRefused++
		return false, limit.Within - now.Sub(slices.MinFunc(recent, time.Time.Compare))
	}
	at := slices.IndexFunc(s.messages, message.is)
	if at < 0 || s.messages[at].Ephemeral {
		return false, 0
	}
	s.notePings(message)
	old := s.messages[at]
	old.Text, old.Marks, old.Buttons, old.Edits = message.Text, message.Marks, message.Buttons, append(slices.Clip(old.Edits), now)
	return true, 0
}

func (m Message) is(other *Message) bool { return m.ID == other.ID && m.Channel == other.Channel }

// Delete implements Platform.
func (s *Service) Delete(message Message) {
	s.mu.Do(func() { s.messages = slices.DeleteFunc(s.messages, message.is) })
}

// EditsRefused implements Platform.
func (s *Service) EditsRefused() int { return Load(&s.mu, &s.editsRefused) }
