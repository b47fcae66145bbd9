package condition

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/grammar"
)

// Words returns those that only conditions have.
func Words() grammar.Words {
	all := grammar.Words{}
	for _, subject := range subjects {
		maps.Copy(all, subject.words)
	}
	return all
}

var lexicon = grammar.NewLexicon(Words())

// Parse reads an alert's `when`, or what Condition.String wrote, strictly. It needs no cluster: a bare name is a GPU type, and
// partitions, clusters and nodes follow "in", "on" and "node". Its error is a *grammar.Error.
func Parse(text string) (Condition, error) {
	return grammar.Exactly(lexicon, quoteLabelled(text), func(s *grammar.Sentence) Condition {
		c := Read(s)
		s.Finish(chat.Textf("Conditions go like `free v100 >= 8`, `fit 4 a100` or `nodes down`."))
		return c
	})
}

// labelled finds the places where a word can only be a name. It passes over what is in quotes, and the phrases to ignore.
var labelled = regexp.MustCompile(`(?i)"[^"]*"|'[^']*'|(?:^|\s)(?:ignoring|ignore|except)\b.*|` +
	`((?:^|\s)account\s+)([\w.-]*\w)(\s|$)|(^\s*partition\s+)([\w.-]+)(\s+(?:is\s+)?down\b)`)

// quoteLabelled lets an account or a partition be called "all", "it" or "free".
func quoteLabelled(text string) string {
	return labelled.ReplaceAllStringFunc(text, func(found string) string {
		parts := labelled.FindStringSubmatch(found)
		name := parts[2] + parts[5]
		if name == "" || strings.EqualFold(name, "is") {
			return found
		}
		return parts[1] + parts[4] + grammar.Quoted(name) + parts[3] + parts[6]
	})
}

// Read takes a condition out of a sentence.
func Read(s *grammar.Sentence) Condition {
	c := Condition{Cluster: s.TakeCluster()}
	at := slices.IndexFunc(subjects, func(subject *Subject) bool { return subject.match(s) })
	if at < 0 {
		s.Fail(chat.Textf("“%.60s” does not say what to look out for: GPUs, CPUs, a request, jobs, nodes or maintenance.", s.Text))
		return c
	}
	c.Subject = subjects[at]
	if !c.Subject.excepts || !s.SaysWord("except") {
		c.Ignore = takeIgnored(s)
	}
	if len(c.Ignore) > 0 && !c.Subject.ofNodes {
		s.Fail(chat.Textf("Only nodes that are down, drained or flagged have reasons to ignore, and only GPUs and requests take `except`."))
	}
	if place := ignoredPlace.FindStringSubmatch(inQuotes.ReplaceAllString(s.Text, `""`)); place != nil && len(c.Ignore) > 0 {
		s.Fail(chat.Textf("I can pass over reasons and nodes' names, but not “%.40s”. If that is a reason, put it in quotes.", place[1]))
	}
	takeAccount(s, &c)
	c.Subject.read(s, &c)
	return c
}

// takePlace reads the partition and the nodes that a condition is narrowed to.
func takePlace(s *grammar.Sentence, c *Condition) {
	c.Partition = s.TakePartition()
	_, list := s.Pair(grammar.Means(grammar.Node), func(t *grammar.Token) bool { return t.Kind == grammar.NameToken && t.After == "" })
	c.Nodes = append(s.Expand(list.Text), s.Nodes(false)...)
}

// takeGPUType comes last, as it takes any name that is left.
func takeGPUType(s *grammar.Sentence, c *Condition) {
	if c.GPUType = s.GPUType(); c.GPUType == "" {
		c.GPUType = s.TakeFirst(grammar.IsModelNumber).Text
	}
}

var comparisons = []grammar.Concept{grammar.Above, grammar.Below, grammar.AtLeast, grammar.AtMost}

// ignoredPlace finds a place that would be taken for a reason.
var ignoredPlace = regexp.MustCompile(`(?i)\b(?:ignoring|ignore|except)\s+((?:in|on|partition)\s+\S+|nodes?\s+\S*\d\S*)`)

var inQuotes = regexp.MustCompile(`"[^"]*"|'[^']*'`)

// unreadSign finds what would be dropped as punctuation, and changes the meaning. "= 0" is none.
var unreadSign = regexp.MustCompile(`(!=?|<>|≠)\s*\d|(?:^|[^<>=])(==?\s*0*[1-9]\d*)|[<>=]\s*(-\d+)`)

// takeBound reads ">= 8", "> 10%", "fewer than 2" or "no". With none of them, one is enough.
func takeBound(s *grammar.Sentence, c *Condition) {
	if sign := unreadSign.FindStringSubmatch(inQuotes.ReplaceAllString(s.Text, "")); sign != nil {
		s.Fail(chat.Textf("I cannot read “%s” there. Compare a whole number with `>=`, `>`, `<=` or `<`.", cmp.Or(sign[1:]...)))
	}
	if all := s.Find(grammar.Means(grammar.All)); all != nil {
		s.Reject(all.Text)
	}
	if takeShare(s, c) {
		return
	}
	comparison, number := s.Pair(grammar.Means(comparisons...), grammar.OfKind(grammar.NumberToken))
	c.Count, c.AtMost = number.Number, comparison.Concept == grammar.Below || comparison.Concept == grammar.AtMost
	switch {
	case comparison.Concept == grammar.Above:
		c.Count++
	case comparison.Concept == grammar.Below:
		c.Count--
	case comparison.Used:
	case s.Has(comparisons...):
		s.Fail(chat.Textf("A whole number must follow the comparison."))
		return
	case s.SaysWord("not"): // "nodes not drained" is not "no nodes drained"
		s.Reject("not")
	case s.Take(grammar.No):
		c.AtMost = true
	default: // "3 nodes down", or "free gpus = 0"
		number = s.TakeFirst(func(t *grammar.Token) bool {
			return t.Kind == grammar.NumberToken && (!grammar.IsModelNumber(t) || !s.Known.IsGPUType(t.Text))
		})
		c.Count, c.AtMost = number.Number, number.Used && number.Number == 0
		if !number.Used {
			c.Count = 1
		}
	}
	if c.Count < 0 || c.Count == 0 && !c.AtMost || c.Count > grammar.LargestCount {
		s.Fail(chat.Textf("That comparison would always hold, or never."))
	}
}

// takeIgnored takes the phrases after "ignoring".
func takeIgnored(s *grammar.Sentence) []string {
	var reasons []string
	after := false
	for i := range s.Tokens {
		switch t := &s.Tokens[i]; {
		case t.Used:
		case t.Concept == grammar.Ignoring:
			after, t.Used = true, true
		case after && t.Kind == grammar.NameToken:
			reasons, t.Used = append(reasons, t.Text), true
		default:
			after = false
		}
	}
	return reasons
}
