package alert

import (
	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Centre is what the groups' channels have and may be told. Its functions are nil where nothing is known of that.
type Centre struct {
	Made     []Made
	Audience func(chat.Destination, []slurmstate.Cluster) access.Viewer
	// Barred lists the summaries that privacy keeps from some of their channels.
	Barred func([]slurmstate.Cluster) []BarredSummary
}

// Made is something that was made in chat.
type Made struct {
	store.Made
	// Group is the account that the config gives its channel to, or "".
	Group string
}

// BarredSummary is one for those accounts that is not posted to those destinations.
type BarredSummary struct {
	Name     string
	Accounts []string
	To       []chat.Destination
}
