package doctor

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

func checkConfig(r *report, cfg *config.Config) {
	r.heading("Config")
	defer checkService(r, cfg)
	if cfg.File == "" {
		r.ok("no file, so the defaults and SLURMBOT_* variables apply; `slurmbot init` writes one")
		return
	}
	r.ok("%s", cfg.File)
	if info, err := os.Stat(cfg.File); err == nil && info.Mode().Perm()&0o004 != 0 && holdsSecret(cfg) {
		r.warn("it holds a token, and its mode lets every user read it\nRun: chmod 600 %s", cfg.File)
	}
}

// checkService says how this check shares the daemon's world.
func checkService(r *report, cfg *config.Config) {
	file := config.EnvironmentFile(cfg.File)
	if variables, err := config.ReadEnvironment(file); err != nil {
		r.warn("%v\nThe service may have variables that this check lacks. Let this user read that file.", err)
	} else if len(variables) > 0 {
		r.ok("with the variables in %s", file)
	}
	if config.ForService(cfg.File) && slices.ContainsFunc(cfg.Clusters, func(c config.Cluster) bool { return c.SSH != "" || c.Processes != nil }) {
		r.ok("ssh is tried as the system service runs it: with no set-uid helper, so it needs a key and cannot be host-based")
	}
}

// holdsSecret tells a secret in the file from one that came from a variable or a file of its own.
func holdsSecret(cfg *config.Config) bool {
	var secrets []config.Secret
	if cfg.Slack != nil {
		secrets = append(secrets, cfg.Slack.BotToken, cfg.Slack.AppToken, cfg.Slack.SigningSecret)
	}
	if cfg.Discord != nil {
		secrets = append(secrets, cfg.Discord.Token)
	}
	for _, cluster := range cfg.Clusters {
		if cluster.REST != nil {
			secrets = append(secrets, cluster.REST.Token)
		}
	}
	text, err := os.ReadFile(cfg.File)
	return err == nil && slices.ContainsFunc(secrets, func(s config.Secret) bool { return s != "" && bytes.Contains(text, []byte(s)) })
}

func checkStore(r *report, dir string) {
	r.heading("Store")
	path := filepath.Join(dir, store.FileName)
	folder, err := writableFolder(path)
	if err != nil {
		r.fail("%s: %v\nRun this as the user who runs `slurmbot serve`, or set state_dir to a folder that this user can write to.", folder, err)
		return
	}
	if err := tryWriting(folder); err != nil {
		r.fail("there is no room in %s, so alerts, watches and history wait: %v\nFree some space or quota, or set state_dir to another disk.", folder, err)
	}
	switch err := store.Verify(dir); {
	case errors.Is(err, store.ErrNoStore):
		r.ok("%s will be made when `slurmbot serve` starts", path)
	case errors.Is(err, store.ErrOlder):
		r.warn("%s is from an older release\n`slurmbot serve` upgrades it for good when it starts, so copy it first if you may go back.", path)
	case err != nil:
		r.fail("%v", err)
	default:
		r.ok("%s is sound", path)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o077 != 0 {
		r.warn("it holds every job and link, and its mode lets other users at it\nRun: chmod 600 %s\n`slurmbot serve` does so when it starts.", path)
	}
	switch running, err := store.InUse(dir); {
	case err != nil:
		r.fail("%v\nSet state_dir to a folder that supports file locks.", err)
	case running:
		r.ok("`slurmbot serve` is running on it")
	}
}

// tryWriting leaves nothing behind. Only a write shows a used-up quota, which the disk's free space does not.
func tryWriting(folder string) error {
	const size = 256 << 10
	file, err := os.CreateTemp(folder, ".slurmbot-doctor-")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, size))
	return cmp.Or(err, file.Sync(), file.Close(), os.Remove(file.Name()))
}

// writableFolder checks a file and its folder or, where they do not exist yet, the folder in which they would be made.
// With an error comes the path at fault.
func writableFolder(file string) (string, error) {
	for path := file; ; path = filepath.Dir(path) {
		switch err := unix.Access(path, unix.W_OK); {
		case err != nil && !errors.Is(err, fs.ErrNotExist):
			return path, err
		case err == nil && path != file, path == filepath.Dir(path):
			return path, nil
		}
	}
}
