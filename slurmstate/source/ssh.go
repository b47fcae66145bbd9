package source

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode"
)

// ssh runs commands on another host through the system's client, over one connection that it keeps open.
type ssh struct {
	destination string
	timeout     time.Duration
	// options are further arguments for ssh.
	options []string
	// dir is private, and holds the connection's socket.
	dir string
}

const (
	// outputMark parts what the login shell prints from what the command does.
	outputMark = "--- slurmbot ---"

	exitSSHFailed = 255
	exitNotFound  = 127
)

// errSSH means that the command was never reached.
var errSSH = errors.New("ssh failed")

func newSSH(destination string, timeout time.Duration) (*ssh, error) {
	if strings.HasPrefix(destination, "-") || strings.ContainsFunc(destination, unicode.IsSpace) {
		return nil, fmt.Errorf("ssh destination %q must be a host, user@host or an alias; put options in ~/.ssh/config", destination)
	}
	// A socket's path holds about 100 bytes, of which ssh needs some for itself.
	parent := os.TempDir()
	if len(parent) > 50 || strings.ContainsAny(parent, ` "%`) {
		parent = "/tmp"
	}
	dir, err := os.MkdirTemp(parent, "slurmbot-ssh-")
	if err != nil {
		return nil, fmt.Errorf("making a folder for ssh's socket: %w", err)
	}
	return &ssh{destination: destination, timeout: timeout, dir: dir}, nil
}

func (s *ssh) socket() string { return filepath.Join(s.dir, "socket") }

func (s *ssh) run(ctx context.Context, c call, read func(io.Reader) error) error {
	p := process{
		name: c.program + " on " + s.destination,
		argv: slices.Concat([]string{
			"ssh", "-T", "-x", "-o", "BatchMode=yes", "-o", "ClearAllForwardings=yes",
			"-o", "ControlMaster=auto", "-o", "ControlPath=" + s.socket(), "-o", "ControlPersist=600",
			"-o", "ConnectTimeout=15", "-o", "ServerAliveInterval=15",
		}, s.options, []string{"--", s.destination, "sh -s"}),
		env:   []string{"SSH_ASKPASS_REQUIRE=never"},
		stdin: strings.NewReader(script(c)), failsWith: c.failsWith,
	}
	err := p.run(ctx, max(s.timeout, c.timeout), func(r io.Reader) error {
		output := bufio.NewReader(r)
		if err := skipLogin(output); err != nil {
			return err
		}
		return read(output)
	})
	exit, exited := errors.AsType[*exitError](err)
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return errors.New("ssh is not on PATH: install OpenSSH's client")
	case exited && exit.code == exitSSHFailed:
		return fmt.Errorf("%w: %.120s (\"ssh %s true\" must work with no prompt)", errSSH, exit.stderr, s.destination)
	case exited && exit.code == exitNotFound:
		return fmt.Errorf("%s is not on PATH on %s: add it in that account's shell start-up file", c.program, s.destination)
	}
	return err
}

// script is for sh's standard input, where neither the login shell, which may be csh, nor ps can see it.
// It is one compound command, so that sh has read all of it before anything else can.
func script(c call) string {
	var b strings.Builder
	// Many sites put Slurm on PATH only for login shells.
	fmt.Fprintf(&b, "{\ncommand -v %s >/dev/null || { test -r /etc/profile && . /etc/profile; } >/dev/null 2>&1\n", quote(c.program))
	fmt.Fprintf(&b, "unset %s\n", outputVariables)
	for _, pair := range c.environment() {
		fmt.Fprintf(&b, "export %s\n", quote(pair))
	}
	fmt.Fprintf(&b, "echo; echo %s\nexec %s", quote(outputMark), quote(c.program))
	for _, arg := range c.args {
		b.WriteString(" " + quote(arg))
	}
	if c.input != "" {
		b.WriteString(" <<'END'\n" + c.input + "END")
	}
	b.WriteString("\n} </dev/null\n")
	return b.String()
}

func quote(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }

func skipLogin(output *bufio.Reader) error {
	for {
		line, err := output.ReadSlice('\n')
		switch {
		case string(line) == outputMark+"\n":
			return nil
		case errors.Is(err, io.EOF):
			return errors.New("the login did not run sh: the account needs an ordinary shell and no forced command")
		case err != nil && !errors.Is(err, bufio.ErrBufferFull):
			return err
		}
	}
}

func (s *ssh) close() error {
	if _, err := os.Stat(s.socket()); err == nil {
		p := process{name: "ssh", argv: []string{"ssh", "-o", "ControlPath=" + s.socket(), "-O", "exit", "--", s.destination}}
		// If this fails, the connection ends by itself once it has been idle for ControlPersist.
		_ = p.run(context.Background(), 5*time.Second, func(io.Reader) error { return nil })
	}
	return os.RemoveAll(s.dir)
}
