package bot

import (
	"context"
	"errors"
	"log/slog"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/doctor"
	"slurmbot/config"
	"slurmbot/slurmstate"
	"slurmbot/slurmstate/source"
)

// Doctor checks the config at path, or in the usual places if that is empty, and all that it names. With send it posts
// a test message to each destination. Warnings are no error.
func Doctor(ctx context.Context, console Console, path string, send bool) error {
	cfg, err := loadConfig(path)
	if err != nil {
		return err
	}
	platforms := map[chat.Platform]doctor.Platform{}
	for name, a := range adapters(cfg, nil, slog.New(slog.DiscardHandler)) {
		platforms[name] = a
	}
	return doctor.Run(ctx, doctor.Options{Config: cfg, Read: readOnce, LookUp: lookUpOnce, Token: tokenOf, Platforms: platforms,
		Past: pastOf(cfg), Send: send, Out: console.Out})
}

// Alive returns an error unless `slurmbot serve` is running with the config at path.
func Alive(ctx context.Context, path string) error {
	cfg, err := config.Load(path)
	if err != nil {
		return err
	}
	return doctor.Alive(ctx, cfg)
}

func readOnce(ctx context.Context, cluster config.Cluster) (*slurmstate.Snapshot, error) {
	src, err := source.Open(sourceOptions(cluster))
	if err != nil {
		return nil, err
	}
	snapshot, err := src.Read(ctx)
	return snapshot, errors.Join(err, src.Close())
}

func tokenOf(ctx context.Context, cluster config.Cluster) doctor.Token {
	src, err := source.Open(sourceOptions(cluster))
	if err != nil {
		return doctor.Token{} // the read has said why
	}
	defer src.Close() //nolint:errcheck // it was only read
	return doctor.Token(src.Token(ctx))
}

func lookUpOnce(ctx context.Context, cluster config.Cluster, id slurmstate.JobID) error {
	src, err := source.Open(sourceOptions(cluster))
	if err != nil {
		return err
	}
	poller := source.NewPoller(src, cluster.Poll, nil)
	poller.Refresh(ctx, false)
	_, _, err = poller.Job(ctx, id)
	return errors.Join(err, src.Close())
}
