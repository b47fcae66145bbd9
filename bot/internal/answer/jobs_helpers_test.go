package answer_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

// scene is a cluster and an audience to put questions to.
type scene struct {
	testing.TB
	snapshot *slurmstate.Snapshot
	login    string
	// private hides everyone else's jobs.
	private bool
	// gather adds what the dispatcher would fetch beyond the queue.
	gather func(*answer.Facts)
}

// labScene is the standard workload on 24.11, taken as live.
func labScene(t testing.TB) scene {
	return scene{TB: t, snapshot: fixture.Lab(t, "24.11")}.edited(func(c *slurmstate.Contents) { c.Live = true })
}

// edited returns a made-up variation. The edit may change the nodes' and jobs' own fields.
func (s scene) edited(edit func(*slurmstate.Contents)) scene {
	contents, queue := s.snapshot.Contents, s.snapshot.Queue.QueueContents
	contents.Nodes, contents.Partitions, queue.Jobs = slices.Clone(contents.Nodes), slices.Clone(contents.Partitions), slices.Clone(queue.Jobs)
	contents.Queue = slurmstate.NewQueue(queue)
	edit(&contents)
	contents.Queue = slurmstate.NewQueue(contents.Queue.QueueContents)
	s.snapshot = slurmstate.NewSnapshot(contents)
	return s
}

func (s scene) withJob(number uint32, edit func(*slurmstate.Job)) scene {
	return s.edited(func(c *slurmstate.Contents) { edit(c.Queue.Find(slurmstate.JobID{Number: number})[0]) })
}

func (s scene) withNode(name string, edit func(*slurmstate.Node)) scene {
	return s.edited(func(c *slurmstate.Contents) {
		edit(&c.Nodes[slices.IndexFunc(c.Nodes, func(n slurmstate.Node) bool { return n.Name == name })])
	})
}

func (s scene) now() time.Time { return s.snapshot.NodesAt.UTC() }

func (s scene) prepare(words string) (command.Request, answer.Facts) {
	s.Helper()
	cluster := answer.Cluster{Cluster: slurmstate.Cluster{Name: s.snapshot.Cluster, Snapshot: s.snapshot}, Login: s.login}
	request, err := command.Parse(words, command.Vocabulary{cluster.Cluster})
	if err != nil {
		s.Fatalf("%s: %v", words, err)
	}
	if id, about := request.Job(); about {
		for _, job := range s.snapshot.Queue.Find(id) {
			cluster.Lookup.Jobs = append(cluster.Lookup.Jobs, *job)
		}
	}
	facts := answer.Facts{Now: s.now(), Clusters: []answer.Cluster{cluster}}
	if s.gather != nil {
		s.gather(&facts)
	}
	if s.private {
		facts = access.Viewer{Logins: map[string]string{cluster.Name: s.login}}.Redact(facts)
	}
	return request, facts
}

func (s scene) ask(words string) answer.Answer {
	s.Helper()
	return answer.To(s.prepare(words))
}

// text is a reply with its buttons and without its footer.
func (s scene) text(reply chat.Reply) string {
	reply.Footer = nil
	lines := reply.Plain(chat.Clock{Now: s.now()})
	for _, button := range reply.Buttons {
		lines = append(lines, "["+button.Label+": "+button.Command+"]")
	}
	return strings.Join(lines, "\n")
}

// expect checks the outcome, and that the reply has each phrase, or lacks it if it starts with "NOT ".
func (s scene) expect(words string, outcome answer.Outcome, phrases ...string) {
	s.Helper()
	got := s.ask(words)
	text := s.text(got.Reply)
	if got.Outcome != outcome {
		s.Errorf("%s: the outcome is %s, want %s:\n%s", words, got.Outcome, outcome, text)
	}
	for _, phrase := range phrases {
		if bare, unwanted := strings.CutPrefix(phrase, "NOT "); strings.Contains(text, bare) == unwanted {
			s.Errorf("%s: want %q in:\n%s", words, phrase, text)
		}
	}
}

func (s scene) says(words string, phrases ...string) {
	s.Helper()
	s.expect(words, answer.Answered, phrases...)
}

// prints checks the values that a dotted path, such as jobs.nodes.cpus, leads to in the JSON. Lists on the way are flattened.
func (s scene) prints(words, path, want string) {
	s.Helper()
	document, err := json.Marshal(s.ask(words).Result)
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
