package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/alert"
	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/summary"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

const unchecked = "was not compared with the cluster, which could not be read"

func checkAlerts(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	if len(cfg.Alerts) > 0 {
		r.heading("Alerts")
	}
	for _, configured := range cfg.Alerts {
		rules, err := alert.ParseRules([]config.Alert{configured})
		if err != nil {
			r.fail("%v", err)
			continue
		}
		name, condition := configured.Name, rules[0].Condition
		facts, allRead, err := covered(condition.Cluster, clusters)
		if err == nil && allRead {
			err = cmp.Or(missing(facts, cmp.Or(condition.GPUType, condition.Want.GPUType), cmp.Or(condition.Partition, condition.Want.Partition),
				slices.Concat(condition.Nodes, condition.Want.RequiredNodes)), outOfReach(condition, facts))
		}
		switch {
		case err != nil:
			r.fail("%s: %v\nChange its `when`, which is now: %s", name, err, configured.When)
		case !allRead:
			r.warn("%s %s", name, unchecked)
		default:
			r.ok("%s: %s", name, condition)
		}
	}
}

func checkSummaries(r *report, cfg *config.Config, clusters []slurmstate.Cluster) {
	if len(cfg.Summaries) > 0 {
		r.heading("Summaries")
	}
	for _, configured := range cfg.Summaries {
		if _, err := summary.Parse([]config.Summary{configured}, cfg.Timezone); err != nil {
			r.fail("%v", err)
			continue
		}
		facts, allRead, err := covered(configured.Cluster, clusters)
		for _, partition := range configured.Partitions {
			if err == nil && allRead {
				err = missing(facts, "", partition, nil)
			}
		}
		switch {
		case err != nil:
			r.fail("%s: %v\nChange its cluster or partitions.", configured.Name, err)
		case !allRead && len(configured.Partitions) > 0:
			r.warn("%s %s", configured.Name, unchecked)
		default:
			r.ok("%s, in the time zone %s", configured.Name, time.Now().In(cfg.Timezone).Format("MST"))
		}
	}
}

// covered picks the named cluster, or all of them.
func covered(name string, clusters []slurmstate.Cluster) (facts answer.Facts, allRead bool, err error) {
	var names []string
	allRead = true
	for _, cluster := range clusters {
		names = append(names, cluster.Name)
		// A cluster that has no name could not be read, and may be the one.
		if name == "" || cluster.Name == "" || strings.EqualFold(name, cluster.Name) {
			facts.Clusters = append(facts.Clusters, answer.Cluster{Cluster: cluster})
			allRead = allRead && cluster.Snapshot != nil
		}
	}
	if len(facts.Clusters) == 0 {
		err = fmt.Errorf("there is no cluster %s, only %s", name, strings.Join(names, ", "))
	}
	return facts, allRead, err
}

func missing(facts answer.Facts, gpuType, partition string, nodes []string) error {
	if result := answer.Missing(facts, gpuType, partition, nodes); result != nil {
		return errors.New(strings.Join(result.Reply(0).Plain(chat.Clock{}), " "))
	}
	return nil
}

// outOfReach explains a condition that would not hold even if every cluster were empty.
func outOfReach(condition command.Condition, facts answer.Facts) error {
	switch {
	case condition.Subject == command.RequestFits:
		if !slices.ContainsFunc(facts.Clusters, func(c answer.Cluster) bool { return !c.Snapshot.Fit(condition.Want, c.Snapshot.NodesAt).Never }) {
			return fmt.Errorf("it can never fire; `slurmbot ask %s` says why", condition)
		}
	case condition.Subject == command.FreeGPUCount && !condition.AtMost:
		most := 0
		for _, cluster := range facts.Clusters {
			most = max(most, mostGPUs(condition, cluster.Snapshot))
		}
		if most < condition.Count {
			return fmt.Errorf("it can never fire, as at most %d such GPUs can be free; restricted partitions count only if named or in open_partitions", most)
		}
	}
	return nil
}

func mostGPUs(condition command.Condition, snapshot *slurmstate.Snapshot) int {
	sum, best := 0, 0
	for _, node := range snapshot.Availability(condition.Partition) {
		if node.Restricted || len(condition.Nodes) > 0 && !slices.Contains(condition.Nodes, node.Node.Name) {
			continue
		}
		here := 0
		for _, gpus := range node.GPUs {
			if slurmstate.MatchGPUType(condition.GPUType, gpus.Type) {
				here += gpus.Total
			}
		}
		sum, best = sum+here, max(best, here)
	}
	if condition.OnOneNode {
		return best
	}
	return sum
}
