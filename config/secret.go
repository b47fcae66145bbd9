package config

import (
	"fmt"
	"log/slog"
	"regexp"
	"strconv"
)

const mask = "[secret]"

// Secret is a token or key. It prints masked through fmt, slog and JSON.
type Secret string

// Reveal returns the secret itself.
func (s Secret) Reveal() string { return string(s) }

// String returns a mask, or "" if there is no secret.
func (s Secret) String() string {
	if s == "" {
		return ""
	}
	return mask
}

// Format masks the verbs that would pass String by, such as %#v and %d.
func (s Secret) Format(f fmt.State, _ rune) { fmt.Fprint(f, s.String()) }

// MarshalText masks the secret in JSON and YAML.
func (s Secret) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// LogValue masks the secret in logs.
func (s Secret) LogValue() slog.Value { return slog.StringValue(s.String()) }

// credential matches Slack's tokens and JWTs by their prefix, and Discord's tokens and signing secrets by their form.
var credential = regexp.MustCompile(`(xox[a-z]-|xapp-|eyJ)\S*|[\w-]{20,}\.[\w-]{6,}\.[\w-]{20,}|[0-9a-f]{32,}`)

// quoted returns text for an error message. People paste tokens under the wrong key, so whatever looks like one is masked.
func quoted(text string) string {
	return strconv.Quote(credential.ReplaceAllString(text, mask))
}

// Given %s for a nested pointer that has no String method, fmt prints the fields raw, Secrets too. Hence these four.

// String describes the settings without their secrets.
func (s *Slack) String() string { return fmt.Sprintf("%+v", *s) }

// String describes the settings without their secret.
func (d *Discord) String() string { return fmt.Sprintf("%+v", *d) }

// String describes the settings without their secret.
func (r *REST) String() string { return fmt.Sprintf("%+v", *r) }

// String describes the settings without their secret.
func (p *Prometheus) String() string { return fmt.Sprintf("%+v", *p) }
