package past_test

import (
	"testing"
	"time"

	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// withUsage gives the scene a made-up week of history.
func withUsage(s scene.Scene, by facts.Grouping, gaps facts.UsageGaps, rows ...facts.UsageRow) scene.Scene {
	s.Gather = func(given *facts.Facts) {
		gaps.Cluster = given.Clusters[0].Name
		for i := range rows {
			rows[i].Cluster = gaps.Cluster
		}
		given.Usage = &facts.Usage{From: given.Now.Add(-7 * 24 * time.Hour), To: given.Now, By: by, Rows: rows, Gaps: []facts.UsageGaps{gaps}}
	}
	return s
}

func TestUsageRanksAndTotals(t *testing.T) {
	s := withUsage(scene.Lab(t), facts.ByUser, facts.UsageGaps{Observed: true},
		facts.UsageRow{Name: "bob", CPUHours: 27400}, facts.UsageRow{Name: "alice", CPUHours: 312.4, GPUHours: 2.54},
		facts.UsageRow{Name: "carol", CPUHours: 0.01})
	s.Says("usage 7d", "Use in the last 7d: 2.5 GPU hours and 27712 CPU hours\n"+
		"user   GPU h  CPU h\nalice    2.5    312\nbob        0  27400\ncarol      0   <0.1\n", "NOT did not observe")
	s.Prints("usage 7d", "usage.cpu_hours", "312.4 27400 0.01")
	s.Private, s.Login = true, "carol"
	s.Says("usage 7d", "27712 CPU hours", "carol", facts.Withheld, "NOT alice", "NOT bob")
}

func TestUsageByTypeDividesNoCPUs(t *testing.T) {
	s := withUsage(scene.Lab(t), facts.ByType, facts.UsageGaps{Observed: true},
		facts.UsageRow{Name: facts.NoGPUType, CPUHours: 90}, facts.UsageRow{Name: "v100", GPUHours: 8}, facts.UsageRow{GPUHours: 1})
	s.Says("usage 7d by type", "9 GPU hours and 90 CPU hours\ntype  GPU h\nv100      8\ngpu       1\n")
	s.Prints("usage 7d by type", "usage.cpu_hours", "null null")
}

func TestUsageSaysWhatWasNotObserved(t *testing.T) {
	withUsage(scene.Lab(t), facts.ByNode,
		facts.UsageGaps{Observed: true, UnobservedSeconds: 5400, OwnJobsOnly: true, EndUnseenCPUHours: 3, GPUsUnknownCPUHours: 2},
		facts.UsageRow{Name: facts.NodeNotSeen, GPUHours: 4},
	).Says("usage 7d by node", "for 1h 30m", "PrivateData", "3 CPU hours on", "2 CPU hours on", "(not seen) is use", "between two reads")

	unwatched := withUsage(scene.Lab(t), facts.ByUser, facts.UsageGaps{UnobservedSeconds: 7 * 86400})
	unwatched.Says("usage 7d", "nothing recorded", "NOT 0 CPU")
	unwatched.Prints("usage 7d", "clusters.gpu_hours", "null")
}

func TestQuestionsAboutHistoryWithoutOne(t *testing.T) {
	scene.Lab(t).Expect("usage 7d", question.Unreadable, "slurmbot serve")
	scene.Lab(t).Expect("chart gpus 24h", question.Unreadable, "slurmbot serve")
}

func TestChartWordsItsFigures(t *testing.T) {
	s, trend := scene.Lab(t), facts.Trend{Resource: "GPUs"}
	s.Gather = func(given *facts.Facts) {
		trend.From, trend.To, given.Trend = given.Now.Add(-time.Hour), given.Now, &trend
	}
	s.Says("chart gpus 1h", "Nothing about GPUs was recorded in the last 1h")

	line := facts.TrendLine{Cluster: "lab", MeanInService: slurmstate.Some(34.0), MeanUsed: slurmstate.Some(13.6), PeakUsed: slurmstate.Some(20),
		UnobservedSeconds: 600, Drawn: true}
	trend.PNG, trend.Lines = []byte("picture"), []facts.TrendLine{line}
	s.Says("chart gpus 1h", "14 of 34 GPUs were in use on average, and 20 at the peak", "Demand is unknown", "10m of that time")
	if files := s.Ask("chart gpus 1h").Reply.Files; len(files) != 1 || string(files[0].Data) != "picture" {
		t.Errorf("the files are %v", files)
	}

	line.Cluster, line.MeanWaiting, line.PeakWaiting, line.Drawn = "big", slurmstate.Some(1.5), slurmstate.Some(6), false
	trend.Lines = append(trend.Lines, line)
	s.Says("chart gpus 1h", "lab: 14 of 34", "big: 14 of 34", "wanted 1.5 on average, and 6 at the peak", "on big")
}
