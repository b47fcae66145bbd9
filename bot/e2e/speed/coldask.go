//go:build linux

package main

import (
	"context"
	"fmt"
	"os/exec"
	"time"
)

// measureColdAsk times the whole process that answers one question from saved output.
func (c *cluster) measureColdAsk(ctx context.Context, slurmbot string) error {
	var samples []time.Duration
	for range repeats {
		cmd := exec.CommandContext(ctx, slurmbot, "ask", "--from", c.capture(), "free gpus")
		if err := cmd.Run(); err != nil {
			return fmt.Errorf("slurmbot ask: %w", err)
		}
		samples = append(samples, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	}
	c.coldAskCPU = percentile(samples, 50)
	return nil
}

func (c *cluster) coldAskCell() (text string, met bool) {
	part := 100 * float64(c.coldAskCPU) / float64(c.scontrolCPU)
	return fmt.Sprintf("%s of %s = %.0f%%", short(c.coldAskCPU), short(c.scontrolCPU), part), part <= 15
}
