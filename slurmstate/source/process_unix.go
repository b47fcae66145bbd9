//go:build unix

package source

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

const (
	usualPipeSize = 64 << 10
	// fastestOutput, in bytes a second, is about twice what scontrol prints.
	fastestOutput = 32 << 20
)

// start starts a command and returns its output, which ends with the context. The command has a session of its own, so
// it has no terminal to prompt on, and its children end with it.
func start(ctx context.Context, cmd *exec.Cmd) (io.ReadCloser, error) {
	var ends [2]int
	syscall.ForkLock.RLock()
	err := syscall.Pipe(ends[:])
	if err == nil {
		syscall.CloseOnExec(ends[0])
		syscall.CloseOnExec(ends[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, err
	}
	output, input := os.NewFile(uintptr(ends[0]), "output"), os.NewFile(uintptr(ends[1]), "output")
	defer func() { _ = input.Close() }()
	fillTime := time.Duration(widen(ends[0])) * time.Second / fastestOutput
	cmd.Stdout, cmd.SysProcAttr = input, &syscall.SysProcAttr{Setsid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, output.Close())
	}
	return &unhurried{ctx: ctx, pipe: output, fillTime: fillTime}, nil
}

// unhurried lets a pipe fill between reads. scontrol writes a large queue in small pieces, and waking for each, as Go's
// own poller does for an os.Pipe, costs more CPU than parsing them.
type unhurried struct {
	ctx      context.Context
	pipe     *os.File
	fillTime time.Duration
	total    int
	drained  bool
}

func (u *unhurried) Read(p []byte) (n int, err error) {
	const longOutput = 256 << 10
	if u.total > longOutput && u.drained {
		time.Sleep(u.fillTime)
	}
	// A child that has left the session could hold the pipe open for ever, so a read never blocks.
	for ready := 0; ready <= 0; {
		if err := u.ctx.Err(); err != nil {
			return 0, err
		}
		const checkMilliseconds = 100
		ready, err = unix.Poll([]unix.PollFd{{Fd: int32(u.pipe.Fd()), Events: unix.POLLIN}}, checkMilliseconds)
		if err != nil && !errors.Is(err, unix.EINTR) {
			return 0, err
		}
	}
	n, err = u.pipe.Read(p)
	u.total, u.drained = u.total+n, n < len(p)
	return n, err
}

func (u *unhurried) Close() error { return u.pipe.Close() }
