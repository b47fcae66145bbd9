// Package help says what can be asked.
package help

import (
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
)

// Help asks what can be asked, or about one command.
type Help struct {
	List  *question.List
	Topic string
}

func (q Help) Kind() question.Kind {
	return question.Kind{
		Name: "help", Usage: "help [COMMAND]", Summary: "What you can ask", Examples: []string{"help", "help fit"},
		Menu: question.Menu("help", "help"),
		Match: func(s *grammar.Sentence) bool {
			return len(s.Tokens) == 0 && !s.HasOptions() || s.Has(grammar.Help) && (len(s.Tokens) == 1 || s.SaysWord("help"))
		},
		Read: func(s *grammar.Sentence) question.Request {
			s.Take(grammar.Help)
			var topic []string
			for t := s.TakeFirst(func(*grammar.Token) bool { return true }); t.Used; t = s.TakeFirst(func(*grammar.Token) bool { return true }) {
				topic = append(topic, strings.ToLower(t.Text))
			}
			return Help{List: q.List, Topic: strings.Join(topic, " ")}
		},
	}
}

func (Help) Needs() facts.Needs { return facts.Needs{} }

func (q Help) Answer(given facts.Facts) question.Result {
	commands := slices.Clone(q.List.Kinds)
	slices.SortStableFunc(commands, func(a, b question.Kind) int { return a.Common - b.Common })
	result := helpResult{topic: helpTopic(q.Topic, commands)}
	names := exampleNames(given)
	for _, c := range commands {
		if result.topic == "" && c.Common == 0 {
			result.others = append(result.others, c.Name)
		} else if result.topic == "" || result.topic == c.Name {
			entry := commandHelp{Name: c.Name, Usage: c.Usage, Summary: c.Summary}
			for _, example := range c.Examples {
				entry.Examples = append(entry.Examples, names.Replace(example))
			}
			result.Commands = append(result.Commands, entry)
		}
	}
	if q.Topic != "" && result.topic == "" {
		return question.Fail(question.NotUnderstood, chat.Textf("I have no help on “%.40s”.", q.Topic), chat.Textf("`help` lists the commands."))
	}
	slices.Sort(result.others)
	return result
}

type helpResult struct {
	Commands []commandHelp `json:"commands"`
	// others names the commands that the short help leaves out.
	others []string
	topic  string
}

type commandHelp struct {
	Name     string   `json:"name"`
	Usage    string   `json:"usage"`
	Summary  string   `json:"summary"`
	Examples []string `json:"examples"`
}

// helpTopic returns the name of the command that the words mean, or "".
func helpTopic(words string, commands []question.Kind) string {
	for _, matches := range []func(question.Kind) bool{
		func(c question.Kind) bool { return c.Name == words },
		func(c question.Kind) bool { return c.Common > 0 && strings.HasPrefix(c.Name, words+" ") },
		func(c question.Kind) bool { return slices.Contains(strings.Fields(c.Usage), words) },
	} {
		if at := slices.IndexFunc(commands, matches); at >= 0 {
			return commands[at].Name
		}
	}
	return ""
}

// exampleNames needs no snapshot, but from one it picks a job that the audience may see, a node and a GPU type.
func exampleNames(given facts.Facts) *strings.Replacer {
	job, node, gpuType := "1234", "NAME", "a100"
	if clusters := given.Readable(); len(clusters) > 0 {
		snapshot := clusters[0].Snapshot
		for j := range snapshot.Queue.All() {
			if j.Label() != "" && j.State.Active() {
				job = j.Label()
				break
			}
		}
		if len(snapshot.Nodes) > 0 {
			node = snapshot.Nodes[0].Name
		}
		gpuType = "gpus"
		if at := slices.IndexFunc(snapshot.GPUTypes(), func(t string) bool { return t != "" }); at >= 0 {
			gpuType = snapshot.GPUTypes()[at]
		}
	}
	return strings.NewReplacer("{job}", job, "{node}", node, "{type}", gpuType)
}

func (h helpResult) Reply(chat.Page) chat.Reply {
	if h.topic != "" {
		c := h.Commands[0]
		reply := chat.Reply{Headline: chat.Quote(c.Summary)}
		reply.Addf("`%s`", c.Usage)
		for _, example := range c.Examples {
			reply.Addf("Try `%s`", example)
		}
		return reply
	}
	reply := chat.Reply{Headline: chat.Textf("Ask me about the cluster, in your own words:")}
	for _, c := range h.Commands {
		reply.Addf("`%s` – %s", c.Examples[0], c.Summary)
	}
	reply.Addf("Also: %s.", strings.Join(h.others, ", "))
	reply.Addf("`help fit` explains one command.")
	return reply
}
