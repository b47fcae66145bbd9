package doctor

import (
	"context"
	"crypto/rand"
	"maps"
	"slices"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/config"
)

// platformTimeout bounds one platform's checks, and each test message.
const platformTimeout = time.Minute

func (o Options) checkPlatforms(ctx context.Context, r *report) {
	r.heading("Chat")
	if len(o.Platforms) == 0 {
		r.warn("no platform is configured, so `slurmbot serve` answers nobody\nUnless it is for metrics or history alone, fill in slack or discord in the config.")
	}
	posted := 0
	for _, name := range slices.Sorted(maps.Keys(o.Platforms)) {
		destinations := destinationsOn(name, o.Config)
		posted += len(destinations)
		passed := checkPlatform(ctx, r, o.Platforms[name], destinations, groupChannelsOn(name, o.Config, destinations))
		for _, to := range destinations {
			if o.Send && slices.Contains(passed, to.String()) {
				sendTest(ctx, r, o.Platforms[name], to)
			}
		}
	}
	if o.Send && posted == 0 {
		r.warn("--send has nowhere to post\nIt posts where alerts and summaries do, so add one.")
	}
}

// checkPlatform returns the subjects that passed. The other channels only get a warning, as the slash command has their
// defaults even where the bot cannot post.
func checkPlatform(ctx context.Context, r *report, platform Platform, destinations, others []chat.Destination) (passed []string) {
	ctx, cancel := context.WithTimeout(ctx, platformTimeout)
	defer cancel()
	for _, check := range platform.Check(ctx, slices.Concat(destinations, others)) {
		switch {
		case check.Err == nil:
			r.ok("%s: %s", check.Subject, check.Detail)
			passed = append(passed, check.Subject)
		case slices.ContainsFunc(others, func(to chat.Destination) bool { return to.String() == check.Subject }):
			r.warn("%s, which is in `channels`: %v", check.Subject, check.Err)
		default:
			r.fail("%s: %v", check.Subject, check.Err)
		}
	}
	return passed
}

func sendTest(ctx context.Context, r *report, platform Platform, to chat.Destination) {
	ctx, cancel := context.WithTimeout(ctx, platformTimeout)
	defer cancel()
	reply := chat.Reply{Headline: chat.Textf("This is a test from `slurmbot doctor`. Alerts and summaries will arrive here.")}
	if err := platform.Send(ctx, chat.Message{Key: rand.Text()[:20], To: to, Reply: reply}); err != nil {
		r.fail("%s: the test message was not posted: %v", to, err)
		return
	}
	r.ok("%s: posted a test message", to)
}

func destinationsOn(platform chat.Platform, cfg *config.Config) []chat.Destination {
	var addresses []config.Address
	for _, alert := range cfg.Alerts {
		addresses = append(addresses, alert.To...)
	}
	for _, summary := range cfg.Summaries {
		addresses = append(addresses, summary.To...)
	}
	var destinations []chat.Destination
	for _, address := range addresses {
		to := chat.Destination{Platform: chat.Platform(address.Platform), ID: address.ID}
		if to.Platform == platform && !slices.Contains(destinations, to) {
			destinations = append(destinations, to)
		}
	}
	return destinations
}

// groupChannelsOn lists those in `channels` that are not among the destinations.
func groupChannelsOn(platform chat.Platform, cfg *config.Config, destinations []chat.Destination) (others []chat.Destination) {
	for _, channel := range cfg.Channels {
		if to := (chat.Destination{Platform: chat.Platform(channel.ID.Platform), ID: channel.ID.ID}); to.Platform == platform && !slices.Contains(destinations, to) {
			others = append(others, to)
		}
	}
	return others
}
