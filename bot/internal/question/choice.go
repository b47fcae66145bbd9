package question

import (
	"strings"

	"slurmbot/bot/internal/chat"
)

// Choice is one thing that the asker may have meant.
type Choice struct {
	// Label is a whole question, or what tells one job from another. Command is the words that ask it.
	Label   string `json:"label"`
	Command string `json:"command"`
}

// Offering adds a button for each choice. The message names them too, for those who see only the JSON.
func (f Failure) Offering(choices ...Choice) Failure {
	var named []string
	for _, choice := range choices {
		choice.Label = chat.Clean(choice.Label)
		named = append(named, "["+choice.Label+": "+choice.Command+"]")
		f.reply.Buttons = append(f.reply.Buttons, chat.Button{Label: choice.Label, Command: choice.Command, Effect: chat.Replace})
	}
	f.Choices, f.Message = append(f.Choices, choices...), chat.Clean(strings.Join(append([]string{f.Message}, named...), " "))
	return f
}

// Adding appends lines.
func (f Failure) Adding(lines ...chat.Text) Failure {
	f.reply.Add(lines...)
	f.Message = chat.Join(append([]chat.Text{chat.Quote(f.Message)}, lines...), " ").Plain(chat.Clock{})
	return f
}

// AskBack is a short question in place of an answer.
func AskBack(asked chat.Text, choices ...Choice) Failure {
	return Fail(NotUnderstood, asked).Offering(choices...)
}
