package doctor_test

import (
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
)

func TestChannelsAndAccountsAreLookedFor(t *testing.T) {
	accounted := fixture.Limits(t)
	expect(t, options(t, `channels: [{id: "slack:C1", account: Physics, partition: short}, {id: "slack:CGONE"}]`, accounted),
		"the defaults of 2 channels", "warn  slack:CGONE, which is in `channels`: invite the bot")
	expect(t, options(t, `channels: [{id: "slack:C1", account: phisics}, {id: "slack:C2", partition: shrot}]
summaries: [{at: "@daily", to: "slack:C1", accounts: [physics, alchemy]}]`, accounted),
		"FAIL  slack:C1: there is no account phisics", "config.yaml:3:", "FAIL  slack:C2: I know no partition shrot", "no account alchemy")
	expect(t, options(t, `channels: [{id: "slack:C1", account: phisics}]`, fixture.Lab(t, "24.11")), "0 failures")
}

func TestAPrivateSummaryNeedsItsAccountsChannel(t *testing.T) {
	expect(t, options(t, `privacy: own
channels: [{id: "slack:C1", account: physics}]
summaries: [{name: news, at: "@daily", to: ["slack:C1", "slack:C2"], accounts: physics}]`, fixture.Limits(t)),
		"FAIL  news is not posted to slack:C2, as an account's totals are private")
}

func TestLinksAreCountedAndLookedForInAccounting(t *testing.T) {
	const links = `access: {links: [{user: "slack:U1", login: alice}, {user: "slack:U2", login: alcie}]}`
	expect(t, options(t, links, fixture.Limits(t)), "read 2 links", "warn  accounting does not know these logins: alcie\n")
	expect(t, options(t, links, fixture.Lab(t, "24.11")), "read 2 links", "0 warnings")
}
