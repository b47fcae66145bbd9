package grammar

import (
	"cmp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// "or", "vram" and "across" are in no lexicon, so that they stay free for use as names in stored watches.

func isWord(text string) func(*Token) bool {
	return func(t *Token) bool { return !t.Used && !t.quoted && strings.EqualFold(t.Text, text) }
}

// mostListed bounds the names after "or" and after "except", as each costs a pass over the nodes.
const mostListed = 20

// GPUFilter reads all but the first type of "a100 or h100 with 80gb except hop02", for a question that has no use for
// RAM. Call it first.
func (s *Sentence) GPUFilter() (filter slurmstate.Filter) {
	s.takeExceptions(&filter)
	s.dropAtLeastBeforeSize()
	filter.GPUMemory = s.takeLabelledGPUMemory()
	if filter.GPUMemory == 0 && !s.exact {
		if at := slices.IndexFunc(s.Tokens, func(t Token) bool { return t.Kind == MemoryToken }); at >= 0 && !s.isLabelledRAM(at) {
			filter.GPUMemory, s.Tokens[at].Used = s.Tokens[at].Memory, true
			s.Take(Memory)
		}
	}
	s.takeGPUMemoryLabels()
	filter.OrTypes = s.takeOrTypes()
	return filter
}

// FirstOfTypes takes the type that GPUFilter has left, if there is one.
func (s *Sentence) FirstOfTypes(filter *slurmstate.Filter) string {
	gpuType := s.GPUType()
	if gpuType == "" && len(filter.OrTypes) > 0 {
		gpuType = s.TakeFirst(IsModelNumber).Text
	}
	s.settleOrTypes(gpuType, filter)
	return gpuType
}

// takeOrTypes removes each "or TYPE", and leaves the first type to be read as if it stood alone.
func (s *Sentence) takeOrTypes() (types []string) {
	for {
		at := slices.IndexFunc(s.Tokens, func(t Token) bool { return isWord("or")(&t) })
		if at < 0 {
			return types
		}
		end := at + 1
		if end+1 < len(s.Tokens) && s.Tokens[end].Kind == NumberToken && !IsModelNumber(&s.Tokens[end]) { // 2 a100 or 2 h100
			if at < 2 || s.Tokens[at-2].Kind != NumberToken || s.Tokens[at-2].Number != s.Tokens[end].Number {
				s.Fail(chat.Textf("I take one number of GPUs at a time, as in `fit 2 a100 or h100`."))
			}
			end++
		}
		if end == len(s.Tokens) || s.Tokens[end].Used || s.Tokens[end].Kind != NameToken && !IsModelNumber(&s.Tokens[end]) {
			s.Fail(chat.Textf("I can read “or” only between types of GPU."))
			return nil
		}
		types = append(types, strings.ToLower(s.singular(s.Tokens[end].Text)))
		if end+1 < len(s.Tokens) && at > 0 && Means(GPU)(&s.Tokens[at-1]) && Means(GPU)(&s.Tokens[end+1]) { // a100 gpus or h100 gpus
			end++
		}
		s.Tokens = slices.Delete(s.Tokens, at, end+1)
	}
}

// settleOrTypes adds the middle of "t4, a100 or h100", once the first type has been taken.
func (s *Sentence) settleOrTypes(first string, filter *slurmstate.Filter) {
	if len(filter.OrTypes) == 0 {
		return
	}
	var middle []string
	isType := func(name string) bool { return s.Known.countsAsGPUs(s.singular(name)) }
	for name := s.Name(isType); name != ""; name = s.Name(isType) {
		middle = append(middle, strings.ToLower(s.singular(name)))
	}
	filter.OrTypes = append(middle, filter.OrTypes...)
	switch {
	case first == "":
		s.Fail(chat.Textf("I can read “or” only between types of GPU."))
	case len(filter.OrTypes) > mostListed:
		s.Fail(chat.Textf("That is more than the %d types that one question may list.", mostListed))
	}
}

// singular makes a100 of a100s, unless the cluster has that very name.
func (s *Sentence) singular(name string) string {
	if one, plural := strings.CutSuffix(strings.ToLower(name), "s"); plural && !s.Known.isListed(name) && s.Known.countsAsGPUs(one) {
		return one
	}
	return name
}

// takeExceptions reads the names after "except". Where the request goes on after them, as in "except v100 for 8h", the
// rest is put back among the tokens.
func (s *Sentence) takeExceptions(filter *slurmstate.Filter) {
	phrases := s.exceptedPhrases()
	for i, phrase := range phrases {
		rest := s.readException(strings.Fields(phrase), filter)
		if len(rest) == 0 {
			continue
		}
		if s.exact {
			s.Fail(chat.Textf("Put `except` and its names last, after “%.40s”.", strings.Join(rest, " ")))
		}
		words := pieces(fields(strings.Join(append(rest, phrases[i+1:]...), " ")), s.Known)
		s.Tokens, s.words = append(s.Tokens, sharedLexicon.tokenize(words, s.Known, noTypos)...), slices.Concat(s.words, words)
		break
	}
	switch listed := len(filter.Except) + len(filter.ExceptPartitions); {
	case listed > mostListed:
		s.Fail(chat.Textf("That is more than the %d names that one question may except. Give nodes as a list, like hop[01-20].", mostListed))
	case listed == 0 && len(phrases) > 0:
		s.Fail(chat.Textf("Except what?"))
	}
}

// readException reads one phrase: "v100", "the t4 nodes", "partition gpu". It returns the words from the first that is no name.
func (s *Sentence) readException(words []string, filter *slurmstate.Filter) (rest []string) {
	meaning := func(i int) Concept {
		if i >= len(words) {
			return ""
		}
		return sharedLexicon.meanings[strings.ToLower(words[i])]
	}
	named := false
	for i := 0; i < len(words); i++ {
		lower, amount := strings.ToLower(words[i]), quantity(words[i])
		switch {
		case len(words) == 1:
			s.addException(words[i], filter)
		case !named && slices.Contains([]string{"the", "a", "an", "any", "for", "on", "those"}, lower):
		case lower == "in" && (meaning(i+1) == Partition || meaning(i+2) == Partition || meaning(i+1) == filler):
		case (lower == "in" || meaning(i) == Partition) && i+1 < len(words):
			filter.ExceptPartitions, named, i = append(filter.ExceptPartitions, words[i+1]), true, i+1
		case meaning(i+1) == Partition && i+2 == len(words):
			filter.ExceptPartitions, named, i = append(filter.ExceptPartitions, words[i]), true, i+1
		case slices.Contains([]Concept{GPU, Node, Feature, Type}, meaning(i)) && meaning(i+1) != Memory:
		case meaning(i) != "" || lower == vram || lower == across || amount.Kind != NameToken && !IsModelNumber(&amount):
			return words[i:]
		case i+1 < len(words) && isTypeInTwoWords([]word{{Text: words[i]}, {Text: words[i+1]}}, s.Known):
			words[i+1] = words[i] + "_" + words[i+1]
		default:
			s.addException(words[i], filter)
			named = true
		}
	}
	return nil
}

func (s *Sentence) addException(name string, filter *slurmstate.Filter) {
	name = s.singular(cmp.Or(strings.TrimRight(name, ".?!"), name))
	if strings.Contains(name, "[") {
		s.Expand(name) // for its faults
	}
	name, _ = s.Known.node(name)
	filter.Except = append(filter.Except, name)
}

// TypeWords writes a type with those that would do as well.
func TypeWords(gpuType string, filter slurmstate.Filter) string {
	types := filter.Types(gpuType)
	for i := range types {
		types[i] = NameWord(types[i])
	}
	return strings.Join(types, " or ")
}

// GPUMemoryWords writes a filter's size, or "".
func GPUMemoryWords(filter slurmstate.Filter) string {
	if filter.GPUMemory == 0 {
		return ""
	}
	return memoryWord(filter.GPUMemory) + " " + vram
}

// ExceptWords writes a filter's exceptions, or "". Only a place or a comparison may follow them.
func ExceptWords(filter slurmstate.Filter) string {
	var names []string
	for _, name := range filter.Except {
		if strings.EqualFold(name, "or") || strings.EqualFold(name, "and") { // these would part the names
			names = append(names, Quoted(name))
		} else {
			names = append(names, NameWord(name))
		}
	}
	for _, name := range filter.ExceptPartitions {
		if name == PartitionWord(name) {
			names = append(names, "partition "+name)
		} else {
			names = append(names, Quoted("partition "+name))
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "except " + strings.Join(names, ", ")
}
