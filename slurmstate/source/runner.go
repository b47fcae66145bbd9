package source

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate/internal/scontrol"
)

// call is one run of a Slurm command. Its arguments are constants, parsed job ids, well-formed logins or names that Slurm gave.
type call struct {
	program string
	args    []string
	// timeFormat is SLURM_TIME_FORMAT, and defaults to epochs.
	timeFormat string
	// env holds further NAME=value pairs. Unlike arguments, they are hidden from other users.
	env []string
	// input is lines for its standard input, as constant as its arguments.
	input string
	// timeout replaces the runner's, if it is longer.
	timeout time.Duration
	// failsWith lists phrases that make an error message a failure, even if the program exits with 0.
	failsWith []string
	// logs is set where the jobs that it prints are to name their logs.
	logs bool
}

// runner runs Slurm's commands somewhere, and hands their output to read as it comes.
type runner interface {
	run(ctx context.Context, c call, read func(io.Reader) error) error
	close() error
}

func newRunner(options Options) (runner, error) {
	timeout := cmp.Or(options.Timeout, defaultTimeout)
	if options.SSH != "" {
		return newSSH(options.SSH, timeout)
	}
	return local{timeout}, nil
}

// parseOutput runs a command, and returns what parse makes of its output.
func parseOutput[T any](ctx context.Context, r runner, c call, parse func(io.Reader) (T, error)) (result T, err error) {
	err = r.run(ctx, c, func(output io.Reader) (err error) {
		if c.input == "" { // or else it ends in a prompt
			output = &wholeLines{Reader: output}
		}
		result, err = parse(output)
		return err
	})
	return result, err
}

var errCutOutput = errors.New("its output is cut short, though it reported no failure: check any wrapper around it")

// wholeLines fails at the end of output that stops in mid-line, which none of Slurm's commands prints.
type wholeLines struct {
	io.Reader
	inLine bool
}

func (w *wholeLines) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if n > 0 {
		w.inLine = p[n-1] != '\n'
	}
	if errors.Is(err, io.EOF) && w.inLine {
		return n, errCutOutput
	}
	return n, err
}

// local runs commands from PATH, with no shell.
type local struct{ timeout time.Duration }

func (l local) run(ctx context.Context, c call, read func(io.Reader) error) error {
	p := process{name: c.program, argv: append([]string{c.program}, c.args...), env: c.environment(), stdin: strings.NewReader(c.input),
		failsWith: c.failsWith}
	err := p.run(ctx, max(l.timeout, c.timeout), read)
	if errors.Is(err, exec.ErrNotFound) {
		return fmt.Errorf("%s is not on PATH: run slurmbot where Slurm's commands work, or set ssh, rest or from for the cluster", c.program)
	}
	return err
}

func (local) close() error { return nil }

// environment is what a call sets.
func (c call) environment() []string {
	return append([]string{"SLURM_TIME_FORMAT=" + cmp.Or(c.timeFormat, scontrol.TimeFormat("")), "SLURM_BITSTR_LEN=0"}, c.env...)
}

// outputVariables change what Slurm's commands print, so no call inherits them.
const outputVariables = "SCONTROL_ALL SCONTROL_FEDERATION SCONTROL_FUTURE SCONTROL_LOCAL SCONTROL_SIB SCONTROL_SIBLING " +
	"SQUEUE_ACCOUNT SQUEUE_ALL SQUEUE_ARRAY SQUEUE_ARRAY_UNIQUE SQUEUE_FEDERATION SQUEUE_FORMAT SQUEUE_FORMAT2 " +
	"SQUEUE_LICENSES SQUEUE_LOCAL SQUEUE_NAMES SQUEUE_PARTITION SQUEUE_PRIORITY SQUEUE_QOS SQUEUE_SIB SQUEUE_SIBLING " +
	"SQUEUE_SORT SQUEUE_STATES SQUEUE_USERS SACCT_FEDERATION SACCT_FORMAT SACCT_LOCAL SPRIO_FEDERATION SPRIO_FORMAT SPRIO_SIBLING " +
	"SLURM_CLUSTERS SLURM_TIME_FORMAT SLURM_BITSTR_LEN SLURM_JSON SLURM_YAML SLURM_DEBUG_FLAGS COLUMNS TZ"

// inherited is this process's environment without those, and without slurmbot's own, which hold tokens.
func inherited() []string {
	dropped := strings.Fields(outputVariables)
	return slices.DeleteFunc(os.Environ(), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.Contains(dropped, name) || strings.HasPrefix(name, "SLURMBOT_")
	})
}

// process is a program to start on this machine.
type process struct {
	// name is what errors call it.
	name      string
	argv, env []string
	stdin     io.Reader
	failsWith []string
}

