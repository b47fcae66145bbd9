package bot

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/health"
	"slurmbot/config"
)

// running is the config that the daemon started with, and the text of the one that is in force.
type running struct {
	config *config.Config
	text   []byte
}

func newRunning(cfg *config.Config) running { return running{cfg, configText(cfg)} }

// configText is empty without a file that can be read.
func configText(cfg *config.Config) []byte {
	text, _ := os.ReadFile(cfg.File)
	return text
}

// reload applies the config's rules, summaries and access, or nothing if any of it is wrong.
func (d *daemon) reload() {
	for _, c := range d.clusters {
		c.source.RereadSettings() // PrivateData may be what has changed
		c.poller.RereadPolicy()
	}
	cfg, err := loadConfig(d.running.config.File)
	var set settings
	var text []byte
	if err == nil {
		text = configText(cfg)
		err = d.running.checkWhole(cfg, text)
	}
	if err == nil {
		set, err = readSettings(cfg)
	}
	if err != nil {
		d.log.Error("not reloaded: the old rules, summaries and access stay in force", "error", err)
		return
	}
	d.running.text = text
	d.gate.SetPolicy(set.policy)
	d.settings.Store(&set)
	d.apply()
	d.health.Forget(func(c health.Check) bool { return c.Kind == health.Channel }) // the rules may post elsewhere now
	d.log.Info("reloaded rules, summaries and access; any other change needs a restart", "rules", len(set.rules), "summaries", len(set.schedules),
		"links", len(cfg.Access.Links))
}

var anyKey = regexp.MustCompile(`(?m)^[^#\n]*:`)

// checkWhole refuses what a failed deployment leaves. Every key is optional, so a part of a config loads as well as
// the whole, and would lift the limits on who sees what.
func (r running) checkWhole(next *config.Config, text []byte) error {
	const remedy = "put the whole config back, or restart the bot if this is meant"
	rest, isStart := bytes.CutPrefix(r.text, text)
	switch gone := r.goneFrom(next); {
	case anyKey.Match(r.text) && !anyKey.Match(text):
		return fmt.Errorf("%s is empty: %s", next.File, remedy)
	case len(gone) > 0:
		return fmt.Errorf("%s lacks %s, which the bot is running with: %s", next.File, strings.Join(gone, " and "), remedy)
	case isStart && anyKey.Match(rest) && len(text) > 0 && !bytes.HasSuffix(text, []byte("\n")):
		return errors.New(next.File + " is the old config cut off within a line: " + remedy)
	}
	return nil
}

func (r running) goneFrom(next *config.Config) (gone []string) {
	if r.config.Slack != nil && next.Slack == nil {
		gone = append(gone, "slack")
	}
	if r.config.Discord != nil && next.Discord == nil {
		gone = append(gone, "discord")
	}
	isLocal := func(c config.Cluster) bool { return c.SSH == "" && c.REST == nil && len(c.From) == 0 }
	for _, old := range r.config.Clusters {
		// A file with no clusters gives one that is local and has no name.
		stays := func(c config.Cluster) bool {
			return old.Name == "" && (isLocal(old) || !isLocal(c)) || old.Name != "" && strings.EqualFold(c.Name, old.Name)
		}
		if !slices.ContainsFunc(next.Clusters, stays) {
			gone = append(gone, strings.TrimSpace("the cluster "+old.Name))
		}
	}
	return gone
}
