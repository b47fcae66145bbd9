package capacity

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/phrase/limits"
	"slurmbot/slurmstate"
)

// privateStanding is the asker's where the reply is for them alone. What a channel reads must hold for all in it.
func privateStanding(c facts.Cluster, given facts.Facts) *slurmstate.Standing {
	if !given.Private {
		return &slurmstate.Standing{}
	}
	return c.Standing()
}

// notForYou follows a count of what is free.
func notForYou(barred, free int) chat.Text {
	return chat.If(barred > 0, chat.If(barred < free, chat.Textf("%d of them not for you", barred)).Or(chat.Textf("but not for you")))
}

// barredLine says why the nodes, which have something free, are not listed.
func barredLine(label string, st *slurmstate.Standing, nodes []*slurmstate.Node, named string) chat.Text {
	var partitions []string
	for _, node := range nodes {
		for _, name := range node.Partitions {
			if !slices.Contains(partitions, name) && (named == "" || strings.EqualFold(name, named)) && st.MayUse(name) == slurmstate.Some(false) {
				partitions = append(partitions, name)
			}
		}
	}
	n := len(partitions)
	return phrase.Labelled(label, chat.If(n > 0, chat.Textf("Left out: %s %s, which %s not take your jobs.",
		chat.Plural(n, "partition", "partitions"), phrase.Listed(partitions), chat.Plural(n, "does", "do"))))
}

// gpuAllowance is how many more GPUs the asker can take on a cluster, where that is fewer than are free.
type gpuAllowance struct {
	Cluster string       `json:"cluster"`
	GPUs    int          `json:"gpus"`
	Limit   *limits.JSON `json:"limit"`

	obstacle chat.Text
	details  []chat.Text
}

func (r *freeGPUs) addAllowance(c siftedCluster, st *slurmstate.Standing, label string, now time.Time) {
	if st.State != slurmstate.LimitsKnown || r.otherGRES {
		return
	}
	free, gpuType := 0, ""
	for i := range r.Nodes {
		if n := &r.Nodes[i]; n.Cluster == c.Name && !n.barred {
			free += n.count
		}
	}
	if types := c.sieve.Types; r.asked.GPUType != "" && len(types) == 1 && slurmstate.MatchGPUType(r.asked.GPUType, types[0]) {
		gpuType = types[0]
	}
	left, by := st.GPUsLeft(gpuType, r.asked.Partition)
	if by == nil || left >= free {
		return
	}
	w := limits.Words{Standing: st, Reader: c.Login}
	obstacle := chat.If(left > 0, chat.Textf("you can take only %d", left)).Or(chat.Textf("you can take none"))
	details := []chat.Text{chat.If(label != "", phrase.Labelled(label, limits.Sentence(obstacle))), w.Explain(by), phrase.LimitsAge(st, c.Snapshot.AsOf(now))}
	r.Allowances = append(r.Allowances, gpuAllowance{c.Name, left, limits.NewJSON(by), obstacle, details})
}
