package grammar

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Says matches a sentence that has any of the concepts.
func Says(concepts ...Concept) func(*Sentence) bool {
	return func(s *Sentence) bool { return s.Has(concepts...) }
}

// Sentence is tokens in any order. A command takes the ones that it can place; any that is left is an error.
type Sentence struct {
	// Text is what was typed.
	Text   string
	Tokens []Token
	// words is what the tokens were made from, fillers and all.
	words     []word
	Known     Vocabulary
	lexicon   *Lexicon
	typosFrom int
	// options is what pasted sbatch options asked for, or nil.
	options *sbatchOptions
	ignored []chat.Text
	// These labelled values mean the same in every command, so they are taken out first.
	cluster, partition, jobName string
	// period is one that was named by more than a bare length, or nil.
	period *namedPeriod
	// guessed holds the names that no cluster knows, and that have been placed.
	guessed []string
	// stranger is a word that has been placed as a login, though no job has it.
	stranger string
	// verbatim holds the words that were placed as they were typed, whatever they look like.
	verbatim []string
	// exact is set where no word may be passed over.
	exact bool
	err   *Error
}

// Fail keeps the first error, so that commands need not check after each step.
func (s *Sentence) Fail(problem chat.Text, advice ...chat.Text) {
	if s.err == nil {
		s.err = &Error{Problem: problem, Advice: chat.Join(advice, " ")}
	}
}

// Reject fails on a word that cannot be placed.
func (s *Sentence) Reject(word string) {
	s.Fail(chat.Textf("I don't know what to make of “%.40s” there.", word))
}

// Find returns the first match that is not yet placed, or nil.
func (s *Sentence) Find(match func(*Token) bool) *Token {
	for i := range s.Tokens {
		if t := &s.Tokens[i]; !t.Used && match(t) {
			return t
		}
	}
	return nil
}

// TakeFirst marks the first unused match as used and returns it, or returns the zero token.
func (s *Sentence) TakeFirst(match func(*Token) bool) Token {
	t := s.Find(match)
	if t == nil {
		return Token{}
	}
	t.Used = true
	return *t
}

// TakeVerbatim is TakeFirst for a name that can be any word.
func (s *Sentence) TakeVerbatim(match func(*Token) bool) string {
	name := s.TakeFirst(match).Text
	s.verbatim = append(s.verbatim, name)
	return name
}

// Means matches a word with any of the meanings.
func Means(meanings ...Concept) func(*Token) bool {
	return func(t *Token) bool { return t.Kind == conceptToken && slices.Contains(meanings, t.Concept) }
}

// OfKind matches a kind of token.
func OfKind(kind TokenKind) func(*Token) bool { return func(t *Token) bool { return t.Kind == kind } }

func named(is func(string) bool) func(*Token) bool {
	return func(t *Token) bool { return t.Kind == NameToken && !t.excepted && is(t.Text) }
}

// Has reports whether any of the concepts is there and not yet placed.
func (s *Sentence) Has(concepts ...Concept) bool { return s.Find(Means(concepts...)) != nil }

// HasName reports whether a name of that role is there and not yet placed.
func (s *Sentence) HasName(is func(string) bool) bool { return s.Find(named(is)) != nil }

// Take places all tokens with these meanings, and reports whether there was one.
func (s *Sentence) Take(concepts ...Concept) bool {
	found := false
	for s.TakeFirst(Means(concepts...)).Used {
		found = true
	}
	return found
}

// Tolerate places words that add nothing to the command. A typo of one is likelier a name, and is left.
func (s *Sentence) Tolerate(concepts ...Concept) {
	for i := range s.Tokens {
		if t := &s.Tokens[i]; Means(concepts...)(t) && (!t.typo || len(t.Text) >= certainTypo) {
			t.Used = true
		}
	}
}

// Pair places the first two neighbours that match, and returns them.
func (s *Sentence) Pair(left, right func(*Token) bool) (a, b Token) {
	for i := 1; i < len(s.Tokens); i++ {
		if l, r := &s.Tokens[i-1], &s.Tokens[i]; !l.Used && !r.Used && left(l) && right(r) {
			l.Used, r.Used = true, true
			return *l, *r
		}
	}
	return Token{}, Token{}
}

// Labelled takes the value after a label, as in "account physics".
func (s *Sentence) Labelled(label Concept) string {
	_, value := s.Pair(Means(label), func(t *Token) bool {
		return t.After == "" && (t.Kind != conceptToken || label == QOS || label == Account && t.Concept == GPU)
	})
	return value.Text
}

