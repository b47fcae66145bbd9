package config

import "slices"

// Channel says what a channel's questions, rules, summaries and board are about, unless their words say otherwise.
type Channel struct {
	ID Address
	// Account is also the admin's word that the channel is that group's.
	Account, Partition, Cluster string
	// Place is where ID is written.
	Place Place
}

// Channels holds at most one entry for each.
type Channels []Channel

// Find returns the entry of the first of the ids that has one, as a thread goes by its channel's. It is zero if none has.
func (c Channels) Find(platform string, ids ...string) Channel {
	for _, id := range ids {
		if at := slices.IndexFunc(c, func(entry Channel) bool { return entry.ID == Address{platform, id} }); at >= 0 {
			return c[at]
		}
	}
	return Channel{}
}

func readChannels(entries []section, cfg *Config) (channels Channels) {
	for _, s := range entries {
		channel := Channel{
			ID:        scalar(s, "id", Address{}, channelAddress().in(cfg)),
			Account:   scalar(s, "account", "", account),
			Partition: scalar(s, "partition", "", word),
			Cluster:   scalar(s, "cluster", "", clusterIn(cfg)),
			Place:     s.place("id"),
		}
		s.require("id", channel.ID.ID != "", `give the channel, such as "slack:C0123456789"`)
		if channels.Find(channel.ID.Platform, channel.ID.ID).ID.ID != "" {
			s.report("id", "%s is listed twice; keep one entry, with all its defaults", channel.ID)
		}
		channels = append(channels, channel)
	}
	return channels
}
