package source

import (
	"bufio"
	"cmp"
	"fmt"
	"io"
	"slices"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/restjson"
	"slurmbot/slurmstate/internal/scontrol"
)

// readJSON reads a saved file if it is JSON, and otherwise leaves it unread.
func readJSON(r *bufio.Reader, cluster *slurmstate.Snapshot, logs bool) (doc restjson.Document, isJSON bool, err error) {
	head, _ := r.Peek(headSize) // an error shows again when the file is read
	offset, isJSON := restjson.Find(head)
	if !isJSON {
		return doc, false, nil
	}
	if _, err = r.Discard(offset); err == nil {
		doc, err = jsonReader(logs)(transform.NewReader(r, runes.Remove(runes.Predicate(isByteOrderMark))), cluster)
	}
	if err != nil {
		return doc, true, fmt.Errorf("%w: %s", err, howToSave)
	}
	if len(doc.Problems) == 0 && len(doc.Skipped) == 0 {
		return doc, true, nil
	}
	// Beside an error or a record that cannot be read, an empty list does not mean that there are none.
	doc.HasNodes, doc.HasJobs = len(doc.Nodes) > 0, len(doc.Jobs) > 0
	doc.HasPartitions, doc.HasReservations = len(doc.Partitions) > 0, len(doc.Reservations) > 0
	doc.HasLicenses = doc.HasLicenses && len(doc.Licenses) > 0
	if len(doc.Problems) > 0 {
		doc.Skipped = append(doc.Skipped, slurmstate.Skip{Why: fmt.Sprint("Slurm's reply is an error: ", doc.Problems[0])})
	}
	return doc, true, nil
}

func jsonReader(logs bool) func(io.Reader, *slurmstate.Snapshot) (restjson.Document, error) {
	if logs {
		return restjson.ReadWithLogs
	}
	return restjson.Read
}

func isByteOrderMark(r rune) bool { return r == '\uFEFF' }

// readSavedJobs reads the jobs in a file of either form.
func readSavedJobs(file savedFile, r *bufio.Reader, cluster *slurmstate.Snapshot, logs bool) (scontrol.Jobs, error) {
	if doc, isJSON, err := readJSON(r, cluster, logs); isJSON {
		return scontrol.Jobs{Found: doc.HasJobs, Jobs: doc.Jobs, Skipped: doc.SkippedJobs}, err
	}
	return scontrol.ReadJobs(r, scontrol.JobOptions{Secret: file.secret, Cluster: cluster, Bytes: file.size, Logs: logs})
}

// readSavedCluster reads all but the jobs in a file of either form.
func readSavedCluster(file savedFile, r *bufio.Reader, text *scontrol.Cluster) (scontrol.Output, error) {
	if doc, isJSON, err := readJSON(r, nil, false); isJSON {
		doc.HasAccounting = doc.Accounting.Value
		found := doc.HasNodes || doc.HasPartitions || doc.HasReservations || doc.HasLicenses || doc.Settings != nil
		return scontrol.Output{Contents: doc.Contents, Found: found, HasJobs: doc.HasJobs || len(doc.SkippedJobs) > 0}, err
	}
	if file.secret != "" { // it holds jobs, whose text may imitate anything
		return scontrol.Output{HasJobs: true}, nil
	}
	return text.Read(r)
}

// merge adds one reply's records to those of others. Of two with one name, the first stays.
func merge(into *slurmstate.Contents, more slurmstate.Contents) {
	into.Nodes = union(into.Nodes, more.Nodes, func(n slurmstate.Node) string { return n.Name })
	into.Partitions = union(into.Partitions, more.Partitions, func(p slurmstate.Partition) string { return p.Name })
	into.Reservations = union(into.Reservations, more.Reservations, func(r slurmstate.Reservation) string { return r.Name })
	into.HasNodes = into.HasNodes || more.HasNodes
	into.HasPartitions = into.HasPartitions || more.HasPartitions
	into.HasReservations = into.HasReservations || more.HasReservations
	into.Cluster, into.Settings = cmp.Or(into.Cluster, more.Cluster), cmp.Or(into.Settings, more.Settings)
	into.Skipped = append(into.Skipped, more.Skipped...)
}

func union[T any](first, second []T, name func(T) string) []T {
	if len(second) == 0 {
		return first
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(slices.Concat(first, second), func(record T) bool {
		repeat := seen[name(record)]
		seen[name(record)] = true
		return repeat
	})
}
