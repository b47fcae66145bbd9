// Package link keeps which login each chat user says is theirs, and has them prove it with a held job.
package link

import (
	"context"
	"strings"
	"sync"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

const (
	codeLifetime = 10 * time.Minute
	codeLength   = 12 // 60 bits
	jobPrefix    = "slurmbot-"
)

type key struct {
	user    chat.User
	cluster string
}

// Book holds the links. It answers from memory, so that a slow or full disk holds up no question.
type Book struct {
	store *store.Store
	// changing orders changes, and is held while they are written. mu only guards the map.
	changing sync.Mutex
	mu       sync.RWMutex
	links    map[key]store.Link
}

// Open reads the stored links.
func Open(ctx context.Context, s *store.Store) (*Book, error) {
	b := &Book{store: s, links: map[key]store.Link{}}
	return b, s.Read(ctx, func(tx *store.Tx) error {
		links, err := tx.Links()
		for _, l := range links {
			b.links[key{l.User, l.Cluster}] = l
		}
		return err
	})
}

// Claim returns the login that the user has given for a cluster, or "".
func (b *Book) Claim(user chat.User, cluster string) (login string, proved bool) {
	l := b.get(user, cluster)
	return l.Login, l.Proved
}

func (b *Book) get(user chat.User, cluster string) store.Link {
	b.mu.RLock()
	defer b.mu.RUnlock()
	return b.links[key{user, cluster}]
}

// save stores links with their messages, and only then lets them count. A link with no login is removed.
func (b *Book) save(ctx context.Context, links []store.Link, messages ...store.Outgoing) error {
	err := b.store.Write(ctx, func(tx *store.Tx) (err error) {
		for _, l := range links {
			if l.Login == "" {
				err = tx.DeleteLink(l.User, l.Cluster)
			} else {
				err = tx.SaveLink(l)
			}
			if err != nil {
				return err
			}
		}
		for _, message := range messages {
			if err := tx.Enqueue(message); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, l := range links {
		b.links[key{l.User, l.Cluster}] = l
		if l.Login == "" {
			delete(b.links, key{l.User, l.Cluster})
		}
	}
	return nil
}

// Rename moves the links that were made before a cluster's name was known. One under the new name stays as it is.
func (b *Book) Rename(ctx context.Context, from, to string) error {
	b.changing.Lock()
	defer b.changing.Unlock()
	var changes []store.Link
	b.mu.RLock()
	for _, l := range b.links {
		if l.Cluster != from {
			continue
		}
		changes = append(changes, store.Link{User: l.User, Cluster: from})
		if _, has := b.links[key{l.User, to}]; !has {
			l.Cluster = to
			changes = append(changes, l)
		}
	}
	b.mu.RUnlock()
	if len(changes) == 0 {
		return nil
	}
	return b.save(ctx, changes)
}

// jobName holds the chat user's id, so that whoever runs it can see whom they let in.
func jobName(l store.Link) string {
	return jobPrefix + string(l.User.Platform) + "-" + l.User.ID + "-" + l.Code
}

// Observe proves the links whose job is in the cluster's queue, and tells their users.
func (b *Book) Observe(ctx context.Context, cluster slurmstate.Cluster, now time.Time) error {
	if cluster.Snapshot == nil || !cluster.Snapshot.Live {
		return nil
	}
	b.changing.Lock()
	defer b.changing.Unlock()
	awaited := b.awaited(cluster.Name, now)
	if len(awaited) == 0 {
		return nil
	}
	for _, job := range cluster.Snapshot.Queue.Waiting() {
		l, found := awaited[job.Name]
		if !found || !strings.EqualFold(job.User, l.Login) || !strings.HasPrefix(job.Reason, "JobHeld") {
			continue
		}
		delete(awaited, job.Name)
		l.Login, l.Proved, l.Code, l.CodeExpires = job.User, true, "", time.Time{}
		news := store.Outgoing{To: l.User.DM(), Reply: provedReply(l, job), Origin: "link", At: now}
		if err := b.save(ctx, []store.Link{l}, news); err != nil {
			return err
		}
	}
	return nil
}

// awaited returns the links that a job could prove now, by that job's name.
func (b *Book) awaited(cluster string, now time.Time) map[string]store.Link {
	b.mu.RLock()
	defer b.mu.RUnlock()
	awaited := map[string]store.Link{}
	for _, l := range b.links {
		if l.Cluster == cluster && l.Code != "" && now.Before(l.CodeExpires) {
			awaited[jobName(l)] = l
		}
	}
	return awaited
}
