// Package scene lets a test put questions to a captured cluster, or to a variation of it.
package scene

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot"
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

var questions = bot.Questions(bot.Keepers{})

// Scene is a cluster and an audience to put questions to.
type Scene struct {
	testing.TB
	Snapshot *slurmstate.Snapshot
	Login    string
	// Private hides everyone else's jobs.
	Private bool
	// Hidden is what else is hidden, and InChannel has others read the reply.
	Hidden    facts.Hidden
	InChannel bool
	// Gather adds what the dispatcher would fetch beyond the queue.
	Gather func(*facts.Facts)
}

// Lab is the standard workload on 24.11, taken as live.
func Lab(t testing.TB) Scene {
	return Scene{TB: t, Snapshot: fixture.Lab(t, "24.11")}.Edited(func(c *slurmstate.Contents) { c.Live = true })
}

// Limits is the cluster that testdata/limits/README.md describes, as a login asks about it.
func Limits(t testing.TB, login string) Scene {
	return Scene{TB: t, Snapshot: fixture.Limits(t), Login: login}.Edited(func(c *slurmstate.Contents) { c.Live = true })
}

// As has someone else ask.
func (s Scene) As(login string) Scene {
	s.Login = login
	return s
}

// Edited returns a made-up variation. The edit may change the nodes' and jobs' own fields.
func (s Scene) Edited(edit func(*slurmstate.Contents)) Scene {
	contents, queue := s.Snapshot.Contents, s.Snapshot.Queue.QueueContents
	contents.Nodes, contents.Partitions, queue.Jobs = slices.Clone(contents.Nodes), slices.Clone(contents.Partitions), slices.Clone(queue.Jobs)
	contents.Queue = slurmstate.NewQueue(queue)
	edit(&contents)
	contents.Queue = slurmstate.NewQueue(contents.Queue.QueueContents)
	s.Snapshot = slurmstate.NewSnapshot(contents)
	return s
}

// WithJob edits one job.
func (s Scene) WithJob(number uint32, edit func(*slurmstate.Job)) Scene {
	return s.Edited(func(c *slurmstate.Contents) { edit(c.Queue.Find(slurmstate.JobID{Number: number})[0]) })
}

// WithNode edits one node.
func (s Scene) WithNode(name string, edit func(*slurmstate.Node)) Scene {
	return s.Edited(func(c *slurmstate.Contents) {
		edit(&c.Nodes[slices.IndexFunc(c.Nodes, func(n slurmstate.Node) bool { return n.Name == name })])
	})
}

// Now is when the nodes were read.
func (s Scene) Now() time.Time { return s.Snapshot.NodesAt.UTC() }

// Prepare reads the words, and gathers the facts as the dispatcher would.
func (s Scene) Prepare(words string) (question.Parsed, facts.Facts) {
	s.Helper()
	cluster := facts.Cluster{Cluster: slurmstate.Cluster{Name: s.Snapshot.Cluster, Snapshot: s.Snapshot}, Login: s.Login}
	parsed, err := questions.Parse(words, grammar.Vocabulary{cluster.Cluster})
	if err != nil {
		s.Fatalf("%s: %v", words, err)
	}
	cluster.Lookup.Jobs = slurmstate.Copies(s.Snapshot.Queue.Find(parsed.Request.Needs().Job))
	given := facts.Facts{Now: s.Now(), Clusters: []facts.Cluster{cluster}}
	if s.Gather != nil {
		s.Gather(&given)
	}
	viewer := access.Viewer{Private: !s.InChannel, Open: map[string]bool{}, Hidden: map[string]facts.Hidden{}, Logins: map[string]string{}}
	for _, c := range given.Clusters {
		viewer.Open[c.Name], viewer.Hidden[c.Name], viewer.Logins[c.Name] = !s.Private, s.Hidden, c.Login
	}
	return parsed, viewer.Redact(given)
}

// Ask answers a query.
func (s Scene) Ask(words string) question.Answer {
	s.Helper()
	parsed, given := s.Prepare(words)
	return question.Ask(parsed.Request.(question.Query), given, parsed.Page)
}

// Text is a reply with its buttons and without its footer.
func (s Scene) Text(reply chat.Reply) string {
	reply.Footer = nil
	lines := reply.Plain(chat.Clock{Now: s.Now()})
	for _, button := range reply.Buttons {
		lines = append(lines, "["+button.Label+": "+button.Command+"]")
	}
	return strings.Join(lines, "\n")
}

// Expect checks the outcome, and that the reply has each phrase, or lacks it if it starts with "NOT ".
func (s Scene) Expect(words string, outcome question.Outcome, phrases ...string) {
	s.Helper()
	got := s.Ask(words)
	text := s.Text(got.Reply)
	if got.Outcome != outcome {
		s.Errorf("%s: the outcome is %s, want %s:\n%s", words, got.Outcome, outcome, text)
	}
	for _, wanted := range phrases {
		if bare, unwanted := strings.CutPrefix(wanted, "NOT "); strings.Contains(text, bare) == unwanted {
			s.Errorf("%s: want %q in:\n%s", words, wanted, text)
		}
	}
}

// Says is Expect for an answer.
func (s Scene) Says(words string, phrases ...string) {
	s.Helper()
	s.Expect(words, question.Answered, phrases...)
}

// Prints checks the values that a dotted path, such as jobs.nodes.cpus, leads to in the JSON. Lists on the way are flattened.
func (s Scene) Prints(words, path, want string) {
	s.Helper()
	document, err := json.Marshal(s.Ask(words).Result)
	if err != nil {
		s.Fatal(err)
	}
	values := []json.RawMessage{document}
	for key := range strings.SplitSeq(path, ".") {
		var next []json.RawMessage
		for _, value := range values {
			if value[0] != '[' {
				value = slices.Concat([]byte("["), value, []byte("]"))
			}
			var objects []map[string]json.RawMessage
			if err := json.Unmarshal(value, &objects); err != nil {
				s.Fatal(err)
			}
			for _, object := range objects {
				if object[key] == nil {
					s.Fatalf("%s: no key %s in %s", words, key, value)
				}
				next = append(next, object[key])
			}
		}
		values = next
	}
	var got []string
	for _, value := range values {
		got = append(got, strings.Trim(string(value), `"`))
	}
	if strings.Join(got, " ") != want {
		s.Errorf("%s: %s is %s, want %s", words, path, got, want)
	}
}

// WithReservation adds one of eight hours, which begins after a time.
func (s Scene) WithReservation(name string, in time.Duration, flags []string, nodes ...string) Scene {
	return s.Edited(func(c *slurmstate.Contents) {
		start := c.NodesAt.Add(in)
		c.Reservations = append(slices.Clone(c.Reservations), slurmstate.Reservation{Name: name, Start: start, End: start.Add(8 * time.Hour), Nodes: nodes, Flags: flags})
	})
}

// WithPartition edits one partition.
func (s Scene) WithPartition(name string, edit func(*slurmstate.Partition)) Scene {
	return s.Edited(func(c *slurmstate.Contents) {
		edit(&c.Partitions[slices.IndexFunc(c.Partitions, func(p slurmstate.Partition) bool { return p.Name == name })])
	})
}
