package source

import (
	"slices"
	"time"
)

// listing is the records of one kind that one run of a command printed.
type listing[T any] struct {
	records []T
	at      time.Time
}

// sameSitting is the longest time between outputs that are parts of one picture.
const sameSitting = 10 * time.Minute

// newest gathers listings, given oldest first, and says how old the oldest is that still counts. Of two records for one
// thing, the later wins. What only an older listing has stays too, unless a later one replaces that listing and the
// record is not lasting. lasting may be nil.
func newest[T any, K comparable](files []listing[T], key func(*T) K, lasting func(*T) bool) (records []T, at time.Time) {
	var kept listing[T]
	for _, file := range files {
		for _, next := range appended(file, key) {
			if len(kept.records) == 0 {
				kept, at = next, next.at
				continue
			}
			var older bool
			if kept, older = overlay(kept, next, key, lasting); !older {
				at = next.at
			}
		}
	}
	return kept.records, at
}

// appended splits a file where a name comes again, as it does after ">>".
func appended[T any, K comparable](file listing[T], key func(*T) K) (listings []listing[T]) {
	seen, from := make(map[K]struct{}, len(file.records)), 0
	for i := range file.records {
		k := key(&file.records[i])
		if _, again := seen[k]; again {
			listings, from = append(listings, listing[T]{file.records[from:i:i], file.at}), i
			seen = map[K]struct{}{}
		}
		seen[k] = struct{}{}
	}
	return append(listings, listing[T]{file.records[from:], file.at})
}

// overlay also reports whether any of the old listing still tells of the present. One record's output is often saved
// beside the whole list's, so next replaces old only if it is of a like size or from another sitting.
func overlay[T any, K comparable](old, next listing[T], key func(*T) K, lasting func(*T) bool) (both listing[T], older bool) {
	places := make(map[K]int, len(next.records))
	for i := range next.records {
		places[key(&next.records[i])] = i
	}
	repeats := slices.ContainsFunc(old.records, func(record T) bool { _, found := places[key(&record)]; return found })
	replaces := len(next.records) != 1 && (next.at.Sub(old.at) > sameSitting || repeats && 2*len(next.records) >= len(old.records))
	both.at = next.at
	for i := range old.records {
		record := &old.records[i]
		place, renewed := places[key(record)]
		switch {
		case renewed:
			both.records = append(both.records, next.records[place])
			delete(places, key(record))
		case lasting != nil && lasting(record):
			both.records = append(both.records, *record)
		case !replaces:
			both.records, older = append(both.records, *record), true
		}
	}
	for i := range next.records {
		if _, isNew := places[key(&next.records[i])]; isNew {
			both.records = append(both.records, next.records[i])
		}
	}
	return both, older
}
