package alert

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/condition"
	"slurmbot/bot/internal/store"
	"slurmbot/config"
)

// Rule is an alert from the config or from chat, checked.
type Rule struct {
	Name      string
	Condition condition.Condition

	policy  policy
	margin  int
	quiet   *config.QuietHours
	to      []chat.Destination
	mention []config.Address
	note    string
}

// ParseRules checks what package config cannot. Its error has a line for each rule that is wrong.
func ParseRules(alerts []config.Alert) ([]Rule, error) {
	var rules []Rule
	var errs []error
	for _, alert := range alerts {
		rule, err := parseRule(alert)
		if err == nil && findRule(rules, alert.Name) != nil {
			err = errors.New("name: another alert has it; give each its own")
		}
		if err != nil {
			errs = append(errs, fmt.Errorf("%salert %q: %w", alert.Place, alert.Name, err))
			continue
		}
		rules = append(rules, rule)
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	return rules, nil
}

func parseRule(alert config.Alert) (Rule, error) {
	when, err := condition.Parse(alert.When)
	if err != nil {
		return Rule{}, fmt.Errorf("when: %w", err)
	}
	if err := when.CheckMargin(alert.Margin); err != nil {
		return Rule{}, fmt.Errorf("margin: %w", err)
	}
	if len(when.Want.Unjudged) > 0 {
		return Rule{}, fmt.Errorf("when: slurmbot cannot judge %s; leave that out", strings.Join(when.Want.Unjudged, " "))
	}
	rule := Rule{
		Name: alert.Name, Condition: when, margin: alert.Margin, quiet: alert.Quiet, mention: alert.Mention, note: alert.Note,
		policy: policy{For: alert.For, Rearm: alert.Rearm, Repeat: alert.Repeat, Recovery: alert.Recovery, Damp: when.TellsEachNode()},
	}
	for _, address := range alert.To {
		to, err := chat.ParseDestination(address.Platform + ":" + address.ID)
		if err != nil {
			return Rule{}, fmt.Errorf("to: %w", err)
		}
		if !slices.Contains(rule.to, to) {
			rule.to = append(rule.to, to)
		}
	}
	return rule, nil
}

// To lists where the rule posts.
func (r Rule) To() []chat.Destination { return r.to }

// callFor adds the rule's note and mentions to news of trouble, and not to news that is all of its end.
func (r Rule) callFor(message *store.Outgoing, n condition.News) {
	if n.Kind == condition.Recovered || n.Kind == condition.Changed && len(n.Added)+len(n.Flapping) == 0 {
		return
	}
	for line := range strings.Lines(r.note) {
		message.Reply.Add(chat.Linked(strings.TrimSpace(line)))
	}
	for _, who := range r.mention {
		if who.Platform == string(message.To.Platform) && !slices.Contains(message.Reply.Pings, who.ID) {
			message.Reply.Pings = append(message.Reply.Pings, who.ID)
		}
	}
}

func findRule(rules []Rule, name string) *Rule {
	if at := slices.IndexFunc(rules, func(r Rule) bool { return strings.EqualFold(r.Name, name) }); at >= 0 {
		return &rules[at]
	}
	return nil
}

// definition holds all that decides whether the rule is firing. A rule starts afresh when it changes, and not when
// only its destinations, repeat, recovery or quiet hours do, which would post the same news again.
func (r Rule) definition() string {
	return fmt.Sprintf("%s; for %s; margin %d; rearm %s", r.Condition, r.policy.For, r.margin, r.policy.Rearm)
}

func (r Rule) origin(cluster string) string { return store.FromAlert + r.Name + " on " + cluster }

// respelt writes a stored definition as this release would, which may put other names in quotes.
func respelt(definition string) string {
	at := max(0, strings.LastIndex(definition, "; for "))
	if when, err := condition.Parse(definition[:at]); err == nil {
		return when.String() + definition[at:]
	}
	return definition
}

// quietAt goes by the clock on the wall of now's zone, so quiet hours follow daylight saving.
func (r Rule) quietAt(now time.Time) bool {
	if r.quiet == nil {
		return false
	}
	wall := time.Duration(now.Hour())*time.Hour + time.Duration(now.Minute())*time.Minute
	if r.quiet.From <= r.quiet.To {
		return r.quiet.From <= wall && wall < r.quiet.To
	}
	return r.quiet.From <= wall || wall < r.quiet.To
}

// covers reports whether a condition or watch that names a cluster, or none, applies to this one.
func covers(named, cluster string) bool { return named == "" || strings.EqualFold(named, cluster) }
