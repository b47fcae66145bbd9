// Package restjson reads the JSON of slurmrestd v0.0.37 to v0.0.45, which scontrol, squeue and sacct also print with
// --json. It goes by the shape of each value, never by the version, so that a newer release is likely to be read too.
package restjson

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/limits"
)

// Document is one reply. Contents has its nodes, partitions, reservations and settings.
type Document struct {
	slurmstate.Contents
	// Jobs are the controller's or accounting's. An empty list means "none" only with HasJobs.
	Jobs    []slurmstate.Job
	HasJobs bool
	// JobClusters names the cluster of each job, or is "" for it.
	JobClusters []string
	SkippedJobs []slurmstate.Skip
	// Queued is how many jobs wait or run, everyone's, by the reply to diag. It is up to 30 seconds old.
	Queued slurmstate.Optional[int]

	// Limits is nil unless the reply has QOS, associations or shares.
	Limits *limits.Part

	// Accounting says whether the site has any, from v0.0.40.
	Accounting slurmstate.Optional[bool]
	// Problems is what Slurm says went wrong. It can do so under any HTTP status.
	Problems []Problem

	withLogs bool
}

// Problem is an entry of a reply's errors.
type Problem struct {
	Number      int    `json:"error_number"`
	Summary     string `json:"error"`
	Description string `json:"description"`
	Source      string `json:"source"`
}

// Failure is the first problem, other than that the controller or accounting has no such job.
func (doc *Document) Failure() error {
	const unknownJob, nothingFound = 2017, 9003
	for _, problem := range doc.Problems {
		if problem.Number != unknownJob && problem.Number != nothingFound {
			return problem
		}
	}
	return nil
}

func (p Problem) Error() string {
	if p.Description == "" || p.Number == 0 {
		return fmt.Sprintf("%.200s", cmp.Or(p.Description, p.Summary))
	}
	return fmt.Sprintf("%.200s (%.100s)", p.Description, p.Summary)
}

// opening is a line that starts a JSON object or, failing that, one that starts a record of scontrol's, whose free text
// could go on to imitate JSON.
var opening = regexp.MustCompile(`(?m)^[ \t]*(?:(\{\s*")|[A-Z]\w+=\S+ .*=)`)

// Find says where JSON starts in the head of a file, below any prompt or banner.
func Find(head []byte) (offset int, found bool) {
	match := opening.FindSubmatchIndex(head)
	if match == nil || match[2] < 0 {
		return 0, false
	}
	return match[0], true
}

// Read reads a reply, or several in a row, a record at a time. Where cluster is not nil, jobs take from it what their
// records lack: the threads of a node's cores and a partition's time limit.
func Read(r io.Reader, cluster *slurmstate.Snapshot) (Document, error) {
	return read(r, cluster, Document{})
}

// ReadWithLogs also gives the controller's jobs a Report that names their logs, for which a whole queue has no room.
func ReadWithLogs(r io.Reader, cluster *slurmstate.Snapshot) (Document, error) {
	return read(r, cluster, Document{withLogs: true})
}

func read(r io.Reader, cluster *slurmstate.Snapshot, doc Document) (Document, error) {
	if cluster == nil {
		cluster = slurmstate.NewSnapshot(slurmstate.Contents{})
	}
	var about meta
	decoder := newDecoder(r)
	for more := true; more; more = objectFollows(decoder) {
		err := eachKey(decoder, func(key string) error {
			if key == "meta" {
				return decodeLeniently(decoder, &about)
			}
			return doc.readSection(decoder, key, cluster)
		})
		if err != nil {
			return Document{}, err
		}
	}
	about.fill(&doc)
	return doc, nil
}

func (doc *Document) readSection(decoder *json.Decoder, key string, cluster *slurmstate.Snapshot) (err error) {
	switch key {
	case "nodes":
		err = readRecords(decoder, &doc.Nodes, &doc.Skipped, (*nodeRecord).node)
		doc.HasNodes = true
	case "partitions":
		err = readRecords(decoder, &doc.Partitions, &doc.Skipped, (*partitionRecord).partition)
		doc.HasPartitions = true
	case "reservations":
		err = readRecords(decoder, &doc.Reservations, &doc.Skipped, (*reservationRecord).reservation)
		doc.HasReservations = true
	case "jobs":
		err = readRecords(decoder, &doc.Jobs, &doc.SkippedJobs, func(r *jobRecord) (slurmstate.Job, error) {
			job, err := r.job(cluster)
			if doc.withLogs && job.Report == nil {
				job.Report = r.logs(&job)
			}
			if err == nil {
				doc.JobClusters = append(doc.JobClusters, r.Cluster)
			}
			return job, err
		})
		doc.HasJobs = true
	case "licenses":
		before := len(doc.Skipped)
		err = readRecords(decoder, &doc.Licenses, &doc.Skipped, (*licenseRecord).license)
		doc.HasLicenses = len(doc.Skipped) == before
	case "qos", "QOS", "associations", "shares":
		err = doc.readLimits(decoder, key)
	case "slurm_conf":
		var conf confRecord
		err = decodeLeniently(decoder, &conf)
		doc.Settings = conf.settings()
	case "statistics":
		var counts statistics
		err = decodeLeniently(decoder, &counts)
		doc.Queued = counts.queued()
	case "errors":
		var problems []Problem
		err = decodeLeniently(decoder, &problems)
		doc.Problems = append(doc.Problems, problems...)
	case "sinfo":
		err = errors.New("this is sinfo --json, which merges nodes")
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
	var doc Document
	decoder := newDecoder(r)
	err := eachKey(decoder, func(key string) error {
		if key == "errors" {
			return decodeLeniently(decoder, &doc.Problems)
		} else if key != "jobs" {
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
	if err = cmp.Or(err, doc.Failure()); err == nil && !found {
		err = errors.New("the reply has no list of jobs")
	}
	return len(numbers) + unread, err
}

type meta struct {
	Plugin struct {
		Type       string
		Accounting *string `json:"accounting_storage"`
	}
	Slurm struct{ Release, Cluster string }
}

func (m meta) fill(doc *Document) {
	doc.Cluster = m.Slurm.Cluster
	// slurmrestd also asks slurmdbd for names to put in the controller's replies, which are whole without them.
	if !strings.Contains(m.Plugin.Type, "db") {
		doc.Problems = slices.DeleteFunc(doc.Problems, func(p Problem) bool {
			return slices.Contains([]string{"slurmdb_tres_get", "slurmdb_qos_get", "slurmdb_associations_get"}, p.Source)
		})
	}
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
