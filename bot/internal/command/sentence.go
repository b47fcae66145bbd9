package command

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// sentence is tokens in any order. A command takes the ones that it can place; any that is left is an error.
type sentence struct {
	tokens []token
	// words is what the tokens were made from, fillers and all.
	words []word
	known Vocabulary
	// options is what pasted sbatch options asked for, or nil.
	options *sbatchOptions
	// These labelled values mean the same in every command, so they are taken out first.
	cluster, partition string
	// guessed is set once a name that no cluster knows has been placed.
	guessed bool
	err     *Error
}

// fail keeps the first error, so that commands need not check after each step.
func (s *sentence) fail(problem chat.Text) {
	if s.err == nil {
		s.err = &Error{Problem: problem}
	}
}

func (s *sentence) find(match func(*token) bool) *token {
	for i := range s.tokens {
		if t := &s.tokens[i]; !t.used && match(t) {
			return t
		}
	}
	return nil
}

// takeFirst marks the first unused match as used and returns it, or returns the zero token.
func (s *sentence) takeFirst(match func(*token) bool) token {
	t := s.find(match)
	if t == nil {
		return token{}
	}
	t.used = true
	return *t
}

func means(meanings ...concept) func(*token) bool {
	return func(t *token) bool { return t.kind == conceptToken && slices.Contains(meanings, t.concept) }
}

func ofKind(kind tokenKind) func(*token) bool { return func(t *token) bool { return t.kind == kind } }

func named(is func(string) bool) func(*token) bool {
	return func(t *token) bool { return t.kind == nameToken && is(t.text) }
}

// has reports whether any of the concepts is there and not yet placed.
func (s *sentence) has(concepts ...concept) bool { return s.find(means(concepts...)) != nil }

func (s *sentence) hasName(is func(string) bool) bool { return s.find(named(is)) != nil }

// take places all tokens with these meanings, and reports whether there was one.
func (s *sentence) take(concepts ...concept) bool {
	found := false
	for s.takeFirst(means(concepts...)).used {
		found = true
	}
	return found
}

// tolerate places words that add nothing to the command. A typo of one is likelier a name, and is left.
func (s *sentence) tolerate(concepts ...concept) {
	for i := range s.tokens {
		if t := &s.tokens[i]; means(concepts...)(t) && (!t.typo || len(t.text) >= certainTypo) {
			t.used = true
		}
	}
}

// pair places the first two neighbours that match, and returns them.
func (s *sentence) pair(left, right func(*token) bool) (a, b token) {
	for i := 1; i < len(s.tokens); i++ {
		if l, r := &s.tokens[i-1], &s.tokens[i]; !l.used && !r.used && left(l) && right(r) {
			l.used, r.used = true, true
			return *l, *r
		}
	}
	return token{}, token{}
}

// labelled takes the value after a label, as in "account physics".
func (s *sentence) labelled(label concept) string {
	_, value := s.pair(means(label), func(t *token) bool {
		return t.after == "" && (t.kind != conceptToken || label == cQOS || label == cAccount && t.concept == cGPU)
	})
	return value.text
}

// name takes a name that the clusters know in this role.
func (s *sentence) name(is func(string) bool) string { return s.takeFirst(named(is)).text }

func (s *sentence) isStrange(name string) bool { return !isKnown(s.known, name) }

// strangeName takes a name that the clusters know in no role, so that the answer can say that there is no such thing.
func (s *sentence) strangeName() string {
	name := s.name(s.isStrange)
	s.guessed = s.guessed || name != ""
	return name
}

func isJobID(t *token) bool { return t.job.Number > 0 }

func (s *sentence) hasJobID() bool { return s.find(isJobID) != nil }

func (s *sentence) jobID() slurmstate.JobID {
	s.take(cJob)
	id := s.takeFirst(isJobID).job
	if id.Number == 0 {
		s.fail(chat.Textf("Which job? Give its id, as in 61, 76_3 or 74+0. `my jobs` lists yours."))
	} else if s.hasJobID() {
		s.fail(chat.Textf("Ask about one job at a time."))
	}
	return id
}

