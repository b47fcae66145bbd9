package bot_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// pure packages decide and do nothing else: they start no process and open no file, socket or database.
var pure = []string{"slurmstate", "slurmstate/internal/", "chat", "command", "answer", "pending", "access", "chart"}

// mayImport says which of the project's packages each may import, leaving out bot/internal/. A name that ends in a slash
// stands for all below it. Packages that only tests use are not held to it.
var mayImport = map[string][]string{
	"cmd/slurmbot":         {"bot", "config"},
	"config":               {"slurmstate"},
	"slurmstate":           nil,
	"slurmstate/internal/": {"slurmstate", "slurmstate/internal/"},
	"slurmstate/source":    {"slurmstate", "slurmstate/internal/"},

	"chat":              nil,
	"platform/adapter":  {"chat"},
	"platform/slack":    {"chat", "platform/adapter"},
	"platform/discord":  {"chat", "platform/adapter"},
	"platform/terminal": {"chat"},

	"command":  {"chat", "slurmstate"},
	"pending":  {"chat"},
	"answer":   {"chat", "command", "pending", "slurmstate"},
	"access":   {"answer", "chat", "command", "config", "slurmstate"},
	"dispatch": {"access", "answer", "chat", "command", "slurmstate", "store"},
	"store":    {"chat", "slurmstate"},
	"outbox":   {"access", "chat", "slurmstate", "store"},
}

// Every other package is a feature, which only the wiring may hand a platform.
var platforms = []string{"platform/slack", "platform/discord", "platform/adapter"}

func among(name string, patterns []string) bool {
	return slices.ContainsFunc(patterns, func(p string) bool { return p == name || strings.HasSuffix(p, "/") && strings.HasPrefix(name, p) })
}

func TestPackagesKnowOnlyWhatTheyMay(t *testing.T) {
	out, err := exec.Command("go", "list", "-deps", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "slurmbot/cmd/slurmbot").Output()
	if err != nil {
		t.Fatal(err)
	}
	short := func(path string) (string, bool) {
		name, ours := strings.CutPrefix(path, "slurmbot/")
		return strings.TrimPrefix(name, "bot/internal/"), ours
	}
	checked := 0
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		importer, ours := short(paths[0])
		if !ours {
			continue
		}
		checked++
		for _, path := range paths[1:] {
			if imported, ours := short(path); !allowed(importer, imported, ours) {
				t.Errorf("%s imports %s", importer, path)
			}
		}
	}
	if checked < len(mayImport) {
		t.Errorf("only %d packages were checked", checked)
	}
}

func allowed(importer, imported string, ours bool) bool {
	switch {
	case imported == "testing":
		return false
	case !ours && among(imported, []string{"database/", "modernc.org/"}):
		return importer == "store"
	case !ours && among(imported, []string{"github.com/slack-go/", "github.com/bwmarrin/"}):
		return among(importer, platforms)
	case !ours:
		return !among(importer, pure) || !among(imported, []string{"os", "os/", "net", "net/", "syscall"})
	}
	for pattern, list := range mayImport {
		if among(importer, []string{pattern}) {
			return among(imported, list)
		}
	}
	return importer == "bot" || !among(imported, platforms)
}
