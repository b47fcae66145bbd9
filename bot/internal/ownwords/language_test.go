package ownwords

import (
	"slices"
	"strings"
	"testing"
)

// Each fifth of the examples is read by what the other four teach. -v lists the mistakes.
func TestExamplesForetellEachOther(t *testing.T) {
	const folds, leastRight, mostSureAndWrong = 5, 0.89, 0.035
	examples := allExamples()
	right, sureAndWrong, unsure := 0.0, 0.0, 0.0
	for fold := range folds {
		var taught, held []example
		for i, e := range examples {
			if i%folds == fold {
				held = append(held, e)
			} else {
				taught = append(taught, e)
			}
		}
		l := learn(taught)
		for _, e := range held {
			chances := l.scorer().Score(l.features((&finder{language: &language{learning: true}}).terms(e.text)))
			best := slices.Index(chances, slices.Max(chances))
			if chances[best] < sure {
				unsure++
			}
			switch {
			case best == e.meaning:
				right++
			case chances[best] >= sure:
				sureAndWrong++
				t.Logf("%s, taken for %s: %s", meanings[e.meaning].name, meanings[best].name, e.text)
			}
		}
	}
	all := float64(len(examples))
	t.Logf("of %.0f: %.3f right, %.3f unsure, %.3f sure and wrong", all, right/all, unsure/all, sureAndWrong/all)
	if right/all < leastRight || sureAndWrong/all > mostSureAndWrong {
		t.Error("the examples teach too little")
	}
}

func TestEachMeaningHasExamplesAndEachFileAMeaning(t *testing.T) {
	const least = 20
	counts := make([]int, len(meanings))
	for _, e := range allExamples() {
		counts[e.meaning]++
	}
	for i, count := range counts {
		if count < least {
			t.Errorf("%s has only %d examples", meanings[i].name, count)
		}
	}
	files, _ := exampleFiles.ReadDir("examples")
	for _, file := range files {
		if name, _, _ := strings.Cut(file.Name(), "."); meaningCalled(name) < 0 {
			t.Errorf("no meaning is called as %s is", file.Name())
		}
	}
}
