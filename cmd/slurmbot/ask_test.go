package main

import (
	"strings"
	"testing"
)

func TestOtherToolsOptionsReachTheQuestion(t *testing.T) {
	flags, words := splitFlags(askCommand(), []string{"--as", "bob", "squeue", "-u", "alice", "--me", "-h", "-o", "%i %j", "--json"})
	if got := strings.Join(flags, " "); got != "--as bob --json" {
		t.Errorf("the flags are %s", got)
	}
	if got := strings.Join(words, " "); got != `squeue -u alice --me -h -o "%i %j"` {
		t.Errorf("the words are %s", got)
	}
}
