package discord

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/bwmarrin/discordgo"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/platform/adapter"
)

// Limits from "Application Commands" in Discord's documentation.
const (
	commandName    = "slurm"
	maxSubcommands = 25
	maxDescription = 100
	maxChoices     = 25
	maxChoice      = 100
)

// withAsk puts `ask` first. It takes any words, so a subcommand for which there is no room can still be asked.
func withAsk(subcommands []chat.Subcommand) []chat.Subcommand {
	all := []chat.Subcommand{{
		Name: "ask", Description: "Ask in your own words",
		Options: []chat.Option{{Name: "words", Description: "Such as: free gpus, where is job 61, help", Required: true}},
	}}
	for _, subcommand := range subcommands {
		if subcommand.Name != "ask" && len(all) < maxSubcommands {
			all = append(all, subcommand)
		}
	}
	return all
}

// register replaces the application's global commands. Discord counts only those that are new against its daily limit.
func (a *Adapter) register(ctx context.Context, application string) error {
	const inGuilds, inBotDMs = 0, 1
	command := struct {
		discordgo.ApplicationCommand
		Contexts []int `json:"contexts"`
	}{
		discordgo.ApplicationCommand{Type: discordgo.ChatApplicationCommand, Name: commandName, Description: "Ask about the Slurm cluster"},
		[]int{inGuilds, inBotDMs},
	}
	for _, subcommand := range a.options.Subcommands {
		command.Options = append(command.Options, describe(subcommand))
	}
	return a.do(ctx, call{
		purpose: "registering /" + commandName, method: http.MethodPut, path: "/applications/" + application + "/commands",
		body: []any{command},
	}, nil)
}

func describe(subcommand chat.Subcommand) *discordgo.ApplicationCommandOption {
	var required, optional []*discordgo.ApplicationCommandOption
	for _, option := range subcommand.Options {
		described := &discordgo.ApplicationCommandOption{
			Type: discordgo.ApplicationCommandOptionString, Name: option.Name, Required: option.Required,
			Description: adapter.Clip(cmp.Or(option.Description, option.Name), maxDescription), Autocomplete: option.Complete != "",
		}
		if option.Required {
			required = append(required, described)
		} else {
			optional = append(optional, described)
		}
	}
	return &discordgo.ApplicationCommandOption{
		Type: discordgo.ApplicationCommandOptionSubCommand, Name: subcommand.Name, Options: slices.Concat(required, optional),
		Description: adapter.Clip(cmp.Or(subcommand.Description, subcommand.Name), maxDescription),
	}
}

// givenOption is a subcommand or an argument as someone filled it in.
type givenOption struct {
	Name string
	// Value is a string, unless the command was registered otherwise by something else.
	Value   any
	Focused bool
	Options []givenOption
}

func (o givenOption) text() string { return fmt.Sprint(cmp.Or(o.Value, "")) }

// declared finds what was registered for a subcommand. Clients can show one for a while after it is gone, and then
// its name and values are taken as words.
func (a *Adapter) declared(given givenOption) chat.Subcommand {
	for _, subcommand := range a.options.Subcommands {
		if subcommand.Name == given.Name {
			return subcommand
		}
	}
	unknown := chat.Subcommand{Words: given.Name}
	for _, option := range given.Options {
		unknown.Options = append(unknown.Options, chat.Option{Name: option.Name})
	}
	return unknown
}

func (a *Adapter) commandText(subcommands []givenOption) string {
	var words []string
	for _, given := range subcommands {
		subcommand := a.declared(given)
		words = append(words, subcommand.Words, given.text())
		for _, option := range subcommand.Options {
			for _, argument := range given.Options {
				if argument.Name == option.Name {
					words = append(words, option.Prefix+argument.text())
				}
			}
		}
	}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " ")
}

// focused returns what is being typed, and the kind of value that belongs there.
func (a *Adapter) focused(subcommands []givenOption) (typed string, what chat.Completion) {
	for _, given := range subcommands {
		for _, option := range a.declared(given).Options {
			for _, argument := range given.Options {
				if argument.Focused && argument.Name == option.Name {
					return argument.text(), option.Complete
				}
			}
		}
	}
	return "", ""
}

// choices leaves out values that Discord would refuse, and is never nil: Discord wants the list even when empty.
func choices(values []string) []discordgo.ApplicationCommandOptionChoice {
	list := []discordgo.ApplicationCommandOptionChoice{}
	for _, value := range values {
		value = strings.TrimSpace(chat.Clean(value))
		if value != "" && len(value) <= maxChoice && len(list) < maxChoices {
			list = append(list, discordgo.ApplicationCommandOptionChoice{Name: value, Value: value})
		}
	}
	return list
}
