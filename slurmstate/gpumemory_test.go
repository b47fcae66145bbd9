package slurmstate_test

import (
	"strings"
	"testing"

	"slurmbot/slurmstate"
)

// The nodes are made up. The sizes are the vendors'.
func TestGPUSize(t *testing.T) {
	site := map[string]slurmstate.MiB{"a30": 20 << 10, "big": 64 << 10, "big_x": 70 << 10, "2g.10gb": 9 << 10}
	for _, c := range []struct {
		types, features string // the first type is asked about
		least, most     slurmstate.MiB
	}{
		{"a100_80gb", "", 80, 80}, {"nvidia_a100-sxm4-40gb", "", 40, 40}, {"A100-80G", "", 80, 80}, {"a100_80", "", 80, 80},
		{"a10080gb", "", 80, 80}, {"3g.20gb", "a100_40gb", 20, 20}, {"nvidia_a100_80gb_pcie_1g.10gb", "", 10, 10},
		{"nvidia_h100_80gb_hbm3", "", 80, 80}, {"a100_80gb", "vram40", 80, 80},
		{"a100_3g_20gb", "", 20, 20}, {"a100_1g5gb", "", 5, 5}, {"a100_3g", "a100_80gb", 0, 0}, {"a100-mig", "vram80", 0, 0},
		{"t4", "", 16, 16}, {"tesla_t4", "", 16, 16}, {"a40", "", 48, 48}, {"l40s", "", 48, 48}, {"RTX3090", "", 24, 24},
		{"nvidia_geforce_rtx_2080_ti", "", 11, 11}, {"nvidia_rtx_a6000", "", 48, 48}, {"rtx_6000_ada", "", 48, 48}, {"a10g", "", 24, 24},
		{"a100", "", 40, 80}, {"v100", "", 16, 32}, {"h100", "", 80, 96}, {"p100", "", 12, 16}, {"tesla", "", 0, 0}, {"", "", 0, 0},
		{"a100", "a100_80gb", 80, 80}, {"a100", "ib vram80", 80, 80}, {"a100", "gpu80gb", 80, 80}, {"v100", "gpu_mem:32GB", 32, 32},
		{"", "GPU_MEM:24GB", 24, 24}, {"v100", "v100 v100-32g", 32, 32}, {"", "a40", 48, 48}, {"", "GPU_SKU:V100_SXM2", 16, 32},
		{"a100", "mem256g", 40, 80}, {"a100", "80gb", 40, 80}, {"", "mem64g 32gb gpu4 ram48gb", 0, 0}, {"v100", "v100-256g", 16, 32},
		{"v100", "v100_mem32g", 16, 32}, {"", "rack_a40", 0, 0}, {"", "a40 t4", 0, 0}, {"a100", "vram40 vram80", 40, 80},
		{"a100,t4", "vram80", 40, 80}, {"a100,t4", "a100_80gb", 80, 80}, {"t4,a100", "a100_80gb", 16, 16}, {"v100", "a100_40gb", 16, 32},
		{"nvidia_a30_24gb", "vram24", 20, 20}, {"big_x_y", "", 70, 70}, {"", "big", 64, 64}, {"2g.10gb", "", 9, 9}, {"a30_1g.6gb", "", 6, 6},
	} {
		node := slurmstate.Node{Name: "n1", Features: strings.Fields(c.features)}
		for gpuType := range strings.SplitSeq(c.types, ",") {
			node.GPUs = append(node.GPUs, slurmstate.NodeGPUs{Type: gpuType, Total: 1})
		}
		s := slurmstate.NewSnapshot(slurmstate.Contents{Nodes: []slurmstate.Node{node}, Site: slurmstate.Site{GPUMemory: site}})
		if got, want := s.GPUSize(&node, node.GPUs[0].Type), (slurmstate.GPUSize{Least: c.least << 10, Most: c.most << 10}); got != want {
			t.Errorf("type %q with features %q has %v; want %v", c.types, c.features, got, want)
		}
		if got := s.GPUMemory(&node, node.GPUs[0].Type); got.Known != (c.least > 0 && c.least == c.most) {
			t.Errorf("the memory of type %q with features %q is %v", c.types, c.features, got)
		}
	}
}
