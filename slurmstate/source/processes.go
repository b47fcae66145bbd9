package source

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

// NodeAccess says how to reach compute nodes with the system's ssh. What is empty is left to ssh's own config.
type NodeAccess struct {
	// Jump is a host to go through, as for ssh -J.
	User, Jump string
}

// maxProcesses keeps ps's argument below the 128 KiB that Linux allows.
const maxProcesses = 10_000

// Processes lists what a job runs on one node, whose name and address must be Slurm's. number is the job's Number.
// It dials the address, and failing that the name, as ssh's config and known hosts may know only the name.
func (a NodeAccess) Processes(ctx context.Context, node, address string, number uint32) ([]slurmstate.Process, error) {
	if node == "" || strings.ContainsFunc(node, notInHostName) {
		return nil, fmt.Errorf("%.40q is not a host's name", node)
	}
	if address == "" || address == node || strings.ContainsFunc(strings.ReplaceAll(address, ":", ""), notInHostName) {
		return a.processesAt(ctx, node, node, number)
	}
	processes, err := a.processesAt(ctx, address, node, number)
	if errors.Is(err, errSSH) {
		if processes, byName := a.processesAt(ctx, node, node, number); !errors.Is(byName, errSSH) {
			return processes, byName
		}
	}
	return processes, err
}

func (a NodeAccess) processesAt(ctx context.Context, host, node string, number uint32) ([]slurmstate.Process, error) {
	client, err := newSSH(host, defaultTimeout)
	if err != nil {
		return nil, err
	}
	defer func() { _ = client.close() }() // the connection also ends by itself
	if a.User != "" {
		client.options = append(client.options, "-l", a.User)
	}
	if a.Jump != "" {
		client.options = append(client.options, "-J", a.Jump)
	}
	return jobProcesses(ctx, client, node, number)
}

func notInHostName(r rune) bool {
	return !strings.ContainsRune("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-", r)
}

func jobProcesses(ctx context.Context, r runner, node string, number uint32) ([]slurmstate.Process, error) {
	job := strconv.FormatUint(uint64(number), 10)
	var pids []string
	listPIDs := call{program: "scontrol", args: []string{"listpids", job, node}}
	err := r.run(ctx, listPIDs, eachRow(func(fields []string) error {
		if _, err := strconv.ParseUint(fields[0], 10, 31); err == nil && len(fields) > 1 && fields[1] == job {
			pids = append(pids, fields[0])
		}
		if len(pids) > maxProcesses {
			return fmt.Errorf("the job has more than %d processes there", maxProcesses)
		}
		return nil
	}))
	// A job has no steps on a node where it has started nothing.
	if err != nil && !saysAny(err, "no steps", "No job steps", "does not exist on") {
		return nil, err
	}
	if len(pids) == 0 {
		return nil, nil
	}
	var processes []slurmstate.Process
	ps := call{program: "ps", env: []string{"LC_ALL=C"}, args: []string{
		"-o", "pid=,stat=,nlwp=,pcpu=,rss=,time=,comm=", "-p", strings.Join(slices.Compact(slices.Sorted(slices.Values(pids))), ","),
	}}
	err = r.run(ctx, ps, eachRow(func(fields []string) error {
		p, err := parseProcess(fields)
		processes = append(processes, p)
		return err
	}))
	if exit, ok := errors.AsType[*exitError](err); ok && exit.code == 1 && exit.stderr == "" {
		return nil, errors.New("ps shows none of the job's processes: they have just ended, or /proc hides them from the bot's account")
	}
	if err != nil {
		return nil, err
	}
	return processes, nil
}

func eachRow(read func(fields []string) error) func(io.Reader) error {
	return func(r io.Reader) error {
		lines := bufio.NewScanner(r)
		for lines.Scan() {
			if fields := strings.Fields(lines.Text()); len(fields) > 0 {
				if err := read(fields); err != nil {
					return err
				}
			}
		}
		return lines.Err()
	}
}

// parseProcess reads a row of ps. The program comes last, as it can hold spaces.
func parseProcess(fields []string) (slurmstate.Process, error) {
	const figures = 6
	if len(fields) < figures {
		return slurmstate.Process{}, errors.New("a row does not have the columns that were asked for")
	}
	pid, pidErr := strconv.ParseUint(fields[0], 10, 31)
	threads, threadsErr := strconv.ParseUint(fields[2], 10, 31)
	percent, percentErr := strconv.ParseFloat(fields[3], 64)
	kib, kibErr := strconv.ParseUint(fields[4], 10, 62)
	cpuTime := scontrol.Duration(fields[5])
	if cmp.Or(pidErr, threadsErr, percentErr, kibErr) != nil || math.IsNaN(percent) || math.IsInf(percent, 0) || percent < 0 || !cpuTime.Known {
		return slurmstate.Process{}, fmt.Errorf("a row does not have the figures that were asked for: %.80q", strings.Join(fields[:figures], " "))
	}
	return slurmstate.Process{
		PID: int(pid), Program: strings.Join(fields[figures:], " "), State: fields[1], Threads: int(threads),
		CPUPercent: percent, Memory: slurmstate.MiB((kib + 512) / 1024), CPUTime: cpuTime.Value,
	}, nil
}
