//go:build slurm

package centre

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/testkit/fixture"
)

// largeCluster is a stand-in for Slurm's commands that notes each call. Its output is made up from the lab's records: each
// node has 8 GPUs, of which 6 run a job each, and the other jobs wait. The jobs take turns among the accounts.
type largeCluster struct {
	b   *testing.B
	dir string
}

// standIn notes a read of the nodes as `down` once it shows the node that has failed.
const standIn = `#!/bin/bash
cd "${0%/*}" || exit
case "${0##*/} $*" in
*"show node") exec <nodes.txt; [[ /dev/stdin -ef down.txt ]] && echo "$EPOCHREALTIME" >>down.log ;;
*"show job") exec <jobs.txt ;;
*"show partition") exec <partitions.txt ;;
*"show config") exec <config.txt ;;
*) exec </dev/null ;;
esac
echo "${0##*/} $*" >>calls.log
exec sed "s/@@/${SLURM_TIME_FORMAT#%s}/g"
`

func newLargeCluster(b *testing.B, nodes, jobs, accounts int) largeCluster {
	c := largeCluster{b, b.TempDir()}
	fixture.SaveLabAnew(b, "24.11", c.dir)
	record := func(file, begins string) string {
		_, rest, _ := strings.Cut(c.read(file), begins)
		body, _, _ := strings.Cut(rest, "\n\n")
		return regexp.MustCompile(`Time=\d{10}`).ReplaceAllString(begins+body+"\n\n", "$0@@")
	}
	name := func(node int) string { return fmt.Sprintf("g%04d", node) }
	all := fmt.Sprintf("g[0000-%04d]", nodes-1)

	var text strings.Builder
	node := strings.NewReplacer("h100:4", "h100:8", "h100:1(IDX:0)", "h100:6(IDX:0-5)", "CPUAlloc=8", "CPUAlloc=48", "AllocMem=8000", "AllocMem=48000").
		Replace(record("nodes.txt", "NodeName=hop01 "))
	for i := range nodes {
		text.WriteString(strings.ReplaceAll(node, "hop01", name(i)))
	}
	c.write("nodes.txt", text.String())
	c.write("down.txt", strings.Replace(text.String(), "State=MIXED", "State=DOWN", 1))

	text.Reset()
	running, waiting := record("jobs.txt", "JobId=68 "), record("jobs.txt", "JobId=79 ")
	for i := range jobs {
		job := strings.NewReplacer("JobId=79", fmt.Sprint("JobId=", i+1), "c-0-02", name(i%nodes), "Partition=cpu", "Partition=gpu").Replace(waiting)
		if i < nodes*6 {
			job = strings.NewReplacer("JobId=68", fmt.Sprint("JobId=", i+1), "hop01", name(i/6), "IDX:0", fmt.Sprint("IDX:", i%6)).Replace(running)
		}
		text.WriteString(strings.Replace(job, "Account=(null)", fmt.Sprint("Account=group", i%accounts), 1))
	}
	c.write("jobs.txt", text.String())
	c.write("partitions.txt", regexp.MustCompile(` Nodes=\S+`).ReplaceAllString(record("partitions.txt", "PartitionName=gpu"), " Nodes="+all))
	for _, program := range []string{"scontrol", "squeue", "sinfo", "sacct", "sacctmgr", "sprio", "sshare"} {
		c.write(program, standIn)
	}
	return c
}

func (c largeCluster) read(file string) string {
	text, err := os.ReadFile(filepath.Join(c.dir, file))
	if err != nil {
		c.b.Fatal(err)
	}
	return string(text)
}

func (c largeCluster) write(file, text string) {
	if err := os.WriteFile(filepath.Join(c.dir, file), []byte(text), 0o700); err != nil { //nolint:gosec // some are programs
		c.b.Fatal(err)
	}
}

// failNode sets the first one down.
func (c largeCluster) failNode() {
	draft := filepath.Join(c.dir, "draft")
	if err := os.Link(filepath.Join(c.dir, "down.txt"), draft); err != nil {
		c.b.Fatal(err)
	}
	if err := os.Rename(draft, filepath.Join(c.dir, "nodes.txt")); err != nil {
		c.b.Fatal(err)
	}
}

// firstSeenDown is when the first poll began that showed it.
func (c largeCluster) firstSeenDown() time.Time {
	seconds, err := strconv.ParseFloat(strings.Fields(c.read("down.log"))[0], 64)
	if err != nil {
		c.b.Fatal(err)
	}
	return time.UnixMilli(int64(seconds * 1000))
}

// callsDuring counts each command that is run meanwhile.
func (c largeCluster) callsDuring(do func()) (counts map[string]int, took time.Duration) {
	before, began := c.read("calls.log"), time.Now()
	do()
	counts = map[string]int{}
	for call := range strings.Lines(strings.TrimPrefix(c.read("calls.log"), before)) {
		counts[strings.TrimSpace(call)]++
	}
	return counts, time.Since(began)
}
