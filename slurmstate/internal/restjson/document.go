// Package restjson reads the JSON of slurmrestd v0.0.37 to v0.0.45, which scontrol, squeue and sacct also print with
// --json. It goes by the shape of each value, never by the version, so that a newer release is likely to be read too.
package restjson

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"slurmbot/slurmstate"
)

// Document is one reply. Contents has its nodes, partitions, reservations and settings.
type Document struct {
	slurmstate.Contents
	// Jobs are the controller's or accounting's. An empty list means "none" only with HasJobs.
	Jobs        []slurmstate.Job
	HasJobs     bool
	SkippedJobs []string
	// Queued is how many jobs wait or run, everyone's, by the reply to diag. It is up to 30 seconds old.
	Queued slurmstate.Optional[int]

	// User is whom slurmrestd took the caller for, and Accounting whether the site has any. Both come with v0.0.40.
	User       string
	Accounting slurmstate.Optional[bool]
	// Problems is what Slurm says went wrong. It can do so under any HTTP status.
	Problems []Problem
}

// Problem is an entry of a reply's errors.
type Problem struct {
	Number      int    `json:"error_number"`
	Summary     string `json:"error"`
	Description string `json:"description"`
}

// UnknownJob is the Number of the problem that the controller has no such job.
const UnknownJob = 2017

func (p Problem) Error() string {
	if p.Description == "" || p.Number == 0 {
		return fmt.Sprintf("%.200s", cmp.Or(p.Description, p.Summary))
	}
	return fmt.Sprintf("%.200s (%.100s)", p.Description, p.Summary)
}

// Recognize reports whether text that starts with head is a JSON object.
func Recognize(head []byte) bool {
	rest, isObject := bytes.CutPrefix(bytes.TrimSpace(head), []byte("{"))
	rest = bytes.TrimSpace(rest)
	return isObject && (len(rest) == 0 || rest[0] == '"')
}

// Read reads one reply, a record at a time. Where cluster is not nil, jobs take from it what their records lack: the
// threads of a node's cores and a partition's time limit.
func Read(r io.Reader, cluster *slurmstate.Snapshot) (Document, error) {
	if cluster == nil {
		cluster = slurmstate.NewSnapshot(slurmstate.Contents{})
	}
	var doc Document
	var about meta
	decoder := newDecoder(r)
	err := eachKey(decoder, func(key string) error {
		if key == "meta" {
			return decodeLeniently(decoder, &about)
		}
		return doc.readSection(decoder, key, cluster)
	})
	if err != nil {
		return Document{}, err
	}
	about.fill(&doc)
	return doc, nil
}

func (doc *Document) readSection(decoder *json.Decoder, key string, cluster *slurmstate.Snapshot) (err error) {
	switch key {
	case "nodes":
		doc.Nodes, err = readRecords(decoder, &doc.Skipped, (*nodeRecord).node)
		doc.HasNodes = true
	case "partitions":
		doc.Partitions, err = readRecords(decoder, &doc.Skipped, (*partitionRecord).partition)
		doc.HasPartitions = true
	case "reservations":
		doc.Reservations, err = readRecords(decoder, &doc.Skipped, (*reservationRecord).reservation)
		doc.HasReservations = true
	case "jobs":
		doc.Jobs, err = readRecords(decoder, &doc.SkippedJobs, func(r *jobRecord) (slurmstate.Job, error) { return r.job(cluster) })
		doc.HasJobs = true
	case "slurm_conf":
		var conf confRecord
		err = decodeLeniently(decoder, &conf)
		doc.Settings = conf.settings()
	case "statistics":
		var counts statistics
		err = decodeLeniently(decoder, &counts)
		doc.Queued = counts.queued()
	case "errors":
		err = decodeLeniently(decoder, &doc.Problems)
	case "sinfo":
		err = errors.New("this is sinfo --json, which merges nodes: save `scontrol -a --json show nodes` instead")
	default:
		err = decodeLeniently(decoder, &struct{}{})
	}
	return err
}

// CountJobs reads the reply to jobs/state and says how many records the reply to jobs would hold. An array's waiting
// tasks are listed one by one here, under one number, and are one record there.
func CountJobs(r io.Reader) (int, error) {
	numbers := map[uint32]bool{}
	unread, found := 0, false
	decoder := newDecoder(r)
	err := eachKey(decoder, func(key string) error {
		if key != "jobs" {
			return decodeLeniently(decoder, &struct{}{})
		}
		found = true
		return eachItem(decoder, func() error {
			var state struct {
				ID string `json:"job_id"`
			}
			err := decodeLeniently(decoder, &state)
			if id, idErr := slurmstate.ParseJobID(state.ID); idErr == nil {
				numbers[id.Number] = true
			} else {
				unread++
			}
			return err
		})
	})
	if err == nil && !found {
		err = errors.New("the reply has no list of jobs")
	}
	return len(numbers) + unread, err
}

type meta struct {
	Plugin struct {
		Accounting *string `json:"accounting_storage"`
	}
	Client struct{ User string }
	Slurm  struct{ Release, Cluster string }
}

func (m meta) fill(doc *Document) {
	doc.Cluster, doc.User = m.Slurm.Cluster, m.Client.User
	if m.Plugin.Accounting != nil {
		doc.Accounting = slurmstate.Some(storesJobs(*m.Plugin.Accounting))
	}
	if doc.Settings != nil {
		doc.Settings.Version = m.Slurm.Release
	}
}

type statistics struct {
	Pending number `json:"jobs_pending"`
	Running number `json:"jobs_running"`
}

func (s statistics) queued() slurmstate.Optional[int] {
	if !s.Pending.set || !s.Running.set {
		return slurmstate.Optional[int]{}
	}
	return slurmstate.Some(s.Pending.count() + s.Running.count())
}
