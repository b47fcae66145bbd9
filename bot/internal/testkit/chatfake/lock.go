package chatfake

import "sync"

// Lock guards a fake's state.
type Lock struct{ sync.Mutex }

// Do runs change under the lock.
func (l *Lock) Do(change func()) {
	l.Lock()
	defer l.Unlock()
	change()
}

// Load reads a field under the lock that guards it.
func Load[T any](l *Lock, field *T) T {
	l.Lock()
	defer l.Unlock()
	return *field
}
