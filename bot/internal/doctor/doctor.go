// Package doctor checks an installation, and gives the remedy for whatever it finds. It changes nothing, and can run
// beside the daemon.
package doctor

import (
	"context"
	"fmt"
	"io"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Platform is a chat platform that the config has a token for.
type Platform interface {
	// Check tests the tokens, the scopes and the destinations, and posts nothing.
	Check(ctx context.Context, destinations []chat.Destination) []chat.Check
	Send(ctx context.Context, message chat.Message) error
}

// Options is what Run needs.
type Options struct {
	Config *config.Config
	Read   func(context.Context, config.Cluster) (*slurmstate.Snapshot, error)
	// LookUp asks the controller, then accounting, for a job. One that does not exist is no error.
	LookUp func(context.Context, config.Cluster, slurmstate.JobID) error
	Past   ReadPast
	// Token tells of the token of a cluster that is read over REST.
	Token     func(context.Context, config.Cluster) Token
	Platforms map[chat.Platform]Platform
	// Send posts a test message to each destination.
	Send bool
	Out  io.Writer
}

// Run prints each finding as it is made. It returns an error if any is a failure; warnings are not.
func Run(ctx context.Context, o Options) error {
	r := &report{out: o.Out}
	checkConfig(r, o.Config)
	checkAccess(r, o.Config)
	var clusters []slurmstate.Cluster
	for _, cluster := range o.Config.Clusters {
		clusters = append(clusters, o.checkCluster(ctx, r, cluster))
	}
	checkLinks(r, o.Config.Access.Links, clusters)
	checkChannels(r, o.Config, clusters)
	checkAlerts(r, o.Config, clusters)
	checkSummaries(r, o.Config, clusters)
	o.checkPlatforms(ctx, r)
	checkStore(r, o.Config.StateDir)
	checkDaemon(r, o.Config.StateDir)

	tally := plain(chat.Textf("%s and %s", chat.Count(r.failures, "failure"), chat.Count(r.warnings, "warning")))
	if r.failures > 0 {
		return fmt.Errorf("%s: see the lines marked FAIL", tally)
	}
	fmt.Fprintf(o.Out, "\n%s.\n", tally)
	return nil
}

type report struct {
	out                io.Writer
	failures, warnings int
}

func (r *report) heading(format string, args ...any) {
	fmt.Fprintln(r.out, chat.Clean(fmt.Sprintf(format, args...)))
}

func (r *report) ok(format string, args ...any) { r.line("ok", format, args) }

func (r *report) warn(format string, args ...any) {
	r.warnings++
	r.line("warn", format, args)
}

func (r *report) fail(format string, args ...any) {
	r.failures++
	r.line("FAIL", format, args)
}

// line keeps the cluster's and the platforms' text from moving the cursor, or passing for a finding.
func (r *report) line(mark, format string, args []any) {
	for text := range strings.SplitSeq(strings.TrimSpace(fmt.Sprintf(format, args...)), "\n") {
		fmt.Fprintf(r.out, "  %-4s  %s\n", mark, chat.Clean(text))
		mark = ""
	}
}

func plain(text chat.Text) string { return text.Plain(chat.Clock{}) }
