package chatfake

import (
	"fmt"
	"strings"
	"sync"
	"testing"
)

// Spy is a test that collects a fake's violations where another would fail, for the tests of the fakes themselves.
type Spy struct {
	testing.TB
	mu         sync.Mutex
	violations []string
}

// Errorf collects a violation.
func (s *Spy) Errorf(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// Expect fails the real test unless a violation since the last call mentions part, or, for "", if there was any.
func (s *Spy) Expect(part string) {
	s.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if all := strings.Join(s.violations, "\n"); !strings.Contains(all, part) || part == "" && all != "" {
		s.TB.Errorf("want a violation about %q, got: %.300s", part, all)
	}
	s.violations = nil
}
