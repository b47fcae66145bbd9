package config

import (
	"fmt"
	"strings"
	"testing"
)

func TestMistakesUnderPrometheus(t *testing.T) {
	isolate(t)
	for keys, want := range map[string]string{
		`idle_after: 1h`:                                 "url: missing",
		`url: "prometheus:9090"`:                         "start it with https://",
		`url: "http://bot:sesame@p"`:                     "holds a user or password",
		`url: "http://p", idle_after: 8d`:                "longer than 7d",
		`url: "http://p", selector: cluster=lab`:         "values in quotes",
		`url: "http://p", selector: 'a="b"} or x{c="d"'`: "values in quotes",
	} {
		_, err := loadText(t, "clusters: [{prometheus: {"+keys+"}}]")
		if got := fmt.Sprint(err); !strings.Contains(got, want) || strings.Contains(got, "sesame") {
			t.Errorf("%s gives %v, want %q", keys, err, want)
		}
	}
}
