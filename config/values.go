package config

import (
	"errors"
	"fmt"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"slurmbot/slurmstate"
)

const day = 24 * time.Hour

var sshWord = regexp.MustCompile(`^[\w\[][\w.@:,/%\[\]-]*$`)

func duration(least time.Duration) func(string) (time.Duration, error) {
	return func(text string) (time.Duration, error) {
		if n, err := strconv.ParseUint(text, 10, 32); err == nil && n != 0 {
			return 0, fmt.Errorf("%d has no unit; write %[1]ds, %[1]dm, %[1]dh or %[1]dd", n)
		}
		span, ok := slurmstate.ParseDuration(text)
		switch {
		case !ok:
			return 0, fmt.Errorf("%s is not a duration; write one like 30s, 5m, 1h30m or 7d", quoted(text))
		case span < least:
			return 0, fmt.Errorf("%s is too short; the least is %v", text, least)
		}
		return span, nil
	}
}

func count(least int) func(string) (int, error) {
	return func(text string) (int, error) {
		n, err := strconv.Atoi(text)
		if err != nil || n < least {
			return 0, fmt.Errorf("%s will not do; write a whole number, %d or more", quoted(text), least)
		}
		return n, nil
	}
}

func load(text string) (float64, error) {
	n, err := strconv.ParseFloat(text, 64)
	if inRange := n > 0 && n < 1e6; err != nil || !inRange {
		return 0, fmt.Errorf("%s will not do; write a number above 0, such as 0.5", quoted(text))
	}
	return n, nil
}

func percentage(text string) (float64, error) {
	number, hasSign := strings.CutSuffix(text, "%")
	n, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := n >= 0 && n <= 100; err != nil || !inRange {
		return 0, fmt.Errorf("%s is not a percentage; write a number from 0 to 100", quoted(text))
	}
	if n > 0 && n < 1 && !hasSign {
		return 0, fmt.Errorf("%s could be a fraction or a percentage; write %.4g%% or %[1]s%%", text, n*100)
	}
	return n, nil
}

func boolean(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on", "1":
		return true, nil
	case "false", "no", "off", "0":
		return false, nil
	}
	return false, fmt.Errorf("%s will not do; write true or false", quoted(text))
}

// word accepts what can be typed in chat as one word: a name, a login or a prefix.
func word(text string) (string, error) {
	if text == "" || strings.ContainsFunc(text, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsPrint(r) || r == ',' }) {
		return "", fmt.Errorf("%s is not one word; write it without spaces or commas", quoted(text))
	}
	return text, nil
}

// account is in lower case, as Slurm keeps them.
func account(text string) (string, error) { return word(strings.ToLower(text)) }

func note(text string) (string, error) {
	const longest = 500
	if length := utf8.RuneCountInString(text); length > longest {
		return "", fmt.Errorf("has %d characters, and may have %d; link to a runbook for the rest", length, longest)
	}
	return text, nil
}

func oneOf[T ~string](choices ...T) func(string) (T, error) {
	return func(text string) (T, error) {
		names := make([]string, len(choices))
		for i, choice := range choices {
			if names[i] = string(choice); strings.EqualFold(text, names[i]) {
				return choice, nil
			}
		}
		if len(names) == 2 { // of opposites, the nearer in spelling can be the wrong one
			return "", fmt.Errorf("%s is unknown; write %q or %q", quoted(text), names[0], names[1])
		}
		return "", fmt.Errorf("%s is unknown; the nearest is %q, of %s", quoted(text), slurmstate.NearestName(text, names), strings.Join(names, ", "))
	}
}

func timezone(text string) (*time.Location, error) {
	zone, err := time.LoadLocation(text)
	if err != nil {
		return nil, fmt.Errorf("%s is not a time zone; write an IANA name, such as Europe/Oslo or UTC", quoted(text))
	}
	return zone, nil
}

func quietHours(text string) (*QuietHours, error) {
	first, second, _ := strings.Cut(strings.NewReplacer(" ", "", "–", "-", "24:00", "00:00").Replace(text), "-")
	from, fromErr := time.Parse("15:04", first)
	to, toErr := time.Parse("15:04", second)
	if fromErr != nil || toErr != nil || from.Equal(to) {
		return nil, fmt.Errorf("%s is not a part of the day; write one like 22:00-07:00", quoted(text))
	}
	midnight := from.Truncate(day)
	return &QuietHours{From: from.Sub(midnight), To: to.Sub(midnight)}, nil
}

func listenAddress(text string) (string, error) {
	_, port, err := net.SplitHostPort(text)
	if _, portErr := strconv.ParseUint(port, 10, 16); err != nil || portErr != nil {
		return "", fmt.Errorf(`%s is not a host and port; write "127.0.0.1:9817" for this machine alone, or ":9817" for every interface`, quoted(text))
	}
	return text, nil
}

// sshDestination refuses what ssh would take for an option.
func sshDestination(text string) (string, error) {
	if !sshWord.MatchString(text) {
		return "", fmt.Errorf("%s will not do for ssh; write a name alone, such as login.example.org, and put options in ~/.ssh/config", quoted(text))
	}
	return text, nil
}

// urlOf never shows the URL, which may hold a password.
func urlOf(schemes ...string) func(string) (string, error) {
	return func(text string) (string, error) {
		parsed, err := url.Parse(text)
		switch {
		case err != nil || !slices.Contains(schemes, parsed.Scheme) || (parsed.Host == "") != (parsed.Scheme == "unix"):
			return "", fmt.Errorf("not a URL that can be used; start it with %s",
				strings.ReplaceAll(strings.Join(schemes, ":// or ")+"://", "unix://", "unix:///"))
		case parsed.User != nil:
			return "", errors.New("holds a user or password; remove that, since tokens have keys of their own")
		}
		return text, nil
	}
}