func (s *sentence) duration(fallback time.Duration) time.Duration {
	total := time.Duration(0)
	// 1d 12h is one duration; 8h 4h is two, and the second is left over.
	for last := longestDuration + 1; ; {
		t := s.takeFirst(func(t *token) bool { return t.kind == durationToken && isLowerUnit(t.duration, last) })
		if !t.used {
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
func (s *sentence) count(of func(*token) bool) int {
	number, _ := s.pair(ofKind(numberToken), func(t *token) bool { return of(t) && t.after != "on" && t.after != "per" })
	if !number.used {
		_, number = s.pair(of, ofKind(numberToken))
	}
	return s.askable(number)
}

// askable returns the number of a token that has been taken, and fails if no job can ask for that many.
func (s *sentence) askable(number token) int {
	if number.text != "" && (number.number == 0 || number.number > largestCount) {
		s.fail(chat.Textf("%s is not a number that a job can ask for.", number.text))
	}
	return number.number
}

// isModelNumber reports whether a number could be a GPU type, as 3090 is. A smaller one is a count, even if some
// type has it as a part.
func isModelNumber(t *token) bool { return t.kind == numberToken && t.number >= 1000 }

// findGPUType finds the word for a GPU type: a known one, or failing that a name that is nothing else.
func (s *sentence) findGPUType() *token {
	t := s.find(func(t *token) bool {
		return (t.kind == nameToken || isModelNumber(t)) && s.known.isGPUType(t.text)
	})
	if t == nil {
		t = s.find(named(func(name string) bool { return s.known.isGPUType(strings.TrimSuffix(strings.ToLower(name), "s")) }))
		if t != nil { // a100s
			t.text = t.text[:len(t.text)-1]
		}
	}
	if t == nil {
		t = s.find(named(func(name string) bool { return !isKnown(s.known, name) && !s.known.isFeature(name) }))
		s.guessed = s.guessed || t != nil
	}
	if t != nil {
		t.kind, t.job = nameToken, slurmstate.JobID{}
	}
	return t
}

func (s *sentence) gpuType() string {
	t := s.findGPUType()
	if t == nil {
		return ""
	}
	t.used = true
	return strings.ToLower(t.text)
}

// takePartition takes the labelled partition, or else a bare name of one.
func (s *sentence) takePartition() string {
	name := s.partition
	if s.partition = ""; name == "" {
		name = s.name(s.known.isPartition)
	}
	return name
}

// nodes takes node names and hostlists; with strange, also names that no cluster knows.
func (s *sentence) nodes(strange bool) []string {
	var lists []string
	for list := s.name(s.known.isNodes); list != ""; list = s.name(s.known.isNodes) {
		lists = append(lists, list)
	}
	for strange && s.hasName(s.isStrange) {
		lists = append(lists, s.strangeName())
	}
	return s.expand(strings.Join(lists, ","))
}

// mostNodes is how many nodes one question may name.
const mostNodes = 20_000

// expand lists a hostlist's nodes once each, as Slurm spells them.
func (s *sentence) expand(hostlist string) []string {
	names, err := slurmstate.ExpandHostlist(hostlist)
	if err != nil {
		s.fail(chat.Textf("I cannot read that list of nodes: %s.", err))
	} else if len(names) > mostNodes {
		s.fail(chat.Textf("That is more than the %d nodes that one question may name.", mostNodes))
		return nil
	}
	var nodes []string
	seen := map[string]bool{}
	for _, name := range names {
		if name, _ = s.known.node(name); !seen[name] {
			seen[name], nodes = true, append(nodes, name)
		}
	}
	return nodes
}

// namesNodes reports whether the sentence has a node's name, or a strange name right after "node".
func (s *sentence) namesNodes() bool {
	for i := 1; i < len(s.tokens); i++ {
		if t := &s.tokens[i]; s.tokens[i-1].concept == cNode && !t.used && t.after == "" && named(s.isStrange)(t) {
			return !s.known.isFeature(t.text) && !s.known.isUser(t.text)
		}
	}
	return s.hasName(s.known.isNodes)
}

// user takes a login: labelled, known, or with strange, any name that is nothing else.
func (s *sentence) user(strange bool) string {
	name := s.labelled(cUser)
	if name == "" {
		name = s.name(s.known.isUser)
	}
	if name == "" && strange {
		// Not a guess to correct: most logins have no job in the queue, and many are a letter off a command word.
		name = s.name(func(name string) bool { return s.isStrange(name) && !decimal.MatchString(name) })
	}
	if name != "" {
		name, _ = s.known.user(strings.TrimPrefix(name, "@"))
	}
	return name
}

// saysWord reports whether that very word was typed, in any case, even as a filler.
func (s *sentence) saysWord(text string) bool {
	return slices.ContainsFunc(s.tokens, func(t token) bool { return strings.EqualFold(t.text, text) || t.after == text })
}

func (s *sentence) saysFiller(text string) bool {
	return slices.ContainsFunc(s.words, func(w word) bool { return !w.quoted && strings.EqualFold(w.text, text) })
}

func (s *sentence) isBareUser() bool {
	return s.hasName(func(name string) bool { return s.isStrange(name) && s.known.isUser(name) })
}
