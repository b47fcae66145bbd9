//go:build slurm

// Package history_test checks the built binary's history against a real Slurm and its accounting.
package history_test

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

func TestMain(m *testing.M) { harness.Main(m) }

// site is a cluster that forgets jobs within seconds, and a bot that records it.
type site struct {
	*testing.T
	slurm *lab.Cluster
	home  *harness.Home
}

func newSite(t *testing.T, release string) site {
	slurm := lab.Start(t, release, "SLURM_LAB_ACCOUNTING=1", "SLURM_LAB_MIN_JOB_AGE=10")
	home := harness.NewHome(t, "PATH="+slurm.Path())
	home.WriteConfig("clusters: [{name: lab, poll: 1s}]", harness.Metrics)
	return site{t, slurm, home}
}

func (s site) decode(into any, args ...string) {
	s.Helper()
	out := s.home.Run(args...)
	if err := json.Unmarshal([]byte(out.Out), into); err != nil || out.Code != 0 {
		s.Fatalf("%q: %v: %+v", args, err, out)
	}
}

// rows returns a job's rows of the export, by column.
func (s site) rows(job string) (rows []map[string]string) {
	records, _ := csv.NewReader(strings.NewReader(s.home.Run("export").Out)).ReadAll() // there are none until the store exists
	for _, record := range records {
		row := map[string]string{}
		for i, cell := range record {
			row[records[0][i]] = cell
		}
		if row["job_id"] == job {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s site) columns(job string, names ...string) (lines []string) {
	for _, row := range s.rows(job) {
		var cells []string
		for _, name := range names {
			cells = append(cells, row[name])
		}
		lines = append(lines, strings.Join(cells, " "))
	}
	return lines
}

func (s site) awaitStates(job string, want ...string) {
	s.Helper()
	harness.Eventually(s, fmt.Sprintf("job %s is recorded as %s", job, want), func() bool { return slices.Equal(s.columns(job, "state"), want) })
}

func (s site) awaitForgotten(job string) {
	s.Helper()
	harness.Eventually(s, "Slurm forgets job "+job, func() bool {
		_, err := s.slurm.Try("root", "scontrol", "show", "job", job)
		return err != nil
	})
}

func (s site) equal(want, got any) {
	s.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.Errorf("(-want +got)\n%s", diff)
	}
}

// accounted returns sacct's CPU and GPU seconds for each user.
func (s site) accounted() map[string][2]float64 {
	seconds := map[string][2]float64{}
	for line := range strings.Lines(s.slurm.As("root", "sacct", "-aXnP", "-S", "now-1hours", "-o", "User,CPUTimeRAW,ElapsedRaw,AllocTRES")) {
		fields := strings.Split(strings.TrimSpace(line), "|")
		_, gpus, _ := strings.Cut(fields[3], "gres/gpu=")
		gpus, _, _ = strings.Cut(gpus, ",")
		sum := seconds[fields[0]]
		seconds[fields[0]] = [2]float64{sum[0] + number(fields[1]), sum[1] + number(fields[2])*number(gpus)}
	}
	return seconds
}

func number(text string) float64 {
	n, _ := strconv.ParseFloat(text, 64) // what sacct leaves out is 0
	return n
}

func eachRelease(t *testing.T, test func(site)) {
	for _, release := range []string{"22.05", "26.05"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, release))
		})
	}
}

func TestSplitOutlivesSlurmsMemoryAndUsageAgreesWithSacct(t *testing.T) {
	eachRelease(t, func(s site) {
		daemon := s.home.Serve()
		daemon.MetricsAddress()
		s.slurm.Workload()
		s.awaitStates("61", "RUNNING", "RUNNING")
		s.slurm.As("root", "scontrol", "suspend", "62")
		s.awaitStates("62", "SUSPENDED", "SUSPENDED")
		time.Sleep(2 * time.Second) // for there to be suspended time
		s.slurm.As("root", "scontrol", "resume", "62")
		s.awaitStates("62", "RUNNING", "RUNNING")
		for _, state := range []string{"PENDING", "RUNNING"} {
			s.slurm.As("root", append([]string{"scancel"}, strings.Fields(s.slurm.As("root", "squeue", "-h", "-t", state, "-o", "%A"))...)...)
		}
		s.awaitStates("61", "CANCELLED", "CANCELLED")
		harness.Eventually(s, "Slurm forgets every job", func() bool { return strings.TrimSpace(s.slurm.As("root", "squeue", "-h", "-t", "all")) == "" })
		daemon.Stop()
		s.home.Serve().MetricsAddress()

		var where struct {
			Jobs []struct {
				State string
				Nodes []struct {
					Name string
					CPUs int
					GPUs []struct {
						Type    string
						Indices []int
					}
				}
			}
		}
		s.decode(&where, "ask", "--json", "where is job 61")
		s.equal("[{CANCELLED [{junogpu001 24 [{v100 [0 1 2 3]}]} {junogpu002 2 [{v100 [0 1 2 3]}]}]}]", fmt.Sprint(where.Jobs))
		s.equal([]string{"alice junogpu001 24 gpu:v100:4(IDX:0-3)", "alice junogpu002 2 gpu:v100:4(IDX:0-3)"}, s.columns("61", "user", "node", "cpus", "gpus"))
		s.equal(0, len(s.rows("999")))

		var usage struct {
			Usage []struct {
				Name     string
				CPUHours float64 `json:"cpu_hours"`
				GPUHours float64 `json:"gpu_hours"`
			}
		}
		s.decode(&usage, "ask", "--json", "usage 7d by user")
		recorded := map[string][2]float64{}
		for _, row := range usage.Usage {
			recorded[row.Name] = [2]float64{math.Round(row.CPUHours * 3600), math.Round(row.GPUHours * 3600)}
		}
		s.equal(s.accounted(), recorded)
		s.Logf("CPU and GPU seconds: %v", recorded)
	})
}

func TestRequeueIsRecordedSeparately(t *testing.T) {
	eachRelease(t, func(s site) {
		s.home.Serve()
		job := strings.TrimSpace(s.slurm.As("bob", "sbatch", "--parsable", "-p", "gpu", "-w", "hop01", "--gres=gpu:2", "-t", "10", "--wrap", "sleep 600"))
		s.awaitStates(job, "RUNNING")
		s.slurm.As("root", "scontrol", "requeue", job)
		s.awaitStates(job, "REQUEUED")
		harness.Eventually(s, "the job waits again", func() bool { return s.slurm.As("root", "squeue", "-h", "-j", job, "-o", "%t") == "PD" })
		// Slurm would otherwise put it off for two minutes.
		s.slurm.As("root", "scontrol", "update", "job", job, "ReqNodeList=junogpu002", "StartTime=now")
		s.awaitStates(job, "REQUEUED", "RUNNING")
		s.slurm.As("root", "scancel", job)
		s.awaitStates(job, "REQUEUED", "CANCELLED")
		s.awaitForgotten(job)
		s.equal([]string{"0 hop01 gpu:h100:2(IDX:0-1)", "1 junogpu002 gpu:v100:2(IDX:0-1)"}, s.columns(job, "restarts", "node", "gpus"))
		if reply := s.home.Run("ask", "where is job", job).Out; !strings.Contains(reply, "junogpu002") || !strings.Contains(reply, "hop01") {
			s.Errorf("the reply lacks a run:\n%s", reply)
		}
	})
}
