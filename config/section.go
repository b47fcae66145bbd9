package config

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A section is a group of keys, such as slack or clusters.0. Its methods report mistakes to the document and carry on
// with a default, so that one run finds them all.
type section struct {
	doc *document
	key string
	// present is whether the file or the environment mentions the section.
	present bool
}

func (s section) report(name, format string, args ...any) {
	s.doc.report(join(s.key, name), format, args...)
}

func (s section) place(name string) Place {
	place, _ := s.doc.locate(join(s.key, name))
	return Place(place)
}

// require reports a key that a present section lacks.
func (s section) require(name string, given bool, remedy string) {
	if s.present && !given {
		s.report(name, "missing; %s", remedy)
	}
}

// ask marks a key as known, and returns its value: nil, a string, a list or a map.
func (s section) ask(name string) (key string, value any) {
	key = join(s.key, name)
	if !slices.Contains(s.doc.asked, key) {
		s.doc.asked = append(s.doc.asked, key)
	}
	return key, s.doc.values.Get(key)
}

func (s section) section(name string) section {
	key, value := s.ask(name)
	if _, isMap := value.(map[string]any); value != nil && !isMap {
		s.report(name, "takes keys of its own; write each on an indented line as `key: value`, with no dash before it")
		return section{doc: s.doc, key: key}
	}
	return section{s.doc, key, s.doc.written(key) || len(s.doc.setVariables(variableFor(key)+"_")) > 0}
}

// sections returns a list's entries: those in the file, and those after them that only variables describe.
func (s section) sections(name string) []section {
	key, value := s.ask(name)
	if _, isText := value.(string); isText {
		s.report(name, "takes a list of entries; start each on its own line, as `- key: value`")
		return nil
	}
	list := section{doc: s.doc, key: key}
	var entries []section
	for i := 0; ; i++ {
		index := strconv.Itoa(i)
		entry := list.section(index)
		if !entry.present && !s.doc.written(entry.key) {
			return entries
		}
		if entry.present {
			entries = append(entries, entry)
		}
	}
}

// text returns a single value, or "" if there is none.
func (s section) text(name string) string {
	key, value := s.ask(name)
	text, isText := value.(string)
	text = strings.TrimSpace(text)
	switch {
	case value == nil && s.doc.written(key):
		s.report(name, "has no value; give one or remove it. A value that starts with # or ! needs quotes, and a channel is given by its id")
	case value != nil && !isText:
		s.report(name, "takes a single value; remove any brackets or dash, and put it in quotes if it holds a colon, as in \"slack:C0123456789\"")
	case strings.IndexAny(text, "“”‘’„«") == 0:
		s.report(name, `is in curly quotes; use straight ones (")`)
	case strings.HasPrefix(text, "$") && len(text) > 1:
		s.report(name, "variables are not expanded in values; write the value out, or set %s", variableFor(key))
	default:
		return text
	}
	return ""
}

// scalar returns a parsed value, or fallback if there is none.
func scalar[T any](s section, name string, fallback T, parse func(string) (T, error)) T {
	text := s.text(name)
	if text == "" {
		return fallback
	}
	value, err := parse(text)
	if err != nil {
		s.report(name, "%v", err)
		return fallback
	}
	return value
}

// list reads a YAML list, or a single text of values between commas, which is how a variable holds several.
func list[T any](s section, name string, parse func(string) (T, error)) []T {
	key, value := s.ask(name)
	var values []T
	add := func(in section, name, text string) {
		if parsed, err := parse(strings.TrimSpace(text)); err != nil {
			in.report(name, "%v", err)
		} else {
			values = append(values, parsed)
		}
	}
	items, isList := value.([]any)
	if !isList {
		for text := range strings.FieldsFuncSeq(s.text(name), func(r rune) bool { return r == ',' }) {
			add(s, name, text)
		}
	}
	for i := range items {
		in, index := section{doc: s.doc, key: key}, strconv.Itoa(i)
		add(in, index, in.text(index))
	}
	return values
}

// path resolves ~/ and relative paths. Those in the file are relative to it, and those in variables to the working folder.
func (s section) path(name string) func(string) (string, error) {
	return func(path string) (string, error) {
		if rest, underHome := strings.CutPrefix(path, "~/"); underHome {
			home, err := os.UserHomeDir()
			if err != nil {
				return "", errors.New("~ means nothing while HOME is unset; write the whole path")
			}
			return filepath.Join(home, rest), nil
		}
		if path == "" || path[0] == '~' {
			return "", errors.New("write the whole path, or one that starts with ~/")
		}
		if !filepath.IsAbs(path) && !s.doc.inEnvironment(join(s.key, name)) {
			path = filepath.Join(filepath.Dir(s.doc.file), path)
		}
		return filepath.Abs(path)
	}
}

func (s section) file(name string) string { return scalar(s, name, "", s.path(name)) }

// secretOrFile returns the secret under name or the path under name_file. Given both, a variable beats the config file.
func (s section) secretOrFile(name string) (Secret, string) {
	fileKey := name + "_file"
	secret := Secret(s.text(name))
	if text := s.text(fileKey); credential.MatchString(text) && !strings.Contains(text, "/") {
		s.report(fileKey, "holds a token, where a path belongs; give it as %s", name)
		return Secret(text), ""
	}
	path := s.file(fileKey)
	secretIsVariable, pathIsVariable := s.doc.inEnvironment(join(s.key, name)), s.doc.inEnvironment(join(s.key, fileKey))
	switch {
	case secret == "" || path == "":
		return secret, path
	case secretIsVariable == pathIsVariable:
		s.report(fileKey, "is given beside %s; keep one of them", name)
	case pathIsVariable:
		return "", path
	}
	return secret, ""
}

// secret returns the secret under name, or in the file under name_file, and whether either key was given.
func (s section) secret(name string) (secret Secret, given bool) {
	secret, path := s.secretOrFile(name)
	if path == "" {
		return secret, secret != ""
	}
	text, err := os.ReadFile(path)
	secret = Secret(strings.TrimFunc(string(text), func(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }))
	if pathErr, failed := errors.AsType[*fs.PathError](err); failed {
		s.report(name+"_file", "cannot read %s: %v; put the secret there, readable by the bot's user", quoted(path), pathErr.Err)
	} else if secret == "" {
		s.report(name+"_file", "%s is empty; put the secret in it", quoted(path))
	}
	return secret, true
}
