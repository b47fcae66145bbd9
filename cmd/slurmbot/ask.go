package main

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"slurmbot/bot"
)

func askCommand() *cobra.Command {
	var (
		where  bot.Where
		as     bot.Login
		asJSON bool
	)
	cmd := &cobra.Command{
		Use:   "ask [flags] WORDS...",
		Short: "Answer one question",
		Long: "Answer one question; `slurmbot ask help` lists them.\n\n" +
			"It exits 0 on an answer, 1 when the job, node or GPU type does not exist or Slurm cannot be read,\n" +
			"and 2 on words that it does not understand.",
		Example:            "  slurmbot ask free gpus\n  slurmbot ask --json where is job 61\n  slurmbot ask fit --gres=gpu:2 -t 4:00:00",
		DisableFlagParsing: true, // the words can hold sbatch's options
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		flags, words := splitFlags(cmd, args)
		if err := cmd.Flags().Parse(flags); err != nil {
			return err
		}
		if help, _ := cmd.Flags().GetBool("help"); help {
			return cmd.Help()
		}
		if len(words) == 0 {
			return errors.New("ask needs a question, as in: slurmbot ask free gpus")
		}
		return action(func(ctx context.Context, console bot.Console, words []string) error {
			return bot.Ask(ctx, console, where, as, strings.Join(words, " "), asJSON)
		})(cmd, words)
	}
	whereFlags(cmd, &where)
	asFlag(cmd, &as)
	cmd.Flags().BoolVar(&asJSON, "json", false, "print the result that the reply is made from")
	return cmd
}

// splitFlags parts ask's own flags, wherever they stand, from the question. Before the first word, any option is ask's.
func splitFlags(cmd *cobra.Command, args []string) (flags, words []string) {
	for i := 0; i < len(args); i++ {
		arg := args[i]
		name, _, valued := strings.Cut(arg, "=")
		own := cmd.Flags().Lookup(strings.TrimPrefix(name, "--"))
		switch {
		case arg == "--":
			return flags, append(words, args[i+1:]...)
		case own != nil && strings.HasPrefix(arg, "--"):
			flags = append(flags, arg)
			if !valued && own.NoOptDefVal == "" && i+1 < len(args) {
				flags, i = append(flags, args[i+1]), i+1
			}
		case len(words) == 0 && strings.HasPrefix(arg, "-"):
			flags = append(flags, arg)
		case len(words) > 0 && strings.HasPrefix(args[i-1], "-") && !strings.Contains(args[i-1], "=") && strings.Contains(arg, " "):
			words = append(words, `"`+arg+`"`) // the shell has taken the quotes off -J "my job"
		case strings.HasPrefix(arg, "--") && valued && strings.Contains(arg, " "):
			words = append(words, name+`="`+arg[len(name)+1:]+`"`)
		default:
			words = append(words, arg)
		}
	}
	return flags, words
}
