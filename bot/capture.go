package bot

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"slurmbot/config"
	"slurmbot/slurmstate/source"
)

// CaptureOptions says what to save, and where.
type CaptureOptions struct {
	Config, Dir string
	// Cluster is needed only if the config has several.
	Cluster   string
	Anonymize bool
}

// Capture saves what Where.From reads.
func Capture(ctx context.Context, console Console, options CaptureOptions) error {
	cfg, err := loadConfig(options.Config)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(cfg.Clusters, func(c config.Cluster) bool {
		return strings.EqualFold(c.Name, options.Cluster) || options.Cluster == "" && len(cfg.Clusters) == 1
	})
	if at < 0 {
		var names []string
		for _, c := range cfg.Clusters {
			names = append(names, c.Name)
		}
		return fmt.Errorf("--cluster must be one of the config's clusters: %q", names)
	}
	src, err := source.Open(sourceOptions(cfg.Clusters[at]))
	if err != nil {
		return inConfig(cfg, err)
	}
	if err := errors.Join(source.Capture(ctx, src, options.Dir, options.Anonymize), src.Close()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(console.Out, "Saved. Try: slurmbot ask --from %s free gpus\n", options.Dir)
	return err
}
