package source

import "golang.org/x/sys/unix"

// widen makes a pipe as large as an ordinary user may by default, and returns its size.
func widen(pipe int) int {
	if size, err := unix.FcntlInt(uintptr(pipe), unix.F_SETPIPE_SZ, 1<<20); err == nil {
		return size
	}
	return usualPipeSize
}
