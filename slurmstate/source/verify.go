package source

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

// maxRereads is how many jobs one read asks for singly to settle who they are. Beyond it, one squeue is cheaper.
const maxRereads = 8

// secretRetryEvery spares a scontrol that always ignores the secret, as each try costs it a second read.
const secretRetryEvery = 20 * time.Second

// newSecret is short, as Slurm has 32 bytes for a whole time.
func newSecret() string { return rand.Text()[:12] }

// verifiedJobs runs "scontrol show job", and asks again about any record that another's text may have passed for.
func (c *commands) verifiedJobs(ctx context.Context, last *slurmstate.Snapshot, show call) (scontrol.Jobs, error) {
	read, err := c.readJobs(ctx, last, show)
	if err != nil || len(read.Doubts) == 0 || read.Unverified {
		return read, err
	}
	v := newVerdicts(&read)
	var settled []slurmstate.Job
	if len(v.open) > maxRereads {
		identities, err := c.identities(ctx, func(n uint32) bool { return v.open[n] })
		if err != nil {
			return scontrol.Jobs{}, err
		}
		settled = v.match(identities)
	}
	for _, number := range slices.Sorted(maps.Keys(v.open)) {
		job, err := c.reread(ctx, last, number, show.logs)
		if err != nil && !isNoSuchJob(err) {
			return scontrol.Jobs{}, err
		}
		settled = append(settled, job...)
	}
	return scontrol.Jobs{Found: true, Jobs: append(v.certain(), settled...), Skipped: read.Skipped}, nil
}

func (c *commands) readJobs(ctx context.Context, last *slurmstate.Snapshot, show call) (scontrol.Jobs, error) {
	options := scontrol.JobOptions{Cluster: last, Logs: show.logs}
	if until := c.noSecretUntil.Load(); until == nil || time.Now().After(*until) {
		options.Secret = newSecret()
	}
	show.timeFormat = scontrol.TimeFormat(options.Secret)
	read, err := parseOutput(ctx, c.runner, show, func(r io.Reader) (scontrol.Jobs, error) {
		if show.input != "" {
			var err error
			if r, err = withoutPrompts(r); err != nil {
				return scontrol.Jobs{}, err
			}
		}
		return scontrol.ReadJobs(r, options)
	})
	if show.input != "" && isNoSuchJob(err) { // one of many ids is unknown
		err = nil
	}
	switch {
	case errors.Is(err, scontrol.ErrNoSecret):
		c.noSecretUntil.Store(new(time.Now().Add(secretRetryEvery)))
		return c.readJobs(ctx, last, show)
	case err != nil:
		return scontrol.Jobs{}, err
	case read.Cut:
		return scontrol.Jobs{}, fmt.Errorf("scontrol: %w", errCutOutput)
	}
	return read, nil
}

// reread asks for one job, whose record then comes first, where nothing can precede its real JobId.
func (c *commands) reread(ctx context.Context, last *slurmstate.Snapshot, number uint32, logs bool) ([]slurmstate.Job, error) {
	id := strconv.FormatUint(uint64(number), 10)
	show := scontrolShow("job", id)
	show.logs = logs
	read, err := c.readJobs(ctx, last, show)
	if err != nil || len(read.Jobs) == 0 {
		return nil, err
	}
	first := read.Jobs[:1]
	if len(read.Doubts) == 0 || read.Doubts[0].Index != 0 {
		return slices.DeleteFunc(first, func(j slurmstate.Job) bool { return j.Number != number }), nil
	}
	if !slices.Equal(read.Doubts[0].Numbers, []uint32{number}) {
		return nil, nil
	}
	identities, err := c.identities(ctx, func(n uint32) bool { return n == number }, "-j", id)
	if identities[number] == nil {
		return nil, err
	}
	identities.Assign(&first[0], number)
	return first, nil
}

func (c *commands) identities(ctx context.Context, wanted func(uint32) bool, filter ...string) (scontrol.Identities, error) {
	secret := newSecret()
	squeue := call{
		program: "squeue", args: append([]string{"--local", "-h", "-a", "-t", "all"}, filter...),
		env: []string{"SQUEUE_FORMAT=" + scontrol.IdentityFormat(secret)}, timeout: c.jobsTimeout,
	}
	return parseOutput(ctx, c.runner, squeue, func(r io.Reader) (scontrol.Identities, error) {
		return scontrol.ReadIdentities(r, secret, wanted)
	})
}

// verdicts tracks the doubts of one read.
type verdicts struct {
	read *scontrol.Jobs
	// doubtful holds places in read.Jobs, and open the numbers that those jobs may have.
	doubtful map[int]bool
	open     map[uint32]bool
}

func newVerdicts(read *scontrol.Jobs) *verdicts {
	v := &verdicts{read: read, doubtful: map[int]bool{}, open: map[uint32]bool{}}
	for _, doubt := range read.Doubts {
		v.doubtful[doubt.Index] = true
		for _, number := range doubt.Numbers {
			v.open[number] = true
		}
	}
	// Each job is printed once, so a number that a clean record has belongs to no other.
	delete(v.open, 0)
	for i := range read.Jobs {
		if !v.doubtful[i] {
			delete(v.open, read.Jobs[i].Number)
		}
	}
	return v
}

// match settles each record that fits one real job, by number and submit time, which fits no other record.
// It returns squeue's own account of the real jobs that are left, so that no number stays open and no job is lost.
func (v *verdicts) match(identities scontrol.Identities) (left []slurmstate.Job) {
	maps.DeleteFunc(v.open, func(number uint32, _ bool) bool { return identities[number] == nil })
	fits, claims := map[int][]uint32{}, map[uint32]int{}
	for _, doubt := range v.read.Doubts {
		for _, number := range slices.Compact(slices.Sorted(slices.Values(doubt.Numbers))) {
			if v.open[number] && identities[number].Submitted.Equal(v.read.Jobs[doubt.Index].Submitted) {
				fits[doubt.Index] = append(fits[doubt.Index], number)
				claims[number]++
			}
		}
	}
	for index, numbers := range fits {
		if len(numbers) == 1 && claims[numbers[0]] == 1 {
			identities.Assign(&v.read.Jobs[index], numbers[0])
			delete(v.doubtful, index)
			delete(v.open, numbers[0])
		}
	}
	for _, number := range slices.Sorted(maps.Keys(v.open)) {
		left = append(left, *identities[number])
	}
	clear(v.open)
	return left
}

// certain drops the records still in doubt, in place.
func (v *verdicts) certain() []slurmstate.Job {
	jobs := v.read.Jobs[:0]
	for i := range v.read.Jobs {
		if !v.doubtful[i] {
			jobs = append(jobs, v.read.Jobs[i])
		}
	}
	return jobs
}
