package nodes

import "slurmbot/bot/internal/question"

// within leaves alone a filter that names nodes, jobs or a person, which are found wherever they are.
func (f *Filter) within(d question.Defaults) question.Defaults {
	if len(f.Names) > 0 || len(f.Jobs) > 0 || f.Mine || f.User != "" {
		return question.Defaults{}
	}
	return d.Place(&f.Partition)
}

func (q Nodes) Within(d question.Defaults) (question.Request, question.Defaults) {
	d = q.Filter.within(d)
	return q, d
}

func (q Problems) Within(d question.Defaults) (question.Request, question.Defaults) {
	d = q.Filter.within(d)
	return q, d
}

func (q Node) Within(question.Defaults) (question.Request, question.Defaults) {
	return q, question.Defaults{}
}
