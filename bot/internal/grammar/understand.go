// Package grammar turns what people type into a Sentence, from which a question takes the words that it can place. It
// knows words, names, amounts and sbatch's options, and no question.
package grammar

import (
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
)

// A question may have maxLength bytes besides a script's comments and commands, and MaxPasted with them.
const (
	maxLength = 2000
	MaxPasted = 100_000
)

// mostWords bounds the words other than nodes' names and options, as a command needs few.
const mostWords = 60

// Error says why words were not understood, and what to type instead.
type Error struct {
	Problem, Advice chat.Text
	// TooLong is set past the length that any message may have.
	TooLong bool
}

func (e *Error) Error() string {
	return chat.Join([]chat.Text{e.Problem, e.Advice}, " ").Plain(chat.Clock{})
}

// Understand reads text with as few typos corrected as it can: a short word that is a letter off a command word may as
// well be a name.
func Understand[T any](l *Lexicon, text string, known Vocabulary, read func(*Sentence) T) (T, error) {
	var nothing T
	sentence, err := l.prepare(text, known, true)
	if err != nil {
		return nothing, err
	}
	attempt := func(typosFrom int) (T, *Sentence) {
		s := sentence(typosFrom)
		return read(s), s
	}
	result, s := attempt(certainTypo)
	if s.err != nil || len(s.guessed) > 0 {
		if other, corrected := attempt(0); corrected.err == nil {
			return other, nil
		}
	}
	if s.err != nil {
		return nothing, s.err
	}
	return result, nil
}

// harmlessFillers holds the fillers that cannot change what a condition means.
var harmlessFillers = strings.Fields(`a an the is are there any in on at of for with and to per each x total within ahead upcoming coming
	scheduled next if once goes go gets become becomes now currently number`)

// Exactly is Understand for words that nobody is there to confirm, such as a rule's. It corrects no typo, and passes over
// no word that could have a meaning.
func Exactly[T any](l *Lexicon, text string, read func(*Sentence) T) (T, error) {
	var nothing T
	sentence, err := l.prepare(text, nil, false) // no rule is about the past
	if err != nil {
		return nothing, err
	}
	s := sentence(noTypos)
	s.exact = true
	for i, w := range s.words {
		lower := strings.ToLower(w.Text)
		inPhrase := func(t Token) bool { return slices.Contains(strings.Fields(strings.ToLower(t.Text)), lower) }
		waitTime := lower == "time" && i > 0 && strings.EqualFold(s.words[i-1].Text, "wait")
		if !w.quoted && l.meanings[lower] == filler && !slices.Contains(harmlessFillers, lower) && !waitTime &&
			!slices.ContainsFunc(s.Tokens, inPhrase) {
			s.Reject(w.Text)
		}
	}
	if result := read(s); s.err == nil {
		return result, nil
	}
	return nothing, s.err
}

// prepare returns what makes a fresh sentence of the text, with typos corrected in words of so many letters.
func (l *Lexicon) prepare(text string, known Vocabulary, periods bool) (func(typosFrom int) *Sentence, error) {
	if len(text) > MaxPasted || len(l.Abridge(text, known)) > maxLength {
		return nil, &Error{Problem: chat.Textf("That is too long for me: a question can have %d characters, and %d with a script.",
			maxLength, MaxPasted), TooLong: true}
	}
	words, options, err := l.readOptions(text, known)
	if err != nil {
		return nil, err
	}
	var period *namedPeriod
	if words = l.quoteJobName(words); periods {
		words, period = setPeriodAside(words, known)
	}
	words = pieces(l.quotePhrases(words), known)
	if len(slices.DeleteFunc(slices.Clone(words), func(w word) bool { return known.IsNodes(w.Text) })) > mostWords {
		return nil, &Error{Problem: chat.Textf("That is too long for me: a question can have %d words.", mostWords)}
	}
	return func(typosFrom int) *Sentence {
		s := &Sentence{Text: text, Tokens: l.tokenize(words, known, typosFrom), words: words, Known: known, options: options,
			lexicon: l, typosFrom: typosFrom, period: period}
		s.setJobNameAside()
		s.takePlaces()
		return s
	}, nil
}

// Guessed lists the words that were placed as names, though no cluster knows them.
func (s *Sentence) Guessed() []string {
	return slices.DeleteFunc(append(slices.Clone(s.guessed), s.stranger), func(name string) bool { return name == "" })
}

// Corrected lists the words that were taken for typos.
func (s *Sentence) Corrected() (typos []string) {
	for _, w := range s.words {
		if t, _ := s.lexicon.nextToken([]word{w}, s.Known, s.typosFrom); t.typo && !slices.Contains(s.verbatim, w.Text) {
			typos = append(typos, w.Text)
		}
	}
	return typos
}

// joiningFillers holds the fillers that a command has, as against a sentence.
var joiningFillers = strings.Fields(`a an the in on of for with and to per each by x total`)

// Terse reports whether the words are a bare command, of which nothing was passed over.
func (s *Sentence) Terse() bool {
	for i, w := range s.words {
		lower := strings.ToLower(w.Text)
		inToken := func(t Token) bool { return slices.Contains(strings.Fields(strings.ToLower(t.Text)), lower) }
		joins := slices.Contains(joiningFillers, lower) && (i > 0 || lower != "and") || lower == "is" && i > 0
		if t, _ := s.lexicon.nextToken([]word{w}, s.Known, s.typosFrom); t.Concept == filler && !joins && !slices.ContainsFunc(s.Tokens, inToken) {
			return false
		}
	}
	return true
}

