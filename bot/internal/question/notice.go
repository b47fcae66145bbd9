package question

import "slurmbot/bot/internal/chat"

// Notice is the result of a command whose answer is a few lines.
type Notice struct {
	Message string `json:"message"`
	// Watch is the number of the watch that was set, and Name that of the rule, summary or board that was made.
	Watch int64      `json:"watch,omitempty"`
	Name  string     `json:"name,omitempty"`
	Said  chat.Reply `json:"-"`
}

// NewNotice passes over the lines that are empty.
func NewNotice(headline chat.Text, lines ...chat.Text) Notice {
	n := Notice{Message: headline.Plain(chat.Clock{}), Said: chat.Reply{Headline: headline}}
	n.Said.Add(lines...)
	return n
}

// Reply implements Result.
func (n Notice) Reply(chat.Page) chat.Reply { return n.Said }

// NotStored is the result of a command that the store failed.
func NotStored(diskFull bool) Failure {
	cause := chat.If(diskFull, chat.Textf("The disk is full: tell the bot's administrator."))
	return Fail(Unreadable, chat.Textf("I cannot use my records just now, so nothing has changed."),
		cause.Or(chat.Textf("Try again, and if it goes on tell the bot's administrator.")))
}
