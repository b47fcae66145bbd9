package terminal

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"slurmbot/bot/internal/chat"
)

// IsInteractive reports whether a person is typing into in.
func IsInteractive(in io.Reader) bool {
	file, isFile := in.(*os.File)
	return isFile && term.IsTerminal(int(file.Fd()))
}

// Converse answers each line of in, until it ends, ctx does, or someone types "quit". At a terminal, a pasted block is one line.
func (s Screen) Converse(ctx context.Context, in io.Reader, ask func(text string) chat.Reply) error {
	readLine := s.lineReader(in)
	for {
		line, err := readLine(ctx)
		if errors.Is(err, io.EOF) || ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
		line = strings.TrimSpace(line)
		switch strings.ToLower(line) {
		case "":
		case "quit", "exit", "q":
			return nil
		default:
			if err := s.Show(ask(line)); err != nil {
				return err
			}
			fmt.Fprintln(s.Out)
		}
	}
}

// lineReader reads lines one at a time, with a prompt, editing and history where a person types them.
func (s Screen) lineReader(in io.Reader) func(context.Context) (string, error) {
	if !IsInteractive(in) {
		lines := bufio.NewReader(in)
		return func(ctx context.Context) (string, error) {
			return unlessDone(ctx, func() (string, error) { return lines.ReadString('\n') })
		}
	}
	fd := int(in.(*os.File).Fd())
	prompt := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{&pasteJoiner{keys: in}, s.Out}, "slurm> ")
	return func(ctx context.Context) (string, error) {
		// Raw only while reading, so that Ctrl-C still interrupts a slow answer.
		cooked, err := term.MakeRaw(fd)
		if err != nil {
			return "", err
		}
		defer term.Restore(fd, cooked) //nolint:errcheck // nothing else could restore it
		if width, height, err := term.GetSize(fd); err == nil && width > 0 {
			_ = prompt.SetSize(width, height) // if the screen cannot be written, ReadLine says so
		}
		prompt.SetBracketedPasteMode(true)
		defer prompt.SetBracketedPasteMode(false)
		line, err := unlessDone(ctx, prompt.ReadLine)
		return strings.ReplaceAll(line, pastedBreak, "\n"), err
	}
}

// unlessDone gives up on a read when ctx ends. The read itself cannot be interrupted, and ends with the process.
func unlessDone(ctx context.Context, read func() (string, error)) (string, error) {
	type typed struct {
		line string
		err  error
	}
	done := make(chan typed, 1)
	go func() {
		line, err := read()
		if line != "" { // the last line may lack its newline
			err = nil
		}
		done <- typed{line, err}
	}()
	select {
	case <-ctx.Done():
		return "", ctx.Err()
	case t := <-done:
		return t.line, t.err
	}
}
