package setup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/term"

	"slurmbot/config"
)

// A Prompter asks for one line, which is not shown as it is typed if hidden is set.
type Prompter func(prompt string, hidden bool) (string, error)

// TerminalPrompter returns nil unless in is a terminal.
func TerminalPrompter(in io.Reader, out io.Writer) Prompter {
	file, isFile := in.(*os.File)
	if !isFile || !term.IsTerminal(int(file.Fd())) {
		return nil
	}
	editor := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{in, out}, "")
	// In raw mode Ctrl-C ends the read with an error, so the terminal is always put back as it was.
	return func(prompt string, hidden bool) (line string, err error) {
		before, err := term.MakeRaw(int(file.Fd()))
		if err != nil {
			return "", err
		}
		defer func() { err = errors.Join(err, term.Restore(int(file.Fd()), before)) }()
		if hidden {
			return editor.ReadPassword(prompt)
		}
		editor.SetPrompt(prompt)
		return editor.ReadLine()
	}
}

// An interview asks nothing more once a question has failed.
type interview struct {
	Options
	err error
}

type question struct {
	prompt string
	// form is what an answer must match, and hint says so in words.
	form, hint string
	hidden     bool
}

func (i *interview) fill(d *draft) error {
	choice := strings.ToLower(i.ask(question{
		prompt: "Set up slack, discord or both now? (Enter for later) ",
		form:   `(?i)|slack|discord|both|later`, hint: "Type slack, discord or both, or just press Enter.",
	}))
	if choice == "slack" || choice == "both" {
		i.askSlack(d)
	}
	if i.err == nil && (choice == "discord" || choice == "both") {
		i.askDiscord(d)
	}
	return i.err
}

func (i *interview) askSlack(d *draft) {
	fmt.Fprintf(i.Out, "\n%s\n", i.Apps.slackSteps())
	bot := i.ask(question{"Bot token (hidden): ", `xoxb-\S+`, "It starts with xoxb-: see step 2.", true})
	app := i.ask(question{"App token (hidden): ", `xapp-\S+`, "It starts with xapp-: see step 3.", true})
	channel := i.ask(question{"Channel id: ", `[CG][A-Z0-9]+`, "Not its name, but an id such as C0123456789: see step 4.", false})
	d.Slack = &config.Slack{BotToken: config.Secret(bot), AppToken: config.Secret(app)}
	d.To = append(d.To, "slack:"+channel)
}

func (i *interview) askDiscord(d *draft) {
	const digits = "Not its name, but an id of about 18 digits: see step 4."
	fmt.Fprintf(i.Out, "\n%s\n", discordSteps)
	token := i.ask(question{"Token (hidden): ", `[\w=-]+\.[\w-]+\.[\w-]+`, "It has three parts between dots: see step 2.", true})
	if i.err != nil {
		return
	}
	fmt.Fprintf(i.Out, "\n%s\n", i.Apps.inviteSteps(token))
	guild := i.ask(question{"Server id: ", `\d{15,20}`, digits, false})
	channel := i.ask(question{"Channel id: ", `\d{15,20}`, digits, false})
	d.Discord = &config.Discord{Token: config.Secret(token), Guilds: []string{guild}}
	d.To = append(d.To, "discord:"+channel)
}

// ask repeats the question until the answer has the right form.
func (i *interview) ask(q question) string {
	form := regexp.MustCompile(`^(?:` + q.form + `)$`)
	for i.err == nil {
		var answer string
		answer, i.err = i.Prompter(q.prompt, q.hidden)
		answer = strings.TrimSpace(answer)
		if i.err != nil || form.MatchString(answer) {
			return answer
		}
		fmt.Fprintln(i.Out, q.hint)
	}
	return ""
}
