package ownwords_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"slurmbot/bot"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/ownwords"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/bot/internal/testkit/scene"
	"slurmbot/slurmstate"
)

var questions = bot.Questions(bot.Keepers{})

type grade string

const (
	right  grade = "right"
	asked  grade = "asked, offering what was meant"
	missed grade = "not understood"
	wrong  grade = "confidently wrong"
)

// asker is a person on a cluster.
type asker struct {
	scene.Scene
	// ended is what history has.
	ended []slurmstate.Job
}

func (a asker) read(text string, recent ...string) []ownwords.Part {
	cluster := facts.Cluster{Cluster: slurmstate.Cluster{Name: a.Snapshot.Cluster, Snapshot: a.Snapshot}, Login: a.Login,
		Ended: &facts.Ended{Jobs: a.ended}}
	return ownwords.Read(questions, text, facts.Facts{Now: a.Now(), Clusters: []facts.Cluster{cluster}}, recent)
}

// gist is the same for commands that give the same answer. The three questions about a job serve for one another.
func (a asker) gist(command string) string {
	parsed, err := questions.Parse(command, []slurmstate.Cluster{{Name: a.Snapshot.Cluster, Snapshot: a.Snapshot}})
	if err != nil {
		return "unreadable: " + command
	}
	kind := parsed.Request.Kind().Name
	if id := parsed.Request.Needs().Job; id.Number != 0 && !parsed.Request.Kind().Traits.Has(question.Changes) {
		return "job " + id.String()
	}
	if _, is := parsed.Request.(question.Query); !is || !parsed.Request.Needs().Snapshot() {
		return kind
	}
	document, _ := json.Marshal(a.Ask(command).Result)
	return kind + string(document)
}

// grade compares a reading with the commands that the message means, or with "remark", "decline" or "ask which".
func (a asker) grade(parts []ownwords.Part, meant string) grade {
	var answered, offered []string
	said := ""
	for _, part := range parts {
		failure, fails := part.Instead.(question.Failure)
		switch {
		case part.Instead == nil:
			answered = append(answered, a.gist(part.Words))
		case !fails:
			said = "remark"
		case strings.HasPrefix(failure.Message, "I only read") || strings.HasPrefix(failure.Message, "I can't help"):
			said = "decline"
		default:
			said = "ask which"
		}
		for _, choice := range failure.Choices {
			offered = append(offered, a.gist(choice.Command))
		}
	}
	best := missed
	if len(answered) > 0 {
		best = wrong
	}
	for alternative := range strings.SplitSeq(meant, " | ") {
		missing, unoffered := 0, 0
		for command := range strings.SplitSeq(alternative, " ; ") {
			command, confirms := strings.CutPrefix(command, "confirm ")
			gist := a.gist(command)
			if command == said || slices.Contains(answered, gist) || confirms && slices.Contains(offered, gist) {
				continue
			}
			if missing++; !slices.Contains(offered, gist) {
				unoffered++
			}
		}
		if missing == 0 {
			return right
		} else if unoffered == 0 {
			best = asked
		}
	}
	return best
}

func describe(parts []ownwords.Part) string {
	var said []string
	for _, part := range parts {
		document, _ := json.Marshal(part.Instead)
		if failure, is := part.Instead.(question.Failure); is {
			document = []byte(failure.Message)
		}
		said = append(said, cmp.Or(part.Words, string(document)))
	}
	return strings.Join(said, " ; ")
}

// gradeFile reads lines of a message, a tab, and what it means.
func (a asker) gradeFile(path string) (grades map[grade]int, all int) {
	file, err := os.ReadFile(path)
	if err != nil {
		a.Fatal(err)
	}
	grades = map[grade]int{}
	for line := range strings.Lines(string(file)) {
		message, meant, found := strings.Cut(strings.TrimSpace(line), "\t")
		if !found || strings.HasPrefix(line, "# ") {
			continue
		}
		parts := a.read(strings.ReplaceAll(message, `\n`, "\n"))
		g := a.grade(parts, meant)
		grades[g], all = grades[g]+1, all+1
		if g != right {
			a.Logf("%.5s: %s  => %s  // %s", g, message, describe(parts), meant)
		}
	}
	a.Log(fmt.Sprint(filepath.Base(path), " ", grades))
	return grades, all
}

// The reader has learnt from these messages, so they guard against going back, and are no measure of it.
func TestMessagesOnThreeClusters(t *testing.T) {
	const leastUnderstood, mostWrong = 0.96, 0.01
	for name, login := range map[string]string{"lab": "alice", "uni": "mlopez", "hpc": "tkhan"} {
		a := alice(t)
		if a.Login = login; name != "lab" {
			a.Snapshot = fixture.Saved(t, filepath.Join("testdata", name))
		}
		grades, all := a.gradeFile(filepath.Join("testdata", name+".tsv"))
		if float64(grades[right]+grades[asked]) < leastUnderstood*float64(all) || float64(grades[wrong]) > mostWrong*float64(all) {
			t.Errorf("on %s: %v", name, grades)
		}
	}
}

func TestACommandIsOfferedForTheClusterThatWasNamed(t *testing.T) {
	near := facts.Cluster{Cluster: slurmstate.Cluster{Name: "near", Snapshot: alice(t).Snapshot}, Login: "alice"}
	far := near
	far.Name = "juwels"
	for message, want := range map[string]string{
		"are there any h100s to be had on juwels":        "free gpus h100 on juwels",
		"could you ping me if 2 h100s open up on juwels": ": watch 2 h100 on juwels]",
		"when will my job start":                         "[71 on near, waiting: why 71 start on near]",
	} {
		parts := ownwords.Read(questions, message, facts.Facts{Clusters: []facts.Cluster{near, far}}, nil)
		if got := describe(parts); !strings.Contains(got, want) {
			t.Errorf("%q: got %s, want %s", message, got, want)
		}
	}
}
