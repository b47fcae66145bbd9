package capacity_test

import (
	"bytes"
	"image/png"
	"reflect"
	"regexp"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

// In these tests every GPU hour that a job asks for makes it wait 10 minutes, or 1 for a v100. The standard workload has
// 3 h100 and 3 v100 free.

func TestHowLong(t *testing.T) {
	lab := scene.Lab(t).Forecasting()
	lab.Says("how long for 4 h100 8h", "4 h100 8h: 4 in 5 such jobs start within 6h in partition gpu\n", "Of the last 500 such forecasts here, 81% held.",
		"Sooner, now: 3 h100 8h, sbatch --partition=gpu --gres=gpu:h100:3 --time=8:00:00",
		"Sooner, within 35m: 4 v100 8h, sbatch --partition=gpu --gres=gpu:v100:4 --time=8:00:00", "NOT The nearest that fits")
	lab.Says("how long for --gres=gpu:h100:4 -t 8:00:00 -p gpu", "4 in 5 such jobs start within 6h\n")
	lab.Says("fit 4 h100 8h", "Not now: 4 h100 8h does not fit", "\n4 in 5 such jobs start within 6h in partition gpu.")
	lab.Prints("fit 4 h100 8h", "forecast.bound_seconds", "21600")
	lab.Prints("fit 4 h100 8h", "forecast.held", "0.81")
	lab.Prints("fit 4 h100 8h", "sooner.bound_seconds", "0 2100 4800")
	lab.Says("how long for 4 v100 2d", "Sooner, within 50m: 4 v100 12h, sbatch --partition=gpu --gres=gpu:v100:4 --time=12:00:00")
	lab.Says("how long for 12 v100 1h", "can never run on one node", "4 in 5 such jobs start within 12m", "--gpus=v100:12")
}

func TestHowLongReadsWhatFitReads(t *testing.T) {
	lab := scene.Limits(t, "alice")
	for _, request := range []string{"500G ram", "64 cpus", "1 node exclusive", "license matlab", "8h", "a100", "gpu", "2 gpus account physics",
		"2 gpus qos normal", "1 gpu on hop01", "2 gpus 40gb vram", "4 v100 any nodes", "-c 4 --mem=8G", "2 a100 time limit 4h qos normal"} {
		fit, _ := lab.Prepare("fit " + request)
		want, isFit := fit.Request.(capacity.Fit)
		want.AsksWait = true
		if got, _ := lab.Prepare("how long for " + request); isFit && !reflect.DeepEqual(got.Request, capacity.HowLong{Fit: want}) || !isFit && request != "license matlab" {
			t.Errorf("%s is read as %+v, want %+v", request, got.Request, want)
		}
	}
	if parsed, _ := lab.Prepare("how long for 2 a100 8h"); !parsed.Terse {
		t.Error("it is no bare command")
	}
	lab.Says("how long for job 61", "Job 61")
}

func TestWhatIsKnownBeatsWhatIsForecast(t *testing.T) {
	lab := scene.Lab(t).Forecasting()
	lab.Says("how long for 2 h100 4h", "No wait: 2 h100 4h fits now", "NOT 4 in 5")
	lab.Prints("how long for 2 h100 4h", "forecast.bound_seconds", "0")
	for _, request := range []string{"99 h100", "4 h100 9d", "--gres=gpu:h100:4 --dependency=afterok:61", "--gres=gpu:h100:4 --hold", "--gres=gpu:h100:4 --begin=now+2days"} {
		lab.Prints("how long for "+request, "forecast", "null")
	}
	down := lab.WithNode("hop01", func(n *slurmstate.Node) { n.State = slurmstate.NodeState{slurmstate.NodeDrain} })
	// The only other h100 in service are reserved for a week.
	down.Says("how long for 4 h100 8h", "start within 7d 6h", "from the end of reservation deadline")
	down.WithNode("hop03", func(n *slurmstate.Node) { n.State = slurmstate.NodeState{slurmstate.NodeDrain} }).
		Says("how long for 4 h100 8h", "NOT 4 in 5", "I give no forecast")

	// Each reservation lasts 8 hours.
	lab.WithReservation("works", 2*time.Hour, []string{"MAINT"}, "hop01").Says("how long for 4 h100 8h", "start within 16h", "from the end of maintenance")
	lab.WithReservation("course", 10*time.Hour, nil, "hop01").Says("how long for 4 h100 8h", "start within 1d ", "Unless it starts in time to end before reservation course")
	lab.WithReservation("later", 20*time.Hour, nil, "hop01").Says("how long for 4 h100 8h", "start within 6h", "NOT later")
	// Job 61 holds the node's CPUs for almost 8 hours more.
	lab.Says("how long for 4 v100 1h junogpu001", "start within 9h")

	alone := lab.Edited(func(c *slurmstate.Contents) {
		for i := range c.Queue.Jobs {
			if job := &c.Queue.Jobs[i]; job.State.Waiting() {
				job.Reason, job.PlannedNodes = "JobHeldUser", ""
			}
		}
	})
	// Job 68 gives its h100 back in 6 hours, and nothing else waits: that beats 32 hours by the forecast.
	alone.Says("how long for 4 h100 2d", "start within 6h 1m")
}

func TestWithoutHistory(t *testing.T) {
	lab := scene.Lab(t)
	lab.Says("fit 4 h100 8h", "NOT forecast")
	lab.Says("how long for 4 h100 8h", "Not now", "slurmbot import")
	lab.Gather = func(given *facts.Facts) {
		given.Clusters[0].Forecasts = func() facts.Forecaster { return facts.TooLittleHistory }
	}
	lab.Says("fit 4 h100 8h", "too little history", "slurmbot import", "The nearest that fits now")
	lab.Prints("fit 4 h100 8h", "forecast", "null")
	lab.Prints("fit 4 h100 8h", "no_forecast", "too_little_history")
	lab.Says("waits", "slurmbot import", "NOT GPUs in gpu")
	lab.Prints("waits h100", "waits.lately_seconds", "null")
}

func TestSoonerIsOnlyWhatTheAskerMayUse(t *testing.T) {
	// Partition gpu loses its v100, so that only short has any.
	lab := scene.Lab(t).Forecasting().Edited(func(c *slurmstate.Contents) {
		for i := range c.Nodes {
			if strings.HasPrefix(c.Nodes[i].Name, "junogpu") {
				c.Nodes[i].Partitions = []string{"short"}
			}
		}
	}).WithPartition("gpu", func(p *slurmstate.Partition) { p.Nodes = []string{"hop01"} })
	lab.Says("how long for 4 h100 1h", "--partition=short")
	lab.WithPartition("short", func(p *slurmstate.Partition) { p.AllowGroups = []string{"staff"} }).Says("how long for 4 h100 1h", "Sooner", "NOT short")

	offered := 0
	for _, login := range []string{"alice", "bob", "carol"} {
		site := scene.Limits(t, login).Forecasting()
		for _, request := range []string{"4 v100 8h", "8 v100 1h", "4 h100 4h", "2 a100 1d"} {
			for _, line := range regexp.MustCompile(`Sooner, (now)?.*, sbatch (.*)`).FindAllStringSubmatch(site.Text(site.Ask("how long for "+request).Reply), -1) {
				offered++
				site.Says("fit "+line[2], map[string]string{"now": "Yes: ", "": "Not now: "}[line[1]])
			}
		}
	}
	if offered < 5 {
		t.Errorf("only %d requests were offered", offered)
	}
}

func TestWaits(t *testing.T) {
	full := scene.Lab(t).Forecasting().WithNode("hop01", func(n *slurmstate.Node) {
		n.GPUs = []slurmstate.NodeGPUs{{Type: "h100", Total: 4, Used: slurmstate.Some(4)}}
	})
	full.Says("waits", "Waits for a small job: shortest for GPUs in gpu (now), longest for h100 in gpu (within 40m)", "queued  expect  waited")
	full.Prints("waits h100", "waits.bound_seconds", "2400")
	full.Prints("waits v100", "waits.partition", "gpu short")
	full.Prints("waits v100", "waits.bound_seconds", "0 0")
	full.Prints("waits in cpu", "waits.waiting", "1")
	full.Prints("waits in cpu", "waits.lately_seconds", "7200")
	full.Says("waits yesterday", "that started from ", " 00:00 to 00:00 had")
	files := full.Ask("chart waits last week").Reply.Files
	if len(files) != 1 {
		t.Fatalf("chart waits has %d files", len(files))
	}
	if _, err := png.Decode(bytes.NewReader(files[0].Data)); err != nil {
		t.Error(err)
	}
}
