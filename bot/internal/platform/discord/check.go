package discord

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Check tests the token, the intent, each server and each of Discord's destinations. It posts nothing and uses up no login.
func (a *Adapter) Check(ctx context.Context, destinations []chat.Destination) []chat.Check {
	defer a.client.CloseIdleConnections()
	var self discordgo.User
	if err := a.get(ctx, "reading the bot's user", "/users/@me", &self); err != nil {
		return []chat.Check{{Subject: "Discord token", Err: err}}
	}
	checks := []chat.Check{{Subject: "Discord token", Detail: chat.Clean(fmt.Sprintf("%s (%s)", self.Username, self.ID))}}
	if a.options.Prefix != "" {
		checks = append(checks, adapter.Outcome("Discord Message Content intent", "on", a.checkIntent(ctx)))
	}
	for _, id := range a.options.Guilds {
		var guild struct{ Name string }
		err := a.get(ctx, "reading the server", "/guilds/"+id, &guild)
		checks = append(checks, adapter.Outcome("Discord server "+id, chat.Clean(guild.Name), err))
	}
	for _, to := range destinations {
		if to.Platform == chat.Discord {
			detail, err := a.checkDestination(ctx, to, self.ID)
			checks = append(checks, adapter.Outcome(to.String(), detail, err))
		}
	}
	return checks
}

func (a *Adapter) checkIntent(ctx context.Context) error {
	// One flag is for verified applications, the other for those in fewer than 100 servers.
	const messageContent = 1<<18 | 1<<19
	var application struct{ Flags int64 }
	if err := a.get(ctx, "reading the application", "/applications/@me", &application); err != nil {
		return err
	}
	if application.Flags&messageContent == 0 {
		return errors.New("it is off: " + intentRemedy)
	}
	return nil
}

var holdsNoMessages = []discordgo.ChannelType{
	discordgo.ChannelTypeGuildCategory, discordgo.ChannelTypeGuildDirectory, discordgo.ChannelTypeGuildForum, discordgo.ChannelTypeGuildMedia,
}

func (a *Adapter) checkDestination(ctx context.Context, to chat.Destination, bot string) (detail string, err error) {
	if to.Direct {
		_, err := a.openDM(ctx, to.ID)
		return "a direct message, if that person allows them", err
	}
	var found discordgo.Channel
	if err := a.get(ctx, "reading the channel", "/channels/"+to.ID, &found); err != nil {
		return "", err
	}
	if !slices.Contains(a.options.Guilds, found.GuildID) {
		return "", fmt.Errorf("the channel is in server %q: add that to discord.guilds, or its buttons will be refused", found.GuildID)
	}
	if slices.Contains(holdsNoMessages, found.Type) {
		return "", errors.New(textChannelRemedy)
	}
	detail = "#" + chat.Clean(found.Name)
	granted, err := a.checkPermissions(ctx, &found, bot)
	if granted&discordgo.PermissionReadMessageHistory == 0 {
		detail += ", where answers are plain posts, as the bot lacks Read Message History"
	}
	return detail, err
}

func (a *Adapter) checkPermissions(ctx context.Context, place *discordgo.Channel, bot string) (granted int64, err error) {
	needed := int64(discordgo.PermissionViewChannel | discordgo.PermissionAttachFiles)
	if place.IsThread() {
		needed |= discordgo.PermissionSendMessagesInThreads
		// A thread has the permissions of its channel.
		if err := a.get(ctx, "reading the thread's channel", "/channels/"+place.ParentID, place); err != nil {
			return 0, err
		}
	} else {
		needed |= discordgo.PermissionSendMessages
	}
	guild, member := &discordgo.Guild{}, &discordgo.Member{}
	if err := a.get(ctx, "reading the server", "/guilds/"+place.GuildID, guild); err != nil {
		return 0, err
	}
	if err := a.get(ctx, "reading the bot's roles", "/guilds/"+place.GuildID+"/members/"+bot, member); err != nil {
		return 0, err
	}
	member.User = &discordgo.User{ID: bot}
	guild.Channels, guild.Members = []*discordgo.Channel{place}, []*discordgo.Member{member}
	state := discordgo.NewState()
	if err := state.GuildAdd(guild); err != nil {
		return 0, err
	}
	granted, err = state.UserChannelPermissions(bot, place.ID)
	if err == nil && granted&needed != needed {
		return granted, errors.New("the bot may not post there: " + remedyFor(discordgo.ErrCodeMissingPermissions))
	}
	return granted, err
}
