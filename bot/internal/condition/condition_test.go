package condition_test

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"slurmbot/bot/internal/condition"
	"slurmbot/slurmstate"
)

const day = 24 * time.Hour

var sameSubject = cmp.Comparer(func(a, b *condition.Subject) bool { return a == b })

func TestParse(t *testing.T) {
	for text, wanted := range map[string]condition.Condition{
		"free v100 >= 8":                          {Subject: condition.FreeGPUCount, GPUType: "v100", Count: 8},
		"free >= 8":                               {Subject: condition.FreeGPUCount, Count: 8},
		"free gpus < 2 in gpu on lab":             {Subject: condition.FreeGPUCount, Count: 1, AtMost: true, Partition: "gpu", Cluster: "lab"},
		"no more than 3 free v100":                {Subject: condition.FreeGPUCount, GPUType: "v100", Count: 3, AtMost: true},
		"nodes down >= 1 on node slurmctld":       {Subject: condition.NodesDown, Count: 1, Nodes: []string{"slurmctld"}},
		"pending jobs >= 1 in waited":             {Subject: condition.PendingCount, Count: 1, Partition: "waited"},
		"slurmctld is down":                       {Subject: condition.Unreachable},
		"a job has waited longer than 90 minutes": {Subject: condition.LongestWait, Span: 90 * time.Minute},
		"no free gpus":                            {Subject: condition.FreeGPUCount, AtMost: true},
		"free gpus = 0":                           {Subject: condition.FreeGPUCount, AtMost: true},
		"free 3090 >= 2":                          {Subject: condition.FreeGPUCount, GPUType: "3090", Count: 2},
		"free a100 >= 4 on one node":              {Subject: condition.FreeGPUCount, GPUType: "a100", Count: 4, OnOneNode: true},
		"free gpus >= 2 on node hop01":            {Subject: condition.FreeGPUCount, Count: 2, Nodes: []string{"hop01"}},
		"free cpus above 100":                     {Subject: condition.FreeCPUCount, Count: 101},
		"stranded gpus >= 4":                      {Subject: condition.StrandedGPUCount, Count: 4},
		"pending jobs > 500":                      {Subject: condition.PendingCount, Count: 501},
		"longest wait > 4h in gpu":                {Subject: condition.LongestWait, Span: 4 * time.Hour, Partition: "gpu"},
		"fit 4 a100 8h":                           {Subject: condition.RequestFits, Want: slurmstate.Want{GPUs: 4, GPUType: "a100", Time: 8 * time.Hour}},
		"4 a100":                                  {Subject: condition.RequestFits, Want: slurmstate.Want{GPUs: 4, GPUType: "a100"}},
		"nodes down":                              {Subject: condition.NodesDown, Count: 1},
		"3 nodes down":                            {Subject: condition.NodesDown, Count: 3},
		`nodes drained ignoring reboot, "fw up"`:  {Subject: condition.NodesDrained, Count: 1, Ignore: []string{"reboot", "fw up"}},
		"nodes hop[01-02] flagged":                {Subject: condition.NodesFlagged, Count: 1, Nodes: []string{"hop01", "hop02"}},
		"maintenance":                             {Subject: condition.MaintenanceAhead, Span: day},
		"maintenance within 3d":                   {Subject: condition.MaintenanceAhead, Span: 3 * day},
		"stuck jobs > 0":                          {Subject: condition.StuckCount, Count: 1},
		"partition short is down":                 {Subject: condition.PartitionDown, Partition: "short"},
		"nodes down in partition short":           {Subject: condition.NodesDown, Count: 1, Partition: "short"},
		"used gpus > 25":                          {Subject: condition.UsedGPUCount, Count: 26},
		"a100 in use >= 12.5 %":                   {Subject: condition.UsedGPUCount, GPUType: "a100", Share: &condition.Share{Millionths: 125_000}},
		"used gpus below 5 percent":               {Subject: condition.UsedGPUCount, AtMost: true, Share: &condition.Share{Millionths: 50_000, Strict: true}},
		"more than 10% of nodes down":             {Subject: condition.NodesDown, Share: &condition.Share{Millionths: 100_000, Strict: true}},
		"failed jobs >= 3 within 15m":             {Subject: condition.FailedCount, Count: 3, Span: 15 * time.Minute},
		"3 jobs failed in 1h":                     {Subject: condition.FailedCount, Count: 3, Span: time.Hour},
		"pending jobs > 5 account Physics":        {Subject: condition.PendingCount, Count: 6, Account: "physics"},
		"fit 1 gpu account physics":               {Subject: condition.RequestFits, Want: slurmstate.Want{GPUs: 1, Account: "physics"}},
		"slurm unreachable":                       {Subject: condition.Unreachable},
	} {
		when, err := condition.Parse(text)
		if diff := cmp.Diff(wanted, when, sameSubject); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
	for _, text := range []string{"", "banana", "free v100 >=", "free v100 >= many", "longest wait", "free a100 h100 >= 2",
		"free gpus >= 2 ignoring reboot", "slurm unreachable in gpu"} {
		if when, err := condition.Parse(text); err == nil {
			t.Errorf("%q was read as %q; want an error", text, when)
		}
	}
}

// A watch is stored as its words, so they must come back as the same condition.
func TestConditionSurvivesItsWords(t *testing.T) {
	name := rapid.SampledFrom([]string{"", "a100", "gpu", "3090", "1g.10gb", "free", "in", "4xa100", "8h", "tesla_v100-sxm2", "fred"})
	place := rapid.OneOf(name, rapid.SampledFrom([]string{"except", "ignores", "batch", "wasted", "used", "stuck", "down"}))
	count := rapid.IntRange(0, 5000)
	span := rapid.Map(rapid.IntRange(1, 1_000_000), func(n int) time.Duration { return time.Duration(n) * time.Second })
	memory := rapid.Map(count, func(n int) slurmstate.MiB { return slurmstate.MiB(n) })
	hosts := rapid.SampledFrom([][]string{nil, {"hop01"}, {"down"}, {"ignore"}, {"hop01", "hop02", "c-0-02"}})
	rapid.Check(t, func(t *rapid.T) {
		when := condition.Condition{Cluster: place.Draw(t, "cluster"), Subject: rapid.SampledFrom([]*condition.Subject{condition.FreeGPUCount, condition.FreeCPUCount,
			condition.StrandedGPUCount, condition.PendingCount, condition.LongestWait, condition.RequestFits, condition.NodesDown, condition.NodesDrained, condition.NodesFlagged,
			condition.MaintenanceAhead, condition.Unreachable, condition.WastedGPUCount,
			condition.StuckCount, condition.FailedCount, condition.UsedGPUCount, condition.PartitionDown}).Draw(t, "subject")}
		switch when.Subject {
		case condition.Unreachable:
		case condition.PartitionDown:
			when.Partition = place.Filter(func(name string) bool { return name != "" }).Draw(t, "partition")
		case condition.RequestFits:
			amount := memory.Draw(t, "memory")
			wanted := rapid.SampledFrom([]slurmstate.Memory{{PerNode: amount}, {PerCPU: amount}, {PerGPU: amount}}).Draw(t, "for each")
			when.Want = slurmstate.Want{Nodes: count.Draw(t, "nodes"), GPUs: 1 + count.Draw(t, "gpus"), GPUType: name.Draw(t, "type"),
				CPUs: count.Draw(t, "cpus"), Time: span.Draw(t, "time"), Partition: place.Draw(t, "partition"),
				Memory:        wanted,
				RequiredNodes: hosts.Draw(t, "nodelist"), Exclusive: rapid.Bool().Draw(t, "exclusive")}
			named := rapid.SampledFrom([]string{"", "", "physics", "gpu", "free", "1234", "def-smith_cpu"})
			when.Want.Account, when.Want.QOS, when.Want.Reservation = named.Draw(t, "account"), named.Draw(t, "qos"), named.Draw(t, "reservation")
			when.Want.Licenses = rapid.SampledFrom([][]slurmstate.LicenseCount{nil, {{Name: "matlab", Count: 2}, {Name: "ansys@db", Count: 1}}}).Draw(t, "licenses")
			when.Want.Array = rapid.SampledFrom([]string{"", "0-9%2", "1,3,7-9:2"}).Draw(t, "array")
		case condition.LongestWait, condition.MaintenanceAhead:
			when.Span, when.Partition = span.Draw(t, "span"), place.Draw(t, "partition")
		case condition.FreeGPUCount, condition.StrandedGPUCount:
			when.GPUType, when.OnOneNode = name.Draw(t, "type"), rapid.Bool().Draw(t, "one node")
			fallthrough
		default:
			when.Count, when.Partition = count.Draw(t, "count"), place.Draw(t, "partition")
			when.AtMost = when.Count == 0 || rapid.Bool().Draw(t, "at most")
			if when.Subject == condition.WastedGPUCount || when.Subject == condition.UsedGPUCount {
				when.GPUType = name.Draw(t, "type")
			}
			if when.Subject == condition.FailedCount {
				when.Span = min(span.Draw(t, "window"), 7*day)
			}
			if (when.Subject == condition.UsedGPUCount || when.Subject == condition.NodesDrained) && rapid.Bool().Draw(t, "by share") {
				when.Count, when.Share = 0, &condition.Share{Millionths: rapid.IntRange(1, 999_999).Draw(t, "share"), Strict: rapid.Bool().Draw(t, "strict")}
			}
			if !when.AboutJobs() {
				when.Nodes = hosts.Draw(t, "nodes")
			}
		}
		if when.AboutJobs() {
			when.Account = place.Draw(t, "account")
		}
		drawFilter(t, &when, name, place)
		if when.Subject == condition.NodesDrained {
			when.Ignore = rapid.SliceOf(rapid.SampledFrom([]string{"reboot", "on lab", `say "x"`, ">= 3"})).Draw(t, "ignore")
		}
		again, err := condition.Parse(when.String())
		if diff := cmp.Diff(when, again, cmpopts.EquateEmpty(), sameSubject); err != nil || diff != "" {
			t.Fatalf("%s: %v\n%s", when, err, diff)
		}
	})
}

func drawFilter(t *rapid.T, when *condition.Condition, name, place *rapid.Generator[string]) {
	filter, gpuType := &when.Filter, when.GPUType
	switch when.Subject {
	case condition.RequestFits:
		filter, gpuType = &when.Want.Filter, when.Want.GPUType
		if rapid.Bool().Draw(t, "spread") {
			when.Want.TotalGPUs, when.Want.GPUs = when.Want.GPUs, 0
		}
	case condition.FreeGPUCount, condition.StrandedGPUCount:
	default:
		return
	}
	given := func(name string) bool { return name != "" }
	if gpuType != "" {
		filter.OrTypes = rapid.SliceOfN(name.Filter(given), 0, 2).Draw(t, "or")
	}
	filter.GPUMemory = slurmstate.MiB(rapid.SampledFrom([]int{0, 500, 40 << 10}).Draw(t, "vram"))
	filter.Except = rapid.SliceOfN(rapid.OneOf(place.Filter(given), rapid.SampledFrom([]string{"hop[01,03]", "c-[1-2]", "or", "and", "vram"})), 0, 3).Draw(t, "except")
	filter.ExceptPartitions = rapid.SliceOfN(place.Filter(given), 0, 2).Draw(t, "except partitions")
}

func TestUnlabelledSizesInRulesAreRAM(t *testing.T) {
	for text, want := range map[string]string{
		"fit 1 t4 80gb":                       "fit 1 t4 80G",
		"fit 1 gpu with 40gb":                 "fit 1 gpu 40G",
		"fit 1 gpu mem 40G":                   "fit 1 gpu 40G",
		"fit 1 gpu 40gb vram 64gb":            "fit 1 gpu 40G vram 64G",
		"fit 2 a100 or h100 except hop01":     "fit 2 a100 or h100 except hop01",
		"fit 6 gpus any nodes":                "fit --gpus=6",
		"free gpus 80G vram except t4 >= 2":   "free gpus 80G vram >= 2 except t4",
		"free gpus >= 2 except partition gpu": "free gpus >= 2 except partition gpu",
		"fit 1 gpu in vram":                   `fit 1 gpu in "vram"`,
	} {
		if when, err := condition.Parse(text); err != nil || when.String() != want {
			t.Errorf("%q is read as %v (%v); want %q", text, when, err, want)
		}
	}
}

func TestWordsThatAreNotExactlyOneConditionAreNamed(t *testing.T) {
	for text, named := range map[string]string{
		"down in short": "not about nodes", "partition down": "Which", "cluster down": "cluster", "all nodes down": "all",
		"all gpus free": "all", "nodes dwon": "dwon", "free gpsu >= 2 a100": "a100", "bananas": "bananas", "load > 5": "load",
		"free gpus = 4": "= 4", "free gpus != 0": "!=", "free gpus > -1": "-1", "pending time > 5": "time", "queue limit": "limit",
		"pending jobs > 5 on node hop01": "node", "nodes down or drained": "or",
		"failed jobs >= 3": "within", "last job pending": "last", "maintenance status": "status", "nodes down for 10m": "10m",
		"nodes down > 101%": "over 100", "nodes down > 100%": "never", "used gpus >= 0%": "always", "used gpus < 0%": "never", "used gpus > 12,5%": "12.5",
		"free gpus < 10%": "take a share", "pending jobs > 5%": "take a share", "used gpus > x%": "share", "used gpus > -5%": "-5", "used cpus > 4": "cpus",
		"nodes down account physics": "only a condition about jobs", "free gpus >= 2 account physics": "about jobs", "used gpus > 2 account physics": "about jobs",
		"maintenance account physics": "about jobs", "partition short down account physics": "about jobs", "pending jobs > 5 account": "Which account",
		"failed jobs >= 3 within 8d": "7 days", "cancelled jobs >= 3 within 1h": "cancelled", "stuck jobs > 4h": "whole number", "used gpus > 5% 7%": "share",
		"nodes not drained": "not", "free gpus >= 4 in cpu,gpu": "both cpu and gpu", "free gpus in gpu,short": "both gpu and short",
		"free gpus with 80gb >= 1": "80gb", "free gpus vram >= 1": "How much", "free cpus >= 2 except hop01": "except", "fit 2 gpus except t4 8h": "8h",
		"fit 2 a100 or 4 h100": "one number", "fit 2 gpus or 8 cpus": "one number", "fit 2 gpus or a100": "between types", "fit 1 gpu vram": "How much", "fit 2 gpus except": "Except what",
		"nodes drained except in gpu": "in gpu", "nodes down ignoring node hop02": "node hop02", "nodes down except partition gpu": "partition gpu",
	} {
		if when, err := condition.Parse(text); err == nil || !strings.Contains(err.Error(), named) {
			t.Errorf("%q gives %+v and the error %v; want one that names %q", text, when, err, named)
		}
	}
}

func TestANameAfterItsLabelMayBeAnyWord(t *testing.T) {
	for _, name := range strings.Fields("spare all gpu free it a down nodes wasted 2024 8h def-smith_cpu") {
		if when, err := condition.Parse("partition " + name + " down"); err != nil || when.Subject != condition.PartitionDown || when.Partition != name {
			t.Errorf("partition %s is read as %+v (%v)", name, when, err)
		}
		if when, err := condition.Parse("pending jobs account " + name + " > 5"); err != nil || when.Count != 6 || when.Account != name {
			t.Errorf("account %s is read as %+v (%v)", name, when, err)
		}
	}
}

func TestPhrasesToIgnore(t *testing.T) {
	for text, want := range map[string]string{
		"nodes drained ignoring reboot, fw update":             `nodes drained >= 1 ignoring "reboot" "fw update"`,
		"nodes down ignoring not responding,in repair and bug": `nodes down >= 1 ignoring "not responding" "in repair" "bug"`,
		`nodes down ignoring "a, b" out of memory in gpu >= 2`: `nodes down >= 2 in gpu ignoring "a, b" "out of memory"`,
		"nodes drained ignoring account expired":               `nodes drained >= 1 ignoring "account expired"`,
		"nodes drained except maintenance, 2 on lab":           `nodes drained >= 1 on lab ignoring "maintenance" "2"`,
	} {
		if when, err := condition.Parse(text); err != nil || when.String() != want {
			t.Errorf("%q is read as %+v (%v)", text, when, err)
		}
	}
}
