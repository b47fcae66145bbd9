package config

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	slackIDHelp   = "in Slack, a channel's id ends its details, and a person's is under Copy member ID in their profile"
	discordIDHelp = "in Discord, turn on Developer Mode, then right-click it and choose Copy ID"
)

var (
	slackID      = regexp.MustCompile(`^[CGDUWS][A-Z0-9]+$`)
	slashCommand = regexp.MustCompile(`^/[a-z0-9_-]{1,31}$`)
)

func readSlack(s section) *Slack {
	bot, hasBot := token(s, "bot_token")
	app, hasApp := token(s, "app_token")
	signing, hasSigning := token(s, "signing_secret")
	slack := &Slack{
		BotToken: bot, AppToken: app, SigningSecret: signing,
		Listen:        scalar(s, "listen", "", listenAddress),
		APIURL:        apiURL(s, "https://slack.com/api/"),
		Command:       scalar(s, "command", "/slurm", command),
		AllowExternal: scalar(s, "allow_external", false, boolean),
	}
	if !turnedOn(s) {
		return nil
	}
	s.require("bot_token", hasBot, "give the xoxb- token from the app's OAuth & Permissions page, or remove the slack section")
	switch {
	case hasApp && slack.Listen != "":
		s.report("listen", "is for HTTP mode, and app_token for Socket Mode; keep one of them")
	case slack.Listen != "":
		s.require("signing_secret", hasSigning, "HTTP mode needs it, from the app's Basic Information page")
	case hasSigning && !hasApp:
		s.require("listen", false, `HTTP mode needs an address, such as "127.0.0.1:3000"; for Socket Mode give app_token instead`)
	default:
		s.require("app_token", hasApp, "give an xapp- token with the scope connections:write, from the app's Basic Information page")
	}
	checkSlackTokens(s, slack)
	return slack
}

// turnedOn passes over a variable for api_url alone, which says where a platform is and not that it is wanted.
func turnedOn(s section) bool {
	variables := s.doc.setVariables(variableFor(s.key) + "_")
	return s.present && (s.doc.written(s.key) || !slices.Equal(variables, []string{variableFor(join(s.key, "api_url"))}))
}

func checkSlackTokens(s section, slack *Slack) {
	isBot := func(t Secret) bool { return strings.HasPrefix(t.Reveal(), "xoxb-") }
	isApp := func(t Secret) bool { return strings.HasPrefix(t.Reveal(), "xapp-") }
	if isApp(slack.BotToken) && isBot(slack.AppToken) {
		s.report("bot_token", "is swapped with app_token; the xoxb- token belongs here, and the xapp- token there")
		return
	}
	if slack.BotToken != "" && !isBot(slack.BotToken) {
		s.report("bot_token", "does not start with xoxb-; copy the Bot User OAuth Token from the app's OAuth & Permissions page")
	}
	if slack.AppToken != "" && !isApp(slack.AppToken) {
		s.report("app_token", "does not start with xapp-; make an App-Level Token on the app's Basic Information page")
	}
	if isBot(slack.SigningSecret) || isApp(slack.SigningSecret) {
		s.report("signing_secret", "holds a token; copy the Signing Secret from the app's Basic Information page")
	}
}

func readDiscord(s section) *Discord {
	secret, given := token(s, "token")
	discord := &Discord{
		Token:  secret,
		Guilds: list(s, "guilds", discordID),
		APIURL: apiURL(s, "https://discord.com/api/"),
		Prefix: scalar(s, "prefix", "", word),
	}
	if !turnedOn(s) {
		return nil
	}
	s.require("token", given, "give the token from the application's Bot page, or remove the discord section")
	s.require("guilds", len(discord.Guilds) > 0 || s.doc.written(join(s.key, "guilds.0")), "list the id of each server to answer; "+discordIDHelp)
	if strings.HasPrefix(secret.Reveal(), "xox") || strings.HasPrefix(secret.Reveal(), "xapp-") {
		s.report("token", "holds a Slack token; give the one from the Discord application's Bot page")
	}
	return discord
}

// token reads a platform's secret. Discord's examples put "Bot " before theirs, so people do too.
func token(s section, name string) (Secret, bool) {
	secret, given := s.secret(name)
	text := strings.TrimPrefix(secret.Reveal(), "Bot ")
	if strings.ContainsFunc(text, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII || r == '"' }) {
		s.report(name, "holds a space, a quote or a character that no token has; paste it again, alone and on one line")
	}
	return Secret(text), given
}

func apiURL(s section, fallback string) string {
	return strings.TrimSuffix(scalar(s, "api_url", fallback, urlOf("https", "http")), "/") + "/"
}

func command(text string) (string, error) {
	name := "/" + strings.TrimPrefix(text, "/")
	if !slashCommand.MatchString(name) {
		return "", fmt.Errorf("%s is not a slash command; write up to 31 lower-case letters, digits, - or _, such as /slurm", quoted(text))
	}
	return name, nil
}

func discordID(text string) (string, error) {
	if _, err := strconv.ParseUint(text, 10, 64); err != nil {
		return "", fmt.Errorf("%s is not a Discord id, which is about 18 digits; %s", quoted(text), discordIDHelp)
	}
	return text, nil
}

// addressKind is what an address may point at. Slack's ids tell by their first letter; Discord's do not.
type addressKind struct {
	name, slackLetters string
}

func channelAddress() addressKind     { return addressKind{"channel", "CGD"} }
func userAddress() addressKind        { return addressKind{"user", "UW"} }
func mentionAddress() addressKind     { return addressKind{"user or user group", "UWS"} }
func destinationAddress() addressKind { return addressKind{"channel", "CGDUW"} }

// in parses addresses on the platforms that cfg has.
func (k addressKind) in(cfg *Config) func(string) (Address, error) {
	return func(text string) (Address, error) {
		address, err := k.parse(text)
		if err == nil && (address.Platform == "slack" && cfg.Slack == nil || address.Platform == "discord" && cfg.Discord == nil) {
			err = fmt.Errorf("%s is on a platform that is not configured; add a %s section with its token, or remove this", address, address.Platform)
		}
		return address, err
	}
}

func (k addressKind) parse(text string) (Address, error) {
	platform, id, _ := strings.Cut(text, ":")
	address := Address{Platform: strings.ToLower(strings.TrimSpace(platform)), ID: strings.TrimSpace(id)}
	var err error
	switch {
	case address.Platform == "discord":
		_, err = discordID(address.ID)
	case address.Platform == "slack" && !slackID.MatchString(address.ID):
		err = fmt.Errorf("%s is not a Slack id, and a name will not do; %s", quoted(address.ID), slackIDHelp)
	case address.Platform == "slack" && !strings.Contains(k.slackLetters, address.ID[:1]):
		err = fmt.Errorf("%s is not the id of a %s, which starts with %c; %s", address.ID, k.name, k.slackLetters[0], slackIDHelp)
	case address.Platform == "slack":
	case slackID.MatchString(text):
		err = fmt.Errorf(`the platform is missing; write "slack:%s"`, text)
	case isIndex(text):
		err = errors.New("the platform is missing; write " + quoted("discord:"+text))
	default:
		err = fmt.Errorf(`%s is not an id; write "slack:%c0123456789" or "discord:234567890123456789". To find one: %s; %s`,
			quoted(text), k.slackLetters[0], slackIDHelp, discordIDHelp)
	}
	return address, err
}
