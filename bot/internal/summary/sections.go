package summary

import (
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/ask/jobs"
	"slurmbot/bot/internal/ask/nodes"
	"slurmbot/bot/internal/ask/past"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/phrase"
	"slurmbot/bot/internal/question"
)

func (r *clusterReport) addCapacity(c clusterMaterial) {
	for _, name := range c.Within.Partitions {
		partition := question.Ask(capacity.Partitions{Name: name}, c.Facts, 0)
		r.Capacity = append(r.Capacity, partition.Result)
		r.add(partition.Reply.Headline)
	}
	if len(c.Within.Partitions) == 0 {
		status := question.Ask(capacity.Status{}, c.Facts, 0)
		r.Capacity = []question.Result{status.Result}
		r.add(status.Reply.Headline)
		if c.group == nil {
			r.addBlocks(status.Reply.Blocks)
		}
	}
	if c.group != nil {
		r.add(c.group.jobsLine())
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
	case c.Clusters[0].Redacted, c.Clusters[0].Hidden.Any(facts.HiddenUsage):
	case c.Usage != nil && len(c.Usage.Rows) > 0:
		usage := past.UsageOf(c.Usage)
		r.Top = usage
		r.add(usage.Leaders(r.examples))
		r.add(usage.Caveats()...)
	case r.Readable:
		top := question.Ask(jobs.Top{By: facts.ByUser}, c.Facts, 0)
		if r.Top = top.Result; c.group != nil { // or "Nobody holds any GPUs" would seem to be of the cluster
			top.Reply.Headline = chat.Textf("%s in %s", top.Reply.Headline, c.group.name())
		}
		r.add(top.Reply.Headline)
	}
}

// addWasted is silent without Prometheus.
func (r *clusterReport) addWasted(c clusterMaterial) {
	use := c.Clusters[0].Snapshot.GPUUse
	if use == nil {
		return
	}
	r.Wasted = question.Ask(jobs.Wasted{}, c.Facts, 0).Result
	if waste, known := r.Wasted.(*jobs.WasteReport); known {
		r.add(waste.Brief()...)
		for i := range min(waste.Listed(), r.examples) {
			r.add(chat.Textf("• %s", waste.Line(i)))
		}
	} else if !use.Read() {
		r.add(phrase.GPUUseAge(use, c.Now))
	}
}

func (r *clusterReport) addProblems(c clusterMaterial) {
	if c.group != nil { // a problem can name the job behind it, which may be another group's
		c.Facts = access.Viewer{}.Redact(c.Facts)
	}
	problems := question.Ask(nodes.Problems{}, c.Facts, 0).Result
	r.Problems = problems
	reply := problems.Reply(0)
	r.add(reply.Headline)
	r.addBlocks(reply.Blocks[:min(len(reply.Blocks), r.examples)])
	if len(reply.Blocks) > r.examples {
		r.add(chat.Textf("`problems` lists them all."))
	}
}

func (r *clusterReport) addMaintenance(c clusterMaterial) {
	maintenance := question.Ask(capacity.Reservations{MaintenanceOnly: true}, c.Facts, 0)
	r.Maintenance = maintenance.Result
	r.add(maintenance.Reply.Headline)
}
