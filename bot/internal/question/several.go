package question

import (
	"slices"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/phrase"
)

// several is the result of a message that asks more than one question.
type several struct {
	Answers []Result `json:"answers"`
	reply   chat.Reply
}

func (s several) Reply(chat.Page) chat.Reply { return s.reply }

// Together makes one answer of several, under the first one's headline. It is an answer if any of them is.
func Together(answers []Answer) Answer {
	if len(answers) == 1 {
		return answers[0]
	}
	var result several
	var replies []chat.Reply
	all := Answer{Outcome: answers[0].Outcome}
	for _, answer := range answers {
		if answer.Outcome == Answered {
			all.Outcome = Answered
		}
		result.Answers, replies = append(result.Answers, answer.Result), append(replies, answer.Reply)
		for _, warning := range answer.Warnings {
			if !slices.ContainsFunc(all.Warnings, func(w chat.Text) bool { return slices.Equal(w, warning) }) {
				all.Warnings = append(all.Warnings, warning)
			}
		}
	}
	for i := range replies[1:] {
		replies[i+1].Headline = chat.Textf("▸ %s", replies[i+1].Headline)
	}
	result.reply = phrase.StackReplies(replies)
	for _, reply := range replies[1:] {
		result.reply.Footer, result.reply.Files = result.reply.Footer.Or(reply.Footer), slices.Concat(result.reply.Files, reply.Files)
	}
	all.Result, all.Reply = result, result.reply
	return all
}
