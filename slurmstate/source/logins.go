package source

import (
	"bufio"
	"context"
	"io"
	"strings"
	"sync"
	"time"
)

const (
	loginsFresh   = 10 * time.Second
	loginsTimeout = 5 * time.Second
)

// loginList is the last answer about accounting's users, which a crowd of askers shares.
type loginList struct {
	mu     sync.Mutex
	at     time.Time
	logins []string
}

// Logins lists the users that accounting has, or none where that cannot be asked. It asks the controller, which keeps
// a copy while slurmdbd is down, and asks for all, so that no word from chat reaches a command.
func (s *Source) Logins(ctx context.Context) []string {
	live, ok := s.reader.(*commands)
	if !ok {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, loginsTimeout)
	defer cancel()
	list := &s.logins
	list.mu.Lock()
	defer list.mu.Unlock()
	if time.Since(list.at) >= loginsFresh {
		users := call{program: "scontrol", args: []string{"-o", "show", "assoc_mgr", "flags=users"}}
		logins, err := parseOutput(ctx, live.runner, users, readLogins)
		if list.at, list.logins = time.Now(), logins; err != nil {
			list.logins = nil // a part of the list would refuse the rest
		}
	}
	return list.logins
}

func readLogins(output io.Reader) (logins []string, err error) {
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if record, isUser := strings.CutPrefix(lines.Text(), "UserName="); isUser {
			login, _, _ := strings.Cut(record, "(")
			logins = append(logins, strings.Clone(login))
		}
	}
	return logins, lines.Err()
}
