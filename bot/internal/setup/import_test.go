package setup

import (
	"context"
	"path/filepath"
	"strings"
	"testing"

	"slurmbot/config"
	"slurmbot/slurmstate"
)

func TestTheImportIsOfferedWhereThereIsAccounting(t *testing.T) {
	for _, c := range []struct {
		accounting         bool
		answer             string
		imported, reminded bool
	}{{true, "Y", true, false}, {true, "", false, true}, {false, "y", false, false}} {
		var out strings.Builder
		imported := false
		err := Run(t.Context(), Options{
			Path: filepath.Join(t.TempDir(), "config.yaml"), Out: &out,
			Read: func(context.Context, config.Cluster) (*slurmstate.Snapshot, error) {
				return slurmstate.NewSnapshot(slurmstate.Contents{Live: true, HasAccounting: c.accounting}), nil
			},
			Prompter: func(prompt string, _ bool) (string, error) {
				if strings.HasPrefix(prompt, "Import") {
					return c.answer, nil
				}
				return "", nil
			},
			Import: func(context.Context) error { imported = true; return nil },
		})
		if err != nil || imported != c.imported || strings.Contains(out.String(), "slurmbot import") != c.reminded {
			t.Errorf("%+v: imported %v, %v:\n%s", c, imported, err, &out)
		}
	}
}
