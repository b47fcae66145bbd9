package setup

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

//go:embed config.yaml.tmpl
var configTemplate string

// plainName is a name that needs no quoting in a condition, a config or a chat command.
var plainName = regexp.MustCompile(`^\w[\w.-]*$`)

// A draft is what goes into the config. Without To, the alert and the summary are written as comments.
type draft struct {
	Cluster    config.Cluster
	Restricted []string
	Alert      exampleAlert
	Slack      *config.Slack
	Discord    *config.Discord
	To         []string
	// ForService is set for the system service's config, which names its store so that every subcommand finds it.
	ForService bool
	// CanImport is set where sacct can be asked for past jobs.
	CanImport bool
}

type exampleAlert struct{ Name, When, About string }

// newDraft takes a nil snapshot for a cluster that could not be read.
func newDraft(cluster config.Cluster, snapshot *slurmstate.Snapshot) draft {
	d := draft{Cluster: cluster, Alert: exampleAlert{"nodes-down", "nodes down", "Says when nodes go down."}}
	if snapshot == nil {
		return d
	}
	d.CanImport = snapshot.HasAccounting && snapshot.Live && cluster.REST == nil
	if plainName.MatchString(snapshot.Cluster) {
		d.Cluster.Name = snapshot.Cluster
	}
	for _, name := range snapshot.PartitionNames() {
		if p := snapshot.Partition(name); p != nil && (p.RootOnly || len(p.AllowGroups)+len(p.AllowAccounts)+len(p.AllowQOS) > 0) {
			d.Restricted = append(d.Restricted, name)
		}
	}
	if alert, ok := gpuAlert(snapshot); ok {
		d.Alert = alert
	}
	return d
}

// gpuAlert waits for a node's worth of the commonest GPU that anyone may use.
func gpuAlert(snapshot *slurmstate.Snapshot) (exampleAlert, bool) {
	total, onOneNode := map[string]int{}, map[string]int{}
	for _, node := range snapshot.Availability("") {
		for _, gpus := range node.GPUs {
			if !node.Restricted && gpus.Total > 0 && !slurmstate.IsMIG(gpus.Type) && (gpus.Type == "" || plainName.MatchString(gpus.Type)) {
				total[gpus.Type] += gpus.Total
				onOneNode[gpus.Type] = max(onOneNode[gpus.Type], gpus.Total)
			}
		}
	}
	if len(total) == 0 {
		return exampleAlert{}, false
	}
	commonest := slices.MaxFunc(slices.Sorted(maps.Keys(total)), func(a, b string) int { return cmp.Compare(total[a], total[b]) })
	name, count := cmp.Or(commonest, "gpu"), onOneNode[commonest]
	return exampleAlert{
		Name:  name + "-free",
		When:  condition.Condition{Subject: condition.FreeGPUCount, GPUType: commonest, Count: count}.String(),
		About: fmt.Sprintf("Says when a node's worth of %s is free. `slurmbot ask help watch` shows other conditions.", cmp.Or(commonest, "GPUs")),
	}, true
}

func (d draft) write(out io.Writer) error {
	list := func(values []string) string {
		quoted := make([]string, len(values))
		for i, value := range values {
			quoted[i] = strconv.Quote(value)
		}
		return "[" + strings.Join(quoted, ", ") + "]"
	}
	layout, err := template.New("config").Funcs(template.FuncMap{"quote": strconv.Quote, "list": list}).Parse(configTemplate)
	if err != nil {
		return err
	}
	return layout.Execute(out, d)
}

func describe(snapshot *slurmstate.Snapshot) string {
	gpus := 0
	for _, node := range snapshot.Nodes {
		for _, typed := range node.GPUs {
			gpus += typed.Total
		}
	}
	return chat.Textf("Found the cluster %s, with %s and %s.",
		snapshot.Cluster, chat.Count(len(snapshot.Nodes), "node"), chat.Count(gpus, "GPU")).Plain(chat.Clock{})
}
