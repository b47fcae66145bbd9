package main

import (
	"os"
	"runtime"

	"golang.org/x/sys/unix"
)

// restartWithoutNewPrivileges makes set-uid programs such as ssh-keysign fail as they do in the service. The flag is
// one thread's, and only an exec hands it to the whole process. If that fails, the subcommand goes on as it is.
func restartWithoutNewPrivileges() {
	if set, err := unix.PrctlRetInt(unix.PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0); err != nil || set == 1 {
		return
	}
	runtime.LockOSThread()
	if self, err := os.Executable(); err == nil && unix.Prctl(unix.PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == nil {
		_ = unix.Exec(self, os.Args, os.Environ())
	}
}
