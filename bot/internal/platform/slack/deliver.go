package slack

import (
	"bytes"
	"context"
	"errors"
	"time"

	slackapi "github.com/slack-go/slack"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// route is the way to one reader or channel.
type route struct {
	// try makes the post once, or again if nobody else will.
	try  func(context.Context, func() error) error
	post func(message) (channel string, err error)
	// Files follow the message into its channel and thread, unless filesFor names a user. A message that only one
	// person sees cannot carry an upload, so theirs go to their DM.
	thread, filesFor string
	// filePatience, if set, bounds the wait for the files' bytes.
	filePatience time.Duration
}

// deliver sends the files' bytes first, which shows nothing and so can be repeated, then the message, and then makes
// the files visible. Once the message is out, nothing is reported that would make the caller send it again.
// Files that cannot be sent never keep the text back.
func (a *Adapter) deliver(ctx context.Context, reply chat.Reply, way *route) error {
	markup := mrkdwn{a.clock()}
	post := func(reply chat.Reply) (channel string, err error) {
		content := markup.message(reply)
		err = way.try(ctx, func() (err error) {
			channel, err = way.post(content)
			return err
		})
		return channel, err
	}
	reply = adapter.Fit(reply, markup.clock, markup.fits)
	staged, fileErr := a.stage(ctx, reply.Files, way.filePatience)
	if fileErr != nil && !adapter.Permanent(fileErr) {
		a.log.Warn("a message goes without its files", "error", fileErr)
		reply.Add(adapter.FilesLeftOut())
		fileErr = nil
	}
	if len(staged) > 0 && way.filesFor != "" {
		reply.Addf("I am sending %s to you as a direct message.", chat.Count(len(staged), "file"))
	}
	channel, err := post(reply)
	if err != nil {
		return err
	}
	if len(staged) > 0 {
		fileErr = a.reveal(ctx, staged, channel, way)
	}
	if fileErr != nil {
		a.log.Warn("a message went without its files", "channel", channel, "error", fileErr)
		if _, err := post(missingFiles(fileErr)); err != nil {
			a.log.Warn("its readers could not be told so", "channel", channel, "error", err)
		}
	}
	return nil
}

func missingFiles(err error) chat.Reply {
	note := chat.Reply{Headline: chat.Textf("I could not attach the files")}
	if explained, ok := errors.AsType[*chat.DeliveryError](err); ok && explained.Remedy != "" {
		note.Addf("To put that right, %s.", explained.Remedy)
	}
	return note
}

func (a *Adapter) stage(ctx context.Context, files []chat.File, patience time.Duration) ([]slackapi.FileSummary, error) {
	if patience > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, patience)
		defer cancel()
	}
	var staged []slackapi.FileSummary
	for _, file := range files {
		err := adapter.Retry(ctx, func() error {
			slot, err := a.api.GetUploadURLExternalContext(ctx,
				slackapi.GetUploadURLExternalParameters{FileName: file.Name, FileSize: len(file.Data)})
			if err != nil {
				return a.explain("files.getUploadURLExternal", err)
			}
			err = a.api.UploadToURL(ctx,
				slackapi.UploadToURLParameters{UploadURL: slot.UploadURL, Filename: file.Name, Reader: bytes.NewReader(file.Data)})
			if err == nil {
				staged = append(staged, slackapi.FileSummary{ID: slot.FileID, Title: file.Name})
			}
			return a.explain("upload", err)
		})
		if err != nil {
			return nil, err
		}
	}
	return staged, nil
}

// reveal may always try again, as Slack completes an upload only once.
func (a *Adapter) reveal(ctx context.Context, staged []slackapi.FileSummary, channel string, way *route) error {
	return adapter.Retry(ctx, func() (err error) {
		if way.filesFor != "" {
			if channel, err = a.openDM(ctx, way.filesFor); err != nil {
				return err
			}
		}
		_, err = a.api.CompleteUploadExternalContext(ctx,
			slackapi.CompleteUploadExternalParameters{Files: staged, Channel: channel, ThreadTimestamp: way.thread})
		return a.explain("files.completeUploadExternal", err)
	})
}

func (a *Adapter) openDM(ctx context.Context, user string) (string, error) {
	channel, _, _, err := a.api.OpenConversationContext(ctx, &slackapi.OpenConversationParameters{Users: []string{user}})
	if err == nil && channel == nil {
		err = errUnconfirmed
	}
	if err != nil {
		return "", a.explain("conversations.open", err)
	}
	return channel.ID, nil
}
