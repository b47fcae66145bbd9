package terminal

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"golang.org/x/term"
)

func TestAPastedBlockIsOneMessage(t *testing.T) {
	const keys = "why? \x1b[200~one\rtwo\r\n\r\nthree\n\x1b[201~ thanks\rstatus\r"
	for _, in := range []io.Reader{strings.NewReader(keys), iotest.OneByteReader(strings.NewReader(keys))} {
		editor := term.NewTerminal(struct {
			io.Reader
			io.Writer
		}{&pasteJoiner{keys: in}, io.Discard}, "")
		for _, want := range []string{"why? one\ntwo\n\nthree\n thanks", "status"} {
			if line, err := editor.ReadLine(); err != nil || strings.ReplaceAll(line, pastedBreak, "\n") != want {
				t.Errorf("got %q (%v), want %q", line, err, want)
			}
		}
	}
}
