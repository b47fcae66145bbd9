package summary

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/ask/past"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/config"
)

// report is a summary for one audience.
type report struct {
	At       time.Time        `json:"at"`
	Clusters []*clusterReport `json:"clusters"`
	// UnknownPartitions were configured, and no cluster has them.
	UnknownPartitions []string `json:"unknown_partitions,omitempty"`
}

// clusterReport holds the result of each section's question. A section that is not wanted, or not known, is null.
type clusterReport struct {
	Cluster     string            `json:"cluster"`
	Readable    bool              `json:"readable"`
	Group       *groupTotals      `json:"group,omitempty"`
	Capacity    []question.Result `json:"capacity"`
	Usage       *past.UsageResult `json:"usage"`
	Trend       *facts.Trend      `json:"trend"`
	Top         question.Result   `json:"top"`
	Wasted      question.Result   `json:"wasted"`
	Waits       []waitingJob      `json:"waits"`
	Stuck       []waitingJob      `json:"stuck"`
	Problems    question.Result   `json:"problems"`
	Maintenance question.Result   `json:"maintenance"`

	// reply has the sections' lines, without a headline.
	reply    chat.Reply
	warnings []chat.Text
	// examples is how many entries a section lists.
	examples int
}

// report is the only way from the material to words, and redacts it first.
func (m material) report(redact func(facts.Facts) facts.Facts) *report {
	r := &report{At: m.now, Clusters: []*clusterReport{}, UnknownPartitions: m.unknown}
	for _, c := range m.clusters {
		c.Facts = redact(c.Facts)
		section := &clusterReport{Cluster: c.Clusters[0].Name, Readable: c.Clusters[0].Snapshot != nil, examples: 3, Group: c.group}
		if len(m.clusters) > 1 {
			section.examples = 1
		}
		section.addFreshness(c.Facts)
		for _, part := range []struct {
			name          config.Section
			needsSnapshot bool
			ofJobs        bool
			add           func(clusterMaterial)
		}{
			{config.SectionCapacity, true, false, section.addCapacity},
			{config.SectionUsage, false, true, section.addUsage},
			{config.SectionTop, false, true, section.addTop},
			{config.SectionWasted, true, true, section.addWasted},
			{config.SectionWaits, true, true, section.addWaits},
			{config.SectionStuck, true, true, section.addStuck},
			{config.SectionProblems, true, false, section.addProblems},
			{config.SectionMaintenance, true, false, section.addMaintenance},
		} {
			switch {
			case !m.has(part.name) || part.needsSnapshot && !section.Readable:
			case part.ofJobs && c.group != nil && c.Clusters[0].Hidden.Any(access.Accounts):
				section.addTotals(part.name, c)
			default:
				part.add(c)
			}
		}
		r.Clusters = append(r.Clusters, section)
	}
	return r
}

// addFreshness puts what makes the facts old or missing before any figure.
func (r *clusterReport) addFreshness(given facts.Facts) {
	status := question.Ask(capacity.Status{}, given, 0)
	if !r.Readable {
		r.addBlocks(status.Reply.Blocks)
	}
	r.add(status.Warnings...)
	r.reply.Footer, r.warnings = status.Reply.Footer, status.Warnings
}

// add leaves out lines that another section has said.
func (r *clusterReport) add(lines ...chat.Text) {
	for _, line := range lines {
		if !slices.ContainsFunc(r.reply.Blocks, func(b chat.Block) bool { return slices.Equal(b.Line, line) }) {
			r.reply.Add(line)
		}
	}
}

func (r *clusterReport) addBlocks(blocks []chat.Block) {
	for _, block := range blocks {
		r.add(block.Line)
	}
}

// Reply: A summary has one page: each section names the question that lists more.
func (r *report) Reply(chat.Page) chat.Reply {
	reply := chat.Reply{Headline: chat.Textf("Summary of %s", chat.Count(len(r.Clusters), "cluster"))}
	var footers []chat.Text
	for i, c := range r.Clusters {
		blocks := slices.Clone(c.reply.Blocks)
		if len(blocks) == 0 {
			blocks = []chat.Block{{Line: chat.Textf("nothing to report")}}
		}
		subject := chat.Quote(c.Cluster)
		if c.Group != nil {
			subject = chat.Textf("%s, for %s", subject, c.Group.name())
		}
		if first := blocks[0].Line; len(r.Clusters) == 1 {
			reply.Headline, blocks = chat.Textf("Summary of %s: %s", subject, first), blocks[1:]
		} else {
			blocks[0].Line = chat.Textf("▸ %s: %s", subject, first)
		}
		reply.Blocks, footers = append(reply.Blocks, blocks...), append(footers, c.reply.Footer)
		for _, file := range c.reply.Files {
			if i > 0 {
				file.Name = fmt.Sprintf("%d-%s", i+1, file.Name)
			}
			reply.Files = append(reply.Files, file)
		}
	}
	if len(r.UnknownPartitions) > 0 {
		reply.Addf("I know no partition %s. Correct this summary's `partitions` in the config.", strings.Join(r.UnknownPartitions, ", "))
	}
	reply.Footer = chat.Join(footers, "; ")
	return reply
}
