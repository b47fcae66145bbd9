//go:build slurm

// Package scripts_test holds the reading of batch scripts to what sbatch makes of them.
package scripts_test

import (
	"fmt"
	"strings"
	"testing"

	"slurmbot/bot"
	"slurmbot/bot/internal/ask/capacity"
	"slurmbot/bot/internal/testkit/lab"
)

func TestScriptsAreReadAsSbatchReadsThem(t *testing.T) {
	cluster := lab.Start(t, "24.11")
	questions := bot.Questions(bot.Keepers{})
	const gpus, cpus = "#SBATCH --gres=gpu:v100:2", "#SBATCH -c 8"
	for _, lines := range [][]string{
		{gpus, cpus, "time true"},
		{"# the '90s model", cpus + " # the users' limit", gpus},
		{"#SBATCH--gres=gpu:v100:2", cpus + "#many"},
		{"#SBATCH -J 'run #2' -c 4", "   # indented", "", gpus},
		{"set -e", gpus, cpus},
		{cpus, "  " + gpus},
		{"  " + cpus, "  " + gpus, "  true"},
		{cpus, "#sbatch --gres=gpu:v100:2", "##SBATCH -c 2", "# SBATCH -c 3"},
		{cpus, "GPUS=4", gpus},
		{cpus, "#SBATCH -c 3"},
	} {
		script := "#!/bin/bash\n" + strings.Join(lines, "\n") + "\n"
		id := cluster.As("alice", "sh", "-c", `printf %s "$0" | sbatch --parsable --hold -p gpu`, script)
		got := cluster.As("alice", "squeue", "-h", "-j", id, "-o", "%C %b")

		parsed, err := questions.Parse("fit "+script, nil)
		if err != nil {
			t.Fatalf("%q: %v", script, err)
		}
		want := parsed.Request.(capacity.Fit).Want
		read := fmt.Sprintf("%d N/A", max(1, want.CPUs))
		if want.GPUs > 0 {
			read = fmt.Sprintf("%d gres/gpu:%s:%d", max(1, want.CPUs), want.GPUType, want.GPUs)
		}
		if got != read {
			t.Errorf("Slurm gives %s, and the bot reads %s, for:\n%s", got, read, script)
		}
	}
}
