package config

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// serviceHome is the home of the system service's user, and the folder of its store.
const serviceHome = "/var/lib/slurmbot"

func isServiceUser() bool { return filepath.Clean(os.Getenv("HOME")) == serviceHome }

// ForService reports whether a subcommand that is given this config, which may be "", works for the system service.
func ForService(path string) bool {
	return isServiceUser() || filepath.Dir(find(path)) == filepath.Dir(systemPath)
}

// EnvironmentFile returns the file of variables that goes with a config, whether or not it exists, or "". Only in a
// folder of the bot's own is a file of that name meant for it.
func EnvironmentFile(path string) string {
	path = find(path)
	dir, _ := filepath.Abs(filepath.Dir(path)) // without a working folder, it is no folder of ours
	switch {
	case path == "" || isServiceUser():
		dir = filepath.Dir(systemPath)
	case filepath.Base(dir) != "slurmbot":
		return ""
	}
	return filepath.Join(dir, "environment")
}

// assignment is a line of systemd's EnvironmentFile. Its value is in quotes, or runs to the end of the line.
var assignment = regexp.MustCompile(`(?m)^[ \t]*([A-Za-z_]\w*)[ \t]*=[ \t]*(?:'([^']*)'|"((?:\\[\s\S]|[^"\\])*)"|((?:\\[\s\S]|[^\n\\])*))`)

var (
	quotedEscape = regexp.MustCompile("\\\\(?:\n|([\"\\\\`$]))")
	plainEscape  = regexp.MustCompile(`\\(?:\n|(.))`)
)

// ReadEnvironment reads a file as systemd does, which unlike a shell expands no variable. A missing file sets none.
func ReadEnvironment(file string) (map[string]string, error) {
	text, err := os.ReadFile(file)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading the service's variables: %w", err)
	}
	variables := map[string]string{}
	for _, parts := range assignment.FindAllStringSubmatch(strings.TrimPrefix(string(text), "\ufeff"), -1) {
		variables[parts[1]] = parts[2] + quotedEscape.ReplaceAllString(parts[3], "$1") + plainEscape.ReplaceAllString(strings.TrimSpace(parts[4]), "$1")
	}
	return variables, nil
}
