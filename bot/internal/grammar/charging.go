package grammar

import (
	"regexp"
	"slices"
	"strings"

	"slurmbot/slurmstate"
)

// plainValue holds for a name that reads back the same as an option's value.
var plainValue = regexp.MustCompile(`^[\pL\d_][\pL\d_.@+/-]*$`).MatchString

// setNamed reads the options that name an account, a QOS, a reservation, licenses or an array's tasks. It reports
// whether the option is one of those, with a value that can be judged.
func (o *sbatchOptions) setNamed(name, value string) bool {
	part := map[string]*string{"account": &o.Account, "qos": &o.QOS, "reservation": &o.Reservation}[name]
	switch {
	case part != nil && plainValue(value):
		*part = value
	case name == "licenses" && readLicenses(value) != nil:
		o.Licenses = readLicenses(value)
	case name == "array" && slurmstate.ArrayTasks(value) > 0:
		o.Array = value
	default:
		return false
	}
	return true
}

func readLicenses(list string) []slurmstate.LicenseCount {
	licenses, _ := slurmstate.ParseLicenses(list) // nil if it cannot be read
	if len(licenses) > mostListed ||
		slices.ContainsFunc(licenses, func(l slurmstate.LicenseCount) bool { return !plainValue(l.Name) || l.Count == 0 }) {
		return nil
	}
	return licenses
}

// takeNamed reads the same in words: "account physics qos short", "reservation deadline", "license matlab:2". It comes
// before the rest, as such a name can be any word.
func (s *Sentence) takeNamed(w *slurmstate.Want) {
	for i := range s.Tokens {
		for label, part := range map[Concept]*string{Account: &w.Account, QOS: &w.QOS, Reservation: &w.Reservation} {
			if t := &s.Tokens[i]; !t.Used && Means(label)(t) && !t.typo {
				settle(s, part, s.takeNameAt(i))
			}
		}
		if t := &s.Tokens[i]; !t.Used && !t.quoted && isLicenseWord(t.Text) {
			w.Licenses = slices.Concat(w.Licenses, s.takeLicensesAt(i))
		}
	}
}

var isLicenseWord = regexp.MustCompile(`(?i)^licen[cs]es?$`).MatchString

// takeNameAt takes a label with the name after it or, in "the physics account", before it.
func (s *Sentence) takeNameAt(label int) string {
	first, name := label, s.tokenAt(label+1)
	if name.Text == "" || name.After != "" {
		if first, name = label-1, s.tokenAt(label-1); name.Kind != NameToken || s.Tokens[label].After != "" {
			return ""
		}
	}
	if !plainValue(name.Text) {
		return ""
	}
	if isWord("under")(s.tokenAt(first - 1)) {
		s.takeAll(s.tokenAt(first - 1))
	}
	s.takeAll(&s.Tokens[label], name)
	return name.Text
}

// takeLicensesAt reads "license matlab", "2 matlab licenses" and "license matlab:2", which has become "license 2 matlab".
func (s *Sentence) takeLicensesAt(label int) []slurmstate.LicenseCount {
	for _, at := range [][2]int{{label + 1, label + 2}, {-1, label + 1}, {label - 2, label - 1}, {-1, label - 1}} {
		count, name := s.tokenAt(at[0]), s.tokenAt(at[1])
		if name.Text == "" || name.Kind != NameToken || at[0] >= 0 && count.Kind != NumberToken || at[1] > label && name.After != "" ||
			isKnown(s.Known, name.Text) {
			continue
		}
		licenses := readLicenses(name.Text)
		if len(licenses) == 1 && (at[0] < 0 || !strings.Contains(name.Text, ":")) {
			if at[0] >= 0 {
				licenses[0].Count = s.askable(*count)
			}
			s.takeAll(&s.Tokens[label], count, name)
			return licenses
		}
	}
	return nil
}

// tokenAt gives an empty token where there is none, or it is placed.
func (s *Sentence) tokenAt(i int) *Token {
	if i < 0 || i >= len(s.Tokens) || s.Tokens[i].Used {
		return &Token{}
	}
	return &s.Tokens[i]
}

func (s *Sentence) takeAll(tokens ...*Token) {
	for _, t := range tokens {
		t.Used, s.verbatim = true, append(s.verbatim, t.Text)
	}
}
