package command

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// MaxLength is the most bytes that a question may have: room for a pasted batch script's options.
const MaxLength = 2000

// mostWords bounds the words other than nodes' names and options, as each can cost a pass over every job.
const mostWords = 60

// Error says why words were not understood, and what to type instead.
type Error struct {
	Problem, Advice chat.Text
}

func (e *Error) Error() string {
	return chat.Join([]chat.Text{e.Problem, e.Advice}, " ").Plain(chat.Clock{})
}

// Parse reads a question. Its error is an *Error.
func Parse(text string, known Vocabulary) (Request, error) {
	claim, cluster := strings.Fields(strings.Trim(typography.Replace(text), " \n.!?")), ""
	if on := len(claim) - 2; on > 0 && strings.EqualFold(claim[on], "on") {
		claim, cluster = claim[:on], strings.Trim(claim[on+1], `"'`)
	}
	if login, ok := readLink(claim); ok {
		return Request{Question: Link{Login: login}, Cluster: cluster, Traits: Personal}, nil
	}
	return understand(text, known, readRequest)
}

// understand reads text with as few typos corrected as it can: a short word that is a letter off a command word may as
// well be a name.
func understand[T Request | Condition](text string, known Vocabulary, read func(*sentence) T) (T, error) {
	var nothing T
	if len(text) > MaxLength {
		return nothing, &Error{Problem: chat.Textf("That is too long for me: a question can have %d characters.", MaxLength)}
	}
	words, options, err := readOptions(fields(text), known)
	if err != nil {
		return nothing, err
	}
	words = pieces(words, known)
	if len(slices.DeleteFunc(slices.Clone(words), func(w word) bool { return known.isNodes(w.text) })) > mostWords {
		return nothing, &Error{Problem: chat.Textf("That is too long for me: a question can have %d words.", mostWords)}
	}
	attempt := func(typosFrom int) (T, *sentence) {
		s := &sentence{tokens: tokenize(words, known, typosFrom), words: words, known: known, options: options}
		s.takePlaces()
		return read(s), s
	}
	result, s := attempt(certainTypo)
	if s.err != nil || s.guessed {
		if other, corrected := attempt(0); corrected.err == nil {
			return other, nil
		}
	}
	if s.err != nil {
		return nothing, s.err
	}
	return result, nil
}

func readRequest(s *sentence) Request {
	request := Request{Page: s.page()}
	at := slices.IndexFunc(table, func(c Command) bool { return c.matches(s) })
	if s.asksForChange() {
		s.err = &Error{Problem: chat.Textf("I only read Slurm, and never change it."),
			Advice: chat.Textf("Use `sbatch`, `scancel` or `scontrol` on the cluster for that.")}
		return request
	}
	if at < 0 {
		s.notUnderstood()
		return request
	}
	command := table[at]
	request.Question, request.Traits = command.read(s), command.Traits
	request.Cluster = s.takeCluster()
	if s.finish(); s.err != nil {
		s.err.Advice = chat.Textf("It goes like this: `%s`", command.Usage)
	}
	return request
}

// takePlaces takes out the cluster and the partition, where a label or a preposition marks them.
func (s *sentence) takePlaces() {
	isPlace := func(is func(string) bool) func(*token) bool {
		return func(t *token) bool { return t.kind == nameToken || is(t.text) }
	}
	isPartition := func(name string) bool { return s.known.isPartition(name) || isUsualPartition(name) }
	follows := func(is func(string) bool) func(*token) bool {
		return func(t *token) bool { return t.after == "" && isPlace(is)(t) }
	}
	_, cluster := s.pair(func(t *token) bool { return strings.EqualFold(t.text, "cluster") }, follows(s.known.isCluster))
	_, partition := s.pair(func(t *token) bool { return strings.EqualFold(t.text, "partition") }, follows(isPartition))
	if !partition.used { // the gpu partition
		partition, _ = s.pair(func(t *token) bool { return isPartition(t.text) || t.kind == nameToken && t.after == "in" },
			func(t *token) bool { return strings.EqualFold(t.text, "partition") })
	}
	if !cluster.used {
		cluster = s.takeFirst(func(t *token) bool {
			return t.after == "on" && (s.known.isCluster(t.text) || t.kind == nameToken && !isKnown(s.known, t.text) && !s.has(cWho))
		})
	}
	if !partition.used {
		partition = s.takeFirst(func(t *token) bool {
			return t.after == "in" && (isPartition(t.text) || t.kind == nameToken && !isKnown(s.known, t.text))
		})
	}
	s.cluster, s.partition = cluster.text, partition.text
}

// isUsualPartition holds for the partitions that most clusters have, since a rule is read before any cluster is.
func isUsualPartition(name string) bool {
	return strings.EqualFold(name, "gpu") || strings.EqualFold(name, "cpu")
}

func (s *sentence) takeCluster() string {
	if s.cluster == "" {
		s.cluster = s.name(s.known.isCluster)
	}
	return s.cluster
}

// page takes "page 2" or "in full". The last one counts, so that a button can add to what was typed.
func (s *sentence) page() chat.Page {
	var page chat.Page
	for {
		_, number := s.pair(means(cPage), ofKind(numberToken))
		if !number.used {
			break
		}
		page = chat.Page(max(0, min(number.number, largestCount)-1))
	}
	if s.take(cFull) {
		return chat.AllPages
	}
	return page
}

func (s *sentence) asksForChange() bool {
	if s.has(cWatch, cWatches, cHelp, cWhy) {
		return false
	}
	return s.has(cChange) || s.has(cSubmit) && s.options == nil && !s.has(cCan, cFit)
}

// finish fails on whatever is left that could have changed the meaning.
func (s *sentence) finish() {
	s.tolerate(cCan, cAll, cCluster, cHelp, cStatus, cDetails, cLimit)
	if t := s.find(func(*token) bool { return true }); t != nil {
		s.fail(chat.Textf("I don't know what to make of “%.40s” there.", t.text))
	} else if s.partition != "" {
		s.fail(chat.Textf("That question cannot be narrowed to partition %.40s.", s.partition))
	} else if s.options != nil {
		s.fail(chat.Textf("Only `fit` and `watch` take sbatch's options."))
	}
}

func (s *sentence) notUnderstood() {
	var typed, names []string
	for _, t := range s.tokens {
		typed = append(typed, t.text)
	}
	for _, command := range table {
		names = append(names, command.Name)
	}
	text := strings.Join(typed, " ")
	s.err = &Error{Problem: chat.Textf("I don't understand “%.60s”.", text),
		Advice: chat.Textf("The nearest command is `%s`; `help` lists the rest.", slurmstate.NearestName(text, names))}
}

// readLink reads "i am alice" before anything else, as a login can be any word.
func readLink(words []string) (login string, ok bool) {
	if len(words) == 0 || len(words) > 4 {
		return "", false
	}
	last := strings.Trim(words[len(words)-1], `"'@`)
	switch lead := strings.ToLower(strings.Join(words[:len(words)-1], " ")); lead {
	case "i am", "i'm", "im", "iam", "link", "my login is", "my username is":
		return last, last != ""
	case "who am":
		return "", strings.EqualFold(last, "i")
	case "":
		return "", strings.EqualFold(last, "whoami") || strings.EqualFold(last, "link")
	case "i":
		return "", strings.EqualFold(last, "am")
	}
	return "", false
}
