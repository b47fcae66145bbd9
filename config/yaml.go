package config

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// yamlDecoder stands in for viper's own, which forgets lines and keys without a value, and guesses types: it reads the
// login 007 as 7. This one hands every scalar over as it was typed.
type yamlDecoder struct{ doc *document }

// deepest is more levels than any key has. It stops an anchor that contains itself.
const deepest = 6

var (
	plainKey  = regexp.MustCompile(`^[\w-]+$`)
	errorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	tabIndent = regexp.MustCompile(`(?m)^ *\t[ \t]*[^\s#]`)
	oddSpace  = regexp.MustCompile(`(?m)^[^#\n]*\x{a0}`)
	// shellPrompt is a line such as "$ cat config.yaml", "[bob@login ~]$ cat config.yaml" or "PS C:\> type config.yaml".
	shellPrompt  = regexp.MustCompile(`(?m)^\x{feff}?(?:\(\S+\) )?(?:\[[^\]\n]*\]|[\w.-]+(?:@[\w.-]+(?::\S*| \S+ )?)?|PS [^>\n]*)?[$%>❯](?: |\r?$)`)
	codeFence    = regexp.MustCompile("(?m)^```")
	unquotedStar = regexp.MustCompile(`(?m)^[^#\n]*: +[*@]`)
	unquotedHash = regexp.MustCompile(`(?m)^[^#\n]*\[([^\]#\n]*,)? *#`)
)

func (y yamlDecoder) Decoder(string) (viper.Decoder, error) { return y, nil }

func (y yamlDecoder) Decode(text []byte, into map[string]any) error {
	// Above a comment or a "---", a prompt would be valid YAML, and be blamed for something else.
	if at := shellPrompt.FindIndex(text); at != nil && at[0] == 0 {
		return y.explainSyntax(text, nil)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	for read := false; ; {
		var file yaml.Node
		switch err := decoder.Decode(&file); {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return y.explainSyntax(text, err)
		}
		switch top := file.Content[0]; {
		case top.Tag == "!!null":
		case read:
			return fmt.Errorf("%s:%d: a second YAML document starts here; remove the --- line", y.doc.file, file.Line)
		case top.Kind != yaml.MappingNode:
			return fmt.Errorf("%s:%d: this is not a YAML config; write lines of `key: value`, with a space after the colon", y.doc.file, top.Line)
		default:
			y.mapping("", top, into)
			read = true
		}
	}
}

func (y yamlDecoder) mapping(key string, node *yaml.Node, into map[string]any) {
	for pair := range slices.Chunk(y.merged(node, map[*yaml.Node]bool{}), 2) {
		name, line := strings.ToLower(pair[0].Value), pair[0].Line
		child := join(key, name)
		switch {
		case !plainKey.MatchString(name) || isIndex(name) || credential.MatchString(pair[0].Value):
			y.reportLine(line, "%s is not a key; write `key: value`, and nest keys by indenting them with plain spaces", quoted(pair[0].Value))
		case y.doc.written(child):
			y.reportLine(line, "%s: given twice, first on line %d; merge the two", displayKey(child), y.doc.lines[child])
		default:
			y.doc.lines[child] = line
			into[name] = y.value(child, pair[1])
		}
	}
}

// merged returns a mapping's keys and values, and after them those that it takes from others by "<<" and lacks itself.
func (y yamlDecoder) merged(node *yaml.Node, visited map[*yaml.Node]bool) []*yaml.Node {
	visited[node] = true
	var pairs, sources []*yaml.Node
	has := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		switch {
		case pair[0].Tag != "!!merge":
			pairs, has[strings.ToLower(pair[0].Value)] = append(pairs, pair...), true
		case pair[1].Kind == yaml.SequenceNode:
			sources = append(sources, pair[1].Content...)
		default:
			sources = append(sources, pair[1])
		}
	}
	for _, written := range sources {
		source := cmp.Or(written.Alias, written)
		if source.Kind != yaml.MappingNode {
			y.reportLine(written.Line, "<< takes the keys of an entry that has an anchor; write &NAME before that entry, and `<<: *NAME` here")
		}
		if source.Kind != yaml.MappingNode || visited[source] {
			continue
		}
		for pair := range slices.Chunk(y.merged(source, visited), 2) {
			if name := strings.ToLower(pair[0].Value); !has[name] {
				pairs, has[name] = append(pairs, pair...), true
			}
		}
	}
	return pairs
}

