package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"sync"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/anonymous"
	"slurmbot/slurmstate/internal/scontrol"
)

// commandRecorder keeps the output of each command that succeeds, by the words after "show" other than its options.
type commandRecorder struct {
	runner
	outputs map[string]recording
	mu      *sync.Mutex
}

type recording struct {
	text, secret string
}

func (r commandRecorder) run(ctx context.Context, c call, read func(io.Reader) error) error {
	var output strings.Builder
	err := r.runner.run(ctx, c, func(stream io.Reader) error { return read(io.TeeReader(stream, &output)) })
	if err == nil {
		words := slices.Clone(c.args[slices.Index(c.args, "show")+1:])
		what := strings.Join(slices.DeleteFunc(words, isSacctmgrOption), " ")
		r.mu.Lock()
		defer r.mu.Unlock()
		r.outputs[what] = recording{output.String(), scontrol.SecretOf(c.timeFormat)}
	}
	return err
}

func isSacctmgrOption(word string) bool {
	return strings.HasPrefix(word, "format=") || strings.HasPrefix(word, "cluster=")
}

func (c *capture) fromCommands(ctx context.Context, options Options, live *commands) error {
	recorder := commandRecorder{live.runner, map[string]recording{}, &sync.Mutex{}}
	recorded := &commands{runner: recorder, jobsTimeout: live.jobsTimeout}
	snapshot, err := newSource(options, recorded).Read(ctx)
	remarks := ""
	if recorded.known.account.privileged {
		remarks = " exempt"
	}
	if err == nil {
		c.addSlurmdbd(ctx, live, snapshot.Settings)
	}
	for _, file := range [...]struct{ name, what string }{
		{"nodes.txt", "node"}, {"partitions.txt", "partition"}, {"reservations.txt", "reservation"}, {"config.txt", "config"},
		{"licenses.txt", "licenses"},
	} {
		if output, ok := recorder.outputs[file.what]; ok {
			last := ""
			if file.what == "node" && err == nil {
				last = lastNodeRemark(snapshot)
			}
			c.addText(file.name, remarks+last, output.text)
		}
	}
	c.addLimits(recorder)
	switch {
	case err != nil:
		return err
	case snapshot.Queue.Failure != nil:
		return snapshot.Queue.Failure
	case snapshot.Queue.Unverified:
		return errors.New("scontrol ignores SLURM_TIME_FORMAT, so real jobs cannot be told from forged ones: use one without a wrapper")
	}
	if c.Past {
		if err := c.addPast(ctx, &commands{runner: live.runner, known: recorded.known}, snapshot); err != nil {
			c.pastFailure = fmt.Errorf("%w: %w", ErrPastNotSaved, err)
		}
	}
	return cmp.Or(c.addJobs(ctx, recorder, snapshot.Queue), policyFailure(snapshot))
}

func (c *capture) addLimits(recorder commandRecorder) {
	for _, file := range [...]struct {
		name, what string
		anonymize  func(*anonymous.Names, string) string
	}{
		{"assoc_mgr.txt", "assoc_mgr", (*anonymous.Names).AssocMgr}, {"qos.txt", "qos", (*anonymous.Names).Sacctmgr},
		{"associations.txt", "assoc", (*anonymous.Names).Sacctmgr}, {"users.txt", "user", (*anonymous.Names).Sacctmgr},
	} {
		if output, ok := recorder.outputs[file.what]; ok {
			if c.names != nil {
				output.text = file.anonymize(c.names, output.text)
			}
			c.add(file.name, "", []byte(output.text+captureEnd+"\n"))
		}
	}
}

// addSlurmdbd saves PrivateData alone, as the rest of slurmdbd.conf tells of the database.
func (c *capture) addSlurmdbd(ctx context.Context, live *commands, settings *slurmstate.Settings) {
	if settings = live.accounting.addTo(ctx, settings, live.runner); settings != nil && settings.Slurmdbd != nil {
		c.add("accounting.txt", "", []byte(scontrol.SlurmdbdText(settings.Slurmdbd)))
	}
}

// lastNodeRemark lets a reader tell a lost end from nodes that scontrol leaves out, as it does those in state FUTURE.
func lastNodeRemark(s *slurmstate.Snapshot) string {
	if len(s.Nodes) == 0 {
		return ""
	}
	return " last=" + s.Nodes[len(s.Nodes)-1].Name
}

func (c *capture) addText(name, remarks, text string) {
	if c.names != nil {
		text = c.names.Text(text)
	}
	c.add(name, remarks, []byte(text))
}

// addJobs cannot save scontrol's output as it is, since a reader of files cannot ask Slurm about a doubtful record.
// It saves Slurm's own lines of each job, around the names that the live read has verified.
func (c *capture) addJobs(ctx context.Context, recorder commandRecorder, queue *slurmstate.Queue) error {
	all := recorder.outputs["job"]
	excerpts, err := scontrol.Excerpts(strings.NewReader(all.text), all.secret)
	if err != nil {
		return err
	}
	left := map[uint32]*scontrol.Excerpt{}
	for _, excerpt := range excerpts {
		left[excerpt.Number] = excerpt
	}
	var text bytes.Buffer
	for _, job := range queue.Jobs {
		excerpt := left[job.Number]
		if excerpt == nil {
			if excerpt, err = excerptAlone(ctx, recorder.runner, job.Number, all.secret); err != nil {
				return err
			}
		}
		if c.names != nil {
			c.names.Job(&job)
		}
		delete(left, job.Number)
		if excerpt != nil {
			text.WriteString(excerpt.Record(&job))
		}
	}
	// These could not be read, which is what a bug report is about.
	for _, excerpt := range slices.DeleteFunc(excerpts, func(e *scontrol.Excerpt) bool { return left[e.Number] == nil }) {
		if record := excerpt.Record(&slurmstate.Job{}); !readsAsJob(record) {
			text.WriteString(record)
		}
	}
	c.addText("jobs.txt", privateRemark(queue)+" secret="+all.secret, cmp.Or(text.String(), "No jobs in the system\n"))
	return nil
}

func readsAsJob(record string) bool {
	read, err := scontrol.ReadJobs(strings.NewReader(record), scontrol.JobOptions{})
	return err == nil && len(read.Jobs) > 0
}

// excerptAlone asks for one job, whose record then comes first, where no other's text can precede it. It is nil for a
// job that has gone since.
func excerptAlone(ctx context.Context, r runner, number uint32, secret string) (*scontrol.Excerpt, error) {
	show := scontrolShow("job", strconv.FormatUint(uint64(number), 10))
	show.timeFormat = scontrol.TimeFormat(secret)
	excerpts, err := parseOutput(ctx, r, show, func(output io.Reader) ([]*scontrol.Excerpt, error) {
		return scontrol.Excerpts(output, secret)
	})
	if err != nil && !isNoSuchJob(err) {
		return nil, err
	}
	if at := slices.IndexFunc(excerpts, func(e *scontrol.Excerpt) bool { return e.Number == number }); at >= 0 {
		return excerpts[at], nil
	}
	return nil, nil
}
