package discord

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// receiver turns the gateway's events into requests.
type receiver struct {
	*Adapter
	desk *adapter.Desk
	// bot is known from READY on, and only the gateway's goroutine uses it.
	bot string
}

// Events are read into types with only the fields in use: discordgo's fail on components that are newer than it.
type ready struct {
	User, Application struct{ ID string }
}

type incomingMessage struct {
	ID, Content string
	Type        discordgo.MessageType
	Channel     string `json:"channel_id"`
	Guild       string `json:"guild_id"`
	Webhook     string `json:"webhook_id"`
	Author      struct {
		ID          string
		Bot, System bool
	}
	Mentions []mention
}

type mention struct{ ID string }

type channel struct {
	ID     string
	Type   discordgo.ChannelType
	Parent string `json:"parent_id"`
}

// threadParent is "" for an ordinary channel, whose parent is a category.
func (c channel) threadParent() string {
	if (&discordgo.Channel{Type: c.Type}).IsThread() {
		return c.Parent
	}
	return ""
}

// onEvent is called in order, and must not block.
func (r *receiver) onEvent(name string, data []byte) {
	var err error
	switch name {
	case "READY":
		err = adapter.Decode(data, r.onReady)
	case "MESSAGE_CREATE":
		err = adapter.Decode(data, r.onMessage)
	case "INTERACTION_CREATE":
		err = adapter.Decode(data, r.onInteraction)
	}
	if err != nil {
		r.log.Warn("ignoring an unreadable event", "event", name, "error", err)
	}
}

func (r *receiver) onReady(event ready) {
	r.bot = event.User.ID
	r.log.Info("connected", "bot", r.bot)
	r.desk.Go("", func(ctx context.Context) error {
		return adapter.Persist(ctx, func() error { return r.register(ctx, cmp.Or(event.Application.ID, event.User.ID)) }, r.logOutage)
	})
}

func (r *receiver) onMessage(message incomingMessage) {
	author := message.Author
	typed := message.Type == discordgo.MessageTypeDefault || message.Type == discordgo.MessageTypeReply
	if !typed || author.ID == "" || author.ID == r.bot || author.Bot || author.System || message.Webhook != "" {
		return
	}
	text, addressed := r.addressed(message)
	// A reply names whom it answers only in its mentions.
	addressed = addressed || message.Type == discordgo.MessageTypeReply && slices.Contains(message.Mentions, mention{r.bot})
	direct := message.Guild == ""
	if !addressed && !direct {
		return
	}
	r.desk.Go(message.ID, func(ctx context.Context) error {
		in := incoming(author.ID, message.Guild, message.Channel)
		in.Private, in.Text, in.Standing = direct, words(text), r.standing(ctx, message.Guild, author.ID)
		if !direct && in.Standing == chat.Member {
			in.Parent = r.parent(ctx, message.Channel)
		}
		return r.postReply(ctx, message, r.desk.Ask(ctx, in))
	})
}

// addressed removes the bot's mention or prefix, and reports whether there was one.
func (r *receiver) addressed(message incomingMessage) (text string, found bool) {
	text = strings.NewReplacer("<@"+r.bot+">", " ", "<@!"+r.bot+">", " ").Replace(message.Content)
	rest, prefixed := strings.CutPrefix(text, r.options.Prefix)
	if text != message.Content || !prefixed || r.options.Prefix == "" {
		return text, text != message.Content
	}
	// "!!!" is no question, and in a server that is not ours the prefix is meant for some other bot.
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(rest))
	return rest, (unicode.IsLetter(first) || unicode.IsDigit(first)) && slices.Contains(r.options.Guilds, message.Guild)
}

func incoming(user, guild, channel string) chat.Incoming {
	return chat.Incoming{User: chat.User{Platform: chat.Discord, ID: user}, Channel: channel, Direct: guild == ""}
}

// standing asks Discord only about a DM, which comes from no server.
func (a *Adapter) standing(ctx context.Context, guild, user string) chat.Standing {
	if slices.Contains(a.options.Guilds, guild) || guild == "" && a.isMember(ctx, user) {
		return chat.Member
	}
	return chat.Stranger
}

func (a *Adapter) isMember(ctx context.Context, user string) bool {
	return slices.ContainsFunc(a.options.Guilds, func(guild string) bool {
		path := "/guilds/" + guild + "/members/" + user
		member, err := a.members.Load(path, func() (bool, error) {
			err := adapter.Retry(ctx, func() error { return a.get(ctx, "checking a membership", path, nil) })
			if hasCode(err, discordgo.ErrCodeUnknownMember) {
				return false, nil
			}
			return err == nil, err
		})
		if err != nil {
			a.log.Warn("cannot tell who is a member", "guild", guild, "error", err)
		}
		return member
	})
}

// parent is "" if the channel is no thread, or if that cannot be learnt: a list of allowed channels then errs towards refusing.
func (a *Adapter) parent(ctx context.Context, id string) string {
	parent, err := a.parents.Load(id, func() (string, error) {
		var found channel
		err := adapter.Retry(ctx, func() error { return a.get(ctx, "reading a channel", "/channels/"+id, &found) })
		return found.threadParent(), err
	})
	if err != nil {
		a.log.Warn("cannot tell whether a channel is a thread", "channel", id, "error", err)
	}
	return parent
}

// Code, in which nothing is markup; or a mention, a custom emoji, a link without its preview, or an escaped character.
var incomingMarkup = regexp.MustCompile("(?s)(```.+?```|``.+?``|`.+?`)|" +
	`<([@#])[!&]?(\d+)>|<a?(:\w+:)\d+>|<(https?://[^\s>]+)>|\\([[:punct:]])`)

func words(text string) string {
	return adapter.Unemphasise(incomingMarkup.ReplaceAllString(text, "$1$2$3$4$5$6"))
}
