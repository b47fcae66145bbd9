package question

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
)

// Choice is one thing that the asker may have meant.
type Choice struct {
	// Label is a whole question, or what tells one job from another. Command is the words that ask it.
	Label   string `json:"label"`
	Command string `json:"command"`
}

// OnCluster returns the choices, narrowed to a cluster if one is named.
func OnCluster(choices []Choice, cluster string) []Choice {
	choices = slices.Clone(choices)
	for i := range choices {
		choices[i].Command = grammar.NarrowedTo(cluster, choices[i].Command)
	}
	return choices
}

// AskBack is a short question in place of an answer.
func AskBack(asked chat.Text, choices ...Choice) Failure {
	return Fail(NotUnderstood, asked).Offering(choices...)
}

// Offering adds a button for each choice.
func (f Failure) Offering(choices ...Choice) Failure {
	return f.Instead(slices.Concat(f.Choices, choices)...)
}

// Instead offers these choices, and none that it had.
func (f Failure) Instead(choices ...Choice) Failure {
	f.Choices, f.reply.Buttons = nil, nil
	for _, choice := range choices {
		choice.Label = chat.Clean(choice.Label)
		f.Choices = append(f.Choices, choice)
		f.reply.Buttons = append(f.reply.Buttons, chat.Button{Label: choice.Label, Command: choice.Command, Effect: chat.Replace})
	}
	return f.Adding()
}

// Adding appends lines. The message has them all and names the choices, for those who see only the JSON.
func (f Failure) Adding(lines ...chat.Text) Failure {
	f.reply.Blocks = slices.Clone(f.reply.Blocks)
	f.reply.Add(lines...)
	said := f.reply.Plain(chat.Clock{})
	for _, choice := range f.Choices {
		said = append(said, "["+choice.Label+": "+chat.Clean(choice.Command)+"]")
	}
	f.Message = strings.Join(said, " ")
	return f
}
