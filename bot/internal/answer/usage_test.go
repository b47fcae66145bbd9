package answer_test

import (
	"testing"
	"time"

	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/command"
	"slurmbot/slurmstate"
)

// withUsage gives the scene a made-up week of history.
func (s scene) withUsage(by command.Grouping, gaps answer.UsageGaps, rows ...answer.UsageRow) scene {
	s.gather = func(facts *answer.Facts) {
		gaps.Cluster = facts.Clusters[0].Name
		for i := range rows {
			rows[i].Cluster = gaps.Cluster
		}
		facts.Usage = &answer.Usage{From: facts.Now.Add(-7 * 24 * time.Hour), To: facts.Now, By: by, Rows: rows, Gaps: []answer.UsageGaps{gaps}}
	}
	return s
}

func TestUsageRanksAndTotals(t *testing.T) {
	s := labScene(t).withUsage(command.ByUser, answer.UsageGaps{Observed: true},
		answer.UsageRow{Name: "bob", CPUHours: 27400}, answer.UsageRow{Name: "alice", CPUHours: 312.4, GPUHours: 2.54},
		answer.UsageRow{Name: "carol", CPUHours: 0.01})
	s.says("usage 7d", "Use in the last 7d: 2.5 GPU hours and 28k CPU hours\n"+
		"user   GPU h  CPU h\nalice    2.5    312\nbob        0    27k\ncarol      0   <0.1\n", "NOT did not observe")
	s.prints("usage 7d", "usage.cpu_hours", "312.4 27400 0.01")
	s.private, s.login = true, "carol"
	s.says("usage 7d", "28k CPU hours", "carol", answer.Withheld, "NOT alice", "NOT bob")
}

func TestUsageByTypeDividesNoCPUs(t *testing.T) {
	s := labScene(t).withUsage(command.ByType, answer.UsageGaps{Observed: true},
		answer.UsageRow{Name: answer.NoGPUType, CPUHours: 90}, answer.UsageRow{Name: "v100", GPUHours: 8}, answer.UsageRow{GPUHours: 1})
	s.says("usage 7d by type", "9 GPU hours and 90 CPU hours\ntype  GPU h\nv100      8\ngpu       1\n")
	s.prints("usage 7d by type", "usage.cpu_hours", "null null")
}

func TestUsageSaysWhatWasNotObserved(t *testing.T) {
	labScene(t).withUsage(command.ByNode,
		answer.UsageGaps{Observed: true, UnobservedSeconds: 5400, OwnJobsOnly: true, EndUnseenCPUHours: 3, GPUsUnknownCPUHours: 2},
		answer.UsageRow{Name: answer.NodeNotSeen, GPUHours: 4},
	).says("usage 7d by node", "for 1h 30m", "PrivateData", "3 CPU hours on", "2 CPU hours on", "(not seen) is use", "between two reads")

	unwatched := labScene(t).withUsage(command.ByUser, answer.UsageGaps{UnobservedSeconds: 7 * 86400})
	unwatched.says("usage 7d", "nothing recorded", "NOT 0 CPU")
	unwatched.prints("usage 7d", "clusters.gpu_hours", "null")
}

func TestQuestionsAboutHistoryWithoutOne(t *testing.T) {
	labScene(t).expect("usage 7d", answer.Unreadable, "slurmbot serve")
	labScene(t).expect("chart gpus 24h", answer.Unreadable, "slurmbot serve")
}

func TestChartWordsItsFigures(t *testing.T) {
	s, trend := labScene(t), answer.Trend{Resource: "GPUs"}
	s.gather = func(facts *answer.Facts) {
		trend.From, trend.To, facts.Trend = facts.Now.Add(-time.Hour), facts.Now, &trend
	}
	s.says("chart gpus 1h", "Nothing about GPUs was recorded in the last 1h")

	line := answer.TrendLine{Cluster: "lab", MeanInService: slurmstate.Some(34.0), MeanUsed: slurmstate.Some(13.6), PeakUsed: slurmstate.Some(20),
		UnobservedSeconds: 600, Drawn: true}
	trend.PNG, trend.Lines = []byte("picture"), []answer.TrendLine{line}
	s.says("chart gpus 1h", "14 of 34 GPUs were in use on average, and 20 at the peak", "Demand is unknown", "10m of that time")
	if files := s.ask("chart gpus 1h").Reply.Files; len(files) != 1 || string(files[0].Data) != "picture" {
		t.Errorf("the files are %v", files)
	}

	line.Cluster, line.MeanWaiting, line.PeakWaiting, line.Drawn = "big", slurmstate.Some(1.5), slurmstate.Some(6), false
	trend.Lines = append(trend.Lines, line)
	s.says("chart gpus 1h", "lab: 14 of 34", "big: 14 of 34", "wanted 1.5 on average, and 6 at the peak", "on big")
}
