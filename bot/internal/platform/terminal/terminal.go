// Package terminal shows replies as plain text, and holds a conversation at a prompt.
package terminal

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
)

// Screen prints replies.
type Screen struct {
	Out io.Writer
	Now func() time.Time
}

// Show prints a reply. A terminal has no buttons, so it prints their words, and saves attachments in a temporary folder.
func (s Screen) Show(reply chat.Reply) error {
	lines := reply.Plain(chat.Clock{Now: s.Now()})
	for _, button := range reply.Buttons {
		if button.Effect == chat.Replace { // the others need a DM or a channel
			lines = append(lines, fmt.Sprintf("[%s: %s]", button.Label, chat.Clean(button.Command)))
		}
	}
	for _, file := range reply.Files {
		path, err := save(file)
		if err != nil {
			return fmt.Errorf("saving %s: %w", file.Name, err)
		}
		lines = append(lines, "Saved as "+path)
	}
	_, err := fmt.Fprintln(s.Out, strings.Join(lines, "\n"))
	return err
}

func save(file chat.File) (string, error) {
	dir, err := os.MkdirTemp("", "slurmbot-")
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, filepath.Base(chat.Clean(file.Name)))
	return path, os.WriteFile(path, file.Data, 0o600)
}
