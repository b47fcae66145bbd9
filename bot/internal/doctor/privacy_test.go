package doctor_test

import (
	"testing"

	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/slurmstate"
)

func TestPrivacyIsToldFromBothConfigs(t *testing.T) {
	with := func(slurmdbd *slurmstate.AccountingSettings) *slurmstate.Snapshot {
		contents := fixture.Lab(t, "24.11").Contents
		settings := *contents.Settings
		settings.Accounting, settings.Slurmdbd, contents.Settings = true, slurmdbd, &settings
		return slurmstate.NewSnapshot(contents)
	}
	private := with(&slurmstate.AccountingSettings{PrivateData: []string{"jobs"}})
	expect(t, options(t, "", private), "ok    slurmdbd has PrivateData=jobs", "not others' past jobs")
	expect(t, options(t, "privacy: open", private), "warn  slurmdbd has PrivateData=jobs, but `privacy: open`")
	expect(t, options(t, "", with(nil)), "warn  slurmdbd's PrivateData is not known")
}

func TestAListThatShutsOutAPlatformIsWarnedOf(t *testing.T) {
	text := "discord: {token: made-up, guilds: ['1'], api_url: 'http://127.0.0.1:1'}\naccess: {users: ['slack:U1']}"
	expect(t, options(t, text, fixture.Lab(t, "24.11")), "warn  access.users has no entry for discord")
}
