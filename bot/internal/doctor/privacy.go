package doctor

import (
	"strings"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/facts"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func checkPrivacy(r *report, privacy config.Privacy, snapshot *slurmstate.Snapshot) {
	settings, hidden := snapshot.Settings, access.HiddenOn(privacy, snapshot)
	known := settings != nil && !settings.PrivateDataUnknown
	switch bySlurm := access.HiddenOn(config.PrivacyAuto, snapshot); {
	case privacy == config.PrivacyOpen && known && bySlurm != 0 && privateData(settings) != "":
		r.warn("%s, but `privacy: open` shows everything in chat\nRemove that line, unless the site agrees.", privateData(settings))
	case privacy == config.PrivacyOwn:
		r.ok("`privacy: own`: %s", sightWords(hidden))
	case privacy == config.PrivacyAuto && !known:
		r.ok("PrivateData is not known: %s, until you set `privacy: open`", sightWords(hidden))
	case privacy == config.PrivacyAuto && privateData(settings) != "":
		r.ok("%s: %s", privateData(settings), sightWords(hidden))
	default:
		r.ok("%s", sightWords(hidden))
	}
	if hidden.Any(facts.Presumed) {
		r.warn("slurmdbd's PrivateData is not known, so chat takes past jobs and usage for private\n" +
			"`sacctmgr show config` must work for this user, or be among the saved output. Over REST, set `privacy`.")
	}
	if hidden.Any(facts.HiddenNodes) {
		r.warn("PrivateData=nodes keeps chat from asking about nodes and free GPUs\nIf the site agrees to show them, set `privacy: own` or `privacy: open`.")
	}
	if snapshot.ReservationsHidden {
		r.warn("PrivateData hides reservations from this account, so `fit` cannot be sure\n" +
			"An administrator can lift that: sacctmgr modify user LOGIN set AdminLevel=Operator")
	}
}

// privateData names the settings, or is "" if they hide nothing.
func privateData(settings *slurmstate.Settings) string {
	var parts []string
	if len(settings.PrivateData) > 0 {
		parts = append(parts, "Slurm has PrivateData="+strings.Join(settings.PrivateData, ","))
	}
	if dbd := settings.Slurmdbd; dbd != nil && len(dbd.PrivateData) > 0 {
		parts = append(parts, "slurmdbd has PrivateData="+strings.Join(dbd.PrivateData, ","))
	}
	return strings.Join(parts, " and ")
}

func sightWords(hidden facts.Hidden) string {
	words := "in chat, people see everyone's jobs"
	if hidden.Any(facts.HiddenJobs) {
		words, hidden = "in chat, people see only their own jobs by name", hidden&^(facts.HiddenPastJobs|facts.HiddenUsage)
	}
	var withheld []string
	for _, thing := range []struct {
		facts.Hidden
		name string
	}{
		{facts.HiddenPastJobs, "others' past jobs"}, {facts.HiddenUsage, "others' usage"},
		{facts.HiddenReservations, "the names of others' reservations"}, {facts.HiddenNodes, "nodes"}, {facts.HiddenPartitions, "partitions"},
	} {
		if hidden.Any(thing.Hidden) {
			withheld = append(withheld, thing.name)
		}
	}
	if len(withheld) > 0 {
		words += ", and not " + strings.Join(withheld, " or ")
	}
	return words
}

// checkAccess warns of a list that shuts a whole platform out.
func checkAccess(r *report, cfg *config.Config) {
	for _, list := range []struct {
		key, effect string
		addresses   []config.Address
	}{
		{"users", "only admins are answered there", cfg.Access.Users},
		{"channels", "only direct messages are answered there", cfg.Access.Channels},
	} {
		listed := map[string]bool{"slack": cfg.Slack == nil, "discord": cfg.Discord == nil}
		for _, address := range list.addresses {
			listed[address.Platform] = true
		}
		for platform, has := range listed {
			if !has && len(list.addresses) > 0 {
				r.warn("access.%s has no entry for %s, so %s\nAdd those that you mean to admit.", list.key, platform, list.effect)
			}
		}
	}
}
