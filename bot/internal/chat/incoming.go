// Package chat is what the platforms' adapters and the rest of the bot share: questions coming in and replies going out.
package chat

import "context"

// Platform is where a conversation takes place.
type Platform string

// The platforms.
const (
	Slack    Platform = "slack"
	Discord  Platform = "discord"
	Terminal Platform = "terminal"
)

// User is a person on a platform, by the platform's id. At the terminal, the id is the Unix login.
type User struct {
	Platform Platform
	ID       string
}

// String writes slack:U0123456789, as the config does.
func (u User) String() string { return string(u.Platform) + ":" + u.ID }

// Incoming is something that a person typed or clicked.
type Incoming struct {
	User User
	// Channel is the platform's id of where it was asked. In a Discord thread, Parent is the thread's channel.
	Channel, Parent string
	// Private is set when only the asker will see the reply.
	Private bool
	// Direct is set in a DM and on the Home tab, where there is no channel to share with.
	Direct bool
	// Standing is what the adapter could establish about the asker.
	Standing Standing
	// Text is the words alone, without the mention, command name or platform markup.
	Text string
}

// Standing says whether an asker belongs to the configured workspace or servers.
type Standing uint8

// The zero Standing is refused.
const (
	Stranger Standing = iota // from elsewhere, or the check failed
	Guest                    // from another organisation, in a channel shared through Slack Connect
	Member
)

// Handler answers for an adapter. Its methods block, so acknowledge first; they bound their own concurrency, and
// always return something to show, be it a refusal.
type Handler interface {
	Ask(ctx context.Context, in Incoming) Reply
	// Home returns the sections of the asker's own page.
	Home(ctx context.Context, in Incoming) []Reply
	// Complete suggests values that start with in.Text, at once and without asking Slurm.
	Complete(ctx context.Context, in Incoming, what Completion) []string
}

// Completion is a kind of value that can be suggested.
type Completion string

// The kinds of value that can be suggested.
const (
	CompleteNode      Completion = "node"
	CompleteJob       Completion = "job"
	CompleteGPUType   Completion = "gpu-type"
	CompletePartition Completion = "partition"
)

// Subcommand is a question that a platform can offer in its own menus.
type Subcommand struct {
	Name, Description string
	// Words begin the text; each given option's Prefix and value follow, in the order of Options.
	Words   string
	Options []Option
}

// Option is one text argument of a Subcommand.
type Option struct {
	Name, Description string
	Prefix            string
	Required          bool
	Complete          Completion
}
