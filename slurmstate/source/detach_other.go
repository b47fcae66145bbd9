//go:build !unix

package source

import "os/exec"

// detach has no sessions to work with here.
func detach(*exec.Cmd) {}
