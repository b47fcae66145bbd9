package demo

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"sync/atomic"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

const clusterName = "lab"

// frame is a folder of the recording.
type frame string

const (
	busy  frame = "busy"
	ended frame = "ended"
)

// player is a cluster that stands still at one frame, with its clock.
type player struct {
	frames map[frame]*slurmstate.Snapshot
	// ended has accounting's fuller records of the jobs that the first frame lists as ended.
	ended   map[slurmstate.JobID][]slurmstate.Job
	current atomic.Pointer[slurmstate.Snapshot]
}

// load reads the recording as `--from` would, which takes files on disk.
func load(ctx context.Context) (_ *player, err error) {
	dir, err := os.MkdirTemp("", "slurmbot-demo-")
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	if err := os.CopyFS(dir, recording); err != nil {
		return nil, err
	}
	p := &player{frames: map[frame]*slurmstate.Snapshot{}, ended: map[slurmstate.JobID][]slurmstate.Job{}}
	for _, f := range []frame{busy, ended} {
		if err := p.read(ctx, f, filepath.Join(dir, "recording", string(f))); err != nil {
			return nil, err
		}
	}
	p.seek(busy)
	return p, nil
}

func (p *player) read(ctx context.Context, f frame, dir string) (err error) {
	saved, err := source.Open(source.Options{Name: clusterName, From: []string{dir}})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, saved.Close()) }()
	poller := source.NewPoller(saved, time.Hour, nil)
	poller.Refresh(ctx, true)
	cluster := poller.Current()
	if cluster.Failure != nil {
		return cluster.Failure
	}
	p.frames[f] = withIdleGPUs(cluster.Snapshot)
	for job := range cluster.Snapshot.Queue.All() {
		if f == busy && job.State.Ended() && err == nil {
			p.ended[job.ID], _, err = poller.Job(ctx, job.ID)
		}
	}
	return err
}

func (p *player) seek(to frame) { p.current.Store(p.frames[to]) }

func (p *player) now() time.Time { return p.current.Load().NodesAt.Local() }

func (p *player) Current() slurmstate.Cluster {
	return slurmstate.Cluster{Name: clusterName, Snapshot: p.current.Load()}
}

func (p *player) Job(_ context.Context, id slurmstate.JobID) (jobs []slurmstate.Job, at time.Time, err error) {
	queue := p.current.Load().Queue
	if jobs = p.ended[id]; jobs != nil {
		return jobs, queue.At, nil
	}
	return slurmstate.Copies(queue.Find(id)), queue.At, nil
}
