package slack

import (
	"context"
	"encoding/json"
	"slices"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// The limits of a view, less room for its last line.
const maxHomeBlocks, maxHomeBytes = 100 - 1, 250_000 - 1000

// publishHome writes the asker's Home tab, below any replies given.
func (w *workspace) publishHome(ctx context.Context, in chat.Incoming, first ...chat.Reply) error {
	in.Text, in.Private, in.Direct = "", true, true
	markup := mrkdwn{w.clock()}
	view := slackapi.HomeTabViewRequest{Type: slackapi.VTHomeTab}
	view.Blocks.BlockSet = markup.home(append(first, w.desk.Home(ctx, in)...), w.options.Command)
	return adapter.Retry(ctx, func() error {
		_, err := w.api.PublishViewContext(ctx, slackapi.PublishViewContextRequest{UserID: in.User.ID, View: view})
		return w.explain("views.publish", err)
	})
}

// answerOnHome shows the answer to a click at the top of the tab, with the rest brought up to date. A tab holds no
// files, so an answer with any goes to the DM.
func (w *workspace) answerOnHome(ctx context.Context, in chat.Incoming, reply chat.Reply) error {
	markup := mrkdwn{w.clock()}
	if len(adapter.Fit(reply, markup.clock, markup.fits).Files) > 0 {
		if err := w.postReply(ctx, in.User.ID, "", reply); err != nil {
			return err
		}
		reply = chat.Reply{Headline: chat.Textf("The answer is in the Messages tab")}
	}
	return w.publishHome(ctx, in, reply)
}

func (m mrkdwn) home(sections []chat.Reply, command string) []slackapi.Block {
	var blocks []slackapi.Block
	hint := chat.Textf("Ask in the Messages tab, or anywhere with `%s help`", command)
	for _, section := range sections {
		own := m.blocks(adapter.FitWithoutFiles(section, m.clock, m.fits))
		longer := slices.Concat(blocks, own, []slackapi.Block{slackapi.NewDividerBlock()})
		if encoded, err := json.Marshal(longer); err != nil || len(longer) > maxHomeBlocks || len(encoded) > maxHomeBytes {
			hint = chat.Textf("There is more than this tab can hold. %s", hint)
			break
		}
		blocks = longer
	}
	return append(blocks, slackapi.NewContextBlock("", verbatim(m.Line(hint))))
}
