package source

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const limitsCapture = "../../testdata/limits/24.11"

// limitsText is real output, without the lines that a capture adds.
func limitsText(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(limitsCapture, name+".txt"))
	if err != nil {
		t.Fatal(err)
	}
	_, text, _ := strings.Cut(string(data), "\n")
	return strings.TrimSuffix(text, captureEnd+"\n")
}

// limitsOutput answers a call for limits or licenses as the lab did.
func limitsOutput(t testing.TB, c call) (text string, isOne bool) {
	for word, file := range map[string]string{"assoc_mgr": "assoc_mgr", "qos": "qos", "assoc": "associations", "licenses": "licenses"} {
		if slices.Contains(c.args, word) && !slices.Contains(c.args, "flags=users") {
			return limitsText(t, file), true
		}
	}
	return "", false
}
