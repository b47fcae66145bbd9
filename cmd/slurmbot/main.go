// Command slurmbot answers questions about Slurm clusters in Slack, Discord and the terminal.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"
	_ "time/tzdata" // `timezone` must work on hosts and in images without a zone database

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

const (
	exitFailure = 1
	exitUsage   = 2
)

func main() {
	abortOnCrash()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(exitCode(rootCommand().ExecuteContext(ctx)))
}

// abortOnCrash has a panic or a fatal error end the process by SIGABRT. Go would exit with 2, which here means a bad
// config, and which the units therefore do not restart. No core is dumped, as it would hold the tokens.
func abortOnCrash() {
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{}) // lowering a limit does not fail
	debug.SetTraceback("crash")
}

// prepare runs before every subcommand.
func prepare(cmd *cobra.Command, args []string) error {
	// Slurm's commands are in sessions of their own, so a closed terminal must be passed on to them. It can send SIGHUP
	// twice, so that stays caught. Under nohup it stays ignored.
	if cmd.Name() != "serve" && !signal.Ignored(syscall.SIGHUP) {
		ctx, stop := signal.NotifyContext(cmd.Context(), syscall.SIGHUP)
		cobra.OnFinalize(stop)
		cmd.SetContext(ctx)
	}
	return joinService(cmd, args)
}

func rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:               "slurmbot",
		Short:             "Answer questions about Slurm clusters in Slack, Discord and the terminal",
		Example:           "  slurmbot demo\n  slurmbot ask free gpus",
		SilenceUsage:      true,
		SilenceErrors:     true,
		PersistentPreRunE: prepare,
	}
	root.AddCommand(
		initCommand(),
		importCommand(),
		doctorCommand(),
		versionCommand(),
		askCommand(),
		chatCommand(),
		exportCommand(),
		backtestCommand(),
		serveCommand(),
		demoCommand(),
		captureCommand(),
	)
	return root
}

// failure is an error in carrying a subcommand out. Any other error is one of usage.
type failure struct{ error }

func (f failure) Unwrap() error { return f.error }

// action makes a subcommand's body from what it does once its command line has been accepted.
func action(do func(ctx context.Context, console bot.Console, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if err := do(cmd.Context(), bot.Console{In: cmd.InOrStdin(), Out: cmd.OutOrStdout(), Err: cmd.ErrOrStderr()}, args); err != nil {
			return failure{err}
		}
		return nil
	}
}

// exitCode reports an error that has not been shown yet.
func exitCode(err error) int {
	_, carriedOut := errors.AsType[failure](err)
	switch {
	case err == nil:
		return 0
	case errors.Is(err, bot.ErrNoAnswer):
		return exitFailure
	case errors.Is(err, bot.ErrNotUnderstood):
		return exitUsage
	case !carriedOut:
		fmt.Fprintf(os.Stderr, "slurmbot: %v\nRun `slurmbot --help` for usage.\n", err)
		return exitUsage
	}
	fmt.Fprintln(os.Stderr, "slurmbot:", err)
	if errors.Is(err, bot.ErrBadConfig) {
		return exitUsage
	}
	return exitFailure
}

func configFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "config", "", "read this config `FILE` (default: $SLURMBOT_CONFIG, or slurmbot/config.yaml in ~/.config or /etc)")
}

func whereFlags(cmd *cobra.Command, where *bot.Where) {
	configFlag(cmd, &where.Config)
	cmd.Flags().StringArrayVar(&where.From, "from", nil, "read saved Slurm output from this file or folder `PATH` (can be repeated)")
}

func asFlag(cmd *cobra.Command, as *bot.Login) {
	cmd.Flags().Func("as", "let \"I\" and \"my\" mean this `LOGIN`; Slurm is still read as you (default: the Unix user)", func(text string) (err error) {
		*as, err = bot.ParseLogin(text)
		return err
	})
}
