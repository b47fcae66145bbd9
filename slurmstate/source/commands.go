package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

// commands reads Slurm through its own commands, here or over ssh.
type commands struct {
	runner runner
	// jobsTimeout bounds the read of all jobs, which takes far longer than any other.
	jobsTimeout time.Duration
	// noSecretUntil is set when scontrol ignores SLURM_TIME_FORMAT, as it does behind a wrapper that drops the environment.
	noSecretUntil atomic.Pointer[time.Time]
	// noLicenses is set while the cluster is known to have none.
	noLicenses atomic.Bool
	// accounting is nil where nothing depends on slurmdbd's settings.
	accounting  *accountingSettings
	sacctFields atomic.Pointer[knownFields]

	mu        sync.Mutex
	known     settingsAndAccount
	rereadsAt time.Time
}

// settingsAndAccount is what seldom changes: slurm.conf, and what Slurm lets the bot's account see.
type settingsAndAccount struct {
	settings *slurmstate.Settings
	account  account
	// tracksGPUs is set where accounting records them.
	tracksGPUs bool
}

const (
	settingsEvery      = 10 * time.Minute
	settingsRetryEvery = time.Minute
)

// scontrolShow says --local, as FederationParameters=fed_display would otherwise add the jobs of other clusters.
func scontrolShow(what string, more ...string) call {
	return call{program: "scontrol", args: append([]string{"--local", "-a", "-d", "show", what}, more...)}
}

func (c *commands) cluster(ctx context.Context) (slurmstate.Contents, error) {
	var text scontrol.Cluster
	var contents slurmstate.Contents
	for _, what := range []string{"node", "partition", "reservation"} {
		output, err := parseOutput(ctx, c.runner, scontrolShow(what), text.Read)
		if err == nil && output.Cut {
			err = fmt.Errorf("scontrol: %w", errCutOutput)
		}
		if err != nil && (what == "node" || !saysAny(err, "Access/permission denied")) {
			return slurmstate.Contents{}, err
		}
		merge(&contents, output.Contents)
	}
	if !contents.HasNodes {
		return contents, errors.New("scontrol printed no node that can be read: try scontrol -a -d show node")
	}
	known := c.refreshSettings(ctx)
	contents.Live, contents.Settings = true, c.accounting.addTo(ctx, known.settings, c.runner)
	c.addLicenses(ctx, &contents)
	markPrivate(&contents, known.account)
	return contents, nil
}

func (c *commands) expireSettings() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.rereadsAt = time.Time{}
	c.accounting.expire()
}

// refreshSettings keeps what it last knew when slurm.conf cannot be read, as answers can do without it.
func (c *commands) refreshSettings(ctx context.Context) settingsAndAccount {
	c.mu.Lock()
	known, due := c.known, !time.Now().Before(c.rereadsAt)
	c.mu.Unlock()
	if !due {
		return known
	}
	var text scontrol.Cluster
	output, err := parseOutput(ctx, c.runner, call{program: "scontrol", args: []string{"show", "config"}}, text.Read)
	wait := settingsRetryEvery
	if settings := output.Settings; err == nil && settings != nil {
		known, wait = settingsAndAccount{settings: settings, tracksGPUs: output.TracksGPUs}, settingsEvery
		c.noLicenses.Store(output.NoLicenses)
		if slices.ContainsFunc([]string{"jobs", "partitions", "reservations"}, settings.Hides) {
			known.account = c.whoAmI(ctx, settings)
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.known, c.rereadsAt = known, time.Now().Add(wait)
	return known
}

func (c *commands) jobs(ctx context.Context, last *slurmstate.Snapshot) (slurmstate.QueueContents, error) {
	all := scontrolShow("job")
	all.timeout = c.jobsTimeout
	read, err := c.verifiedJobs(ctx, last, all)
	if err != nil {
		return slurmstate.QueueContents{}, err
	}
	if !read.Found {
		return slurmstate.QueueContents{}, errors.New("scontrol printed no job, nor that there are none: try scontrol -a -d show job")
	}
	c.mu.Lock()
	account := c.known.account
	c.mu.Unlock()
	return slurmstate.QueueContents{
		Jobs: read.Jobs, Skipped: read.Skipped, Coverage: coverage(last, read.Jobs, account), Unverified: read.Unverified,
	}, nil
}

func (c *commands) job(ctx context.Context, last *slurmstate.Snapshot, id slurmstate.JobID) ([]slurmstate.Job, error) {
	show := scontrolShow("job", id.String())
	show.logs = true
	read, err := c.verifiedJobs(ctx, last, show)
	if isNoSuchJob(err) {
		return nil, nil
	}
	jobs := slices.DeleteFunc(read.Jobs, func(j slurmstate.Job) bool { return !j.Matches(id) })
	if err == nil && len(jobs) == 0 && len(read.Skipped) > 0 {
		err = errors.New(read.Skipped[0].String())
	}
	return jobs, err
}

func isNoSuchJob(err error) bool {
	var exit *exitError
	return saysAny(err, "Invalid job id") ||
		errors.As(err, &exit) && strings.HasPrefix(exit.stderr, "Job ") && strings.HasSuffix(exit.stderr, " not found")
}

func (c *commands) close() error {
	c.accounting.close()
	return c.runner.close()
}
