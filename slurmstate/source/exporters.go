package source

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/prometheus/common/model"

	"slurmbot/slurmstate"
)

// exporter says how one kind of GPU exporter names things.
type exporter struct {
	name string
	// use is the metric by which it is recognised, and percent turns its values into percent.
	use     string
	percent float64
	// used and total are metrics of memory, of which mib makes MiB. Without total, it is used, free and reserved together.
	used, total, free, reserved string
	mib                         float64
	// Of hosts, the first label that a series has names its machine.
	hosts              []model.LabelName
	index, device, job model.LabelName
	// info is the metric that has the index, where the others have only the device.
	info string
	// jobIDs is a metric whose values are jobs' numbers.
	jobIDs string
}

const (
	sliceLabel   model.LabelName = "GPU_I_ID"
	clusterLabel model.LabelName = "cluster"
)

var exporters = []exporter{
	{
		name: "dcgm-exporter", use: "DCGM_FI_DEV_GPU_UTIL", percent: 1,
		used: "DCGM_FI_DEV_FB_USED", free: "DCGM_FI_DEV_FB_FREE", reserved: "DCGM_FI_DEV_FB_RESERVED", mib: 1,
		hosts: []model.LabelName{"Hostname", "hostname", "instance"}, index: "gpu", device: "UUID", job: "hpc_job",
	},
	{
		name: "nvidia_gpu_exporter", use: "nvidia_smi_utilization_gpu_ratio", percent: 100,
		used: "nvidia_smi_memory_used_bytes", total: "nvidia_smi_memory_total_bytes", mib: 1.0 / (1 << 20),
		hosts: []model.LabelName{"instance"}, index: "index", device: "uuid", info: "nvidia_smi_gpu_info",
	},
	{
		name: "Jobstats' exporter", use: "nvidia_gpu_duty_cycle", percent: 1,
		used: "nvidia_gpu_memory_used_bytes", total: "nvidia_gpu_memory_total_bytes", mib: 1.0 / (1 << 20),
		hosts: []model.LabelName{"instance"}, index: "minor_number", device: "uuid", job: "jobid", jobIDs: "nvidia_gpu_jobId",
	},
	amdExporter(""), amdExporter("amd_"),
}

// amdExporter's MB are 2^20 bytes.
func amdExporter(prefix string) exporter {
	return exporter{
		name: "AMD's device-metrics-exporter", use: prefix + "gpu_gfx_activity", percent: 1,
		used: prefix + "gpu_used_vram", total: prefix + "gpu_total_vram", mib: 1,
		hosts: []model.LabelName{"hostname", "instance"}, index: "gpu_id", device: "serial_number", job: "job_id",
	}
}

// highest keeps of an expression's series only the labels that are read.
func (x exporter) highest(expression string) string {
	var labels []string
	for _, label := range append([]model.LabelName{x.index, x.device, x.job, sliceLabel, clusterLabel}, x.hosts...) {
		if label != "" {
			labels = append(labels, string(label))
		}
	}
	return "max by (" + strings.Join(labels, ", ") + ") (" + expression + ")"
}

// size is the expression for all of a GPU's memory.
func (x exporter) size(selector string) string {
	if x.total != "" {
		return x.total + selector
	}
	usable := x.used + selector + " + " + x.free + selector
	return usable + " + " + x.reserved + selector + " or " + usable
}

// hostOf is the machine that a series is from.
func (x exporter) hostOf(labels model.Metric) slurmstate.ExportedHost {
	for _, label := range x.hosts {
		if value := labels[label]; value != "" {
			return slurmstate.ExportedHost{Exporter: x.name, Label: string(label), Value: string(value)}
		}
	}
	return slurmstate.ExportedHost{Exporter: x.name, Label: string(x.hosts[0])}
}

// series reads the labels. indices gives each device's index, for the series that lack it.
func (x exporter) series(labels model.Metric, indices map[device]model.LabelValue) (_ slurmstate.GPUSeries, ok bool) {
	host, id := x.hostOf(labels), string(labels[x.device])
	index, err := strconv.ParseUint(string(cmp.Or(labels[x.index], indices[device{host, id}])), 10, 16)
	return slurmstate.GPUSeries{
		Host: host, Index: int(index), Device: id, Cluster: string(labels[clusterLabel]), Job: string(labels[x.job]),
		Split: labels[sliceLabel] != "" || strings.HasPrefix(strings.ToUpper(id), "MIG-"),
	}, err == nil
}

type device struct {
	host slurmstate.ExportedHost
	id   string
}
