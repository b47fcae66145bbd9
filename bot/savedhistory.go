package bot

import (
	"context"
	"sync"
	"time"

	"slurmbot/bot/internal/history"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate/source"
)

// savedHistory is a capture's accounting, imported into memory when a question first needs it.
type savedHistory struct {
	source *source.Source
	once   sync.Once
	kept   *store.Store
	err    error
}

// savedReader returns nil unless the source is saved output that holds accounting. Its store lasts as long as the process.
func savedReader(src *source.Source, zone *time.Location) *history.Reader {
	if !src.HasSavedPast(context.Background()) {
		return nil
	}
	return history.NewReader(&savedHistory{source: src}, zone)
}

func (h *savedHistory) Read(ctx context.Context, look func(*store.Tx) error) error {
	if h.once.Do(func() { h.err = h.fill(ctx) }); h.err != nil {
		return h.err
	}
	return h.kept.Read(ctx, look)
}

func (h *savedHistory) fill(ctx context.Context) error {
	past, err := h.source.Past(ctx, nil)
	if err != nil {
		return err
	}
	if h.kept, err = store.OpenMemory(); err != nil {
		return err
	}
	im, scope := history.Import{Store: h.kept, Cluster: h.source.Name(), Accounting: past}, past.Scope()
	windows, err := im.Plan(ctx, scope.Since, scope.Since, scope.Until)
	if err == nil {
		_, err = im.Run(ctx, windows, func() {})
	}
	return err
}
