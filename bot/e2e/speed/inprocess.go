//go:build linux

package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"runtime"
	"slices"
	"sync"
	"syscall"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/platform/terminal"
	"slurmbot/bot/internal/question"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

func cpuTime(who int) time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(who, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// polled returns a poller that has read its source once.
func polled(ctx context.Context, options source.Options, interval time.Duration, withJobs bool) (*source.Poller, error) {
	opened, err := source.Open(options)
	if err != nil {
		return nil, err
	}
	poller := source.NewPoller(opened, interval, nil)
	poller.Refresh(ctx, withJobs)
	return poller, poller.Current().Failure
}

// measureParsing takes both sides of the same live reads: this process's CPU time, and its child's.
func (c *cluster) measureParsing(ctx context.Context) error {
	var own, child []time.Duration
	for range repeats {
		poller, err := polled(ctx, source.Options{}, time.Hour, false)
		if err != nil {
			return err
		}
		runtime.GC()
		ownBefore, childBefore := cpuTime(syscall.RUSAGE_SELF), cpuTime(syscall.RUSAGE_CHILDREN)
		poller.Refresh(ctx, true)
		own, child = append(own, cpuTime(syscall.RUSAGE_SELF)-ownBefore), append(child, cpuTime(syscall.RUSAGE_CHILDREN)-childBefore)
		snapshot := poller.Current().Snapshot
		if err := snapshot.Queue.Failure; err != nil {
			return err
		}
		c.nodes, c.jobs = len(snapshot.Nodes), len(snapshot.Queue.Jobs)
	}
	c.parseCPU, c.scontrolCPU = percentile(own, 50), percentile(child, 50)
	return nil
}

type latency struct {
	name        string
	median, p99 time.Duration
}

// measureAnswers times each question on a still snapshot, and then while the capture is parsed over and over.
func (c *cluster) measureAnswers(ctx context.Context) error {
	poller, err := polled(ctx, source.Options{From: []string{c.capture()}}, 0, true)
	if err != nil {
		return err
	}
	jobs := poller.Current().Snapshot.Queue.Jobs
	at := slices.IndexFunc(jobs, func(j slurmstate.Job) bool { return len(j.Shares) > 1 && len(j.Size.GPUs) > 0 })
	if at < 0 {
		return fmt.Errorf("none of %d jobs runs on several GPU nodes", len(jobs))
	}
	job, node := jobs[at].Label(), jobs[at].Shares[0].Node
	for _, q := range [][2]string{{"free gpus", ""}, {"where is job", job}, {"node", node}} {
		still, stillErr := timeAnswers(ctx, poller, q[0]+" "+q[1], 0)
		refreshing, stop := context.WithCancel(ctx)
		var refresher sync.WaitGroup
		refresher.Go(func() {
			for refreshing.Err() == nil {
				poller.Refresh(ctx, true)
			}
		})
		busy, busyErr := timeAnswers(ctx, poller, q[0]+" "+q[1], 5*time.Millisecond)
		stop()
		refresher.Wait()
		if err := cmp.Or(stillErr, busyErr); err != nil {
			return err
		}
		c.answers = append(c.answers, latency{q[0], percentile(still, 50), percentile(busy, 99)})
	}
	return nil
}

func timeAnswers(ctx context.Context, poller *source.Poller, text string, pause time.Duration) (samples []time.Duration, err error) {
	for range questions {
		time.Sleep(pause)
		began := time.Now()
		if err := ask(ctx, poller, text); err != nil {
			return nil, err
		}
		samples = append(samples, time.Since(began))
	}
	return samples, nil
}

// ask goes from the words to the rendered reply.
func ask(ctx context.Context, poller *source.Poller, text string) error {
	known := facts.Cluster{Cluster: poller.Current()}
	request, err := askable.Parse(text, grammar.Vocabulary{known.Cluster})
	if err != nil {
		return err
	}
	if id := request.Request.Needs().Job; id.Number != 0 {
		known.Lookup.Jobs, known.Lookup.At, known.Lookup.Failure = poller.Job(ctx, id)
	}
	answered := question.Ask(request.Request.(question.Query), facts.Facts{Now: time.Now(), Clusters: []facts.Cluster{known}}, 0)
	if answered.Outcome != question.Answered {
		return fmt.Errorf("%q: %s", text, answered.Outcome)
	}
	return terminal.Screen{Out: io.Discard, Now: time.Now}.Show(answered.Reply)
}

var askable = bot.Questions(bot.Keepers{})
