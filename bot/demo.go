package bot

import (
	"context"

	"slurmbot/bot/internal/demo"
)

// Demo plays a recording of a cluster. It needs no Slurm, token or config.
func Demo(ctx context.Context, console Console) error {
	return demo.Run(ctx, Questions(Keepers{}), console.In, console.Out)
}
