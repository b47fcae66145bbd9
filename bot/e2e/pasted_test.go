package e2e

import (
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/chatfake"
)

func TestAPastedScriptGetsOneAnswerEverywhere(t *testing.T) {
	t.Parallel()
	// Only the line breaks tell where a comment ends, and that the last line is the job's own.
	const script = "#!/bin/bash\n#SBATCH -p gpu\n# not 8 gpus\n#SBATCH --gres=gpu:1\n#SBATCH -c 3 # or 64\npython train.py -c 500 > log\n"
	crlf := strings.NewReplacer("\n", "\r\n")
	r := newRig(t)
	r.configure(savedLab(), "access: {"+unhurried+"}")
	r.start(t)
	terminal := r.Run("ask", "fit -p gpu --gres=gpu:1 -c 3").Out
	wantText(t, "the same options on one line", terminal, "Yes", "--cpus-per-task=3")
	// The last line gives the age of the facts, which chat words in its own way.
	answer := terminal[:strings.LastIndex(strings.TrimSpace(terminal), "\n")]
	want := strings.Join(strings.Fields(strings.ReplaceAll(answer, "`", "")), " ")

	for form, question := range map[string]string{
		"lines":                   "fit\n" + script,
		"a fence":                 "fit ```\n" + script + "```",
		"a tight fence":           "fit ```" + strings.TrimSpace(script) + "```",
		"a bash fence":            "fit\n```bash\n" + script + "```",
		"a sh fence":              "fit\n```sh\n" + script + "```",
		"CRLF":                    crlf.Replace("fit\n" + script),
		"a shell fence with CRLF": crlf.Replace("fit\n```shell\n" + script + "```"),
		"a fence with CRLF":       crlf.Replace("fit\n```bash\n" + script + "```"),
	} {
		wantText(t, form+" in the terminal", strings.ReplaceAll(r.Run("ask", question).Out, "`", ""), want)
		// Discord's slash command cannot hold a line break.
		wantText(t, form+" in Slack's command", r.slack.Slash(r.slack.Member(1), question).Text, want)
		for _, p := range r.platforms {
			for way, ask := range map[string]func(chatfake.Person, string) chatfake.Message{"mention": p.Mention, "DM": p.DM} {
				what := form + " in a " + string(p.Name()) + " " + way
				reply := ask(p.Member(1), question)
				wantText(t, what, reply.Text, want)
				wantText(t, "Refresh on "+what, p.Click(p.Member(1), reply, "Refresh").Text, want)
			}
		}
	}
}
