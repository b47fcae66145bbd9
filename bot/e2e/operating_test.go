package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

func put(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	if err := errors.Join(os.WriteFile(path, []byte(text), mode), os.Chmod(path, mode)); err != nil {
		t.Fatal(err)
	}
}

func textOf(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func wantPrivate(t *testing.T, path string) {
	t.Helper()
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%s is not private: %v, %v", path, info, err)
	}
}

func storeOf(home *harness.Home) string {
	return filepath.Join(home.Dir, ".local", "state", "slurmbot", "slurmbot.db")
}

// savedCopy puts some kinds of the captured lab's output in dir.
func savedCopy(t *testing.T, dir string, kinds ...string) {
	whole := t.TempDir()
	fixture.SaveLabAnew(t, "24.11", whole)
	for _, kind := range kinds {
		put(t, filepath.Join(dir, kind+".txt"), textOf(t, filepath.Join(whole, kind+".txt")), 0o600)
	}
}

func TestSavedOutputWithNoConfigIsPrivate(t *testing.T) {
	t.Parallel()
	r, dir := newRig(t), t.TempDir()
	savedCopy(t, dir, "nodes", "jobs")
	r.configure(fmt.Sprintf("clusters: [{name: lab, poll: 1s, from: %q}]", dir))
	r.start(t)
	wantText(t, "in chat", r.slack.Slash(r.slack.Member(1), "job 61").Text, "cannot show you")
	wantText(t, "at the terminal", r.Run("ask", "job 61").Out, "alice")
}

func TestAPartOfAConfigIsNotReloaded(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	r.configure(savedLab())
	open := textOf(t, r.ConfigPath())
	whole := open + fmt.Sprintf("timezone: UTC # as on the cluster\nprivacy: own\naccess: {users: [%q]}\n", r.slack.Member(1).User)
	put(t, r.ConfigPath(), whole, 0o600)
	r.start(t)
	for i, part := range []string{"", "# to come\n", savedLab() + "\n", strings.Replace(open, savedLab(), "", 1), open + "timezone: UTC # as on"} {
		put(t, r.ConfigPath(), part, 0o600)
		r.Signal(syscall.SIGHUP)
		harness.Eventually(t, "the daemon has read it", func() bool { return strings.Count(r.Log(), "reloaded") > i })
		for _, p := range r.platforms {
			wantText(t, part, p.Slash(p.Member(2), "jobs alice").Text, "not on this bot's list")
		}
	}
	put(t, r.ConfigPath(), open, 0o600)
	r.Signal(syscall.SIGHUP)
	r.AwaitLog("reloaded rules")
	wantText(t, "a whole config", r.slack.Slash(r.slack.Member(2), "jobs alice").Text, "61")
}

func TestAnUnnamedClusterKeepsItsNameThroughAnOutage(t *testing.T) {
	t.Parallel()
	r, dir := newRig(t), t.TempDir()
	r.configure(fmt.Sprintf("clusters: [{poll: 1s, from: %q}]", dir))
	say := func(n int, words, want string) {
		t.Helper()
		wantText(t, words, r.slack.Slash(r.slack.Member(n), words).Text, want)
	}
	startInOutage := func() {
		before := r.slack.Connections()
		r.Daemon = r.Serve()
		r.slack.WaitConnections(before + 1)
		r.slack.WaitConnected()
	}
	restore := func() {
		savedCopy(t, dir, "config", "nodes", "jobs")
		harness.Eventually(t, "the cluster is recorded", func() bool { return strings.Contains(r.Run("export").Out, "alice") && r.Metric("slurmbot_jobs{") > 0 })
	}
	startInOutage() // before Slurm has ever been read
	say(1, "i am alice", "alice")
	restore()
	say(1, "whoami", "On lab you are alice")
	r.Stop()

	if err := errors.Join(os.RemoveAll(dir), os.Mkdir(dir, 0o700)); err != nil {
		t.Fatal(err)
	}
	startInOutage()
	say(1, "whoami", "On lab you are alice")
	wantText(t, "ask", r.Run("ask", "usage 3650d").Out, "CPU hours")
	say(1, "forget me", "forgotten")
	say(2, "i am bob", "On lab")
	restore()
	say(1, "whoami", "don't know")
	say(2, "whoami", "On lab you are bob")
}

func TestARestoredStoreIsMadePrivate(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.WriteConfig(savedLab())
	first := home.Serve()
	first.AwaitLog("serving")
	first.Stop()
	put(t, storeOf(home), textOf(t, storeOf(home)), 0o644)
	wantText(t, "doctor", home.Run("doctor").Out, "chmod 600")
	home.Serve().AwaitLog("serving")
	wantPrivate(t, storeOf(home))
}

