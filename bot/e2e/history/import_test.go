//go:build slurm

package history_test

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

const gathering = "SLURM_LAB_EXTRA_CONF=JobAcctGatherType=jobacct_gather/linux\nJobAcctGatherFrequency=task=1\nAuthInfo=cred_expire=5"

func (s site) submit(user string, args ...string) string {
	return s.slurm.As(user, append([]string{"sbatch", "--parsable", "-D", "/home/" + user}, args...)...)
}

func (s site) sql(statements string, args ...any) {
	s.slurm.As("root", "mariadb", "--no-defaults", "slurm_acct_db", "-e", fmt.Sprintf(statements, args...))
}

// move shifts a job's record and its steps in time.
func (s site) move(job string, by int64) {
	s.sql(`UPDATE lab_step_table JOIN lab_job_table AS j USING (job_db_inx)
		SET lab_step_table.time_start = lab_step_table.time_start + %[2]d, lab_step_table.time_end = lab_step_table.time_end + %[2]d WHERE id_job = %[1]s;
		UPDATE lab_job_table SET time_submit = time_submit + %[2]d, time_eligible = time_eligible + %[2]d, time_start = time_start + %[2]d,
		time_end = time_end + %[2]d WHERE id_job = %[1]s`, job, by)
}

func (s site) sacct(args ...string) (rows [][]string) {
	for line := range strings.Lines(s.slurm.As("root", append([]string{"env", "SLURM_TIME_FORMAT=%s", "sacct", "-anP", "--noconvert"}, args...)...)) {
		rows = append(rows, strings.Split(strings.TrimSpace(line), "|"))
	}
	return rows
}

func (s site) awaitAllEnded() {
	harness.Eventually(s, "accounting has the end of every job", func() bool {
		return s.slurm.As("root", "squeue", "-h") == "" && !strings.Contains(fmt.Sprint(s.sacct("-S", "now-1hours", "-o", "End")), "Unknown")
	})
}

func tres(list, name string) float64 {
	_, value, _ := strings.Cut(","+list, ","+name+"=")
	value, _, _ = strings.Cut(value, ",")
	return number(strings.TrimSuffix(value, "M"))
}

// wantSacctsSums compares the CPU and GPU seconds of each user and account.
func (s site) wantSacctsSums() {
	s.Helper()
	for _, by := range []string{"user", "account"} {
		want, got := map[string][2]float64{}, map[string][2]float64{}
		for _, row := range s.sacct("-XD", "-S", "now-9days", "-o", by+",CPUTimeRAW,ElapsedRaw,AllocTRES") {
			want[row[0]] = [2]float64{want[row[0]][0] + number(row[1]), want[row[0]][1] + number(row[2])*tres(row[3], "gres/gpu")}
		}
		var answer struct {
			Usage []struct {
				Name string
				CPU  float64 `json:"cpu_hours"`
				GPU  float64 `json:"gpu_hours"`
			}
		}
		s.decode(&answer, "ask", "--json", "usage by "+by+" 9d")
		for _, row := range answer.Usage {
			got[row.Name] = [2]float64{math.Round(row.CPU * 3600), math.Round(row.GPU * 3600)}
		}
		s.equal(want, got)
	}
}

// seff applies that program's rule to sacct's figures.
func (s site) seff(job string) (cpu, memory float64) {
	rows := s.sacct("-j", job, "-o", "TotalCPU,TRESUsageInTot,CPUTimeRAW,AllocTRES")
	for _, step := range rows[1:] {
		minutes, seconds, _ := strings.Cut(step[0], ":")
		cpu, memory = cpu+60*number(minutes)+number(seconds), max(memory, tres(step[1], "mem"))
	}
	return cpu / number(rows[0][2]), memory / (1 << 20) / tres(rows[0][3], "mem")
}

type jobRows struct {
	Jobs []struct {
		ID, Log    string
		Efficiency struct{ CPU, Memory *float64 }
	}
}

