package main

import (
	"context"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"slurmbot/config"
)

// joinService gives a subcommand the world of the daemon whose config it reads. sudo passes on no variable, and only
// systemd would otherwise read the service's.
func joinService(cmd *cobra.Command, _ []string) error {
	flag := cmd.Flags().Lookup("config")
	if flag == nil {
		return nil
	}
	path := flag.Value.String()
	if checks := cmd.Name() == "doctor" || cmd.Name() == "init"; checks && config.ForService(path) && unitBarsNewPrivileges(cmd.Context()) {
		restartWithoutNewPrivileges()
	}
	variables, _ := config.ReadEnvironment(config.EnvironmentFile(path)) // others than the service may not read it; doctor tells
	delete(variables, "SLURMBOT_CONFIG")                                 // the unit names its config itself
	for name, value := range variables {
		if err := os.Setenv(name, value); err != nil {
			return failure{err}
		}
	}
	return nil
}

// unitBarsNewPrivileges goes by the unit as it is shipped, unless systemd says otherwise.
func unitBarsNewPrivileges(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	said, _ := exec.CommandContext(ctx, "systemctl", "show", "--property=NoNewPrivileges", "slurmbot.service").Output()
	return strings.TrimSpace(string(said)) != "NoNewPrivileges=no"
}
