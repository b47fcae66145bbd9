package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/viper"
)

const (
	envPrefix  = "SLURMBOT"
	systemPath = "/etc/slurmbot/config.yaml"
)

// Load reads the file at path, and lets SLURMBOT_* variables override it. With an empty path it takes the first of
// $SLURMBOT_CONFIG, UserPath and /etc/slurmbot/config.yaml, and with none of them the environment alone.
// The error lists every mistake, one to a line, each with its place and remedy.
func Load(path string) (*Config, error) {
	doc, err := open(find(path))
	if err != nil {
		return nil, err
	}
	cfg := readConfig(doc.root())
	doc.reportUnknownKeys()
	doc.reportUnknownVariables()
	if err := doc.err(); err != nil {
		return nil, &Mistakes{err, cfg}
	}
	return cfg, nil
}

// Mistakes is Load's error for a file that is YAML. Draft has defaults in place of what is wrong, and is only for
// finding further mistakes.
type Mistakes struct {
	error
	Draft *Config
}

func find(path string) string {
	return cmp.Or(path, os.Getenv(envPrefix+"_CONFIG"), firstPresent(UserPath(), systemPath))
}

// Default returns what Load gives with no file and no SLURMBOT_* variable: one local cluster and no chat platform.
func Default() *Config {
	return readConfig(newDocument("").root())
}

// UserPath returns where the user's own config file belongs, whether or not it exists. It is "" without a home folder.
func UserPath() string {
	dir := xdgDir("XDG_CONFIG_HOME", ".config")
	if dir == "" {
		return ""
	}
	return filepath.Join(dir, "config.yaml")
}

// defaultStateDir is the same for the service's user under systemd, which sets XDG_STATE_HOME, and under sudo, which does not.
func defaultStateDir() string {
	if isServiceUser() && !filepath.IsAbs(os.Getenv("XDG_STATE_HOME")) {
		return serviceHome
	}
	return cmp.Or(xdgDir("XDG_STATE_HOME", ".local/state"), serviceHome)
}

func xdgDir(variable, underHome string) string {
	if dir := os.Getenv(variable); filepath.IsAbs(dir) {
		return filepath.Join(dir, "slurmbot")
	}
	home, err := os.UserHomeDir()
	if err != nil {
		return ""
	}
	return filepath.Join(home, underHome, "slurmbot")
}

// firstPresent passes over a system file that this user may not read: it is the daemon's, and must not keep the other
// users of a login node from asking.
func firstPresent(user, system string) string {
	if _, err := os.Lstat(user); err == nil {
		return user
	}
	file, err := os.Open(system)
	if err != nil {
		return ""
	}
	_ = file.Close() // It was only opened.
	return system
}

func open(path string) (*document, error) {
	doc := newDocument(path)
	doc.variables = os.Environ()
	doc.values.SetEnvPrefix(envPrefix)
	doc.values.SetEnvKeyReplacer(strings.NewReplacer(".", "_"))
	doc.values.AutomaticEnv()
	if path == "" {
		return doc, nil
	}
	text, err := os.ReadFile(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s: no such config file; check the path, or write one with `slurmbot init`", path)
	case err != nil:
		return nil, fmt.Errorf("cannot read the config: %w; name a YAML file that this user may read", err)
	}
	doc.values.SetConfigType("yaml")
	if err := doc.values.ReadConfig(bytes.NewReader(text)); err != nil {
		if parse, ok := errors.AsType[viper.ConfigParseError](err); ok {
			err = parse.Unwrap()
		}
		return nil, err
	}
	return doc, nil
}
