package health

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"slurmbot/bot/internal/store"
)

// fileName is where, in the state folder, the daemon shows its faults to other processes. It is not in the store, as
// it must tell when that cannot be written.
const fileName = "slurmbot.health"

const publishEvery = 200 * time.Millisecond

// Publish keeps the file up to date until ctx ends, and then removes it.
func (s *State) Publish(ctx context.Context, dir string) {
	path := filepath.Join(dir, fileName)
	defer os.Remove(path) //nolint:errcheck // nobody believes it without a daemon
	var published []byte
	for ticks := time.Tick(publishEvery); ctx.Err() == nil; {
		if text, _ := json.Marshal(s.Faults()); !bytes.Equal(text, published) {
			if published = text; replace(path, text) != nil {
				published = nil
			}
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
}

// replace leaves an empty file if it has no room for the text, since emptying one needs none.
func replace(path string, text []byte) error {
	draft := path + ".new"
	err := os.WriteFile(draft, text, 0o600)
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(draft), os.WriteFile(path, nil, 0o600))
	}
	return nil
}

// Read returns the faults of the daemon that serves from dir, and none if no daemon does.
func Read(dir string) (faults []Fault, err error) {
	path := filepath.Join(dir, fileName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if running, err := store.InUse(dir); !running {
		return nil, err
	}
	if len(text) == 0 {
		return []Fault{{Check: Check{Kind: Store}, Cause: cannotWrite, Stuck: true}}, nil
	}
	if err := json.Unmarshal(text, &faults); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return faults, nil
}
