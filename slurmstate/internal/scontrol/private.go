package scontrol

import (
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// slurmdbdHeading starts the part of `sacctmgr show config` that is slurmdbd.conf's. The part above it is slurm.conf's.
const slurmdbdHeading = "SlurmDBD configuration:"

// SlurmdbdText writes the settings as sacctmgr does.
func SlurmdbdText(settings *slurmstate.AccountingSettings) string {
	list := strings.Join(settings.PrivateData, ",")
	if list == "" {
		list = "none"
	}
	return slurmdbdHeading + "\nPrivateData = " + list + "\n"
}

// PurgedBefore reads a setting such as "12 months" or "30 days*", and says before when records may be gone. It is zero for NONE.
func PurgedBefore(after string, now time.Time) time.Time {
	amount, unit, _ := strings.Cut(after, " ")
	switch n := number(amount); {
	case !n.Known:
		return time.Time{}
	case strings.HasPrefix(unit, "hour"):
		return now.Add(-time.Duration(n.Value) * time.Hour)
	case strings.HasPrefix(unit, "day"):
		return now.AddDate(0, 0, -n.Value)
	default:
		return now.AddDate(0, -n.Value, 0)
	}
}

// privacy gathers the PrivateData of slurm.conf and of slurmdbd.conf. What any output hides stays hidden.
type privacy struct {
	controller, slurmdbd privateData
	// echoed is set by a StorageType of slurmdbd, which no slurmdbd has.
	echoed bool
}

type privateData struct {
	kinds []string
	// vouched is set by a line that no job's text can have forged.
	vouched bool
}

// privacyScan is the place in one output.
type privacyScan struct {
	inSlurmdbd bool
	// afterJob is set from the first job on, whose comment can imitate any line.
	afterJob bool
}

// line takes in a line that has no key, and reports whether it was slurmdbd's setting.
func (p *privacy) line(at *privacyScan, text string) (ofSlurmdbd bool) {
	if strings.TrimSpace(text) == slurmdbdHeading {
		at.inSlurmdbd = true
	}
	key, value, _ := strings.Cut(text, " = ")
	if strings.TrimSpace(key) != "PrivateData" {
		return false
	}
	into := &p.controller
	if ofSlurmdbd, at.inSlurmdbd = at.inSlurmdbd, false; ofSlurmdbd {
		into = &p.slurmdbd
	}
	into.vouched = into.vouched || !at.afterJob
	for kind := range strings.SplitSeq(strings.ToLower(strings.TrimSpace(value)), ",") {
		if kind != "none" && kind != "" && !slices.Contains(into.kinds, kind) && len(into.kinds) < maxFields {
			into.kinds = append(into.kinds, strings.Clone(kind))
		}
	}
	return ofSlurmdbd
}

// EchoesClient reports whether sacctmgr printed slurm.conf's values for the keys that slurmdbd.conf has too, PrivateData
// among them, as 26.05 does.
func (c *Cluster) EchoesClient() bool { return c.privacy.echoed }

// Slurmdbd returns what `sacctmgr show config` said of slurmdbd.conf, or nil. Where it only echoed slurm.conf, jobs and
// usage are taken to be hidden.
func (c *Cluster) Slurmdbd() *slurmstate.AccountingSettings {
	settings := c.SlurmdbdAsPrinted()
	if settings != nil && c.privacy.echoed {
		settings.PrivateData = slices.Compact(slices.Sorted(slices.Values(slices.Concat(settings.PrivateData, []string{"jobs", "usage"}))))
	}
	return settings
}

// SlurmdbdAsPrinted is Slurmdbd without that caution.
func (c *Cluster) SlurmdbdAsPrinted() *slurmstate.AccountingSettings {
	if !c.privacy.slurmdbd.vouched {
		return nil
	}
	return &slurmstate.AccountingSettings{PrivateData: c.privacy.slurmdbd.kinds}
}

func (c *Cluster) withPrivacy(settings *slurmstate.Settings) *slurmstate.Settings {
	if settings == nil {
		return nil
	}
	whole := *settings
	whole.PrivateData, whole.PrivateDataUnknown, whole.Slurmdbd = c.privacy.controller.kinds, !c.privacy.controller.vouched, c.Slurmdbd()
	return &whole
}