// Name takes a name that the clusters know in this role.
func (s *Sentence) Name(is func(string) bool) string { return s.TakeFirst(named(is)).Text }

func (s *Sentence) isStrange(name string) bool { return !isKnown(s.Known, name) }

// StrangeName takes a name that the clusters know in no role, so that the answer can say that there is no such thing.
func (s *Sentence) StrangeName() string {
	t := s.TakeFirst(named(s.isStrange))
	if !t.quoted {
		s.guess(t.Text)
	}
	return t.Text
}

func (s *Sentence) guess(name string) {
	if name != "" {
		s.guessed = append(s.guessed, name)
	}
}

// IsJobID matches what could be a job's id.
func IsJobID(t *Token) bool { return t.Job.Number > 0 }

// HasJobID reports whether one is there and not yet placed.
func (s *Sentence) HasJobID() bool { return s.Find(IsJobID) != nil }

// JobID takes the one job that the sentence is about.
func (s *Sentence) JobID() slurmstate.JobID {
	s.Take(Job)
	id := s.TakeFirst(IsJobID).Job
	if id.Number == 0 {
		s.Fail(chat.Textf("Which job? Give its id, as in 61, 76_3 or 74+0. `my jobs` lists yours."))
	} else if s.HasJobID() {
		s.Fail(chat.Textf("Ask about one job at a time."))
	}
	return id
}

// Duration takes a length of time.
func (s *Sentence) Duration(fallback time.Duration) time.Duration {
	total := s.takePastLength()
	if total > 0 {
		return total
	}
	// 1d 12h is one duration; 8h 4h is two, and the second is left over.
	for last := longestDuration + 1; ; {
		t := s.TakeFirst(func(t *Token) bool { return t.Kind == DurationToken && isLowerUnit(t.duration, last) })
		if !t.Used {
			break
		}
		total, last = total+t.duration, t.duration
	}
	if total == 0 {
		return fallback
	}
	return total
}

func isLowerUnit(d, than time.Duration) bool {
	return than > longestDuration || than%day == 0 && d < day || than%time.Hour == 0 && d < time.Hour
}

// count takes a number beside one of the concepts: "32 cpus" or "cpus 32". It is 0 if there is none.
func (s *Sentence) count(of func(*Token) bool) int {
	number, _ := s.Pair(OfKind(NumberToken), func(t *Token) bool { return of(t) && t.After != "on" && t.After != "per" })
	if !number.Used {
		_, number = s.Pair(of, OfKind(NumberToken))
	}
	return s.askable(number)
}

// askable returns the number of a token that has been taken, and fails if no job can ask for that many.
func (s *Sentence) askable(number Token) int {
	if number.Text != "" && (number.Number == 0 || number.Number > LargestCount) {
		s.Fail(chat.Textf("%s is not a number that a job can ask for.", number.Text))
	}
	return number.Number
}

// IsModelNumber reports whether a number could be a GPU type, as 3090 is. A smaller one is a count, even if some
// type has it as a part.
func IsModelNumber(t *Token) bool { return t.Kind == NumberToken && t.Number >= 1000 }

// findGPUType finds the word for a GPU type: a known one, or failing that a name that is shaped like one.
func (s *Sentence) findGPUType() *Token {
	t := s.Find(func(t *Token) bool {
		return (t.Kind == NameToken || IsModelNumber(t)) && s.Known.IsGPUType(t.Text)
	})
	if t == nil {
		t = s.Find(named(func(name string) bool {
			singular, plural := strings.CutSuffix(strings.ToLower(name), "s")
			return s.Known.IsGPUType(singular) || plural && !s.Known.isListed(name) && s.Known.countsAsGPUs(singular)
		}))
		if t != nil { // a100s
			t.Text = t.Text[:len(t.Text)-1]
		}
	}
	if t == nil {
		t = s.Find(func(t *Token) bool {
			plainlyOne := len(s.Known) == 0 || t.quoted || HasDigit(t.Text) || slurmstate.LooksLikeGPUModel(t.Text)
			return t.Kind == NameToken && plainlyOne && !isKnown(s.Known, t.Text) && !s.Known.IsFeature(t.Text)
		})
		if t != nil && !t.quoted {
			s.guess(t.Text)
		}
	}
	if t != nil {
		t.Kind, t.Job = NameToken, slurmstate.JobID{}
	}
	return t
}

