//go:build slurm

package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"
)

// BenchmarkWatchedJobs watches 200 jobs of a large cluster, with the default config. It releases half of them and cancels the
// rest, ten at a time over seven minutes, which takes in two reads of the whole queue.
func BenchmarkWatchedJobs(b *testing.B) {
	const people, each, longestDelay, largestShare = 20, 10, 30 * time.Second, 2.0
	if *bigHome == "" {
		b.Skip("-big is not set")
	}
	bin := filepath.Join(*bigHome, "bin")
	slurm := func(program string, args ...string) string {
		cmd := exec.CommandContext(b.Context(), filepath.Join(bin, program), args...)
		cmd.Env = append(os.Environ(), "SLURM_TIME_FORMAT=%s")
		out, err := cmd.Output()
		if err != nil {
			b.Fatalf("%s: %v", program, err)
		}
		return string(out)
	}
	var held, running []string
	for line := range strings.Lines(slurm("squeue", "-h", "-o", "%i %T %r")) {
		if fields := strings.Fields(line); fields[1] == "RUNNING" {
			running = append(running, fields[0])
		} else if strings.HasPrefix(fields[2], "JobHeld") {
			held = append(held, fields[0])
		}
	}
	r := newRig(b, "PATH="+bin+":"+os.Getenv("PATH"))
	r.configure("access: {" + unhurried + "}")
	r.start(b)
	watched := make([][]string, people)
	for n := range watched {
		watched[n] = [][]string{held, running}[n%2][n*each:][:each]
		for _, id := range watched[n] {
			wantText(b, "a watch", r.slack.Slash(r.slack.Member(n), "watch job "+id).Text, "I will")
			time.Sleep(time.Second / 2) // within the limit on looking up single jobs
		}
	}

	slurm("sdiag", "--reset")
	began := time.Now()
	var slowest time.Duration
	for n, ids := range watched {
		time.Sleep(time.Until(began.Add(time.Duration(n) * 21 * time.Second)))
		news, moment := "has started", "%S"
		if n%2 == 0 {
			slurm("scontrol", "release", strings.Join(ids, ","))
		} else {
			news, moment = "was cancelled", "%e"
			slurm("scancel", ids...)
		}
		posts := r.slack.WaitPosts(r.slack.Member(n).DM(), each)
		told := time.Now()
		wantText(b, "the news", posts[0].Text, news)
		// From the first job's start or end, by Slurm's own account, to the last job's news.
		epoch, err := strconv.ParseInt(strings.TrimSpace(slurm("squeue", "-h", "-t", "all", "-j", ids[0], "-o", moment)), 10, 64)
		if err != nil {
			b.Fatal(err)
		}
		slowest = max(slowest, told.Sub(time.Unix(epoch, 0)))
	}
	share := 100 * readingTime(slurm("sdiag")).Seconds() / time.Since(began).Seconds()
	r.Stop()
	b.ReportMetric(slowest.Seconds(), "s-slowest-news")
	b.ReportMetric(share, "%-of-controller")
	if slowest > longestDelay || share > largestShare {
		b.Errorf("news took up to %v and the bot %.2f%% of the controller; the targets are %v and %v%%", slowest, share, longestDelay, largestShare)
	}
}

var infoRequest = regexp.MustCompile(`REQUEST_\w*INFO\w* .*total_time:(\d+)`)

// readingTime adds up what sdiag says the controller spent on requests that only read, which are the bot's but for 20 small ones.
func readingTime(sdiag string) (total time.Duration) {
	for _, match := range infoRequest.FindAllStringSubmatch(sdiag, -1) {
		microseconds, _ := strconv.Atoi(match[1]) // digits, by the pattern
		total += time.Duration(microseconds) * time.Microsecond
	}
	return total
}
