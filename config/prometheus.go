package config

import (
	"errors"
	"regexp"
	"strings"
	"time"
)

// longestIdleAfter bounds the samples that Prometheus goes through at each read.
const longestIdleAfter = 7 * day

func readPrometheus(s section) *Prometheus {
	p := &Prometheus{
		URL:       scalar(s, "url", "", urlOf("https", "http", "unix")),
		User:      s.text("user"),
		CAFile:    s.file("ca_file"),
		Selector:  scalar(s, "selector", "", labelMatchers),
		IdleAfter: scalar(s, "idle_after", 0, duration(time.Second)),
		Poll:      scalar(s, "poll", 0, duration(time.Second)),
		Timeout:   scalar(s, "timeout", 0, duration(time.Millisecond)),
	}
	p.Token, p.TokenFile = s.secretOrFile("token")
	if !s.present {
		return nil
	}
	s.require("url", p.URL != "", "give Prometheus's address, such as http://prometheus.example.org:9090")
	if p.IdleAfter > longestIdleAfter {
		s.report("idle_after", "is longer than 7d, the most that is read; 1h suits most sites")
	}
	return p
}

const labelMatcher = `\s*[a-zA-Z_]\w*\s*(?:=|!=|=~|!~)\s*(?:"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')\s*`

var labelMatcherList = regexp.MustCompile(`^` + labelMatcher + `(?:,` + labelMatcher + `)*$`)

// labelMatchers takes them with or without PromQL's braces.
func labelMatchers(text string) (string, error) {
	if inner, braced := strings.CutPrefix(text, "{"); braced {
		text = strings.TrimSuffix(inner, "}")
	}
	if text = strings.TrimSuffix(strings.TrimSpace(text), ","); !labelMatcherList.MatchString(text) {
		return "", errors.New(`not a list of labels and their values in quotes; write it like 'cluster="della"'`)
	}
	return text, nil
}
