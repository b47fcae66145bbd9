package gres

import (
	"fmt"
	"strings"
	"testing"

	"slurmbot/slurmstate"
)

func figure[T comparable](o slurmstate.Optional[T]) string {
	if !o.Known {
		return "?"
	}
	return fmt.Sprintf("%d", any(o.Value))
}

// describeNode writes GPUs as type=used/total(shared) and the rest as name:type=used/total,free.
func describeNode(n Node) string {
	gpus, others := n.Resources()
	var parts []string
	for _, g := range gpus {
		parts = append(parts, fmt.Sprintf("%s=%s/%d(%d)", g.Type, figure(g.Used), g.Total, g.Shared))
	}
	for _, o := range others {
		parts = append(parts, fmt.Sprintf("%s:%s=%s/%d,%s", o.Name, o.Type, figure(o.Used), o.Total, figure(o.Free)))
	}
	return strings.Join(parts, " ")
}

func printed(gres, used string) Node { return Node{Gres: gres, Used: used, UsedPrinted: true} }

func TestNodeResources(t *testing.T) {
	tests := map[string]struct {
		node Node
		want string
	}{
		"none":                 {printed("(null)", "gpu:0,shard:0"), ""},
		"untyped":              {printed("gpu:6(S:0-1)", "gpu:(null):2(IDX:1,4)"), "=2/6(0)"},
		"comma in sockets":     {Node{Gres: "gpu:2(S:1,5)"}, "=?/2(0)"},
		"two types":            {printed("gpu:t4:1,gpu:l40:3", "gpu:l40:1(IDX:2),gpu:t4:1(IDX:0)"), "t4=1/1(0) l40=1/3(0)"},
		"all-digit type":       {printed("gpu:3090:5", "gpu:3090:2(IDX:0-1)"), "3090=2/5(0)"},
		"MIG":                  {printed("gpu:1g.10gb:21(S:0)", "gpu:1g.10gb:1(IDX:3)"), "1g.10gb=1/21(0)"},
		"type for each socket": {printed("gpu:a100:2(S:0),gpu:a100:2(S:1)", "gpu:a100:3(IDX:0-2)"), "a100=3/4(0)"},
		"count missing":        {printed("gpu:k80", "gpu:0"), "k80=0/1(0)"},
		"type only in use":     {printed("gpu:4", "gpu:v100:1(IDX:0),gpu:t4:1(IDX:3)"), "=2/4(0)"},
		"untyped use, 2 types": {printed("gpu:a:2,gpu:b:2", "gpu:1"), "a=?/2(0) b=?/2(0)"},
		"untyped use, all":     {printed("gpu:a:2,gpu:b:2", "gpu:4"), "a=2/2(0) b=2/2(0)"},
		"not GPUs":             {printed("gpfs:1,a40:2", "gpfs:0,a40:1"), "gpfs:=0/1,1 a40:=1/2,1"},
		"suffix":               {printed("tmp:1860G", "tmp:786432000"), "tmp:=786432000/1997159792640,1996373360640"},
		"no_consume":           {printed("nsight:no_consume:1,gpu:a:no_consume:2", "nsight:0"), "a=0/2(0) nsight:=0/1,1"},

		"absent":        {Node{Gres: "gpu:l40:4", Idle: true, CfgTRES: "cpu=32,mem=64G"}, "l40=?/4(0)"},
		"null and busy": {printed("gpu:4", "(null)"), "=?/4(0)"},
		"null and idle": {Node{Gres: "gpu:4", Used: "(null)", UsedPrinted: true, Idle: true}, "=0/4(0)"},
		"TRES":          {Node{Gres: "gpu:l40:4", CfgTRES: "gres/gpu=4", AllocTRES: "cpu=1,gres/gpu=3"}, "l40=3/4(0)"},
		"TRES, unused":  {Node{Gres: "gpu:l40:4", CfgTRES: "gres/gpu=4"}, "l40=0/4(0)"},
		"gpumem":        {Node{Gres: "gpu:4", CfgTRES: "gres/gpumem=4"}, "=?/4(0)"},
		"typed TRES": {
			Node{Gres: "gpu:a:2,gpu:b:2", CfgTRES: "gres/gpu=4,gres/gpu:a=2", AllocTRES: "gres/gpu=3,gres/gpu:a=2"},
			"a=2/2(0) b=?/2(0)",
		},
		"TRES without shards": {Node{Gres: "gpu:2,shard:8", CfgTRES: "gres/gpu=2"}, "=?/2(0) shard:=?/8,?"},

		"shards": {
			printed("gpu:a100:2,shard:a100:8", "gpu:a100:0(IDX:N/A),shard:a100:3(3/4,0/4)"),
			"a100=1/2(1) shard:a100=3/8,5",
		},
		"shards under whole GPUs": {
			printed("gpu:a40:2,shard:a40:400", "gpu:a40:2(IDX:0-1),shard:a40:0(0/200,0/200)"),
			"a40=2/2(0) shard:a40=0/400,0",
		},
		"shards under a whole GPU in 26.05": {
			printed("gpu:a100:2,shard:a100:8", "gpu:a100:1(IDX:1),shard:a100:2(2/4,-/4)"),
			"a100=2/2(1) shard:a100=2/8,2",
		},
		"GPU without shards": {
			printed("gpu:a40:3,shard:a40:1K", "gpu:a40:1(IDX:0),shard:a40:4(0/0,4/512,0/512)"),
			"a40=2/3(1) shard:a40=4/1024,1020",
		},
		"shards on one of two types": {
			printed("gpu:t4:1,gpu:a:2,shard:a:8", "gpu:t4:0(IDX:N/A),gpu:a:1(IDX:2),shard:a:1(1/4,0/4)"),
			"t4=0/1(0) a=2/2(1) shard:a=1/8,3",
		},
		"MPS up to 23.02": {
			printed("gpu:a100:2,mps:a100:200", "gpu:a100:0(IDX:N/A),mps:a100:1(IDX:0)"),
			"a100=1/2(1) mps:a100=?/200,?",
		},
		"idle shards up to 23.02": {
			printed("gpu:a:2,shard:a:8", "gpu:a:1(IDX:1),shard:a:0(IDX:N/A)"),
			"a=1/2(0) shard:a=0/8,4",
		},
		"shards without devices": {printed("gpu:2,shard:8", "gpu:0,shard:3"), "=?/2(0) shard:=3/8,5"},
	}
	for name, test := range tests {
		if got := describeNode(test.node); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestHeld(t *testing.T) {
	cut := "gpu:40(IDX:0,2,4,6,8,10,12,14,16,18,20,22,24,26,28,30,32,34,36,38,40,42,44,4)"
	for list, want := range map[string]string{
		"":                                      "",
		"(null)":                                "",
		"gpu(IDX:)":                             "",
		"gpu(IDX:0,2)":                          "=2[0,2]",
		"gpu:v100(IDX:0)":                       "v100=1[0]",
		"gpu:3090(IDX:0)":                       "3090=1[0]",
		"gpu:3090:2(IDX:0-1)":                   "3090=2[0-1]",
		"gpu:1(IDX:3)":                          "=1[3]",
		"gpu:(null):2(IDX:1,4)":                 "=2[1,4]",
		"gpu:a100:1(IDX:0),gpu:t4:1(IDX:2)":     "a100=1[0] t4=1[2]",
		"gpu(CNT:2)":                            "=2[]",
		"gpu:0(IDX:)":                           "",
		cut:                                     "=40[]",
		"gpu:l40:3(IDX:0-2),tmp(CNT:262144000)": "l40=3[0-2] tmp:=262144000[]",
		"shard:3(IDX:0)":                        "shard:=3[0]",
		"shard:a40:2(0/4,2/4)":                  "shard:a40=2[1]",
		"mps(IDX:1)":                            "mps:=?[1]",
	} {
		gpus, others := Held(list)
		var parts []string
		for _, g := range gpus {
			parts = append(parts, fmt.Sprintf("%s=%d[%s]", g.Type, g.Count, g.Indices))
		}
		for _, o := range others {
			parts = append(parts, fmt.Sprintf("%s:%s=%s[%s]", o.Name, o.Type, figure(o.Count), o.Indices))
		}
		if got := strings.Join(parts, " "); got != want {
			t.Errorf("Held(%q) = %q, want %q", list, got, want)
		}
	}
}

func TestRequestedGPUs(t *testing.T) {
	for request, want := range map[Request]string{
		{PerNode: "gpu:2", Nodes: 3}:                           "[{ 6}]",
		{PerNode: "gres:gpu:2"}:                                "[{ 2}]",
		{PerNode: "gres/gpu:2"}:                                "[{ 2}]",
		{PerNode: "gres:gpu"}:                                  "[{ 1}]",
		{PerNode: "gpu:l40"}:                                   "[{l40 1}]",
		{PerNode: "gres/gpu:2,gres/gpu:2"}:                     "[{ 2}]",
		{PerNode: "gres/gpu:a100:1,gres/gpu:t4:1"}:             "[{a100 1} {t4 1}]",
		{PerNode: "gres/shard:3,gres/gpumem:4"}:                "[]",
		{PerJob: "gres/gpu:3", PerNode: "N/A", Nodes: 2}:       "[{ 3}]",
		{PerSocket: "gres/gpu:2", Nodes: 2, SocketsPerNode: 2}: "[{ 8}]",
		{PerTask: "cpu=4,gres/gpu:h100=2", Tasks: 3}:           "[{h100 6}]",
	} {
		if got := fmt.Sprint(request.GPUs()); got != want {
			t.Errorf("%+v asks for %s, want %s", request, got, want)
		}
	}
}

func TestSize(t *testing.T) {
	for tres, want := range map[string]string{
		"(null)":                                  "0 0 ? []",
		"cpu=2,gres/gpu:l40=2":                    "0 2 ? [{l40 2}]",
		"cpu=1.50K,mem=2T":                        "0 1536 2097152 []",
		"mem=1770000000M,node=9":                  "9 0 1770000000 []",
		"gres/gpu=2,gres/gpu:l40=2,gres/gpumem=0": "0 0 ? [{l40 2}]",
		"mem=62.50G,gres/gpu=3,gres/gpu:l40=2":    "0 0 64000 [{l40 2} { 1}]",
	} {
		s := Size(tres)
		if got := fmt.Sprint(s.Nodes, s.CPUs, " "+figure(s.Memory)+" ", s.GPUs); got != want {
			t.Errorf("Size(%q) = %q, want %q", tres, got, want)
		}
	}
}

func FuzzGRES(f *testing.F) {
	f.Add("gpu:a100:2(S:0),shard:a100:8", "gpu:a100:1(IDX:1),shard:a100:3(3/4,0/4)", "cpu=1,mem=1.5G,gres/gpu=2")
	f.Add("gpu:4,mps:1K,x:no_consume:1", "gpu:(null):1(IDX:0),mps:1(IDX:2),x(CNT:4)", "gres/gpu:a=1")
	f.Fuzz(func(t *testing.T, gres, used, tres string) {
		gpus, others := Node{Gres: gres, Used: used, UsedPrinted: true, CfgTRES: tres, AllocTRES: tres}.Resources()
		for _, g := range gpus {
			if g.Total <= 0 || g.Shared < 0 || g.Used.Value < g.Shared || g.Used.Value > g.Total {
				t.Errorf("impossible GPUs: %+v", g)
			}
		}
		for _, o := range others {
			if o.Used.Value < 0 || o.Free.Value < 0 || o.Used.Value+o.Free.Value > o.Total {
				t.Errorf("impossible stock: %+v", o)
			}
		}
		held, _ := Held(used)
		counts := append(TotalHeld([]slurmstate.Share{{GPUs: held}}), Size(tres).GPUs...)
		for _, c := range append(counts, Request{PerNode: gres, Nodes: 2}.GPUs()...) {
			if c.Count < 0 {
				t.Errorf("negative count: %+v", c)
			}
		}
	})
}

// Slurm 24.11 and 26.05 print CPUs/Task=1 for both, and TresPerTask=cpu=1 only after -c 1.
func TestOneCPUForEachTaskIsToldFromNone(t *testing.T) {
	for perTask, want := range map[string]int{"": 0, "cpu=1": 1} {
		if got := (Layout{Request: Request{PerTask: perTask}, CPUsPerTask: 1}).Want().CPUsPerTask; got != want {
			t.Errorf("TresPerTask=%s: got %d, want %d", perTask, got, want)
		}
	}
}

// The record is 24.11's, of -N1 -n4 --gpus-per-task=v100:1 under DefCpuPerGPU=6.
func TestGPUsForEachTaskOnOneNode(t *testing.T) {
	layout := Layout{Request: Request{PerTask: "gres/gpu:v100=1", Nodes: 1, Tasks: 4}, MaxNodes: 1, CPUsPerTask: 6, CPUsPerGPU: "gpu:6"}
	if want := layout.Want(); want == nil || want.GPUs != 4 || want.GPUType != "v100" || want.CPUsPerGPU != 6 {
		t.Errorf("got %+v, want 4 v100 with 6 CPUs each", want)
	}
}
