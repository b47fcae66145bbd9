package ownwords

import (
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/question"
)

// What admins set up in a channel is typed just so. A sentence about it is confirmed with the words that do it.

var (
	madeName    = regexp.MustCompile(`\bchat-\d+\b`)
	endsIt      = regexp.MustCompile(`\b(remove|delete|stop|end|cancel|drop|kill|unpin|take down|turn off|get rid of)\b`)
	madeThing   = regexp.MustCompile(`\b(board|summary|summaries|channel'?s? (alert|rule)s?|(alert|rule)s? (in|for) this channel)\b`)
	wantsBoard  = regexp.MustCompile(`\b(put|add|make|post|pin|create|start|set up|want|give us|have) (up )?(an?|the) (\w+ ){0,2}board\b`)
	inChannel   = regexp.MustCompile(`\b(this|the|our) channel\b|\b(post|alert|summary|say so|announce|warn) (it )?(in )?here\b`)
	summaryTime = regexp.MustCompile(`\bsummary (?:here |(?:in|to) (?:this|the|our) channel )?((?:at|every|each|on|daily)\b.*\d.*?)(?: please)?[.!?]*$`)
)

// aboutChannel returns nil unless the message is about making or ending a board or a summary, or names something made.
func aboutChannel(text string) question.Result {
	text = strings.ToLower(text)
	switch name, times := madeName.FindString(text), summaryTime.FindStringSubmatch(text); {
	case name != "" && endsIt.MatchString(text):
		return confirming(chat.Textf("Shall I remove %s?", name), "remove "+name).instead
	case madeThing.MatchString(text) && endsIt.MatchString(text) && endsIt.FindStringIndex(text)[0] < madeThing.FindStringIndex(text)[0]:
		return question.AskBack(chat.Textf("Which one? An admin ends it by its name, as in `remove chat-1`."),
			question.Choice{Label: "What is set up?", Command: "alerts"})
	case wantsBoard.MatchString(text):
		return confirming(chat.Textf("Shall I keep a board of free GPUs in this channel?"), "board here").instead
	case times != nil && (inChannel.MatchString(text) || strings.Contains(times[1], "every") || strings.Contains(times[1], "daily")):
		return confirming(chat.Textf("Shall I post a summary in this channel then?"), "summary here "+times[1]).instead
	}
	return nil
}

// forChannel turns the watch of a condition into a rule, where the whole channel is to be told.
func (d *draft) forChannel(p proposal) proposal {
	failure, asks := p.instead.(question.Failure)
	words := make([]string, len(d.terms))
	for i, t := range d.terms {
		words[i] = t.word
	}
	isPersonal := func(c question.Choice) bool {
		what := strings.Fields(c.Command)
		return len(what) < 2 || hasWord("job my node", what[1])
	}
	if !asks || len(failure.Choices) == 0 || !inChannel.MatchString(strings.Join(words, " ")) || slices.ContainsFunc(failure.Choices, isPersonal) {
		return p
	}
	var commands []string
	for _, choice := range failure.Choices {
		commands = append(commands, "alert here when "+strings.TrimPrefix(choice.Command, "watch "))
	}
	return confirming(chat.Textf("Shall I post that in this channel each time?"), commands...)
}

var wholeCluster = regexp.MustCompile(`(?i)\b(everywhere|(whole|entire) (cluster|site|centre|center)|cluster[- ]wide|(all|every|any) (the )?(partition|account|group)s?)\b`)

// beyondChannel lifts a channel's defaults from a command, where the sentence asks for more than those.
func (r *reader) beyondChannel(a attempt) attempt {
	if _, narrowable := a.Request.(question.Narrowable); a.err != nil || !narrowable || !r.asksEverywhere || strings.Contains(a.Words, "\n") {
		return a
	}
	asked, excepted, _ := strings.Cut(a.Words, " except ")
	if lifted := r.command(sentence(asked, "everywhere", led("except", excepted))); lifted.err == nil {
		return lifted
	}
	return a
}
