package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// Verify checks the store in dir as Open would, but changes nothing and works beside a running daemon.
func Verify(dir string) error {
	s, err := OpenReadOnly(dir)
	if err != nil {
		return err
	}
	if err = s.checkIntegrity(); err == nil {
		err = s.requireCurrent(schemaFiles)
	}
	return errors.Join(err, s.Close())
}

// InUse reports whether a daemon has the store in dir open.
func InUse(dir string) (bool, error) {
	lock := flock.New(filepath.Join(dir, lockName), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return err == nil && !free, errors.Join(err, lock.Close())
}