func (s site) wantSeff(job string, args ...string) {
	s.Helper()
	var answer jobRows
	s.decode(&answer, append([]string{"ask", "--json"}, args...)...)
	cpu, memory := s.seff(job)
	for _, row := range answer.Jobs {
		if got := row.Efficiency; row.ID == job && got.CPU != nil && got.Memory != nil && cpu > 0.005 && memory > 0.2 &&
			math.Abs(*got.CPU-cpu) < 0.002 && math.Abs(*got.Memory-memory) < 0.005 && row.Log == "/home/alice/slurm-"+job+".out" {
			return
		}
	}
	s.Errorf("%q: seff gives %.3f and %.3f, and the bot %s", args, cpu, memory, s.home.Run(append([]string{"ask", "--json"}, args...)...).Out)
}

// makePast runs jobs of every kind, and returns the one that spans two days.
func (s site) makePast() (spanning string) {
	const work = `srun -n2 perl -e '$x = "a"; $x x= 60 << 20; 1 while (times)[0] < 0.4; sleep 2'; sleep 2; srun -n1 true; sleep 1; exit 3`
	spanning = s.submit("alice", "-J", "a|b\nc", "-n2", "--mem=400M", "--wrap", work)
	requeued := s.submit("bob", "-c3", "--wrap", `test -n "$SLURM_RESTART_COUNT" || sleep 600; sleep 1`)
	suspended := s.submit("carol", "-p", "gpu", "--gres=gpu:2", "--wrap", "sleep 600")
	old := s.submit("carol", "-c2", "--wrap", "sleep 2; false")
	reused := s.submit("bob", "--wrap", "sleep 1")
	s.submit("bob", "--array=0-2", "--wrap", "sleep 2")
	s.submit("bob", "-N2", "--wrap", "sleep 1; scontrol update JobId=$SLURM_JOB_ID NumNodes=1; sleep 2")
	s.submit("alice", "-c4", ":", "-p", "gpu", "--gres=gpu:1", "--wrap", "sleep 2")
	s.slurm.As("carol", "scancel", s.submit("carol", "--hold", "--array=1-50", "--wrap", "true"))
	harness.Eventually(s, "the jobs run", func() bool {
		return s.slurm.As("root", "squeue", "-h", "-t", "R", "-j", requeued+","+suspended, "-o", "%t") == "R\nR"
	})
	time.Sleep(1500 * time.Millisecond) // for each run to have a time of submission, and a length, of its own
	s.slurm.As("root", "scontrol", "requeue", requeued)
	s.slurm.As("root", "scontrol", "suspend", suspended)
	time.Sleep(2 * time.Second)
	s.slurm.As("root", "scontrol", "resume", suspended)
	s.slurm.As("root", "scancel", suspended)
	s.awaitAllEnded()

	s.move(old, -3*86400)
	s.sql("UPDATE lab_job_table SET id_job = %s WHERE id_job = %s", reused, old)
	return spanning
}

func TestJobsFromBeforeTheBotAreImportedAsSacctHasThem(t *testing.T) {
	t.Parallel()
	for _, release := range []string{"22.05", "26.05"} {
		t.Run(release, func(t *testing.T) {
			t.Parallel()
			slurm := lab.Start(t, release, "SLURM_LAB_ACCOUNTING=1", "SLURM_LAB_MIN_JOB_AGE=5", gathering)
			s := site{t, slurm, harness.NewHome(t, "PATH="+slurm.Path())}
			spanning := s.makePast()
			s.wantSeff(spanning, "job "+spanning) // with no store
			s.home.WriteConfig(fmt.Sprintf("clusters: [{rest: {url: %q, user: root, token: %q}}]", slurm.REST, slurm.JWT))
			s.wantSeff(spanning, "job "+spanning)

			// Its first step now ends before a midnight, and its second starts after it.
			s.move(spanning, time.Now().Truncate(24*time.Hour).Unix()-86400-1-int64(number(s.sacct("-j", spanning+".0", "-o", "End")[0][0])))
			s.home.WriteConfig("clusters: [{name: lab, poll: 1s}]", harness.Metrics)
			s.equal(0, s.home.Run("import", "--since", "5d").Code)
			s.wantSacctsSums()
			s.wantSeff(spanning, "--as", "alice", "my failed jobs 5d")
			if out := s.home.Run("ask", "--as", "carol", "my cancelled jobs").Out; !strings.Contains(out, "_[1-50]") {
				t.Errorf("the array that was cancelled while held is missing:\n%s", out)
			}
			s.equal([]string{"false "}, s.columns(spanning, "split_seen", "cpus"))
			s.followWithDaemon()
			s.importAsAnOrdinaryUser()
		})
	}
}

