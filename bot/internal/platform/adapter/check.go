package adapter

import "slurmbot/bot/internal/chat"

// Outcome makes a check that holds either its detail or its error.
func Outcome(subject, detail string, err error) chat.Check {
	if err != nil {
		return chat.Check{Subject: subject, Err: err}
	}
	return chat.Check{Subject: subject, Detail: detail}
}
