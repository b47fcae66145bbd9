package config

import (
	"testing"

	"slurmbot/slurmstate"
)

func TestGPUMemoryKeepsTheSitesNames(t *testing.T) {
	isolate(t)
	want := map[string]slurmstate.MiB{"a100": 81920, "1g.10gb": 9728, "3090": 24576}
	expect(t, mustLoad(t, "clusters: [{gpu_memory: {A100: 80G, 1g.10gb: 9.5 GiB, 3090: 24576M}}]").Clusters[0].GPUMemory, want)
	t.Setenv("SLURMBOT_CLUSTERS_0_GPU_MEMORY", "a100: 80gb, 1g.10gb=9728M, 3090:24G")
	expect(t, mustLoad(t, "clusters: [{gpu_memory: {t4: 16G}}]").Clusters[0].GPUMemory, want)
}