func (y yamlDecoder) value(key string, node *yaml.Node) any {
	switch {
	case strings.Count(key, ".") > deepest:
		return nil
	case node.Kind == yaml.AliasNode:
		return y.value(key, node.Alias)
	case node.Kind == yaml.MappingNode && slices.Contains([]string{"clusters", "alerts", "summaries", "access.links"}, key):
		return y.sequence(key, []*yaml.Node{node}) // One entry, written without its dash.
	case node.Kind == yaml.MappingNode && leaf(key) == gpuMemoryKey:
		return y.pairs(key, node)
	case node.Kind == yaml.MappingNode:
		values := map[string]any{}
		y.mapping(key, node, values)
		return values
	case node.Kind == yaml.SequenceNode:
		return y.sequence(key, node.Content)
	case node.Style&yaml.TaggedStyle != 0 && !strings.HasPrefix(node.Tag, "!!"):
		y.doc.report(key, "YAML takes what starts with ! for a tag; put the value in quotes")
		return nil
	case node.Tag == "!!null":
		return nil
	}
	return node.Value
}

// pairs turns a mapping whose keys are the site's own names into a list of "name: value". As keys, viper would split
// 1g.10gb at its dot, and take 3090 for an index.
func (y yamlDecoder) pairs(key string, node *yaml.Node) []any {
	var items []*yaml.Node
	for pair := range slices.Chunk(y.merged(node, map[*yaml.Node]bool{}), 2) {
		text := pair[0].Value + ": " + cmp.Or(pair[1].Alias, pair[1]).Value
		items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: pair[0].Line})
	}
	return y.sequence(key, items)
}

func (y yamlDecoder) sequence(key string, nodes []*yaml.Node) []any {
	items := make([]any, len(nodes))
	for i, node := range nodes {
		item := join(key, strconv.Itoa(i))
		y.doc.lines[item] = node.Line
		items[i] = y.value(item, node)
	}
	return items
}

func (y yamlDecoder) reportLine(line int, format string, args ...any) {
	text := fmt.Sprintf("%s:%d: %s", y.doc.file, line, fmt.Sprintf(format, args...))
	y.doc.mistakes = append(y.doc.mistakes, mistake{line: line, text: text})
}

// explainSyntax names the usual causes of the parser's errors. It never shows the line, which may hold a token.
func (y yamlDecoder) explainSyntax(text []byte, err error) error {
	for _, cause := range []struct {
		pattern *regexp.Regexp
		remedy  string
	}{
		{shellPrompt, "this line is a shell's prompt, copied along with the config; remove it"},
		{tabIndent, "this line is indented with a tab, which YAML forbids; indent with spaces"},
		{oddSpace, "this line holds a no-break space, as text copied from a web page does; type its spaces again"},
		{codeFence, "``` belongs to the page that this was copied from; remove those lines"},
		{unquotedStar, `a value that starts with * or @ needs quotes, as in at: "*/30 * * * *"`},
		{unquotedHash, `# starts a comment; a channel is given by its id, as in ["slack:C0123456789"]`},
	} {
		if at := cause.pattern.FindIndex(text); at != nil {
			return fmt.Errorf("%s:%d: %s", y.doc.file, 1+bytes.Count(text[:at[0]], []byte("\n")), cause.remedy)
		}
	}
	place, cause := y.doc.file, errorLine.ReplaceAllString(err.Error(), "")
	if found := errorLine.FindStringSubmatch(err.Error()); found != nil && found[1] != "" {
		place += ":" + found[1]
	}
	remedy := "check the indentation, the quotes and the space after each colon, on this line and those around it"
	if strings.Contains(cause, "UTF-") || strings.Contains(cause, "control characters") {
		remedy = "save the file as UTF-8 text"
	}
	return fmt.Errorf("%s: not valid YAML (%s); %s", place, credential.ReplaceAllString(cause, mask), remedy)
}
