package restjson

import (
	"slices"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

// confRecord is slurm.conf, which slurmrestd serves from v0.0.45.
type confRecord struct {
	ClusterName, SlurmUser, SelectType, PreemptType, AccountingStorageType string
	SelectTypeParameters, PreemptMode, PrivateData, JobDefaults            words
	SchedulerType, TopologyPlugin                                          string
	NodeFeaturesPlugins, JobSubmitPlugins, CliFilterPlugins                words
	DefMemPerCPU, DefMemPerNode, MaxMemPerCPU, MaxMemPerNode               number
	AccountingStorageEnforce, PriorityFlags                                words
	PriorityType, PriorityDecayHalfLife, PriorityUsageResetPeriod          string
}

func (r confRecord) settings() *slurmstate.Settings {
	if r.ClusterName == "" {
		return nil
	}
	s := &slurmstate.Settings{
		ClusterName: r.ClusterName, SlurmUser: r.SlurmUser,
		SelectType: r.SelectType, SelectParameters: r.SelectTypeParameters.mapped(strings.ToUpper),
		DefaultMemory: slurmstate.Memory{PerCPU: r.DefMemPerCPU.memory().Value, PerNode: r.DefMemPerNode.memory().Value},
		MaxMemory:     slurmstate.Memory{PerCPU: r.MaxMemPerCPU.memory().Value, PerNode: r.MaxMemPerNode.memory().Value},
		PreemptType:   r.PreemptType, PreemptMode: preemptMode(r.PreemptMode),
		PrivateData: r.PrivateData.mapped(strings.ToLower), Accounting: storesJobs(r.AccountingStorageType),
		Scheduler: r.SchedulerType, ChangesFeatures: len(r.NodeFeaturesPlugins) > 0,
		FiltersJobs: len(r.JobSubmitPlugins)+len(r.CliFilterPlugins) > 0,
	}
	s.SetEnforce(r.AccountingStorageEnforce)
	if r.PriorityType != "priority/basic" { // scontrol prints none of these for it
		// Nor does it print the default.
		s.PriorityFlags = slices.DeleteFunc(r.PriorityFlags.mapped(strings.ToUpper), func(flag string) bool { return flag == "FAIR_TREE" })
		s.UsageHalfLife = scontrol.Duration(r.PriorityDecayHalfLife)
		if !strings.EqualFold(r.PriorityUsageResetPeriod, "none") {
			s.UsageReset = r.PriorityUsageResetPeriod
		}
	}
	s.SetTopology(r.TopologyPlugin)
	s.DefaultCPUsPerGPU, s.DefaultMemory.PerGPU = gpuDefaults(r.JobDefaults)
	return s
}

func storesJobs(plugin string) bool { return strings.HasSuffix(plugin, "slurmdbd") }
