package past

import (
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/question"
)

// Within leaves a person's use whole, and does not narrow what is to be compared.
func (q Usage) Within(d question.Defaults) (question.Request, question.Defaults) {
	if q.Mine || q.Login != "" || q.Name != "" {
		return q, question.Defaults{}
	}
	if q.By == facts.ByAccount {
		d.Account = ""
	}
	if q.By == facts.ByPartition {
		d.Partition = ""
	}
	d = d.Jobs(&q.Partition, &q.Account)
	return q, d
}
