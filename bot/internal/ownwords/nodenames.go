package ownwords

import (
	"slices"
	"strings"
	"unicode"

	"slurmbot/bot/internal/grammar"
)

func withoutDigits(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// isShapedAsNode holds for hop09 where there is a hop01.
func (f *finder) isShapedAsNode(name string) bool {
	return grammar.HasDigit(name) && len(f.nodeStems()[withoutDigits(name)]) > 0
}

// nodesOfStem returns the nodes that people call "the hop nodes", or "the juno ones" for junogpu001.
func (f *finder) nodesOfStem(word string) []string {
	const shortest = 3
	if len(word) < shortest {
		return nil
	}
	return slices.Concat(f.nodeStems()[word], f.nodeStems()[word+"gpu"], f.nodeStems()[word+"node"])
}

func (f *finder) nodesStartingWith(prefix string) (names []string) {
	if !grammar.HasDigit(prefix) {
		return nil
	}
	for stem, ofStem := range f.nodeStems() {
		for i := 0; strings.HasPrefix(stem, withoutDigits(prefix)) && i < len(ofStem); i++ {
			if rest, starts := strings.CutPrefix(ofStem[i], prefix); starts && rest != "" && !unicode.IsDigit(rune(rest[0])) {
				names = append(names, ofStem[i])
			}
		}
	}
	slices.Sort(names)
	return names
}

// joinBigMemory reads "high memory" as the partition, the feature or the nodes that are called highmem, bigmem or the like.
func (f *finder) joinBigMemory(ts terms) terms {
	for i := 0; i+1 < len(ts) && !f.learning; i++ {
		if !ts[i].among("big high large") || !ts[i+1].among("memory mem ram") {
			continue
		}
		for _, name := range []string{ts[i].word + "mem", "highmem", "bigmem", "himem", "largemem"} {
			if f.listedRole(name) != "" || len(f.nodesOfStem(name)) > 0 {
				ts[i].Text, ts[i].ends = name, ts[i+1].ends
				ts[i].setWord(name)
				ts = slices.Delete(ts, i+1, i+2)
				break
			}
		}
	}
	return ts
}

// nodeEndingIn returns the one node that "n03" is short for, as it is for gpu-n03, or "".
func (f *finder) nodeEndingIn(word string) (name string) {
	if !grammar.HasDigit(word) {
		return ""
	}
	stem := withoutDigits(word)
	for longer, names := range f.nodeStems() {
		for i := 0; stem != "" && strings.HasSuffix(longer, stem) && i < len(names); i++ {
			if rest, ends := strings.CutSuffix(names[i], word); ends && strings.HasSuffix(rest, "-") {
				if name != "" {
					return ""
				}
				name = names[i]
			}
		}
	}
	return name
}

func (f *finder) nodeStems() map[string][]string {
	if f.stems == nil {
		f.stems = map[string][]string{}
		for _, c := range f.clusters {
			lead, stem := "", ""
			for i := range c.Snapshot.Nodes {
				name := c.Snapshot.Nodes[i].Name
				if next := strings.TrimRight(name, "0123456789"); next != lead {
					lead, stem = next, withoutDigits(next)
				}
				f.stems[stem] = append(f.stems[stem], name)
			}
		}
	}
	return f.stems
}

// joinNodeNames reads "hop 01" and "gpu n04" as the nodes of those names.
func (f *finder) joinNodeNames(ts terms) terms {
	for i := 0; i+1 < len(ts); i++ {
		if ts[i].role != "" || ts[i].ends != 0 || ts[i+1].role == duration || !strings.ContainsAny(ts[i+1].word, "0123456789") {
			continue
		}
		for _, between := range []string{"", "-", "0", "00"} {
			if joined := ts[i].Text + between + ts[i+1].Text; !strings.Contains(joined, "[") && f.known.IsNodes(joined) && ts.counted(i+1) == nil {
				ts[i].Text, ts[i].role, ts[i].ends = joined, node, ts[i+1].ends
				ts = slices.Delete(ts, i+1, i+2)
				break
			}
		}
	}
	return ts
}
