package access_test

import (
	"testing"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestWhoMayLearnAnAccountsTotals(t *testing.T) {
	clusters := []slurmstate.Cluster{{Name: "lab", Snapshot: fixture.Lab(t, "24.11")}}
	gate := access.NewGate(access.Policy{
		Privacy: config.PrivacyOwn,
		Access:  config.Access{Operators: []config.Address{{Platform: "slack", ID: "UOPS"}}, Admins: []config.Address{{Platform: "slack", ID: "UADMIN"}}},
		Groups:  config.Channels{{ID: config.Address{Platform: "slack", ID: "CPHYS"}, Account: "Physics"}, {ID: config.Address{Platform: "slack", ID: "CBIO"}, Account: "biology"}},
	}, nil)
	// An operator's watches go to their DM, and name what they may see there.
	for to, want := range map[chat.Destination][2]bool{
		{Platform: chat.Slack, ID: "CPHYS"}:                {true, false},
		{Platform: chat.Slack, ID: "CBIO"}:                 {},
		{Platform: chat.Slack, ID: "COTHER"}:               {},
		{Platform: chat.Discord, ID: "CPHYS"}:              {},
		{Platform: chat.Slack, ID: "UOPS", Direct: true}:   {true, true},
		{Platform: chat.Slack, ID: "UADMIN", Direct: true}: {},
	} {
		audience := gate.Audience(to, clusters)
		if got := [2]bool{audience.MayTotal("lab", "physics"), audience.Sees("lab", "alice")}; got != want {
			t.Errorf("%s may learn physics' totals and alice's jobs: got %v, want %v", to, got, want)
		}
	}
}
