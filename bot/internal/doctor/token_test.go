package doctor_test

import (
	"context"
	"testing"
	"time"

	"slurmbot/bot/internal/doctor"
	"slurmbot/bot/internal/testkit/fixture"
	"slurmbot/config"
)

func TestATokenNearItsEndOrAboveItsStationIsWarnedOf(t *testing.T) {
	lab := fixture.Lab(t, "24.11")
	lab.Partitions[0].AccessUnknown = true
	for want, token := range map[string]doctor.Token{
		"warn  the token expires in":           {Expires: time.Now().Add(30 * time.Minute)},
		"FAIL  the token expired":              {Expires: time.Now().Add(-time.Hour)},
		"ok    the token is good":              {Expires: time.Now().Add(6 * 24 * time.Hour)},
		"lists hidden partitions like any oth": {Privileged: true},
	} {
		o := options(t, "clusters: [{name: lab, rest: {url: 'https://slurm.example.org', token_file: jwt}}]", lab)
		o.Token = func(context.Context, config.Cluster) doctor.Token { return token }
		expect(t, o, want)
	}
}

func TestOldSavedOutputIsWarnedOf(t *testing.T) {
	expect(t, options(t, "clusters: [{name: lab, from: saved}]", fixture.Lab(t, "24.11")), "warn  the saved output is", "failed read")
}
