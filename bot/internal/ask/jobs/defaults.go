package jobs

import (
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
)

// Within leaves whole the list of a person's jobs, or of those with a name.
func (q Jobs) Within(d question.Defaults) (question.Request, question.Defaults) {
	if q.oneUser() || q.Name != "" {
		return q, question.Defaults{}
	}
	if len(q.Except.Accounts) > 0 {
		d.Account = ""
	}
	if len(q.Except.Partitions) > 0 {
		d.Partition = ""
	}
	d = d.Jobs(&q.Partition, &q.Account)
	return q, d
}

func (q Top) Within(d question.Defaults) (question.Request, question.Defaults) {
	if q.By == facts.ByAccount { // which compares them
		d.Account = ""
	}
	d = d.Jobs(&q.Partition, &q.Account)
	return q, d
}

func (q Wasted) Within(d question.Defaults) (question.Request, question.Defaults) {
	if q.Owners.Mine || q.Owners.User != "" {
		return q, question.Defaults{}
	}
	d = d.Jobs(&q.Partition, &q.Owners.Account)
	return q, d
}
