package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"slurmbot/bot/internal/health"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// Alive is a container's health check: the daemon holds its store, has no fault that waits for someone at its host and,
// if it serves metrics, answers at /healthz. An outage of Slurm or of a platform passes, as nothing here would mend it.
func Alive(ctx context.Context, cfg *config.Config) error {
	switch running, err := store.InUse(cfg.StateDir); {
	case err != nil:
		return err
	case !running:
		return fmt.Errorf("no `slurmbot serve` is running on %s", cfg.StateDir)
	}
	faults, err := health.Read(cfg.StateDir)
	for _, f := range faults {
		if f.Stuck {
			err = errors.Join(err, errors.New(plain(f.Describe())))
		}
	}
	if err != nil || cfg.Metrics.Listen == "" {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+cfg.Metrics.Listen+"/healthz", nil)
	if err != nil {
		return err
	}
	direct := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}} // HTTP_PROXY is for the way out.
	response, err := direct.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answered %s", request.URL, response.Status)
	}
	return nil
}

// checkDaemon gives the running daemon's own account, as it may have another config, environment or limits than this process.
func checkDaemon(r *report, dir string) {
	faults, err := health.Read(dir)
	if err != nil {
		r.warn("the running daemon's health cannot be read: %v", err)
	}
	for _, f := range faults {
		say := r.warn
		if f.Stuck {
			say = r.fail
		}
		say("the running daemon says: %s", plain(f.Describe()))
	}
}
