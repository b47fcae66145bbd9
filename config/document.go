package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"slurmbot/slurmstate"

	"github.com/agnivade/levenshtein"
	"github.com/spf13/viper"
)

// A document is a configuration while it is being read. Keys are viper's paths, such as clusters.0.poll.
// There is no schema beside the code that reads it: a key is known if that code asked for it.
type document struct {
	file   string
	values *viper.Viper
	// lines holds the line of each key that is written in the file, those without a value too.
	lines map[string]int
	// variables is the environment, as NAME=value.
	variables []string
	asked     []string
	mistakes  []mistake
}

type mistake struct {
	key  string
	line int
	text string
}

func newDocument(file string) *document {
	doc := &document{file: file, lines: map[string]int{}}
	doc.values = viper.NewWithOptions(viper.WithDecoderRegistry(yamlDecoder{doc}))
	return doc
}

func (d *document) root() section { return section{doc: d, present: true} }

func variableFor(key string) string {
	return envPrefix + "_" + strings.ToUpper(strings.ReplaceAll(key, ".", "_"))
}

// setVariables returns the names of the variables that start with prefix. An empty variable counts as unset, as in viper.
func (d *document) setVariables(prefix string) []string {
	var names []string
	for _, variable := range d.variables {
		if name, value, _ := strings.Cut(variable, "="); value != "" && strings.HasPrefix(name, prefix) {
			names = append(names, name)
		}
	}
	return names
}

func (d *document) inEnvironment(key string) bool {
	return d.isVariable(key) && os.Getenv(variableFor(key)) != ""
}

// isVariable also holds for one that is empty, as a template leaves it.
func (d *document) isVariable(key string) bool {
	_, set := os.LookupEnv(variableFor(key))
	return set && len(d.variables) > 0
}

func (d *document) written(key string) bool { return d.lines[key] > 0 }

// report notes a mistake in key. Only the first for a key is kept, as later ones follow from it.
func (d *document) report(key, format string, args ...any) {
	if slices.ContainsFunc(d.mistakes, func(m mistake) bool { return m.key == key }) {
		return
	}
	place, line := d.locate(key)
	text := fmt.Sprintf("%s: %s: %s", place, displayKey(key), fmt.Sprintf(format, args...))
	d.mistakes = append(d.mistakes, mistake{key, line, text})
}

// locate says where a key is given or, if it is not, the nearest section around it.
func (d *document) locate(key string) (place string, line int) {
	for k := key; k != "" && line == 0; k = parent(k) {
		line = d.lines[k]
	}
	switch {
	case d.inEnvironment(key):
		return "$" + variableFor(key), line
	case line == 0:
		return "environment", line
	}
	return fmt.Sprintf("%s:%d", d.file, line), line
}

func (d *document) reportedUnder(key string) bool {
	return slices.ContainsFunc(d.mistakes, func(m mistake) bool { return parent(m.key) == key })
}

func (d *document) err() error {
	slices.SortStableFunc(d.mistakes, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	var errs []error
	for _, m := range d.mistakes {
		errs = append(errs, errors.New(m.text))
	}
	return errors.Join(errs...)
}

func (d *document) reportUnknownKeys() {
	for _, key := range slices.Sorted(maps.Keys(d.lines)) {
		siblings := d.askedUnder(parent(key))
		// Without siblings, the parent is itself unknown or of the wrong shape, which is reported there.
		if len(siblings) > 0 && !slices.Contains(d.asked, key) {
			d.report(key, "unknown key; %s", d.suggestKey(leaf(key), siblings))
		}
	}
}

func (d *document) askedUnder(key string) []string {
	var names []string
	for _, asked := range d.asked {
		if parent(asked) == key && !isIndex(leaf(asked)) {
			names = append(names, leaf(asked))
		}
	}
	return names
}

func (d *document) suggestKey(name string, siblings []string) string {
	closest := slurmstate.NearestName(name, siblings)
	if levenshtein.ComputeDistance(name, closest) <= min(2, len(name)/2) {
		return fmt.Sprintf("did you mean %q?", closest)
	}
	for _, asked := range d.asked {
		if leaf(asked) == name {
			return fmt.Sprintf("did you mean %s? Check its indentation", displayKey(asked))
		}
	}
	return fmt.Sprintf("the nearest is %q, of %s", closest, strings.Join(siblings, ", "))
}

// reportUnknownVariables looks only under our sections, since other SLURMBOT_* variables may be a script's own.
func (d *document) reportUnknownVariables() {
	var known []string
	for _, key := range d.asked {
		if len(d.askedUnder(key)) == 0 {
			known = append(known, variableFor(key))
		}
	}
	for _, top := range d.askedUnder("") {
		for _, name := range d.setVariables(variableFor(top) + "_") {
			if !slices.Contains(known, name) {
				text := fmt.Sprintf("$%s: unknown variable; did you mean %s?", name, slurmstate.NearestName(name, known))
				d.mistakes = append(d.mistakes, mistake{key: name, text: text})
			}
		}
	}
}

func join(key, name string) string { return strings.TrimPrefix(key+"."+name, ".") }

func parent(key string) string { return key[:max(0, strings.LastIndex(key, "."))] }

func leaf(key string) string { return key[strings.LastIndex(key, ".")+1:] }

func isIndex(name string) bool { return name != "" && strings.Trim(name, "0123456789") == "" }

// displayKey turns clusters.0.poll into clusters[0].poll.
func displayKey(key string) string {
	shown := ""
	for name := range strings.SplitSeq(key, ".") {
		if isIndex(name) {
			shown += "[" + name + "]"
		} else {
			shown = join(shown, name)
		}
	}
	return shown
}