func TestTheBackupRecipeWorksEveryNight(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("sqlite3"); err != nil {
		t.Skip("the recipe needs sqlite3")
	}
	home, saved, backups := harness.NewHome(t), t.TempDir(), t.TempDir()
	fixture.SaveLabAnew(t, "24.11", saved)
	home.WriteConfig(fmt.Sprintf("clusters: [{from: %q}]", saved))
	home.Serve()
	harness.Eventually(t, "jobs are recorded", func() bool { return strings.Contains(home.Run("export").Out, "alice") })
	recipe := regexp.MustCompile("(?s)## Backup\n.*?```\\w*\n(.*?)```").FindStringSubmatch(textOf(t, lab.Path("docs", "storage.md")))[1]
	recipe = strings.NewReplacer("/var/lib/slurmbot/slurmbot.db", storeOf(home), "/backup", backups).Replace(recipe)
	for range 2 {
		if out, err := exec.CommandContext(t.Context(), "sh", "-c", "umask 022\n"+recipe).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	left, _ := filepath.Glob(filepath.Join(backups, "*"))
	for _, copied := range left {
		wantPrivate(t, copied)
	}
	wantText(t, "the backup", harness.NewHome(t, "SLURMBOT_STATE_DIR="+backups).Run("export").Out, "alice")
}

func TestACrashDoesNotEndLikeABadConfig(t *testing.T) {
	t.Parallel()
	home := harness.NewHome(t)
	home.WriteConfig(savedLab())
	cmd := exec.CommandContext(t.Context(), harness.Binary(t), "serve")
	cmd.Env, cmd.Dir = home.Env, home.Dir
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	harness.Eventually(t, "it serves", func() bool { return home.Run("doctor", "--alive").Code == 0 })
	_ = cmd.Process.Signal(syscall.SIGABRT) // Wait tells the rest
	_ = cmd.Wait()
	if status := cmd.ProcessState.Sys().(syscall.WaitStatus); !status.Signaled() {
		t.Errorf("after a crash it ends with %v, which systemd does not restart", cmd.ProcessState)
	}
}

func TestAClosedTerminalEndsSlurmsCommands(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"ask", "free gpus"}, {"doctor"}, {"capture", "saved"}} {
		bin := t.TempDir()
		home := harness.NewHome(t, "PATH="+bin+":"+os.Getenv("PATH"))
		put(t, filepath.Join(bin, "scontrol"), "#!/bin/sh\necho $$ >\"$HOME/pid\"\nexec sleep 600\n", 0o700)
		cmd := exec.CommandContext(t.Context(), harness.Binary(t), args...)
		cmd.Env, cmd.Dir = home.Env, home.Dir
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		pid := 0
		harness.Eventually(t, "scontrol runs", func() bool {
			text, _ := os.ReadFile(filepath.Join(home.Dir, "pid"))
			pid, _ = strconv.Atoi(strings.TrimSpace(string(text)))
			return pid > 0
		})
		_ = cmd.Process.Signal(syscall.SIGHUP) // Wait tells the rest
		_ = cmd.Wait()
		if syscall.Kill(pid, syscall.SIGKILL) == nil {
			t.Errorf("%s left scontrol behind", args[0])
		}
	}
}

func TestDoctorAndInitHaveTheServicesVariables(t *testing.T) {
	t.Parallel()
	home, bin := harness.NewHome(t), t.TempDir()
	put(t, filepath.Join(bin, "scontrol"), fmt.Sprintf(`#!/bin/sh
for last; do :; done
case $last in config) file=config ;; *) file=${last}s ;; esac
exec tail -n +2 %q/$file.txt
`, fixture.LabDir("24.11")), 0o700)
	dir := filepath.Join(home.Dir, "etc", "slurmbot")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		t.Fatal(err)
	}
	put(t, filepath.Join(dir, "environment"), fmt.Sprintf("PATH=%q\n", bin+":"+os.Getenv("PATH")), 0o600)
	for _, subcommand := range []string{"init", "doctor"} {
		wantText(t, subcommand, home.Run(subcommand, "--config", filepath.Join(dir, "config.yaml")).Out, "12 nodes")
	}
}

func TestDoctorTriesSSHAsTheServiceDoes(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/proc/self/status"); err != nil {
		t.Skip("only Linux bars new privileges")
	}
	bin := t.TempDir()
	home := harness.NewHome(t, "HOME=/var/lib/slurmbot", "PATH="+bin+":"+os.Getenv("PATH"))
	put(t, filepath.Join(bin, "systemctl"), "#!/bin/sh\necho NoNewPrivileges=yes\n", 0o700)
	put(t, filepath.Join(bin, "ssh"), "#!/bin/sh\ngrep NoNewPrivs /proc/self/status | tr -d '\\t' >&2\nexit 255\n", 0o700)
	home.WriteConfig("clusters: [{ssh: login.invalid}]", "state_dir: state")
	wantText(t, "doctor", home.Run("doctor", "--config", home.ConfigPath()).Out, "NoNewPrivs:1", "host-based")
}

func TestAllMistakesComeAtOnceWithTheirLines(t *testing.T) {
	t.Parallel()
	r := newRig(t)
	rest := []string{
		"alerts:", "- {name: a, when: bananas, to: " + r.channels(1) + "}", "- {name: b, when: longest wait, to: " + r.channels(1) + "}",
		"summaries: [{at: noon, to: " + r.channels(1) + "}]", savedLab(),
	}
	for first, lines := range map[string][]int{"timezon: UTC": {1, 3, 4, 5}, "timezone: UTC": {3, 4, 5}} {
		r.configure(append([]string{first}, rest...)...)
		for _, subcommand := range []string{"doctor", "serve"} {
			out := r.Run(subcommand)
			for _, line := range lines {
				wantText(t, subcommand, out.Out+out.Err, fmt.Sprintf("config.yaml:%d:", line))
			}
		}
	}
}
