package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/anonymous"
)

// CaptureOptions says what a capture holds.
type CaptureOptions struct {
	// Anonymize gives people, their groups and accounts, jobs and reservations stand-in names, and leaves free text out.
	Anonymize bool
	// Past adds the last day of accounting, where sacct can be run. Only that is lacking after ErrPastNotSaved.
	Past bool
}

// ErrPastNotSaved marks the failure of a capture's accounting.
var ErrPastNotSaved = errors.New("the last day of accounting is not saved")

// Capture saves the cluster as it is now in dir, for Options.From to read. It makes dir if need be, and overwrites
// nothing. If a part of the cluster cannot be read, it saves the rest and says so.
func Capture(ctx context.Context, src *Source, dir string, options CaptureOptions) error {
	c := capture{CaptureOptions: options, at: time.Now(), files: map[string][]byte{}}
	if options.Anonymize {
		c.names = &anonymous.Names{}
	}
	var readErr error
	switch live := src.reader.(type) {
	case *commands:
		readErr = c.fromCommands(ctx, src.options, live)
	case *rest:
		readErr = c.fromREST(ctx, src.options, live)
	default:
		return errors.New("this cluster is saved output already: capture needs scontrol, ssh or rest")
	}
	if len(c.files) == 0 || ctx.Err() != nil {
		return cmp.Or(ctx.Err(), readErr)
	}
	if err := writeNew(dir, c.files); err != nil {
		return err
	}
	if readErr != nil {
		return fmt.Errorf("only a part of the cluster is saved in %s: %w", dir, readErr)
	}
	return c.pastFailure
}

// capture gathers the files to write.
type capture struct {
	CaptureOptions
	at          time.Time
	pastFailure error
	// names is nil unless they are to be replaced.
	names *anonymous.Names
	files map[string][]byte
}

// add puts the line that describe reads above a file's content.
func (c *capture) add(name, remarks string, content []byte) {
	c.files[name] = append(fmt.Appendf(nil, "%s%d%s\n", captureHeader, c.at.Unix(), remarks), content...)
}

func privateRemark(queue *slurmstate.Queue) string {
	if queue.Coverage == slurmstate.OwnJobs {
		return " private"
	}
	return ""
}

func policyFailure(s *slurmstate.Snapshot) error {
	// No later capture would have more from such a slurmrestd.
	if s.Policy == nil || errors.Is(s.Policy.Failure, errNoSlurmdb) {
		return nil
	}
	return s.Policy.Failure
}

// restRecorder keeps each reply that was read without an error, under its endpoint's name.
type restRecorder struct {
	getter
	replies map[string][]byte
	mu      *sync.Mutex
}

func (r restRecorder) get(ctx context.Context, endpoint string, timeout time.Duration, read func(io.Reader) error) error {
	var reply bytes.Buffer
	err := r.getter.get(ctx, endpoint, timeout, func(body io.Reader) error { return read(io.TeeReader(body, &reply)) })
	if err == nil {
		r.mu.Lock()
		defer r.mu.Unlock()
		endpoint, _, _ = strings.Cut(endpoint, "?")
		r.replies[path.Base(endpoint)] = reply.Bytes()
	}
	return err
}

func (c *capture) fromREST(ctx context.Context, options Options, live *rest) error {
	recorder := restRecorder{live.client, map[string][]byte{}, &sync.Mutex{}}
	recorded := &rest{client: recorder, user: live.user, maxJobs: live.maxJobs, timeout: live.timeout, jobsTimeout: live.jobsTimeout}
	snapshot, readErr := newSource(options, recorded).Read(ctx)
	for _, name := range []string{"nodes", "partitions", "reservations", "conf", "jobs", "licenses", "qos", "associations", "shares"} {
		reply, remarks := recorder.replies[name], ""
		if reply == nil {
			continue
		}
		if name == "jobs" {
			remarks = privateRemark(snapshot.Queue)
		}
		if c.names != nil {
			var err error
			if reply, err = c.names.JSON(reply); err != nil {
				return errors.Join(readErr, err)
			}
		}
		c.add(name+".json", remarks, reply)
	}
	switch {
	case readErr != nil:
		return readErr
	case snapshot.Queue.Coverage == slurmstate.TooManyJobs:
		return fmt.Errorf("there are more jobs than the %d that rest.max_jobs allows", live.maxJobs)
	}
	return cmp.Or(snapshot.Queue.Failure, policyFailure(snapshot))
}

// writeNew writes all the files or none. They are for the owner alone, who may see more of Slurm than others may.
func writeNew(dir string, files map[string][]byte) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	var written []string
	for _, name := range slices.Sorted(maps.Keys(files)) {
		target := filepath.Join(dir, name)
		file, err := os.OpenFile(target, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			written = append(written, target)
			_, err = file.Write(files[name])
			err = errors.Join(err, file.Close())
		}
		if err == nil {
			continue
		}
		for _, path := range written {
			_ = os.Remove(path) // the first error is the one to tell
		}
		if errors.Is(err, os.ErrExist) {
			return fmt.Errorf("%s exists already, and a capture overwrites nothing: name a new folder", target)
		}
		return err
	}
	return nil
}
