package source

import (
	"bufio"
	"context"
	"io"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// coordinated lists the accounts whose jobs a login is shown even under PrivateData.
func coordinated(ctx context.Context, r runner, login string) ([]string, error) {
	show := call{program: "sacctmgr", args: []string{"-nP", "show", "user", "withcoord", "format=coordinators", "name=" + login}}
	output, err := parseOutput(ctx, r, show, io.ReadAll)
	return strings.Split(strings.TrimSpace(string(output)), ","), err
}

// provesJobsOpen reports whether slurmdbd shows another's job to an account that has no privilege. Anyone can then add
// up everyone's usage too. A privileged account can prove nothing.
func provesJobsOpen(ctx context.Context, r runner, settings *slurmstate.Settings) bool {
	who := (&commands{runner: r}).whoAmI(ctx, settings)
	if !who.ordinary {
		return false
	}
	own, err := coordinated(ctx, r, who.name)
	// A longer window is asked for only where the shorter had none, so each is cheap.
	for _, since := range []string{"now-10minutes", "now-1days", "now-30days"} {
		if err != nil {
			return false
		}
		var others bool
		list := call{program: "sacct", args: []string{
			"--local", "--allusers", "--allocations", "--noheader", "--parsable2", "--format=User,Account", "--starttime=" + since, "--endtime=now",
		}}
		others, err = parseOutput(ctx, r, list, func(output io.Reader) (bool, error) {
			rows := bufio.NewScanner(output)
			for rows.Scan() {
				if login, account, ok := strings.Cut(rows.Text(), "|"); ok && login != "" && login != who.name && !slices.Contains(own, account) {
					return true, nil
				}
			}
			return false, rows.Err()
		})
		if others && err == nil {
			return true
		}
	}
	return false
}
