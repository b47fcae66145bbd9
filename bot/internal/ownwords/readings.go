package ownwords

import (
	"math"
	"slices"
	"strings"

	"slurmbot/bot/internal/grammar"
	"slurmbot/slurmstate"
)

// How readily a word is taken for a name, against 1 for the word itself, before its neighbours have their say.
const (
	listedOdds = 0.3
	ownJobOdds = 0.5
	// othersJobOdds is a part of ownJobOdds, and strangerOdds is for a login that has no job.
	othersJobOdds = 0.2
	strangerOdds  = 0.12
	// nameToWord is the most times that a name is taken to be likelier than an everyday word which is spelt the same.
	nameToWord = 3.0
)

// reading is one thing that a word could be.
type reading struct {
	role role
	word string
	odds float64
}

// settleWord weighs what else a word could be, by how well each reading sits between its neighbours.
func (f *finder) settleWord(ts terms, i int) {
	t := &ts[i]
	if t.role != "" || f.learning {
		return
	}
	readings := f.readingsOfEveryday(ts, i)
	if !f.isEveryday(t.word) {
		readings = f.readingsOfUnknown(ts, i)
	}
	best := f.likeliest(ts, i, readings)
	t.family = best.role == node && best.word != ""
	if t.role = best.role; best.word != unknown && best.word != "" && best.word != t.word {
		t.setWord(best.word)
		t.Text = best.word
		f.settleWord(ts, i) // the corrected word may be a name too
	}
}

func (f *finder) readingsOfEveryday(ts terms, i int) []reading {
	t := &ts[i]
	readings := []reading{{word: t.word, odds: 1}}
	// That the examples seldom have a word does not make it a name: its neighbours must still have their say.
	odds := func(r role, most float64) float64 {
		return min(most, nameToWord*float64(f.counts[t.word])/float64(f.counts[string(r)]+1))
	}
	if f.isRare(t.word) && ts.at(i+1).word == "partition" && ts.at(i-1).among("in on the") {
		return []reading{{role: partition}}
	}
	if next := ts.at(i + 1); t.sense == "" && t.ends == 0 && (next.means(grammar.Node, nodes, grammar.GPU) || next.is(gpuType)) && f.known.IsPartition(t.Text) && len(t.word) > 1 {
		return []reading{{role: partition}} // a batch node
	}
	if f.isRare(t.word) && (f.isOthersJobPart(ts, i) || ts.at(i+1).word == "one" && f.isOwnJobPart(t.word)) {
		return []reading{{role: jobName}}
	}
	if family := f.nodesOfStem(t.word); len(family) > 0 && t.sense == "" && ts.at(i+1).means(grammar.Node, nodes) && f.isRare(t.word) {
		return []reading{{role: node, word: slurmstate.CompressHostlist(family)}}
	}
	if ts.at(i+1).means(array, grammar.Tasks) && ts.at(i-1).word == "the" && f.isJobName(t.Text) {
		return []reading{{role: jobName}}
	}
	if t.Possessive() && f.known.IsUser(t.Text) {
		return []reading{{role: user}}
	}
	if listed := f.listedRole(t.Text); listed != "" && (listed != cluster || len(f.clusters) > 1) && !t.means(grammar.GPU, grammar.CPU, grammar.All) {
		readings = append(readings, reading{role: listed, odds: odds(listed, listedOdds)})
	}
	switch {
	case f.isJobName(t.Text) && ts.at(i-1).means(called), f.isNameAfterOwner(ts, i):
		return []reading{{role: jobName}}
	case t.means(grammar.Job, jobs, grammar.GPU, grammar.CPU, grammar.Mine, me) && (!t.means(grammar.Job) || ts.at(i+1).word != "job"):
	case f.isOwnJobName(t.Text):
		readings = append(readings, reading{role: jobName, odds: odds(jobName, ownJobOdds)})
	case f.isJobName(t.Text) && !ts.says(grammar.Mine):
		readings = append(readings, reading{role: jobName, odds: odds(jobName, ownJobOdds) * othersJobOdds})
	}
	return readings
}

func (f *finder) readingsOfUnknown(ts terms, i int) []reading {
	t, previous, next := &ts[i], ts.at(i-1), ts.at(i+1)
	singular, corrections := strings.TrimSuffix(t.word, "s"), f.corrections(t.word)
	switch family := f.nodesOfStem(singular); {
	case f.isNameAfterOwner(ts, i) || f.isOthersJobPart(ts, i):
		return []reading{{role: jobName}}
	case f.known.IsUser(singular):
		return []reading{{role: user, word: singular}}
	case len(family) > 0:
		return []reading{{role: node, word: slurmstate.CompressHostlist(family)}}
	case f.isOwnJobPart(t.word) && len(corrections) == 0:
		return []reading{{role: jobName, odds: 1}}
	case previous.word == "user" && previous.ends == 0 || t.Possessive() && len(corrections) == 0:
		return []reading{{role: user, odds: 1}}
	}
	readings := []reading{{word: unknown, odds: 1}, {role: user, odds: strangerOdds}}
	if next.among("partition") || previous.among("partition") {
		readings = append(readings, reading{role: partition, odds: listedOdds})
	}
	if next.among("group account lab") || previous.among("account") {
		readings = append(readings, reading{role: account, odds: listedOdds})
	}
	for _, word := range corrections {
		readings = append(readings, reading{word: word, odds: typoOdds(t.word, word)})
	}
	for _, name := range f.nearPartitions(t.word) {
		readings = append(readings, reading{role: partition, word: name, odds: listedOdds * typoOdds(t.word, name)})
	}
	return readings
}

// isSureTypo holds for a word that is far likelier a slip than a name of its own.
func (f *finder) isSureTypo(word string) bool {
	const sureOdds = 100
	return len(f.nearPartitions(word)) > 0 ||
		slices.ContainsFunc(f.corrections(word), func(meant string) bool { return typoOdds(word, meant) >= sureOdds })
}

func (f *finder) nearPartitions(word string) (near []string) {
	for _, c := range f.clusters {
		for _, name := range c.Snapshot.PartitionNames() {
			if len(name) > 3 && grammar.OneTypoApart(word, strings.ToLower(name)) {
				near = append(near, name)
			}
		}
	}
	return near
}

// typoOdds grows with a word's length, as a long word is seldom one letter from another, and is highest for a swap.
func typoOdds(typed, meant string) float64 {
	odds := math.Pow(6, float64(max(len(typed), len(meant))-3))
	if slices.Equal(slices.Sorted(strings.SplitSeq(typed, "")), slices.Sorted(strings.SplitSeq(meant, ""))) {
		odds *= 50
	}
	return odds
}