// followWithDaemon has the daemon fetch a job that it never saw, and an import meet a split that it did see.
func (s site) followWithDaemon() {
	unseen := s.submit("bob", "--wrap", "sleep 1")
	s.awaitForgotten(unseen)
	daemon := s.home.Serve()
	s.awaitStates(unseen, "COMPLETED")
	job := s.submit("alice", "-p", "gpu", "-w", "mixed01", "--gres=gpu:t4:1", "--wrap", "sleep 600")
	s.awaitStates(job, "RUNNING")
	s.equal(0, s.home.Run("import", "--since", "5d", "--again").Code)
	daemon.Stop()
	s.slurm.As("root", "scancel", job)
	s.awaitAllEnded()
	s.equal(0, s.home.Run("import", "--since", "5d").Code)
	s.equal([]string{"CANCELLED true 1"}, s.columns(job, "state", "split_seen", "gpu_count"))
	s.wantSacctsSums()
}

// importAsAnOrdinaryUser meets slurmdbd's PrivateData and MaxQueryTimeRange, from which root is exempt.
func (s site) importAsAnOrdinaryUser() {
	bin := s.TempDir()
	for _, tool := range []string{"sacct", "sacctmgr", "scontrol", "id"} {
		script := fmt.Sprintf("#!/bin/sh\nPATH=/usr/sbin:/usr/bin exec chroot --userspec=bob %s %s \"$@\"\n", s.slurm.Root, tool)
		if err := os.WriteFile(filepath.Join(bin, tool), []byte(script), 0o700); err != nil { //nolint:gosec // it is to be run
			s.Fatal(err)
		}
	}
	s.home = harness.NewHome(s, "PATH="+bin)
	// What a capture says of slurmdbd's setting is what chat would go by.
	hidesJobs := func() bool {
		dir := s.TempDir()
		s.home.Run("capture", "--no-past", dir)
		setting, _ := os.ReadFile(filepath.Join(dir, "accounting.txt")) // none is saved while it is unknown
		return !strings.Contains(string(setting), "PrivateData = none")
	}
	harness.Eventually(s, "jobs are known to be open", func() bool { return !hidesJobs() })
	s.slurm.As("root", "sh", "-c", "printf 'PrivateData=jobs\\nMaxQueryTimeRange=10:00:00\\n' >>/etc/slurm/slurmdbd.conf")
	s.slurm.As("root", "sacctmgr", "-i", "reconfigure")
	harness.Eventually(s, "slurmdbd has the settings", func() bool {
		config, _ := s.slurm.Try("root", "sacctmgr", "show", "config")
		return strings.Contains(config, "10:00:00")
	})
	s.equal(true, hidesJobs())
	if out := s.home.Run("import", "--since", "2d"); out.Code != 0 || !strings.Contains(out.Out, "only bob's own jobs") {
		s.Errorf("%+v", out)
	}
	var answer struct {
		Clusters []struct {
			Own        bool    `json:"own_jobs_only"`
			Unobserved float64 `json:"unobserved_seconds"`
		}
		Usage []struct{ Name string }
	}
	s.decode(&answer, "ask", "--json", "usage 1d")
	s.equal("{[{true 86400}] [{bob}]}", fmt.Sprint(answer))
}