func (p process) run(parent context.Context, timeout time.Duration, read func(io.Reader) error) error {
	ctx, cancel := context.WithTimeout(parent, timeout)
	defer cancel()
	cmd := exec.CommandContext(ctx, p.argv[0], p.argv[1:]...)
	var stderr, stdoutEnd lastBytes
	cmd.Env, cmd.Stdin, cmd.Stderr, cmd.WaitDelay = append(inherited(), p.env...), p.stdin, &stderr, time.Second
	stdout, err := start(ctx, cmd)
	if err != nil {
		return cmp.Or(parent.Err(), fmt.Errorf("starting %s: %w", p.name, err))
	}
	defer stdout.Close()

	output := io.TeeReader(limit(stdout), &stdoutEnd)
	readErr := read(output)
	if readErr == nil {
		_, readErr = io.Copy(io.Discard, output)
	}
	if readErr != nil {
		// A program that has failed is about to say why. One that is still printing is stopped.
		defer time.AfterFunc(cmd.WaitDelay, cancel).Stop()
	}
	waitErr := cmd.Wait()
	var exit *exec.ExitError
	switch {
	case parent.Err() != nil:
		return parent.Err()
	case (waitErr != nil || readErr != nil) && errors.Is(ctx.Err(), context.DeadlineExceeded):
		return fmt.Errorf("%s gave no answer within %s: Slurm is down or busy, or the cluster's timeout is too short", p.name, timeout)
	case errors.As(waitErr, &exit) && !exit.Exited() && ctx.Err() == nil:
		return fmt.Errorf("%s did not finish (%w): it crashed, or the host is short of memory", p.name, exit)
	case errors.As(waitErr, &exit) && (readErr == nil || ctx.Err() == nil):
		// Some of scontrol's failures are told on its standard output.
		return &exitError{program: p.name, code: exit.ExitCode(), stderr: cmp.Or(stderr.lastLine(), stdoutEnd.lastLine())}
	case readErr != nil:
		return fmt.Errorf("%s: %w", p.name, readErr)
	case hasFailure(string(stderr.kept), p.failsWith):
		return &exitError{program: p.name, stderr: stderr.lastLine()}
	}
	return nil
}

// lastBytes keeps the end of a stream.
type lastBytes struct{ kept []byte }

func (l *lastBytes) Write(p []byte) (int, error) {
	const size = 1024
	l.kept = append(l.kept, p[max(0, len(p)-size):]...)
	l.kept = l.kept[max(0, len(l.kept)-size):]
	return len(p), nil
}

// lastLine is where a program tells why it failed; a login banner comes earlier.
func (l *lastBytes) lastLine() string {
	text := strings.TrimSpace(strings.ToValidUTF8(string(l.kept), ""))
	return strings.TrimSpace(text[strings.LastIndexByte(text, '\n')+1:])
}

// exitError is a command's failure, with its last words.
type exitError struct {
	program string
	code    int
	stderr  string
}

func (e *exitError) Error() string {
	for _, known := range [...]struct{ symptom, meaning string }{
		{"Unable to contact slurm controller", "the Slurm controller cannot be reached (try scontrol ping)"},
		{"Socket timed out", "the Slurm controller is too busy to answer (try scontrol ping)"},
		{"Could not establish a configuration source", "Slurm's commands find no slurm.conf (set SLURM_CONF)"},
		{"PersistInit", "slurmdbd cannot be reached (try sacctmgr show cluster)"},
		{"Problem talking to the database", "slurmdbd cannot be reached (try sacctmgr show cluster)"},
		{"uthentication", "Slurm did not accept the bot's credentials (check munge and the clock)"},
		{"Access/permission denied", "PrivateData in slurm.conf hides this from the bot's account (make it a Slurm operator)"},
	} {
		if strings.Contains(e.stderr, known.symptom) {
			return e.program + ": " + known.meaning
		}
	}
	if e.stderr == "" {
		return fmt.Sprintf("%s failed with exit code %d and no message", e.program, e.code)
	}
	return fmt.Sprintf("%s failed: %.160s", e.program, e.stderr)
}

// saysAny reports whether a command failed with one of the phrases.
func saysAny(err error, phrases ...string) bool {
	var exit *exitError
	return errors.As(err, &exit) && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(exit.stderr, p) })
}

// maxOutput bounds one command's output or one saved file, unpacked. 50,000 jobs print about 60 MB.
const maxOutput = 2 << 30

var errLongOutput = fmt.Errorf("the output is larger than the limit of %d GiB", maxOutput>>30)

// limit fails where a plain LimitReader would pretend that the output had ended.
func limit(r io.Reader) io.Reader { return &limited{io.LimitedReader{R: r, N: maxOutput}} }

type limited struct{ io.LimitedReader }

func (l *limited) Read(p []byte) (int, error) {
	if l.N <= 0 {
		return 0, errLongOutput
	}
	return l.LimitedReader.Read(p)
}

// hasFailure reports whether a program's messages hold an error that names one of the phrases.
func hasFailure(stderr string, phrases []string) bool {
	for line := range strings.Lines(stderr) {
		if strings.Contains(line, "error:") && slices.ContainsFunc(phrases, func(p string) bool { return strings.Contains(line, p) }) {
			return true
		}
	}
	return false
}
