package scontrol

import (
	"strings"

	"slurmbot/slurmstate"
)

var settingKeys = []string{
	"ClusterName", "SLURM_VERSION", "SelectType", "SelectTypeParameters", "DefMemPerNode", "DefMemPerCPU",
	"MaxMemPerNode", "MaxMemPerCPU", "JobDefaults", "PreemptType", "PreemptMode", "AccountingStorageType", "SlurmUser",
	"SchedulerType", "TopologyPlugin", "NodeFeaturesPlugins", "JobSubmitPlugins", "CliFilterPlugins",
	"AccountingStorageEnforce", "PriorityFlags", "PriorityDecayHalfLife", "PriorityUsageResetPeriod", "Licenses",
}

func (c *Cluster) settings(r record) *slurmstate.Settings {
	optional := func(value string) string {
		if strings.EqualFold(value, "none") || strings.HasSuffix(value, "/none") {
			return ""
		}
		return c.pool.word(value)
	}
	s := &slurmstate.Settings{
		ClusterName:      c.pool.word(r["ClusterName"]),
		Version:          c.pool.word(r["SLURM_VERSION"]),
		SlurmUser:        c.pool.word(withoutID(r["SlurmUser"])),
		SelectType:       c.pool.word(r["SelectType"]),
		SelectParameters: c.pool.list(strings.ToUpper(optional(r["SelectTypeParameters"]))),
		PreemptType:      optional(r["PreemptType"]),
		PreemptMode:      c.pool.word(r["PreemptMode"]),
		Accounting:       optional(r["AccountingStorageType"]) != "",
		Scheduler:        c.pool.word(r["SchedulerType"]),
		ChangesFeatures:  optional(r["NodeFeaturesPlugins"]) != "",
		FiltersJobs:      optional(r["JobSubmitPlugins"])+optional(r["CliFilterPlugins"]) != "",
	}
	s.SetEnforce(c.pool.list(r["AccountingStorageEnforce"]))
	s.EnforceUnknown = s.Accounting && r["AccountingStorageEnforce"] == ""
	s.PriorityFlags, s.UsageHalfLife = c.pool.list(strings.ToUpper(r["PriorityFlags"])), Duration(r["PriorityDecayHalfLife"])
	s.UsageReset = optional(r["PriorityUsageResetPeriod"])
	s.SetTopology(c.pool.word(r["TopologyPlugin"]))
	s.DefaultMemory, s.MaxMemory, s.DefaultCPUsPerGPU = r.jobDefaults()
	return s
}
