package ownwords_test

import (
	"fmt"
	"strings"
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
)

// longest repeats the parts, each with its number, up to the most characters or words that a message may have.
func longest(part string) string {
	const mostCharacters, mostWords = 2000, 120
	text := ""
	for i := 1; ; i++ {
		longer := text + strings.ReplaceAll(part, "#", fmt.Sprint(i)) + " "
		if len(longer) > mostCharacters || len(strings.Fields(longer)) > mostWords {
			return text
		}
		text = longer
	}
}

// BenchmarkRead reads messages of each kind that costs most, on 5,000 nodes with 50,000 jobs.
func BenchmarkRead(b *testing.B) {
	large := fixture.Large(5000, 50_000)
	a := asker{Scene: scene.Scene{TB: b, Snapshot: large, Login: large.Queue.Jobs[0].User}}
	for _, message := range []struct{ name, text string }{
		{"command", "free gpus"},
		{"sentence", "hi, sorry to bother you, but when will my last job start?"},
		{"longest prose", longest("so my training was running yesterday and it seems stuck now,")},
		{"longest questions", longest("why is my job stuck? who has the gpus?")},
		{"longest typos", longest("pendng avialble xqzzy qeueud wy")},
		{"longest names", longest("is run-# on n# or a100 in gpu for user#")},
		{"longest amounts", longest("# gpus #gb # cpus #h")},
		{"longest command", "fit " + strings.Repeat("gpsu pendng 2 a100 ", 14)},
		{"longest script", "would this go through?\n#!/bin/sh\n#SBATCH -c 2\n" + strings.Repeat("python train.py --epochs 100 # again\n", 2650)},
	} {
		b.Run(message.name, func(b *testing.B) {
			recent := []string{"free gpus", "job 61", "my jobs", "fit 2 a100 8h"}
			if said := describe(a.read(message.text, recent...)); strings.Contains(said, "too long") {
				b.Fatal(said)
			}
			for b.Loop() {
				a.read(message.text, recent...)
			}
		})
	}
}
