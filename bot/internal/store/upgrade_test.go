package store

import (
	"errors"
	"io/fs"
	"testing"
	"testing/fstest"
	"time"

	"github.com/google/go-cmp/cmp"
)

// storeOfVersion2 has made-up runs: one that spans two midnights and was suspended for half its time, one whose end and
// GPUs are unknown and whose first day has been pruned, and an open one.
func storeOfVersion2(t *testing.T) (dir string) {
	schema := fstest.MapFS{}
	names, _ := fs.Glob(schemaFiles, "schema/00[12]_*.sql")
	for _, name := range names {
		data, _ := fs.ReadFile(schemaFiles, name)
		schema[name] = &fstest.MapFile{Data: data}
	}
	dir = t.TempDir()
	s, err := openWith(dir, schema)
	if err != nil {
		t.Fatal(err)
	}
	err = s.Write(t.Context(), func(tx *Tx) error {
		return tx.exec(`WITH made (number, login, qos, started, ran_until, end_within, suspended, gpus) AS (VALUES
			(1, 'alice', 'high', 172700, 259400, 0, 43350, '[{"t":"a100","n":1},{"n":2}]'),
			(2, 'bob', 'normal', 86000, 86410, 30, 0, NULL), (3, 'bob', 'normal', 90000, NULL, NULL, 0, '[]'))
			INSERT INTO runs SELECT number, 'lab', number, NULL, NULL, NULL, 0, 'x', login, '', 'physics', qos, 'gpu', 'FAILED', 1, 0, 60, started,
				started, ran_until, end_within, suspended, NULL, 1, 4, NULL, gpus, 'hop01', 0, '[]' FROM made;
			INSERT INTO daily_usage SELECT 'lab', 'user', value, 'alice', 'gpu', 1, 1 FROM json_each('[86400, 172800, 259200]')`)
	})
	if err := errors.Join(err, s.Close()); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTheUpgradeAddsUpStoredRunsByQOS(t *testing.T) {
	s := openIn(t, OpenShared, storeOfVersion2(t))
	alice, bob := Payer{"alice", "physics", "high", "gpu"}, Payer{"bob", "physics", "normal", "gpu"}
	for day, want := range [][]PayerCharge{
		nil,
		{{alice, Charge{Use: Use{4 * 50, 3 * 50}}}, {bob, Charge{Use{40, 0}, 40, 40}}},
		{{alice, Charge{Use: Use{4 * 43200, 3 * 43200}}}},
		{{alice, Charge{Use: Use{4 * 100, 3 * 100}}}},
	} {
		var got []PayerCharge
		err := s.Read(t.Context(), func(tx *Tx) (err error) {
			got, err = tx.DailyCharges("lab", Whose{}, time.Unix(int64(day)*86400, 0), time.Unix(int64(day+1)*86400, 0))
			return err
		})
		if diff := cmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("day %d: %v (-want +got)\n%s", day, err, diff)
		}
	}
}

func TestAnOlderStoreIsReadAsItIs(t *testing.T) {
	dir := storeOfVersion2(t)
	err := openIn(t, OpenReadOnly, dir).Read(t.Context(), func(tx *Tx) error {
		last, lastErr := tx.LastRuns(RunFilter{Cluster: "lab", EndedBefore: time.Now(), Login: "alice"}, 5)
		rows, rowsErr := tx.RowsByEligible("lab", time.Time{})
		all, allErr := tx.BareRuns(rows)
		if len(last) != 1 || len(all) != 3 || tx.HasDailyCharges() {
			t.Errorf("got %v and %v", last, all)
		}
		return errors.Join(lastErr, rowsErr, allErr)
	})
	if err != nil || !errors.Is(Verify(dir), ErrOlder) {
		t.Errorf("%v, and Verify says %v", err, Verify(dir))
	}
}

func TestASharedStoreKeepsNoDaemonOut(t *testing.T) {
	dir := t.TempDir()
	before := openIn(t, OpenShared, dir)
	openIn(t, Open, dir)
	for _, s := range []*Store{before, openIn(t, OpenShared, dir)} {
		if err := s.Write(t.Context(), func(tx *Tx) error { return tx.SaveImport("lab", Observation{Subject: SubjectImported("")}) }); err != nil {
			t.Error(err)
		}
	}
}
