package main

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"
)

// The Makefile and the Dockerfile set these through the linker. A plain `go build` leaves them to Go's own record.
var version, commit string

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the commit",
		Args:  cobra.NoArgs,
		Run:   func(cmd *cobra.Command, _ []string) { fmt.Fprintln(cmd.OutOrStdout(), "slurmbot", describeBuild()) },
	}
}

func describeBuild() string {
	var recordedVersion, recordedCommit, dirty string
	if info, ok := debug.ReadBuildInfo(); ok {
		recordedVersion = info.Main.Version
		for _, setting := range info.Settings {
			switch {
			case setting.Key == "vcs.revision":
				recordedCommit = fmt.Sprintf("%.12s", setting.Value)
			case setting.Key == "vcs.modified" && setting.Value == "true":
				dirty = "-dirty"
			}
		}
	}
	return fmt.Sprintf("%s, commit %s, %s %s/%s", cmp.Or(version, recordedVersion, "(devel)"),
		cmp.Or(commit, recordedCommit+dirty, "unknown"), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}