func (s *Sentence) standsForGPUs(t *Token) bool {
	return (t.Kind == NameToken || IsModelNumber(t)) && !t.Used && s.Known.countsAsGPUs(t.Text)
}

// GPUType takes a type of GPU, or a word that stands for one, in lower case.
func (s *Sentence) GPUType() string {
	t := s.findGPUType()
	if t == nil {
		t = s.Find(func(t *Token) bool {
			return s.standsForGPUs(t) && (!s.Known.IsPartition(t.Text) || s.Known.IsGRES(t.Text))
		})
	}
	if t == nil {
		return ""
	}
	t.Used = true
	return strings.ToLower(t.Text)
}

// TakePartition takes the labelled partition, or else a bare name of one.
func (s *Sentence) TakePartition() string {
	name := s.partition
	s.partition = ""
	if name == "" {
		name = s.Name(s.Known.IsPartition)
	}
	return name
}

// Nodes takes node names and hostlists; with strange, also names that no cluster knows.
func (s *Sentence) Nodes(strange bool) []string {
	var lists []string
	for list := s.Name(s.Known.IsNodes); list != ""; list = s.Name(s.Known.IsNodes) {
		lists = append(lists, list)
	}
	for strange && s.HasName(s.isStrange) {
		lists = append(lists, s.StrangeName())
	}
	return s.Expand(strings.Join(lists, ","))
}

// mostNodes is how many nodes one question may name.
const mostNodes = 20_000

// Expand lists a hostlist's nodes once each, as Slurm spells them.
func (s *Sentence) Expand(hostlist string) []string {
	names, err := slurmstate.ExpandHostlist(hostlist)
	if err != nil {
		s.Fail(chat.Textf("I cannot read that list of nodes: %s.", err))
	} else if len(names) > mostNodes {
		s.Fail(chat.Textf("That is more than the %d nodes that one question may name.", mostNodes))
		return nil
	}
	var nodes []string
	seen := map[string]bool{}
	for _, name := range names {
		if name, _ = s.Known.node(name); !seen[name] {
			seen[name], nodes = true, append(nodes, name)
		}
	}
	return nodes
}

// NamesNodes reports whether the sentence has a node's name, or a strange name right after "node".
func (s *Sentence) NamesNodes() bool {
	for i := 1; i < len(s.Tokens); i++ {
		if t := &s.Tokens[i]; s.Tokens[i-1].Concept == Node && !t.Used && t.After == "" && named(s.isStrange)(t) {
			return !s.Known.IsFeature(t.Text) && !s.Known.IsUser(t.Text)
		}
	}
	return s.HasName(s.Known.IsNodes)
}

// User takes a login: labelled, known, or with strange, any name that is nothing else.
func (s *Sentence) User(strange bool) string {
	name := s.Labelled(User)
	if name == "" {
		name = s.Name(s.Known.IsUser)
	}
	if name == "" && strange {
		// Not a guess to correct: most logins have no job in the queue, and many are a letter off a command word.
		t := s.TakeFirst(named(func(name string) bool { return s.isStrange(name) && !decimal.MatchString(name) }))
		if name = t.Text; !t.plainName && !t.quoted {
			s.stranger = name
		}
	}
	return s.Login(name)
}

// SaysWord reports whether that very word was typed, in any case, even as a filler.
func (s *Sentence) SaysWord(text string) bool {
	return slices.ContainsFunc(s.Tokens, func(t Token) bool { return strings.EqualFold(t.Text, text) || t.After == text })
}

// SaysFiller reports whether that very word was typed outside quotes.
func (s *Sentence) SaysFiller(text string) bool {
	return slices.ContainsFunc(s.words, func(w word) bool { return !w.quoted && strings.EqualFold(w.Text, text) })
}

// IsBareUser reports a name that is a login and nothing else.
func (s *Sentence) IsBareUser() bool {
	return s.HasName(func(name string) bool { return s.isStrange(name) && s.Known.IsUser(name) })
}

// HasOptions reports whether sbatch's options were given, and are not yet placed.
func (s *Sentence) HasOptions() bool { return s.options != nil }

// TakeIgnored says, once Want has read a script, which of its lines sbatch would pass over. A question that cannot
// tell the asker so leaves them, and fails.
func (s *Sentence) TakeIgnored() (notes []chat.Text) {
	notes, s.ignored = s.ignored, nil
	return notes
}

// HasPartition reports whether a partition was labelled as one, and is not yet placed.
func (s *Sentence) HasPartition() bool { return s.partition != "" }
