package scontrol

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// Cluster gathers nodes, partitions, reservations and settings from any number of outputs, in any mix.
// Of two records with one name, the first counts. The zero Cluster is ready to use.
type Cluster struct {
	contents slurmstate.Contents
	pool     pool
	skipped  notes
	seen     map[recordName]bool
	listed   int
	privacy  privacy
	// earliest and latest bound the moment at which the reservations had the states that they are printed with.
	earliest, latest time.Time
	lastEvent        time.Time
}

type recordName struct {
	kind slurmstate.SkipKind
	name string
}

// record holds the first value of each key. Its strings hold on to whole lines, so they go through a pool.
type record map[string]string

// The keys that start a record.
const (
	nodeKey        = "NodeName"
	partitionKey   = "PartitionName"
	reservationKey = "ReservationName"
)

// Read adds what one output holds, and reports whether that was anything.
func (c *Cluster) Read(r io.Reader) (found bool, err error) {
	if c.seen == nil {
		c.pool, c.seen = newPool(), map[recordName]bool{}
	}
	s := clusterScan{Cluster: c, fields: record{}, config: record{}}
	if err := eachLine(r, s.line); err != nil {
		return false, err
	}
	if err := s.finish(); err != nil {
		return false, err
	}
	if s.config["SelectType"] != "" {
		c.contents.Settings, s.found = c.settings(s.config), true
	}
	return s.found, nil
}

// Contents returns all that was read.
func (c *Cluster) Contents() slurmstate.Contents {
	contents := c.contents
	contents.Settings = c.withPrivacy(contents.Settings)
	contents.Skipped = c.skipped.list()
	return contents
}

// Moment says when the output was printed, given a guess such as a file's time. The guess stands unless a reservation
// would then not have the state that it is printed with; the latest event that the output tells of takes its place.
func (c *Cluster) Moment(guess time.Time) time.Time {
	if guess.Before(c.earliest) || !c.latest.IsZero() && !guess.Before(c.latest) {
		if moment := later(c.earliest, c.lastEvent); !moment.IsZero() {
			return moment
		}
	}
	return guess
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

// clusterScan is the reading of one output.
type clusterScan struct {
	*Cluster
	found bool
	// kind is the key that started the open record, or "".
	kind   string
	fields record
	// freeKey is the key whose free text the next line may continue.
	freeKey string
	// cores holds a reservation's lines for single nodes.
	cores  []string
	config record
	place  privacyScan
}

func (s *clusterScan) line(line []byte) error {
	text, key := leadingKey(line)
	indent := len(line) - len(text)
	switch kind := string(key); {
	case s.kind == reservationKey && kind == nodeKey && strings.Contains(string(text), " CoreIDs="):
	case s.kind == nodeKey && kind == reservationKey && !strings.Contains(string(text), " StartTime="):
	case s.freeKey != "" && indent >= continuationIndent && !isFreeText(kind):
		if len(s.fields[s.freeKey]) < maxFreeText {
			s.fields[s.freeKey] += "\n" + string(text)
		}
		return nil
	case kind == nodeKey, kind == partitionKey, kind == reservationKey:
		if err := s.finish(); err != nil {
			return err
		}
		s.kind = s.pool.text(string(key))
	case kind == "JobId":
		s.place.afterJob = true
		return s.finish()
	case key == nil:
		s.keylessLine(string(text))
		return nil
	}
	if s.kind != "" {
		s.addFields(string(text))
	}
	return nil
}

// continuationIndent is how far Slurm indents the later lines of a node's reason.
const continuationIndent = len("   Reason=")

func (s *clusterScan) keylessLine(text string) {
	s.freeKey = ""
	switch strings.TrimSpace(text) {
	case "No reservations in the system":
		s.contents.HasReservations, s.found = true, true
	case "No partitions in the system":
		s.contents.HasPartitions, s.found = true, true
	case "No nodes in the system":
		s.contents.HasNodes, s.found = true, true
	}
	s.found = s.privacy.line(&s.place, text) || s.found
	if key, value, ok := strings.Cut(text, " = "); ok && slices.Contains(settingKeys, strings.TrimSpace(key)) {
		s.config[strings.TrimSpace(key)] = strings.TrimSpace(value)
	}
}

func isFreeText(key string) bool { return key == "Reason" || key == "Comment" || key == "Extra" }

// addFields takes in a line's keys. Free text runs to the end of the line, since nothing of use follows it.
func (s *clusterScan) addFields(text string) {
	s.freeKey = ""
	for text != "" {
		token, rest, _ := strings.Cut(text, " ")
		key, value, ok := strings.Cut(token, "=")
		_, repeated := s.fields[key]
		switch {
		case !ok:
		case isFreeText(key):
			if !repeated {
				s.fields[key], s.freeKey = text[len(key)+1:], key
			}
			return
		case key == nodeKey && s.kind == reservationKey:
			s.cores = append(s.cores, text)
		case !repeated && len(s.fields) < maxFields:
			s.fields[key] = value
		}
		text = rest
	}
}

// These keep text that is not Slurm's from piling up in the open record.
const (
	maxFields   = 1000
	maxFreeText = 4096
)

func (s *clusterScan) finish() error {
	if s.kind == "" {
		return nil
	}
	name := recordName{slurmstate.SkipKind(strings.ToLower(strings.TrimSuffix(s.kind, "Name"))), s.pool.text(s.fields[s.kind])}
	var err error
	switch {
	case s.fields["StdIn"] != "": // text in a job's comment, followed by the rest of that job
		name = recordName{}
	case s.seen[name]:
	case name.name == "":
		err = errors.New("it has no name")
	case s.kind == nodeKey:
		err = s.addNode(s.fields)
	case s.kind == partitionKey:
		err = s.addPartition(s.fields)
	default:
		err = s.addReservation(s.fields, s.cores)
	}
	if err != nil {
		s.skipped.add(name.kind, name.name, err)
	} else if name.kind != "" {
		s.seen[name], s.found = true, true
	}
	clear(s.fields)
	s.kind, s.freeKey, s.cores = "", "", nil
	switch {
	case len(s.seen) > maxRecords:
		return errManyRecords
	case s.listed > maxListed:
		return errManyListed
	}
	return nil
}

// require names the keys that a record lacks.
func (r record) require(keys ...string) error {
	var lacking []string
	for _, key := range keys {
		if _, ok := r[key]; !ok {
			lacking = append(lacking, key)
		}
	}
	if lacking != nil {
		return errors.New("it has no " + strings.Join(lacking, ", "))
	}
	return nil
}

func (c *Cluster) hosts(list string) ([]string, error) {
	names, err := slurmstate.ExpandHostlist(c.pool.word(list))
	c.listed += len(names)
	return names, err
}
