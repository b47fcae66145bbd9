package capacity

import "slurmbot/bot/internal/question"

func (q FreeGPUs) Within(d question.Defaults) (question.Request, question.Defaults) {
	d = d.Place(&q.Partition)
	return q, d
}

func (q StrandedGPUs) Within(d question.Defaults) (question.Request, question.Defaults) {
	d = d.Place(&q.Partition)
	return q, d
}

func (q FreeCPUs) Within(d question.Defaults) (question.Request, question.Defaults) {
	d = d.Place(&q.Partition)
	return q, d
}

func (q Fit) Within(d question.Defaults) (question.Request, question.Defaults) {
	if len(q.Want.RequiredNodes) > 0 || q.Want.Reservation != "" {
		return q, question.Defaults{}
	}
	d = d.Place(&q.Want.Partition)
	return q, d
}

func (q HowLong) Within(d question.Defaults) (question.Request, question.Defaults) {
	fit, applied := q.Fit.Within(d)
	return HowLong{fit.(Fit)}, applied
}

func (q Waits) Within(d question.Defaults) (question.Request, question.Defaults) {
	d = d.Place(&q.Partition)
	return q, d
}
