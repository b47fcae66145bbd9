package command_test

import (
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	c "slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

func TestParseCondition(t *testing.T) {
	for text, wanted := range map[string]c.Condition{
		"free v100 >= 8":                         {Subject: c.FreeGPUCount, GPUType: "v100", Count: 8},
		"free >= 8":                              {Subject: c.FreeGPUCount, Count: 8},
		"free gpus < 2 in gpu on lab":            {Subject: c.FreeGPUCount, Count: 1, AtMost: true, Partition: "gpu", Cluster: "lab"},
		"no free gpus":                           {Subject: c.FreeGPUCount, AtMost: true},
		"free gpus = 0":                          {Subject: c.FreeGPUCount, AtMost: true},
		"free 3090 >= 2":                         {Subject: c.FreeGPUCount, GPUType: "3090", Count: 2},
		"free a100 >= 4 on one node":             {Subject: c.FreeGPUCount, GPUType: "a100", Count: 4, OnOneNode: true},
		"free gpus >= 2 on node hop01":           {Subject: c.FreeGPUCount, Count: 2, Nodes: []string{"hop01"}},
		"free cpus above 100":                    {Subject: c.FreeCPUCount, Count: 101},
		"stranded gpus >= 4":                     {Subject: c.StrandedGPUCount, Count: 4},
		"pending jobs > 500":                     {Subject: c.PendingCount, Count: 501},
		"longest wait > 4h in gpu":               {Subject: c.LongestWait, Span: 4 * time.Hour, Partition: "gpu"},
		"fit 4 a100 8h":                          {Subject: c.RequestFits, Want: want{GPUs: 4, GPUType: "a100", Time: 8 * time.Hour}},
		"4 a100":                                 {Subject: c.RequestFits, Want: want{GPUs: 4, GPUType: "a100"}},
		"nodes down":                             {Subject: c.NodesDown, Count: 1},
		"3 nodes down":                           {Subject: c.NodesDown, Count: 3},
		`nodes drained ignoring reboot, "fw up"`: {Subject: c.NodesDrained, Count: 1, Ignore: []string{"reboot", "fw up"}},
		"nodes hop[01-02] flagged":               {Subject: c.NodesFlagged, Count: 1, Nodes: []string{"hop01", "hop02"}},
		"maintenance":                            {Subject: c.MaintenanceAhead, Span: day},
		"maintenance within 3d":                  {Subject: c.MaintenanceAhead, Span: 3 * day},
		"slurm unreachable":                      {Subject: c.Unreachable},
	} {
		condition, err := c.ParseCondition(text)
		if diff := cmp.Diff(wanted, condition); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
	for _, text := range []string{"", "banana", "free v100 >=", "free v100 >= many", "longest wait", "free a100 h100 >= 2",
		"free gpus >= 2 ignoring reboot", "slurm unreachable in gpu"} {
		if condition, err := c.ParseCondition(text); err == nil {
			t.Errorf("%q was read as %q; want an error", text, condition)
		}
	}
}

// A watch is stored as its words, so they must come back as the same condition.
func TestConditionSurvivesItsWords(t *testing.T) {
	name := rapid.SampledFrom([]string{"", "a100", "gpu", "3090", "1g.10gb", "free", "in", "4xa100", "8h", "tesla_v100-sxm2", "fred"})
	count := rapid.IntRange(0, 5000)
	span := rapid.Map(rapid.IntRange(1, 1_000_000), func(n int) time.Duration { return time.Duration(n) * time.Second })
	memory := rapid.Map(count, func(n int) slurmstate.MiB { return slurmstate.MiB(n) })
	hosts := rapid.SampledFrom([][]string{nil, {"hop01"}, {"down"}, {"hop01", "hop02", "c-0-02"}})
	rapid.Check(t, func(t *rapid.T) {
		condition := c.Condition{Cluster: name.Draw(t, "cluster"), Subject: rapid.SampledFrom([]c.Subject{c.FreeGPUCount, c.FreeCPUCount,
			c.StrandedGPUCount, c.PendingCount, c.LongestWait, c.RequestFits, c.NodesDown, c.NodesDrained, c.NodesFlagged,
			c.MaintenanceAhead, c.Unreachable}).Draw(t, "subject")}
		switch condition.Subject {
		case c.Unreachable:
		case c.RequestFits:
			amount := memory.Draw(t, "memory")
			wanted := rapid.SampledFrom([]slurmstate.Memory{{PerNode: amount}, {PerCPU: amount}, {PerGPU: amount}}).Draw(t, "for each")
			condition.Want = want{Nodes: count.Draw(t, "nodes"), GPUs: 1 + count.Draw(t, "gpus"), GPUType: name.Draw(t, "type"),
				CPUs: count.Draw(t, "cpus"), Time: span.Draw(t, "time"), Partition: name.Draw(t, "partition"),
				Memory:        wanted,
				RequiredNodes: hosts.Draw(t, "nodelist"), Exclusive: rapid.Bool().Draw(t, "exclusive")}
		case c.LongestWait, c.MaintenanceAhead:
			condition.Span, condition.Partition = span.Draw(t, "span"), name.Draw(t, "partition")
		case c.FreeGPUCount, c.StrandedGPUCount:
			condition.GPUType, condition.OnOneNode = name.Draw(t, "type"), rapid.Bool().Draw(t, "one node")
			fallthrough
		default:
			condition.Count, condition.Partition = count.Draw(t, "count"), name.Draw(t, "partition")
			condition.AtMost = condition.Count == 0 || rapid.Bool().Draw(t, "at most")
			if condition.Subject != c.PendingCount {
				condition.Nodes = hosts.Draw(t, "nodes")
			}
		}
		if condition.Subject == c.NodesDrained {
			condition.Ignore = rapid.SliceOf(rapid.SampledFrom([]string{"reboot", "on lab", `say "x"`, ">= 3"})).Draw(t, "ignore")
		}
		again, err := c.ParseCondition(condition.String())
		if diff := cmp.Diff(condition, again, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", condition, err, diff)
		}
	})
}
