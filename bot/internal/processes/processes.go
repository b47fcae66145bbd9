// Package processes lists a job's processes over all its nodes, within bounds that no job's size can stretch.
package processes

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"slurmbot/bot/internal/facts"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

const (
	maxNodes = 32
	// atOnce stays below the 10 logins that a jump host's sshd lets begin together.
	atOnce  = 8
	timeout = 20 * time.Second
)

var (
	// ErrNotAsked is the Failure of each node beyond those that are asked.
	ErrNotAsked = fmt.Errorf("not asked: only a job's first %d nodes are", maxNodes)
	errSlow     = errors.New("no answer in time")
)

// List has an entry for each node of a running job, in the job's order, and none for any other job.
func List(ctx context.Context, access config.Processes, cluster *slurmstate.Snapshot, job slurmstate.Job) []facts.NodeProcesses {
	return list(ctx, func(ctx context.Context, name string, number uint32) ([]slurmstate.Process, error) {
		address := ""
		if node := cluster.Node(name); node != nil {
			address = node.Address
		}
		return source.NodeAccess(access).Processes(ctx, name, address, number)
	}, job)
}

type askNode func(ctx context.Context, node string, number uint32) ([]slurmstate.Process, error)

func list(ctx context.Context, ask askNode, job slurmstate.Job) []facts.NodeProcesses {
	if !job.State.Active() {
		return nil
	}
	names, err := slurmstate.ExpandHostlist(job.NodeList)
	if err != nil {
		return []facts.NodeProcesses{{Node: job.NodeList, Failure: err}}
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	nodes := make([]facts.NodeProcesses, len(names))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, name := range names {
		if i >= maxNodes {
			nodes[i] = facts.NodeProcesses{Node: name, Failure: ErrNotAsked}
			continue
		}
		group.Go(func() error {
			nodes[i] = onNode(ctx, ask, name, job.Number)
			return nil
		})
	}
	_ = group.Wait() // each node keeps its own failure
	return nodes
}

func onNode(ctx context.Context, ask askNode, name string, number uint32) facts.NodeProcesses {
	found, err := ask(ctx, name, number)
	if errors.Is(err, context.DeadlineExceeded) {
		err = errSlow
	}
	return facts.NodeProcesses{Node: name, Processes: found, Failure: err}
}
