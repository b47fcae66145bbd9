//go:build !unix

package source

import (
	"context"
	"io"
	"os/exec"
)

// start starts a command and returns its output, which ends with the context.
func start(ctx context.Context, cmd *exec.Cmd) (io.ReadCloser, error) {
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	context.AfterFunc(ctx, func() { _ = stdout.Close() })
	return stdout, cmd.Start()
}
