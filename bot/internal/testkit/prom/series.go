package prom

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"
)

// Exporter is a kind of GPU exporter.
type Exporter string

// The exporters, and the other spellings that three of them have.
const (
	DCGM          Exporter = "dcgm"
	DCGMLowerCase Exporter = "dcgm-hostname"
	NvidiaSMI     Exporter = "nvidia-smi"
	Jobstats      Exporter = "jobstats"
	JobstatsValue Exporter = "jobstats-value"
	AMD           Exporter = "amd"
	AMDPrefixed   Exporter = "amd-prefixed"
)

// Exporters lists them all.
func Exporters() []Exporter {
	return []Exporter{DCGM, DCGMLowerCase, NvidiaSMI, Jobstats, JobstatsValue, AMD, AMDPrefixed}
}

// Use gives the sample of some time ago, in percent, or NoSample.
type Use func(ago time.Duration) float64

// NoSample is a scrape that failed.
const NoSample = -1e9

// Always is a GPU that never changes.
func Always(percent float64) Use { return func(time.Duration) float64 { return percent } }

// Except has another figure from one time ago until a later one.
func (u Use) Except(from, until time.Duration, percent float64) Use {
	return func(ago time.Duration) float64 {
		if ago <= from && ago >= until {
			return percent
		}
		return u(ago)
	}
}

// GPU is one made-up GPU's series.
type GPU struct {
	Host  string
	Index int
	Use   Use
	// SizeMiB defaults to 32G.
	UsedMiB, SizeMiB float64
	// Job is the job that the exporter names, UUID replaces the usual one, and Labels adds to the rest, as `a="b",`.
	Job, UUID, Labels string
}

// Scrapes is when samples were taken: from Back before Now until Ahead after it.
type Scrapes struct {
	Now                time.Time
	Back, Ahead, Every time.Duration
}

// Write writes the GPUs as the exporter would have, with the label scene. Memory has only the last ten minutes.
func (s Scrapes) Write(out io.Writer, x Exporter, scene string, gpus []GPU) {
	for _, g := range gpus {
		uuid, size := cmp.Or(g.UUID, fmt.Sprintf("%x-%d", g.Host, g.Index)), cmp.Or(g.SizeMiB, 32<<10)
		labels := fmt.Sprintf(`%smade_up="true",scene=%q,`, g.Labels, scene)
		write := func(metric string, back time.Duration, value func(percent float64) float64) {
			for ago := min(back, s.Back).Truncate(s.Every); ago >= -s.Ahead; ago -= s.Every {
				if percent := g.Use(ago); percent != NoSample {
					fmt.Fprintf(out, "%s{%s} %g %d\n", metric, labels, value(percent), s.Now.Add(-ago).Unix())
				}
			}
		}
		use := func(metric string, scale float64) {
			write(metric, s.Back, func(percent float64) float64 { return percent * scale })
		}
		steady := func(metric string, value float64) {
			write(metric, 10*time.Minute, func(float64) float64 { return value })
		}
		switch x {
		case DCGM, DCGMLowerCase:
			labels += fmt.Sprintf(`%s=%q,instance="10.0.0.1:9400",gpu="%d",UUID="GPU-%s",hpc_job=%q`,
				map[Exporter]string{DCGM: "Hostname", DCGMLowerCase: "hostname"}[x], g.Host, g.Index, uuid, g.Job)
			use("DCGM_FI_DEV_GPU_UTIL", 1)
			steady("DCGM_FI_DEV_FB_USED", g.UsedMiB)
			steady("DCGM_FI_DEV_FB_FREE", size-g.UsedMiB-500)
			if x == DCGMLowerCase {
				steady("DCGM_FI_DEV_FB_RESERVED", 500)
			}
		case NvidiaSMI:
			labels += fmt.Sprintf(`instance="%s:9835",uuid=%q`, g.Host, uuid)
			use("nvidia_smi_utilization_gpu_ratio", 0.01)
			steady("nvidia_smi_memory_used_bytes", g.UsedMiB*(1<<20))
			steady("nvidia_smi_memory_total_bytes", size*(1<<20))
			labels += fmt.Sprintf(`,index="%d"`, g.Index)
			write("nvidia_smi_gpu_info", s.Back, func(float64) float64 { return 1 })
		case Jobstats, JobstatsValue:
			labels += fmt.Sprintf(`instance="%s:9445",minor_number="%d",uuid="GPU-%s"`, g.Host, g.Index, uuid)
			if number, _ := strconv.ParseFloat(g.Job, 64); x == JobstatsValue {
				steady("nvidia_gpu_jobId", number)
			} else {
				labels += fmt.Sprintf(`,jobid=%q`, cmp.Or(g.Job, "0"))
			}
			use("nvidia_gpu_duty_cycle", 1)
			steady("nvidia_gpu_memory_used_bytes", g.UsedMiB*(1<<20))
			steady("nvidia_gpu_memory_total_bytes", size*(1<<20))
		case AMD, AMDPrefixed:
			prefix := map[Exporter]string{AMDPrefixed: "amd_"}[x]
			labels += fmt.Sprintf(`hostname=%q,gpu_id="%d",serial_number=%q,job_id=%q`, g.Host, g.Index, uuid, g.Job)
			use(prefix+"gpu_gfx_activity", 1)
			steady(prefix+"gpu_used_vram", g.UsedMiB)
			steady(prefix+"gpu_total_vram", size)
		}
	}
}

// Node has a GPU for each use, and then idle ones up to the count.
func Node(host string, count int, uses ...Use) []GPU {
	gpus := make([]GPU, count)
	for i := range gpus {
		if gpus[i] = (GPU{Host: host, Index: i, Use: Always(0)}); i < len(uses) {
			gpus[i].Use = uses[i]
		}
	}
	return gpus
}

// Workload goes with the lab's standard workload. Alice's job 61 works on junogpu001 and leaves junogpu002 idle, bob's
// job 66 has parked its GPU, and GPU 2 of hop03 works for nobody. The a100s of mixed01 have 80G, and those of share01 40G.
func Workload() (gpus []GPU) {
	busy, idle := Always(94), Always(0)
	gpus = slices.Concat(
		Node("junogpu001", 8, busy, busy, busy, busy), Node("junogpu002.example.org", 8, idle, idle, idle, idle, busy),
		Node("mixed01", 4, busy, idle, busy), Node("share01", 2), Node("plain01", 4), Node("HOP01", 4, busy), Node("hop03", 4, idle, idle, busy))
	for i := range gpus {
		g := &gpus[i]
		switch g.Host {
		case "mixed01":
			g.SizeMiB = []float64{81559, 15360}[g.Index/2]
		case "share01":
			g.SizeMiB = 40960
		}
		if g.Use(0) > 0 || g.Host == "plain01" && g.Index == 0 {
			g.UsedMiB = 12 << 10
		}
	}
	return gpus
}
