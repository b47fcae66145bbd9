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
		users, err := parseOutput(ctx, live.runner, listUsers(), readUsers)
		list.at, list.logins = time.Now(), nil
		for i := 0; i < len(users) && err == nil; i++ { // a part of the list would refuse the rest
			list.logins = append(list.logins, users[i].login)
		}
	}
	return list.logins
}

func listUsers() call {
	return call{program: "scontrol", args: []string{"-o", "show", "assoc_mgr", "flags=users"}}
}

type listedUser struct{ login, uid string }

func readUsers(output io.Reader) (users []listedUser, err error) {
	lines := bufio.NewScanner(output)
	for lines.Scan() {
		if record, isUser := strings.CutPrefix(lines.Text(), "UserName="); isUser {
			record, _, _ = strings.Cut(record, ")")
			login, uid, _ := strings.Cut(strings.Clone(record), "(")
			users = append(users, listedUser{login, uid})
		}
	}
	return users, lines.Err()
}
