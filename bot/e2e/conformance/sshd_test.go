//go:build slurm

package conformance

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

// sshd is a real server on loopback, with keys and accounts of its own. While its test runs, the ssh on PATH takes
// every host's name to mean this server, and knows no other.
type sshd struct{ dir string }

// startSSHD lets root in with the shell, and with the cluster's commands on PATH.
func startSSHD(t *testing.T, cluster *lab.Cluster, shell string) sshd {
	t.Helper()
	s := sshd{t.TempDir()}
	for _, key := range []string{"host", "user"} {
		if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", s.path(key)).CombinedOutput(); err != nil {
			t.Fatalf("ssh-keygen: %v: %s", err, out)
		}
	}
	port := lab.FreePort(t)
	s.writeServerFiles(t, cluster, port, program(t, shell))
	s.writeClientFiles(t, port)

	// In a mount namespace of its own, the server sees another /etc/passwd and /run, and the machine's stay as they are.
	server := exec.Command("unshare", "--mount", "sh", "-ec",
		`mount --bind "$1/passwd" /etc/passwd; mount -t tmpfs -o mode=755 tmpfs /run; mkdir /run/sshd; exec "$2" -D -f "$1/sshd_config" -E "$1/log"`,
		"sh", s.dir, program(t, "/usr/sbin/sshd"))
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = server.Process.Kill()
		_ = server.Wait()
		if t.Failed() {
			t.Log(s.read("log"))
		}
	})
	harness.Eventually(t, "sshd to listen", func() bool { return strings.Contains(s.read("log"), "Server listening") })
	return s
}

func (s sshd) writeServerFiles(t *testing.T, cluster *lab.Cluster, port int, shell string) {
	s.write(t, "passwd", fmt.Sprintf("root:*:0:0::%s:%s\nsshd:*:65534:65534::/run/sshd:/bin/false\n", s.dir, shell))
	for _, startup := range []string{".cshrc", ".bashrc"} {
		s.write(t, startup, "echo 'NodeName=welcome to the cluster'\n")
	}
	// The lab's jobs have process ids of their own, which only a ps inside the cluster can see.
	s.write(t, "node/ps", fmt.Sprintf("#!/bin/sh\nexec %s enter %s ps \"$@\"\n", lab.Path("scripts", "slurm-lab"), cluster.Release))
	_, instance, _ := strings.Cut(filepath.Base(filepath.Dir(cluster.Root)), "-")
	s.write(t, "sshd_config", fmt.Sprintf(`ListenAddress 127.0.0.1:%d
HostKey %s
AuthorizedKeysFile %s
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
SetEnv PATH=%s:%s:/usr/sbin:/usr/bin:/sbin:/bin SLURM_LAB_HOME=%s SLURM_LAB_INSTANCE=%s SLURM_TIME_FORMAT=relative
`, port, s.path("host"), s.path("user.pub"), s.path("node"), cluster.Bin, filepath.Dir(filepath.Dir(cluster.Root)), instance))
}

func (s sshd) writeClientFiles(t *testing.T, port int) {
	s.write(t, "known_hosts", "lab "+s.read("host.pub"))
	s.write(t, "ssh_config", fmt.Sprintf(`HostName 127.0.0.1
Port %d
HostKeyAlias lab
UserKnownHostsFile %s
GlobalKnownHostsFile none
IdentityFile %s
IdentitiesOnly yes
IdentityAgent none
`, port, s.path("known_hosts"), s.path("user")))
	s.write(t, "bin/ssh", fmt.Sprintf("#!/bin/sh\nexec %s -F %s \"$@\"\n", program(t, "ssh"), s.path("ssh_config")))
	t.Setenv("PATH", s.path("bin")+string(os.PathListSeparator)+os.Getenv("PATH"))
}

func (s sshd) logins() int { return strings.Count(s.read("log"), "Accepted publickey") }

func (s sshd) path(name string) string { return filepath.Join(s.dir, name) }

func (s sshd) read(name string) string {
	content, _ := os.ReadFile(s.path(name)) // the log comes later
	return string(content)
}

func (s sshd) write(t *testing.T, name, content string) {
	t.Helper()
	err := os.MkdirAll(filepath.Dir(s.path(name)), 0o700)
	if err == nil {
		err = os.WriteFile(s.path(name), []byte(content), 0o700)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func program(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("%v: install Debian's openssh-server, openssh-client and tcsh", err)
	}
	return path
}
