package adapter

import (
	"sync"
	"time"

	"golang.org/x/sync/singleflight"
)

// Cache remembers values for a fixed time. It needs no goroutine: writing sweeps out what has expired.
type Cache[V any] struct {
	lifetime time.Duration
	fetching singleflight.Group

	mu      sync.Mutex
	entries map[string]cached[V]
	swept   time.Time
}

type cached[V any] struct {
	value V
	until time.Time
}

// NewCache makes an empty cache.
func NewCache[V any](lifetime time.Duration) *Cache[V] { return &Cache[V]{lifetime: lifetime} }

// Get returns what was put under key, unless it has expired.
func (c *Cache[V]) Get(key string) (value V, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.entries[key]; time.Now().Before(entry.until) {
		return entry.value, true
	}
	return value, false
}

// Put remembers a value.
func (c *Cache[V]) Put(key string, value V) {
	c.mu.Lock()
	defer c.mu.Unlock()
	now := time.Now()
	if now.Sub(c.swept) > c.lifetime {
		// A new map, as one that grew in a burst never shrinks.
		kept := map[string]cached[V]{}
		for key, entry := range c.entries {
			if now.Before(entry.until) {
				kept[key] = entry
			}
		}
		c.entries, c.swept = kept, now
	}
	c.entries[key] = cached[V]{value, now.Add(c.lifetime)}
}

// Load returns the value under key, fetching it once for all who ask meanwhile. A failure is not remembered.
func (c *Cache[V]) Load(key string, fetch func() (V, error)) (V, error) {
	loaded, err, _ := c.fetching.Do(key, func() (any, error) {
		if value, found := c.Get(key); found {
			return value, nil
		}
		value, err := fetch()
		if err == nil {
			c.Put(key, value)
		}
		return value, err
	})
	return loaded.(V), err
}
