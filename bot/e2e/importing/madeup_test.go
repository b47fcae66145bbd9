// Package importing_test runs the built binary's import against a made-up sacct, which is this test program.
package importing_test

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/harness"
	"slurmbot/bot/internal/testkit/lab"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "sacct" {
		os.Exit(sacct(os.Args[1:]))
	}
	harness.Main(m)
}

const day = 24 * time.Hour

// past is made-up jobs that start evenly over some days. They run for up to four hours, the last of them until end.
type past struct{ jobs, days, end int64 }

const firstJob, longest = 10_000, 4 * 3600

type job struct{ number, user, cpus, start, end int64 }

func (p past) job(i int64) job {
	start := p.end - p.days*86400 + i*(p.days*86400-longest)/p.jobs
	return job{firstJob + i, i * 7919 % 500, 1 + i%32, start, start + 1 + i*104729%longest}
}

func (j job) login() string { return fmt.Sprintf("user%03d", j.user) }

func (j job) failed() bool { return j.number%13 == 0 }

func (j job) rows() [3]map[string]string {
	text := func(n int64) string { return strconv.FormatInt(n, 10) }
	state, exit, id := "COMPLETED", "0:0", text(j.number)
	if j.failed() {
		state, exit = "FAILED", "1:0"
	}
	tres := fmt.Sprintf("billing=%d,cpu=%[1]d,mem=%dM,node=1", j.cpus, 4000*j.cpus)
	step := func(name string) map[string]string {
		return map[string]string{
			"JobID": id + "." + name, "JobIDRaw": id + "." + name, "JobName": name, "State": state, "ExitCode": exit, "Start": text(j.start),
			"End": text(j.end), "TotalCPU": "01:05.032", "TRESUsageInTot": "cpu=00:01:05,energy=0,fs/disk=8439,mem=366592000,pages=0", "AllocTRES": tres,
		}
	}
	return [3]map[string]string{{
		"JobID": id, "JobIDRaw": id, "User": j.login(), "UID": text(2000 + j.user), "Group": "users", "Account": fmt.Sprintf("project%02d", j.user%50),
		"QOS": "normal", "Partition": "cpu", "State": state, "ExitCode": exit, "DerivedExitCode": exit, "Submit": text(j.start - 60),
		"Eligible": text(j.start - 60), "Start": text(j.start), "End": text(j.end), "ElapsedRaw": text(j.end - j.start), "Suspended": "00:00:00",
		"Timelimit": "04:00:00", "NodeList": fmt.Sprintf("c-0-0%d", 2+j.number%3), "AllocTRES": tres, "ReqTRES": tres,
		"WorkDir": "/home/" + j.login(), "StdOut": "/home/" + j.login() + "/slurm-%j.out", "JobName": "train-" + id,
	}, step("batch"), step("0")}
}

// sacct logs each window in the file calls. While the file fail or hang names a date, it does so halfway through that day.
func sacct(args []string) int {
	var p past
	dir, options := os.Getenv("PAST_DIR"), map[string]string{}
	if _, err := fmt.Sscan(os.Getenv("PAST"), &p.jobs, &p.days, &p.end); err != nil || args[0] == "--helpformat" {
		fmt.Println("JobID JobIDRaw StdOut")
		return 0
	}
	for _, arg := range args {
		name, value, _ := strings.Cut(arg, "=")
		options[name] = value
	}
	out, fields := bufio.NewWriter(os.Stdout), strings.Split(options["--format"], ",")
	defer out.Flush() //nolint:errcheck // the reader notices
	write := func(j job) {
		for _, row := range j.rows() {
			for _, field := range fields {
				_, _ = out.WriteString(row[field])
				_, _ = out.WriteString(options["--delimiter"])
			}
			_ = out.WriteByte('\n')
		}
	}
	if ids := options["--jobs"]; ids != "" {
		for id := range strings.SplitSeq(ids, ",") {
			number, _ := strconv.ParseInt(id, 10, 64)
			write(p.job(number - firstJob))
		}
		return 0
	}
	from, _ := time.Parse("2006-01-02T15:04:05", options["--starttime"])
	to, _ := time.Parse("2006-01-02T15:04:05", options["--endtime"])
	if calls, err := os.OpenFile(filepath.Join(dir, "calls"), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintln(calls, from.Unix(), to.Unix())
	}
	names := func(file string) bool {
		date, _ := os.ReadFile(filepath.Join(dir, file))
		return string(date) == from.Format(time.DateOnly)
	}
	fails, hangs := names("fail"), names("hang")
	for i := range p.jobs {
		switch j := p.job(i); {
		case j.start > from.Add(day/2).Unix() && fails:
			fmt.Fprintln(os.Stderr, "sacct: error: Problem talking to the database: Connection refused")
			return 0 // as it does not always say so by its exit code
		case j.start > from.Add(day/2).Unix() && hangs:
			for _ = out.Flush(); names("hang"); {
				time.Sleep(50 * time.Millisecond)
			}
			return 1
		case j.start <= to.Unix() && j.end >= from.Unix():
			write(j)
		}
	}
	return 0
}

// site is a home whose Slurm is the captured cluster, with a made-up past.
type site struct {
	*harness.Home
	past
	capture string
}

func newSite(t testing.TB, jobs, days int64) site {
	bin, p := t.TempDir(), past{jobs, days, time.Now().Unix() - 60}
	capture := lab.Path("testdata", "past", "24.11")
	home := harness.NewHome(t, "PATH="+bin+":/usr/bin:/bin", fmt.Sprint("PAST=", p.jobs, " ", p.days, " ", p.end))
	home.Env = append(home.Env, "PAST_DIR="+home.Dir, "CAPTURE="+capture)
	self, err := os.Executable()
	if err == nil {
		err = os.Symlink(self, filepath.Join(bin, "sacct"))
	}
	for name, script := range map[string]string{
		"sacctmgr": `cat "$CAPTURE/accounting.txt"`,
		"scontrol": `for last; do :; done; case $last in
			job) echo No jobs in the system;; config) tail -n +2 "$CAPTURE/config.txt";;
			node | partition | reservation) tail -n +2 "$CAPTURE/${last}s.txt";; *) exit 1;; esac`,
	} {
		if err == nil {
			err = os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o700) //nolint:gosec // it is to be run
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return site{home, p, capture}
}

// windows returns the length of each window that was asked for since the last call.
func (s site) windows() (lengths []time.Duration) {
	calls, _ := os.ReadFile(filepath.Join(s.Dir, "calls")) // there may have been none
	_ = os.Remove(filepath.Join(s.Dir, "calls"))
	for line := range strings.Lines(string(calls)) {
		var from, to time.Duration
		_, _ = fmt.Sscan(line, &from, &to)
		lengths = append(lengths, (to-from)*time.Second)
	}
	return lengths
}
