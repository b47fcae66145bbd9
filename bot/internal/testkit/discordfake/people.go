package discordfake

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/chatfake"
)

const (
	typeCommand      = 2
	typeComponent    = 3
	typeAutocomplete = 4
	flagEphemeral    = 64
)

// place returns the fields that say where someone is. A stranger's channels are in another server.
func place(who chatfake.Person, channel string) object {
	switch {
	case isDM(channel):
		return object{"channel_id": channel}
	case who.Standing == chat.Member:
		return object{"channel_id": channel, "guild_id": Guild}
	}
	return object{"channel_id": channel, "guild_id": OtherGuild}
}

func channelOf(who chatfake.Person) string { return cmp.Or(who.Channel, dmOf(who.ID)) }

// Mention implements chatfake.Platform.
func (f *Fake) Mention(who chatfake.Person, words string) chatfake.Message {
	return f.Say(who, "<@"+Bot+"> "+words).Reply()
}

// DM implements chatfake.Platform.
func (f *Fake) DM(who chatfake.Person, words string) chatfake.Message {
	return f.Say(who.InDM(), words).Reply()
}

// Say writes a message, which may or may not be for the bot. Any fields given replace the event's.
func (f *Fake) Say(who chatfake.Person, content string, fields ...chatfake.Object) *chatfake.Question {
	id, event := snowflake(messagePrefix, f.Serial()), place(who, channelOf(who))
	maps.Copy(event, object{"id": id, "type": 0, "content": content, "author": object{"id": who.ID, "username": "someone"}})
	for _, replaced := range fields {
		maps.Copy(event, replaced)
	}
	asked := f.Ask(id)
	f.dispatch("MESSAGE_CREATE", func(intents int) object {
		direct, mentioned := who.Channel == "", strings.Contains(content, Bot+">") || strings.Contains(string(chatfake.Marshal(event["mentions"])), Bot)
		if direct && intents&intentDirectMessages == 0 || !direct && intents&intentGuildMessages == 0 {
			return nil
		}
		if !direct && !mentioned && intents&intentMessageContent == 0 {
			event["content"] = ""
		}
		f.lastMessage = event
		return event
	})
	return asked
}

// Reply uses Discord's Reply on a message of an author, who is then among the mentions but not in the text.
func (f *Fake) Reply(who chatfake.Person, author, content string) *chatfake.Question {
	const typeReply = 19
	return f.Say(who, content, object{
		"type": typeReply, "mentions": []object{{"id": author}}, "referenced_message": object{"author": object{"id": author}},
	})
}

// Repeat implements chatfake.Platform.
func (f *Fake) Repeat() { f.dispatch("MESSAGE_CREATE", func(int) object { return f.lastMessage }) }

// Home implements chatfake.Platform. Discord has no such tab.
func (*Fake) Home(chatfake.Person) chatfake.Message { return chatfake.Message{} }

// Slash implements chatfake.Platform, through /slurm ask.
func (f *Fake) Slash(who chatfake.Person, words string) chatfake.Message {
	return f.Subcommand(who, "ask", map[string]string{"words": words})
}

// Subcommand uses one that the bot has registered.
func (f *Fake) Subcommand(who chatfake.Person, name string, arguments map[string]string) chatfake.Message {
	return f.command(who, name, arguments).Reply()
}

// SlashUnanswered implements chatfake.Platform.
func (f *Fake) SlashUnanswered(who chatfake.Person, words string) {
	f.command(who, "ask", map[string]string{"words": words})
}

func (f *Fake) command(who chatfake.Person, name string, arguments map[string]string) *chatfake.Question {
	return f.interact(who, &interaction{kind: typeCommand, channel: channelOf(who)}, f.commandData(name, arguments, ""))
}

// Complete implements chatfake.Platform.
func (f *Fake) Complete(who chatfake.Person, subcommand, option, typed string) []string {
	data := f.commandData(subcommand, map[string]string{option: typed}, option)
	choices := f.interact(who, &interaction{kind: typeAutocomplete, channel: channelOf(who)}, data).Reply()
	return strings.FieldsFunc(choices.Text, func(r rune) bool { return r == '\n' })
}

// Subcommands lists the names that are registered under /slurm.
func (f *Fake) Subcommands() (names []string) {
	for _, subcommand := range f.registered() {
		names = append(names, subcommand.Name)
	}
	return names
}

func (f *Fake) registered() []command {
	f.WaitConnected()
	return find(chatfake.Load(&f.mu, &f.commands), "slurm").Options
}

func find(commands []command, name string) command {
	if i := slices.IndexFunc(commands, func(c command) bool { return c.Name == name }); i >= 0 {
		return commands[i]
	}
	return command{}
}

// commandData is nil, and fails the test, for what Discord's client would not let anyone send.
func (f *Fake) commandData(name string, arguments map[string]string, focused string) object {
	subcommand := find(f.registered(), name)
	possible := subcommand.Name != ""
	var given []object
	// Backwards, as they come in whichever order they were filled in.
	for _, option := range slices.Backward(subcommand.Options) {
		value, filled := arguments[option.Name]
		if filled {
			given = append(given, object{"type": optionString, "name": option.Name, "value": value, "focused": option.Name == focused})
		}
		possible = possible && (filled || !option.Required || focused != "") && (option.Autocomplete || option.Name != focused)
	}
	if !possible || len(given) != len(arguments) {
		f.Violation("/slurm %s with %q is not what was registered", name, arguments)
		return nil
	}
	return object{"type": 1, "name": "slurm", "options": []object{{"type": optionSubcommand, "name": name, "options": given}}}
}

// Click implements chatfake.Platform.
func (f *Fake) Click(who chatfake.Person, on chatfake.Message, label string) chatfake.Message {
	value, found := f.ValueOf(on, label)
	if !found {
		return chatfake.Message{}
	}
	data := object{"component_type": 2, "custom_id": value}
	return f.interact(who, &interaction{kind: typeComponent, channel: on.Channel, clicked: on}, data).Reply()
}

func (f *Fake) interact(who chatfake.Person, pending *interaction, data object) *chatfake.Question {
	if data == nil || f.Live() == nil {
		return nil
	}
	pending.id = snowflake(messagePrefix, f.Serial())
	token, user, event := f.NewSecret(), object{"id": who.ID, "username": "someone"}, place(who, pending.channel)
	maps.Copy(event, object{
		"id": pending.id, "application_id": Application, "token": token, "type": pending.kind, "data": data,
		"channel": describeChannel(pending.channel),
	})
	if isDM(pending.channel) {
		event["user"] = user
	} else {
		event["member"] = object{"user": user}
	}
	if pending.kind == typeComponent {
		message := object{"id": pending.clicked.ID, "flags": 0}
		if event["message"] = message; pending.clicked.Ephemeral {
			message["flags"] = flagEphemeral
		}
	}
	pending.question = f.Ask(token)
	f.dispatch("INTERACTION_CREATE", func(int) object {
		f.interactions[token] = pending
		return event
	})
	return pending.question
}
