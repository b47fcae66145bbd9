package bot_test

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// A rule lists what a package may import. Names leave out slurmbot/ and bot/internal/, and one that ends in a slash
// stands for all below it.
type rule struct {
	imports string
	// io lets it start processes and open files and sockets. The rest only decide.
	io bool
}

// Each layer takes in those before it.
const (
	model     = "slurmstate chat"
	known     = model + " facts"
	worded    = known + " grammar phrase phrase/"
	asking    = worded + " question"
	platforms = "platform/adapter platform/slack platform/discord"
)

var rules = map[string]rule{
	"cmd/slurmbot": {"bot config", true},
	"bot": {asking + " ask/ platform/ config slurmstate/source access alert board here clock condition demo dispatch doctor forecast health history link metrics outbox " +
		"processes setup store summary", true},
	"config": {"slurmstate", true},

	"slurmstate":           {},
	"slurmstate/internal/": {imports: "slurmstate slurmstate/internal/"},
	"slurmstate/source":    {"slurmstate slurmstate/internal/", true},

	"chat":      {},
	"madeup":    {imports: "slurmstate"},
	"clock":     {},
	"facts":     {imports: model},
	"grammar":   {imports: known},
	"phrase":    {imports: worded},
	"phrase/":   {imports: model},
	"question":  {imports: worded},
	"ask/":      {imports: asking + " chart"},
	"ownwords":  {imports: asking + " paste ownwords/"},
	"ownwords/": {},
	"paste":     {imports: asking},
	"access":    {imports: known + " config"},
	"condition": {imports: asking + " access ask/capacity"},
	"chart":     {imports: model},
	"forecast":  {imports: known},
	"forecast/": {imports: model},

	"dispatch":  {imports: asking + " access clock ownwords store"},
	"alert":     {imports: asking + " access clock condition config health store"},
	"board":     {imports: asking + " ask/capacity store"},
	"here":      {imports: asking + " alert condition config store summary"},
	"link":      {imports: asking + " store"},
	"summary":   {imports: asking + " access ask/ config history store"},
	"history":   {imports: known + " chart clock store"},
	"outbox":    {imports: known + " access health store"},
	"health":    {model + " store", true},
	"store":     {known, true},
	"metrics":   {model + " phrase/ health outbox slurmstate/source", true},
	"processes": {imports: known + " config slurmstate/source"},
	"setup":     {model + " condition config", true},
	"doctor":    {asking + " access alert condition config health here store summary", true},
	"demo":      {asking + " access alert config dispatch forecast forecast/ madeup outbox platform/terminal slurmstate/source store", true},
	"platform/": {"chat platform/adapter", true},
}

func among(name, patterns string) bool {
	return slices.ContainsFunc(strings.Fields(patterns), func(p string) bool { return p == name || strings.HasSuffix(p, "/") && strings.HasPrefix(name, p) })
}

func shortName(path string) (name string, ours bool) {
	name, ours = strings.CutPrefix(path, "slurmbot/")
	return strings.TrimPrefix(name, "bot/internal/"), ours
}

// offences checks a line of `go list`: a package's path, and then those that it imports.
func offences(paths []string) (found []string) {
	importer, _ := shortName(paths[0])
	if among(importer, "testkit/ bot/e2e bot/e2e/") {
		return nil
	}
	for pattern, rule := range rules {
		if !among(importer, pattern) {
			continue
		}
		for _, path := range paths[1:] {
			if !rule.allows(importer, path) {
				found = append(found, importer+" imports "+path)
			}
		}
		return found
	}
	return []string{importer + " has no rule"}
}

func (r rule) allows(importer, path string) bool {
	switch imported, ours := shortName(path); {
	case ours:
		return among(imported, r.imports)
	case among(imported, "database/ modernc.org/"):
		return importer == "store"
	case among(imported, "github.com/slack-go/ github.com/bwmarrin/"):
		return among(importer, platforms)
	default:
		return imported != "testing" && (r.io || !among(imported, "os os/ net net/ syscall"))
	}
}

func TestPackagesKnowOnlyWhatTheyMay(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", "{{.ImportPath}} {{join .Imports \" \"}}", "slurmbot/...").Output()
	if listed := strings.Count(string(out), "\n"); err != nil || listed < len(rules) {
		t.Fatalf("%d packages are listed: %v", listed, err)
	}
	for line := range strings.Lines(string(out)) {
		for _, offence := range offences(strings.Fields(line)) {
			t.Error(offence)
		}
	}
}

func TestTheRulesCatchOffences(t *testing.T) {
	for _, offence := range [][2]string{
		{"newcomer", "fmt"}, {"ask/jobs", "slurmbot/bot/internal/ask/nodes"}, {"ask/jobs", "os"}, {"history", "slurmbot/bot/internal/grammar"},
		{"dispatch", "slurmbot/bot/internal/ask/help"}, {"alert", "slurmbot/bot/internal/platform/slack"}, {"demo", "slurmbot/bot/internal/testkit/lab"},
	} {
		if len(offences([]string{"slurmbot/bot/internal/" + offence[0], offence[1]})) == 0 {
			t.Errorf("%s may import %s", offence[0], offence[1])
		}
	}
}