// Plain splits text into words that are given no meaning.
func Plain(text string) []string {
	return strings.Fields(strings.Trim(typography.Replace(text), " \n.!?"))
}

// takePlaces takes out the cluster and the partition, where a label or a preposition marks them.
func (s *Sentence) takePlaces() {
	isPlace := func(is func(string) bool) func(*Token) bool {
		return func(t *Token) bool { return t.Kind == NameToken || is(t.Text) }
	}
	isPartition := func(name string) bool { return s.Known.IsPartition(name) || isUsualPartition(name) }
	follows := func(is func(string) bool) func(*Token) bool {
		return func(t *Token) bool { return t.After == "" && isPlace(is)(t) }
	}
	_, cluster := s.Pair(func(t *Token) bool { return strings.EqualFold(t.Text, "cluster") }, follows(s.Known.IsCluster))
	_, partition := s.Pair(func(t *Token) bool { return strings.EqualFold(t.Text, "partition") }, follows(isPartition))
	if !partition.Used { // the gpu partition
		partition, _ = s.Pair(func(t *Token) bool { return isPartition(t.Text) || t.Kind == NameToken && t.After == "in" },
			func(t *Token) bool {
				return strings.EqualFold(t.Text, "partition") && t.After != "by" && t.After != "per"
			})
	}
	if !cluster.Used {
		cluster = s.TakeFirst(func(t *Token) bool {
			return t.After == "on" && (s.Known.IsCluster(t.Text) || t.Kind == NameToken && !isKnown(s.Known, t.Text) && !s.Has(Who))
		})
	}
	if !partition.Used {
		partition = s.TakeFirst(func(t *Token) bool {
			return t.After == "in" && (isPartition(t.Text) || t.Kind == NameToken && !isKnown(s.Known, t.Text))
		})
	}
	s.cluster, s.partition = cluster.Text, partition.Text
	for _, place := range []Token{cluster, partition} {
		if place.After != "" && place.Kind == NameToken && !place.quoted && !isKnown(s.Known, place.Text) {
			s.guess(place.Text)
		}
	}
	other := listedAfter(s.Text, partition.Text)
	// A rule is read with no cluster, so only a comma with no space after it tells of a list.
	if joined := other != "" && strings.Contains(s.Text, partition.Text+","+other); isPartition(other) || joined && len(s.Known) == 0 {
		s.Fail(chat.Textf("I take one partition at a time, and not both %.40s and %.40s.", partition.Text, other))
	}
}

// listedAfter returns the name that a list such as "in cpu,gpu" or "in cpu or gpu" has after the first, or "".
func listedAfter(text, first string) string {
	if first == "" {
		return ""
	}
	for _, list := range partitionList.FindAllStringSubmatch(text, -1) {
		if list[1] == first {
			return list[2]
		}
	}
	return ""
}

var partitionList = regexp.MustCompile(`(?i)\b(?:in|partition)\s+([\w.-]+)(?:,\s*|\s+(?:and|or)\s+(?:in\s+)?)([\w.-]+)`)

// isUsualPartition holds for the partitions that most clusters have, since a rule is read before any cluster is.
func isUsualPartition(name string) bool {
	return strings.EqualFold(name, "gpu") || strings.EqualFold(name, "cpu")
}

// TakeCluster takes the labelled cluster, or else a bare name of one.
func (s *Sentence) TakeCluster() string {
	if s.cluster == "" {
		s.cluster = s.Name(s.Known.IsCluster)
	}
	return s.cluster
}

// Page takes "page 2" or "in full". The last one counts, so that a button can add to what was typed.
func (s *Sentence) Page() chat.Page {
	var page chat.Page
	for {
		_, number := s.Pair(Means(Page), OfKind(NumberToken))
		if !number.Used {
			break
		}
		page = chat.Page(max(0, min(number.Number, LargestCount)-1))
	}
	if s.Take(Full) {
		return chat.AllPages
	}
	return page
}

// AsksForChange reports a wish to cancel, submit or alter something.
func (s *Sentence) AsksForChange() bool {
	if s.Has(Watch, Watches, Help, Why) {
		return false
	}
	return s.Has(Change) || s.Has(Submit) && s.options == nil && !s.Has(Can, Fit)
}

// Finish fails on whatever is left that could have changed the meaning. The advice goes with any failure.
func (s *Sentence) Finish(advice chat.Text) {
	if !s.exact {
		s.Tolerate(Can, All, Cluster, Help, Status, Details, Limit)
	}
	switch left := s.Find(func(*Token) bool { return true }); {
	case left != nil:
		s.Reject(left.Text)
	case s.partition != "":
		s.Fail(chat.Textf("That question cannot be narrowed to partition %.40s.", s.partition))
	case s.period != nil:
		s.Fail(chat.Textf("That question takes no period such as “%.40s”.", s.period.text))
	case s.jobName != "":
		s.Fail(chat.Textf("That question cannot be narrowed to jobs named %.40s.", s.jobName))
	case s.options != nil:
		s.Fail(chat.Textf("Only `fit` and `watch` take sbatch's options."))
	case len(s.ignored) > 0:
		s.Fail(s.ignored[0])
	}
	if s.err != nil {
		s.err.Advice = advice
	}
}

// TakeEverywhere takes the word that lifts a channel's defaults. It is not of the lexicon, as it may be a name in a stored watch.
func (s *Sentence) TakeEverywhere() bool {
	return s.TakeFirst(func(t *Token) bool { return !t.quoted && t.After == "" && strings.EqualFold(t.Text, "everywhere") }).Used
}
