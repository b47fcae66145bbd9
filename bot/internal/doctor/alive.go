package doctor

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// Alive is a container's health check: the daemon holds its store and, if it serves metrics, answers at /healthz.
// It asks neither Slurm nor a chat platform, since restarting the bot would mend neither.
func Alive(ctx context.Context, cfg *config.Config) error {
	switch running, err := store.InUse(cfg.StateDir); {
	case err != nil:
		return err
	case !running:
		return fmt.Errorf("no `slurmbot serve` is running on %s", cfg.StateDir)
	case cfg.Metrics.Listen == "":
		return nil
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
