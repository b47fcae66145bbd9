package doctor_test

import (
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

func TestARuleForAnAccountNeedsTheAccountAndItsChannel(t *testing.T) {
	contents := fixture.Lab(t, "24.11").Contents
	contents.Policy = &slurmstate.Policy{At: contents.NodesAt, Associations: []slurmstate.Association{{Account: "physics"}}}
	expect(t, options(t, `
privacy: own
channels: [{id: "slack:CPHYS", account: physics}]
alerts:
  - {name: own, when: stuck jobs account physics, to: ["slack:CPHYS"]}
  - {name: astray, when: stuck jobs account physics, to: ["slack:CPHYS", "slack:CALL"]}
  - {name: typo, when: stuck jobs account fysics, to: ["slack:CPHYS"]}
`, slurmstate.NewSnapshot(contents)), "ok    own:", "FAIL  astray posts nothing to slack:CALL,", "there is no account fysics")
}
