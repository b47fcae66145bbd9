package bot

import (
	"context"
	"errors"
	"fmt"

	"slurmbot/slurmstate/source"
)

// CaptureOptions says what to save, and where.
type CaptureOptions struct {
	Config, Dir string
	// Cluster is needed only if the config has several.
	Cluster   string
	Anonymize bool
	// NoPast spares accounting, as a capture that is made every few minutes should.
	NoPast bool
}

// Capture saves what Where.From reads.
func Capture(ctx context.Context, console Console, options CaptureOptions) error {
	cfg, err := loadConfig(options.Config)
	if err != nil {
		return err
	}
	chosen, err := clusterNamed(cfg, options.Cluster)
	if err != nil {
		return err
	}
	src, err := source.Open(sourceOptions(chosen))
	if err != nil {
		return inConfig(cfg, err)
	}
	err = source.Capture(ctx, src, options.Dir, source.CaptureOptions{Anonymize: options.Anonymize, Past: !options.NoPast})
	if errors.Is(err, source.ErrPastNotSaved) {
		_, err = fmt.Fprintln(console.Err, "slurmbot:", err)
	}
	if err := errors.Join(err, src.Close()); err != nil {
		return err
	}
	_, err = fmt.Fprintf(console.Out, "Saved. Try: slurmbot ask --from %s free gpus\n", options.Dir)
	return err
}
