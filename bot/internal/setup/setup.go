// Package setup is `slurmbot init`: it writes a first config that fits the cluster, and says what to do next.
package setup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Options is what Run needs.
type Options struct {
	// Path is the file to write.
	Path string
	// Cluster says how to reach Slurm: by its SSH, REST or From, or else locally.
	Cluster config.Cluster
	Read    func(context.Context, config.Cluster) (*slurmstate.Snapshot, error)
	Apps    Apps
	// Prompter is nil without a terminal. The chat settings are then written as comments, to be filled in.
	Prompter Prompter
	Out      io.Writer
	// Import reads past jobs with the config that was written. It is offered in a terminal.
	Import func(context.Context) error
}

// Run writes the config, which only its owner may read. It never replaces a file, and dials no chat platform.
func Run(ctx context.Context, o Options) error {
	// Found out now, before anyone has fetched tokens for nothing.
	if err := checkWritable(o.Path); err != nil {
		return err
	}
	if err := makePathsAbsolute(&o.Cluster); err != nil {
		return err
	}
	draft := o.findCluster(ctx)
	draft.ForService = filepath.Dir(o.Path) == "/etc/slurmbot"
	if o.Prompter != nil {
		if err := (&interview{Options: o}).fill(&draft); errors.Is(err, io.EOF) {
			return errors.New("stopped; nothing was written")
		} else if err != nil {
			return fmt.Errorf("nothing was written: %w", err)
		}
	}
	if err := ctx.Err(); err != nil {
		return fmt.Errorf("nothing was written: %w", err)
	}
	if err := create(o.Path, draft); err != nil {
		return err
	}
	_, mistakes := config.Load(o.Path)
	// The service's store is its own user's to make.
	if draft.CanImport && mistakes == nil && !draft.ForService && o.offerImport(ctx) {
		draft.CanImport = false
	}
	if o.sayWhatNext(draft); mistakes != nil {
		return fmt.Errorf("wrote %s, but this must be corrected first:\n%w", o.Path, mistakes)
	}
	return nil
}

// offerImport reports whether past jobs were imported. The config stands whatever becomes of that.
func (o Options) offerImport(ctx context.Context) bool {
	if o.Prompter == nil || o.Import == nil {
		return false
	}
	answer, err := o.Prompter("Import the last 90 days of jobs from accounting now? It can be stopped and taken up later. [y/N] ", false)
	if err != nil || !slices.Contains([]string{"y", "yes"}, strings.ToLower(strings.TrimSpace(answer))) {
		return false
	}
	if err = o.Import(ctx); err != nil {
		fmt.Fprintln(o.Out, "The import did not finish:", err)
	}
	return err == nil
}

// makePathsAbsolute keeps paths typed in the working folder from being read as relative to the config file.
func makePathsAbsolute(cluster *config.Cluster) (err error) {
	cluster.From = slices.Clone(cluster.From)
	for i := 0; i < len(cluster.From) && err == nil; i++ {
		cluster.From[i], err = filepath.Abs(cluster.From[i])
	}
	if cluster.REST != nil && cluster.REST.TokenFile != "" && err == nil {
		rest := *cluster.REST
		rest.TokenFile, err = filepath.Abs(rest.TokenFile)
		cluster.REST = &rest
	}
	return err
}

func (o Options) findCluster(ctx context.Context) draft {
	snapshot, err := o.Read(ctx, o.Cluster)
	if err != nil {
		fmt.Fprintf(o.Out, "Found no cluster: %v\nThe config shows how to reach one over ssh or REST.\n", err)
		return newDraft(o.Cluster, nil)
	}
	fmt.Fprintln(o.Out, describe(snapshot))
	return newDraft(o.Cluster, snapshot)
}

func (o Options) sayWhatNext(d draft) {
	flag := ""
	if o.Path != config.UserPath() {
		flag = " --config " + o.Path
	}
	if len(d.To) == 0 {
		fmt.Fprintf(o.Out, "\n%s\n%s", o.Apps.slackSteps(), discordSteps+o.Apps.inviteSteps(""))
	}
	fmt.Fprintf(o.Out, "\nWrote %s. Next:\n", o.Path)
	fmt.Fprintf(o.Out, "  slurmbot ask%s free gpus    # needs no chat platform\n", flag)
	if d.CanImport {
		fmt.Fprintf(o.Out, "  slurmbot import%s    # reads the last 90 days of jobs from accounting\n", flag)
	}
	if len(d.To) == 0 {
		fmt.Fprintf(o.Out, "  ${EDITOR:-vi} %s    # fill in Slack or Discord, as above\n", o.Path)
	}
	fmt.Fprintf(o.Out, "  slurmbot doctor%s --send    # checks everything, and posts a test message\n", flag)
	fmt.Fprintf(o.Out, "  slurmbot serve%s\n", flag)
}

func existsError(path string) error {
	return fmt.Errorf("%s exists, and was left as it is: edit it, or name another file with --config. "+
		"`slurmbot init --manifest` prints the Slack manifest alone", path)
}

func checkWritable(path string) error {
	if _, err := os.Lstat(path); err == nil {
		return existsError(path)
	}
	const remedy = "name a place that this user can write to, with --config"
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("%w: %s", err, remedy)
	}
	if err := unix.Access(filepath.Dir(path), unix.W_OK); err != nil {
		return fmt.Errorf("%s: %w: %s", filepath.Dir(path), err, remedy)
	}
	return nil
}

func create(path string, d draft) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, fs.ErrExist) {
		return existsError(path)
	} else if err != nil {
		return err
	}
	if err := errors.Join(d.write(file), file.Close()); err != nil {
		return errors.Join(err, os.Remove(path))
	}
	return nil
}
