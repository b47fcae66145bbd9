package slack

import (
	"context"
	"slices"
	"strings"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// origin is what a payload says about where it comes from. On Enterprise Grid, an organisation has several workspaces.
type origin struct {
	// team and org are those of the installation that was reached.
	team, org string
	// userTeam is the asker's workspace, and userOrg their organisation where the payload settles that.
	userTeam, userOrg string
}

func (w *workspace) isOurs(team, org string) bool {
	// Slack also gives an organisation's id where a workspace's is expected.
	return team == w.team || w.org != "" && (org == w.org || team == w.org)
}

// standing may ask Slack, and errs towards a guest.
func (w *workspace) standing(ctx context.Context, in chat.Incoming, from origin) chat.Standing {
	switch {
	case !w.isOurs(from.team, from.org):
		return chat.Stranger
	case w.isOurs(from.userTeam, from.userOrg):
		return chat.Member
	case w.org == "" || from.userOrg != "":
		return chat.Guest
	}
	var inside bool
	err := adapter.Retry(ctx, func() (err error) {
		inside, err = w.placeVouches(ctx, in, from)
		return err
	})
	if err != nil {
		w.log.Warn("cannot tell whether someone is of this organisation", "channel", in.Channel, "error", err)
	}
	if inside {
		return chat.Member
	}
	return chat.Guest
}

// placeVouches reports whether only the organisation's own people can be where the asker is, or their workspace is its own.
func (w *workspace) placeVouches(ctx context.Context, in chat.Incoming, from origin) (bool, error) {
	if strings.HasPrefix(in.Channel, "D") {
		// A DM between two people may cross organisations, and one with the bot may not.
		own, err := w.openDM(ctx, in.User.ID)
		return own == in.Channel, err
	}
	channel, err := w.api.GetConversationInfoContext(ctx, &slackapi.GetConversationInfoInput{ChannelID: in.Channel})
	if err != nil {
		return false, w.explain("conversations.info", err)
	}
	orgWide := channel.IsOrgShared || from.team == ""
	return orgWide && !channel.IsExtShared || slices.Contains(channel.InternalTeamIDs, from.userTeam), nil
}
