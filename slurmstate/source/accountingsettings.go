package source

import (
	"context"
	"sync"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

const (
	// accountingGrace is how long the first poll waits for slurmdbd. No later one waits at all.
	accountingGrace = 2 * time.Second
	// accountingRetryEvery is short, as chat sees less until slurmdbd has answered.
	accountingRetryEvery = 10 * time.Second
)

// accountingSettings follows slurmdbd.conf's PrivateData, which the controller does not know. It asks beside the
// polls, as slurmdbd can be down or slow while the cluster works, and keeps what it last knew.
type accountingSettings struct {
	reading sync.WaitGroup

	mu        sync.Mutex
	known     *slurmstate.AccountingSettings
	rereadsAt time.Time
	// stop is set while a read is under way.
	stop context.CancelFunc
}

// addTo returns the settings with slurmdbd's, as far as they are known.
func (a *accountingSettings) addTo(ctx context.Context, settings *slurmstate.Settings, r runner) *slurmstate.Settings {
	if a == nil || settings == nil || !settings.Accounting {
		return settings
	}
	if done, first := a.startIfDue(ctx, settings, r); first {
		select {
		case <-done:
		case <-time.After(accountingGrace):
		}
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	whole := *settings
	whole.Slurmdbd = a.known
	return &whole
}

func (a *accountingSettings) startIfDue(ctx context.Context, settings *slurmstate.Settings, r runner) (done chan struct{}, first bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.stop != nil || time.Now().Before(a.rereadsAt) {
		return nil, false
	}
	ctx, a.stop = context.WithCancel(ctx)
	done = make(chan struct{})
	a.reading.Go(func() {
		defer close(done)
		var text scontrol.Cluster
		_, err := parseOutput(ctx, r, call{program: "sacctmgr", args: []string{"show", "config"}}, text.Read)
		read := text.Slurmdbd()
		if err == nil && text.EchoesClient() && provesJobsOpen(ctx, r, settings) {
			read = text.SlurmdbdAsPrinted()
		}
		a.mu.Lock()
		defer a.mu.Unlock()
		a.stop()
		a.stop, a.rereadsAt = nil, time.Now().Add(accountingRetryEvery)
		if err == nil && read != nil {
			a.known, a.rereadsAt = read, time.Now().Add(settingsEvery)
		}
	})
	return done, a.rereadsAt.IsZero()
}

// expire has the next poll wait for them, as the first does.
func (a *accountingSettings) expire() {
	if a == nil {
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.rereadsAt = time.Time{}
}

// close leaves no sacctmgr behind.
func (a *accountingSettings) close() {
	if a == nil {
		return
	}
	a.mu.Lock()
	if a.stop != nil {
		a.stop()
	}
	a.mu.Unlock()
	a.reading.Wait()
}
