package restjson_test

import (
	"io"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/scontrol"
)

func TestJSONTellsWhatBearsOnPlacement(t *testing.T) {
	const folder = "../../../testdata/tuned/"
	var text scontrol.Cluster
	output, err := text.Read(io.MultiReader(open(t, folder+"24.11/nodes.txt"), open(t, folder+"24.11/partitions.txt"),
		open(t, folder+"24.11/reservations.txt")))
	if err != nil {
		t.Fatal(err)
	}
	want, got := output.Contents, readWhole(t, open(t, folder+"rest-v0.0.42.json.gz"), nil)
	// This version leaves out ExclusiveTopo, and shortens CR_SOCKET_MEMORY.
	options := append(untold(42), cmpopts.IgnoreFields(slurmstate.Partition{}, "Exclusive", "ExclusiveTopology", "SelectParameters"))
	if diff := cmp.Diff([]any{want.Nodes, want.Partitions, want.Reservations}, []any{got.Nodes, got.Partitions, got.Reservations}, options); diff != "" {
		t.Error(diff)
	}
}
