package dispatch

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
)

const (
	buttonPrefix   = "button:"
	buttonLifetime = 90 * 24 * time.Hour
	// A reply is worth more than its buttons, so it does not wait long for the store.
	buttonTimeout = time.Second
)

var pageSuffix = regexp.MustCompile(`(?i)\s+page \d+\s*$`)

// addButtons offers the next page and, where asking again changes nothing, Refresh and Share.
func (d *Dispatcher) addButtons(answered *question.Answer, in chat.Incoming, parsed question.Parsed, alone bool) {
	reply := &answered.Reply
	for i, button := range reply.Buttons {
		// What an answer offers is about the cluster that was asked about.
		reply.Buttons[i].Command = grammar.NarrowedTo(parsed.Cluster, button.Command)
	}
	if reply.More {
		next := fmt.Sprintf("%s page %d", pageSuffix.ReplaceAllString(in.Text, ""), parsed.Page+2)
		more := chat.Button{Label: "More", Command: next, Effect: chat.Replace}
		if !alone {
			more.Label = "More " + parsed.Request.Kind().Name
		}
		reply.Buttons = append(reply.Buttons, more)
	}
	needs, personal := parsed.Request.Needs(), parsed.Request.Kind().Traits.Has(question.Personal)
	unchanging := needs == facts.Needs{}
	if answered.Outcome != question.Answered || !alone || personal || unchanging || in.User.Platform == chat.Terminal {
		return
	}
	reply.Buttons = append(reply.Buttons, chat.Button{Label: "Refresh", Command: in.Text, Effect: chat.Replace})
	// Where a channel may see nobody's jobs, sharing an answer about someone's would show nothing.
	if in.Private && !in.Direct && (!needs.People || slices.ContainsFunc(d.Current(), d.Gate.IsOpen)) {
		reply.Buttons = append(reply.Buttons, chat.Button{Label: "Share", Command: in.Text, Effect: chat.Share})
	}
}

// ShortenButtons stores the words that a platform cannot carry under a key. A button that cannot be stored is left off.
func (d *Dispatcher) ShortenButtons(ctx context.Context, reply chat.Reply) chat.Reply {
	ctx, cancel := context.WithTimeout(ctx, buttonTimeout)
	defer cancel()
	buttons := reply.Buttons
	reply.Buttons = nil
	keys := map[string]string{}
	for _, button := range buttons {
		words := button.Command
		if len(words) > chat.MaxCommandLength || words != chat.Clean(words) {
			if _, tried := keys[words]; !tried {
				keys[words] = d.storeButton(ctx, words)
			}
			button.Command = keys[words]
		}
		if button.Command != "" {
			reply.Buttons = append(reply.Buttons, button)
		}
	}
	return reply
}

// storeButton returns the key, or "". The key follows from the words, so asking again stores nothing new.
func (d *Dispatcher) storeButton(ctx context.Context, words string) string {
	if d.Buttons == nil {
		return ""
	}
	sum, now := sha256.Sum256([]byte(words)), d.Now()
	key := hex.EncodeToString(sum[:16])
	oldest := d.Clock.Trusted(now).Add(-buttonLifetime)
	if err := d.Buttons.Write(ctx, func(tx *store.Tx) error { return tx.SaveButton(key, words, now, oldest) }); err != nil {
		d.Log.Warn("a reply goes without a button", "error", err)
		return ""
	}
	return buttonPrefix + key
}

// buttonWords returns the words that a key stands for, and any other text as it is.
func (d *Dispatcher) buttonWords(ctx context.Context, text string) (words string, err error) {
	key, stored := strings.CutPrefix(text, buttonPrefix)
	if !stored || d.Buttons == nil {
		return text, nil
	}
	err = d.Buttons.Read(ctx, func(tx *store.Tx) error {
		words, err = tx.Button(key)
		return err
	})
	if err == nil && words == "" {
		err = errors.New("it has expired")
	}
	return words, err
}
