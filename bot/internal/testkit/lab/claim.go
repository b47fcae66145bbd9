package lab

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/gofrs/flock"
)

// FreePort returns a port on loopback for a server that the test starts later. It lies below those that the system
// hands out, since one of those can go to another test in the meantime.
func FreePort(t testing.TB) int {
	t.Helper()
	return claim(t, "port", 30000, 32000, func(port int) bool {
		listener, err := net.Listen("tcp", "127.0.0.1:"+strconv.Itoa(port))
		return err == nil && listener.Close() == nil
	})
}

// claim takes, until the test ends, a number that no other test holds, in this process or another. usable may be nil.
func claim(t testing.TB, what string, first, last int, usable func(int) bool) int {
	t.Helper()
	for n := first; n <= last; n++ {
		lock := flock.New(filepath.Join(os.TempDir(), fmt.Sprintf("slurm-%s-%d.lock", what, n)))
		if claimed, err := lock.TryLock(); err != nil || !claimed {
			continue
		}
		t.Cleanup(func() { _ = lock.Unlock() })
		if usable == nil || usable(n) {
			return n
		}
	}
	t.Fatalf("every %s from %d to %d is in use", what, first, last)
	return 0
}
