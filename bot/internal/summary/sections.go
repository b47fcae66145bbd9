package summary

import (
	"slices"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/ask/jobs"
	"slurmbot/bot/internal/ask/nodes"
	"slurmbot/bot/internal/ask/past"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
)

func (r *clusterReport) addCapacity(c clusterMaterial) {
	for _, name := range c.partitions {
		partition := question.Ask(capacity.Partitions{Name: name}, c.Facts, 0)
		r.Capacity = append(r.Capacity, partition.Result)
		r.add(partition.Reply.Headline)
	}
	if len(c.partitions) == 0 {
		status := question.Ask(capacity.Status{}, c.Facts, 0)
		r.Capacity = []question.Result{status.Result}
		r.add(status.Reply.Headline)
		r.addBlocks(status.Reply.Blocks)
	}
}

func (r *clusterReport) addUsage(c clusterMaterial) {
	if c.historyFailure != nil {
		r.add(chat.Textf("History cannot be read: %s", c.historyFailure))
	}
	if c.Usage == nil {
		return
	}
	r.Usage, r.Trend = new(past.UsageOf(c.Usage)), c.Trend
	r.add(r.Usage.Headline())
	r.add(r.Usage.Caveats()...)
	if c.Trend != nil {
		r.reply.Files = c.Trend.Files()
	}
}

// addTop ranks by recorded use or, without any, by what people hold now. It is left out where nobody may be named.
func (r *clusterReport) addTop(c clusterMaterial) {
	switch {
	case c.Clusters[0].Redacted:
	case c.Usage != nil && len(c.Usage.Rows) > 0:
		usage := past.UsageOf(c.Usage)
		r.Top = usage
		r.add(usage.Leaders(r.examples))
		r.add(usage.Caveats()...)
	case r.Readable:
		top := question.Ask(jobs.Top{By: facts.ByUser}, c.narrowed(), 0)
		r.Top = top.Result
		r.add(top.Reply.Headline)
	}
}

func (r *clusterReport) addProblems(c clusterMaterial) {
	var asked nodes.Problems
	if len(c.partitions) > 0 {
		if asked.Filter.Names = c.nodes(); len(asked.Filter.Names) == 0 {
			return
		}
	}
	problems := question.Ask(asked, c.Facts, 0).Result
	r.Problems = problems
	reply := problems.Reply(0)
	r.add(reply.Headline)
	r.addBlocks(reply.Blocks[:min(len(reply.Blocks), r.examples)])
	if len(reply.Blocks) > r.examples {
		r.add(chat.Textf("`problems` lists them all."))
	}
}

func (r *clusterReport) addMaintenance(c clusterMaterial) {
	maintenance := question.Ask(capacity.Reservations{MaintenanceOnly: true}, c.narrowed(), 0)
	r.Maintenance = maintenance.Result
	r.add(maintenance.Reply.Headline)
}

func (c clusterMaterial) scope() slurmstate.Scope { return slurmstate.Scope{Partitions: c.partitions} }

func (c clusterMaterial) nodes() []string {
	var names []string
	for i := range c.Clusters[0].Snapshot.Nodes {
		if node := &c.Clusters[0].Snapshot.Nodes[i]; c.scope().HasNode(node) {
			names = append(names, node.Name)
		}
	}
	return names
}

// narrowed returns the facts with only the partitions' jobs, and the reservations that touch their nodes. Questions
// take one partition at most, and a summary can have several.
func (c clusterMaterial) narrowed() facts.Facts {
	if len(c.partitions) == 0 {
		return c.Facts
	}
	cluster := c.Clusters[0]
	whole := cluster.Snapshot
	contents, queue := whole.Contents, whole.Queue.QueueContents
	queue.Jobs = nil
	for i := range whole.Queue.Jobs {
		if job := &whole.Queue.Jobs[i]; c.scope().HasJob(job) {
			queue.Jobs = append(queue.Jobs, *job)
		}
	}
	contents.Queue = slurmstate.NewQueue(queue)
	contents.Reservations = slices.DeleteFunc(slices.Clone(whole.Reservations), func(r slurmstate.Reservation) bool {
		return !slices.ContainsFunc(r.Nodes, func(name string) bool { return whole.Node(name) != nil && c.scope().HasNode(whole.Node(name)) })
	})
	cluster.Snapshot = slurmstate.NewSnapshot(contents)
	c.Clusters = []facts.Cluster{cluster}
	return c.Facts
}
