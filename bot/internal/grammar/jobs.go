package grammar

import (
	"slices"
	"strings"
)

// quoteJobName makes a name of the word after "jobs … named", as a job can be called anything.
func (l *Lexicon) quoteJobName(words []word) []word {
	job := slices.IndexFunc(words, func(w word) bool { return !w.quoted && l.meanings[strings.ToLower(w.Text)] == Job })
	for i := job + 1; job >= 0 && i+1 < len(words); i++ {
		isLabel := slices.Contains([]string{"in", "on", "partition", "cluster", "user", "account"}, strings.ToLower(words[i-1].Text))
		if saysNamed(words[i]) && !isLabel {
			words = slices.Clone(words)
			if name := &words[i+1]; !name.quoted {
				name.Text, name.quoted = strings.TrimRight(name.Text, "?!.,"), true
			}
			break
		}
	}
	return words
}

func saysNamed(w word) bool { return !w.quoted && strings.EqualFold(w.Text, "named") }

// setJobNameAside keeps a job's name from being taken for a node's or a partition's.
func (s *Sentence) setJobNameAside() {
	if s.Has(Job) {
		_, name := s.Pair(func(t *Token) bool { return saysNamed(t.word) }, func(t *Token) bool { return t.quoted })
		s.jobName = name.Text
	}
}

// TakeJobName takes the train of "jobs named train".
func (s *Sentence) TakeJobName() (name string) {
	name, s.jobName = s.jobName, ""
	return name
}

// AsksJobsShare holds for just "where 61 gpus", in which the number is a job and no count.
func (s *Sentence) AsksJobsShare() bool {
	return len(s.Tokens) >= 3 && strings.EqualFold(s.Tokens[0].Text, "where") && IsJobID(&s.Tokens[1]) && s.words[1].Text == s.Tokens[1].Text &&
		Means(GPU, CPU, Memory)(&s.Tokens[2]) && !slices.ContainsFunc(s.Tokens[3:], func(t Token) bool { return !t.Used })
}

// Login returns a login as Slurm spells it.
func (s *Sentence) Login(name string) string {
	if name != "" {
		name, _ = s.Known.Login(strings.TrimPrefix(name, "@"))
	}
	return name
}

// CouldBeLogin holds for a known login, and for a word that is no command word, amount or node.
func (s *Sentence) CouldBeLogin(name string) bool {
	meaning := sharedLexicon.meanings[strings.ToLower(name)]
	return s.Known.IsUser(name) || (meaning == "" || strings.EqualFold(name, "will")) && quantity(name).Kind == NameToken && s.isStrange(name)
}
