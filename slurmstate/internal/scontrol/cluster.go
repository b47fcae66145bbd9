package scontrol

import (
	"errors"
	"io"
	"slices"
	"strings"
	"time"

	"slurmbot/slurmstate"
)

// Cluster reads nodes, partitions, reservations, licenses and settings from any number of outputs, in any mix. The zero Cluster
// is ready to use.
type Cluster struct {
	// contents is those of the output that is being read.
	contents        slurmstate.Contents
	pool            pool
	records, listed int
	privacy         privacy
	lastSettings    *slurmstate.Settings
	// earliest and latest bound the moment at which the reservations had the states that they are printed with.
	earliest, latest time.Time
	lastEvent        time.Time
}

// Output is what one output holds. Records are in its order, and a name can come twice.
type Output struct {
	slurmstate.Contents
	// Found is whether it holds anything but jobs, and HasJobs whether it may hold those.
	Found, HasJobs bool
	// Cut is set where it stops inside a record.
	Cut bool
	// Untrimmed is set where a node has all the fields that scontrol prints.
	Untrimmed bool
	// NoLicenses is set where slurm.conf shows that there can be none.
	NoLicenses bool
	// NextJob is the number that slurm.conf's NEXT_JOB_ID gives, or 0.
	NextJob uint32
	// TracksGPUs is set where AccountingStorageTRES lists them, so that a job whose TRES has none had none.
	TracksGPUs bool
	// PurgeJobAfter is slurmdbd's setting, as PurgedBefore reads it.
	PurgeJobAfter string
}

// record holds the first value of each key. Its strings hold on to whole lines, so they go through a pool.
type record map[string]string

// The keys that start a record.
const (
	nodeKey        = "NodeName"
	partitionKey   = "PartitionName"
	reservationKey = "ReservationName"
	licenseKey     = "LicenseName"
)

// Read reads one output.
func (c *Cluster) Read(r io.Reader) (Output, error) {
	if c.pool.words == nil {
		c.pool = newPool()
	}
	c.contents = slurmstate.Contents{}
	s := clusterScan{Cluster: c, fields: record{}, config: record{}, reached: map[string]int{}}
	end, err := eachLine(r, s.line)
	if err != nil {
		return Output{}, err
	}
	s.Cut = s.isCut(end)
	if err := s.finish(); err != nil {
		return Output{}, err
	}
	if s.config["SelectType"] != "" {
		c.lastSettings, s.Found = c.settings(s.config), true
		c.contents.Settings = c.Settings()
		// Remote licenses are kept by slurmdbd.
		s.NoLicenses = s.config["Licenses"] == "(null)" && !c.lastSettings.Accounting
	}
	s.Contents = c.contents
	s.Skipped, s.Untrimmed = s.skipped.list(), s.reached[nodeKey] == len(alwaysPrinted[nodeKey])
	return s.Output, nil
}

// Settings is the latest slurm.conf, with all that any output hides. It is nil where none was read.
func (c *Cluster) Settings() *slurmstate.Settings { return c.withPrivacy(c.lastSettings) }

// LastEvent is the latest time that a node tells of. The output is no older.
func (c *Cluster) LastEvent() time.Time { return c.lastEvent }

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
	Output
	skipped notes
	// reached holds, for each kind, the furthest reach of its records.
	reached map[string]int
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
	case kind == nodeKey, kind == partitionKey, kind == reservationKey, kind == licenseKey:
		if err := s.finish(); err != nil {
			return err
		}
		s.kind = s.pool.text(string(key))
	case kind == "JobId":
		s.HasJobs, s.place.afterJob = true, true
		return s.finish()
	case kind == "CPUAlloc" && (s.kind == "" && !s.place.afterJob || s.kind == nodeKey && s.fields["CPUTot"] != "" && s.fields["CfgTRES"] != ""):
		// A node's second line, whose first is lost.
		if err := s.finish(); err != nil {
			return err
		}
		s.kind = nodeKey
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
		s.contents.HasReservations, s.Found = true, true
	case "No partitions in the system":
		s.contents.HasPartitions, s.Found = true, true
	case "No licenses configured in Slurm.":
		s.contents.HasLicenses, s.Found = true, true
	case noJobs:
		s.HasJobs = true
	case "No nodes in the system":
		s.contents.HasNodes, s.Found = true, true
	}
	s.Found = s.privacy.line(&s.place, text) || s.Found
	key, value, ok := strings.Cut(text, " = ")
	switch key, value = strings.TrimSpace(key), strings.TrimSpace(value); {
	case ok && slices.Contains(settingKeys, key):
		s.config[key] = value
	case key == "AccountingStorageTRES":
		s.TracksGPUs = slices.Contains(strings.Split(value, ","), "gres/gpu")
	case key == "StorageType":
		s.privacy.echoed = s.privacy.echoed || value == "accounting_storage/slurmdbd"
	case key == "PurgeJobAfter":
		s.PurgeJobAfter = value
	case key == "NEXT_JOB_ID":
		s.NextJob = uint32(number(value).Value)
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
	// With StdIn, it is text in a job's comment, followed by the rest of that job.
	if s.fields["StdIn"] == "" {
		s.addRecord()
	}
	clear(s.fields)
	s.kind, s.freeKey, s.cores = "", "", nil
	switch {
	case s.records > maxClusterRecords:
		return errManyNodes
	case s.listed > maxListed:
		return errManyListed
	}
	return nil
}

func (s *clusterScan) addRecord() {
	var err error
	switch {
	case s.fields[s.kind] == "":
		err = errors.New("it has no name")
	case s.kind == nodeKey:
		err = s.addNode(s.fields)
	case s.kind == partitionKey:
		err = s.addPartition(s.fields)
	case s.kind == licenseKey:
		err = s.addLicense(s.fields)
	default:
		err = s.addReservation(s.fields, s.cores)
	}
	if s.records++; err != nil {
		s.skipped.add(slurmstate.SkipKind(strings.ToLower(strings.TrimSuffix(s.kind, "Name"))), s.fields[s.kind], err)
		return
	}
	s.Found = true
	if s.reached[s.kind] < len(alwaysPrinted[s.kind]) {
		s.reached[s.kind] = max(s.reached[s.kind], s.fields.reach(s.kind))
	}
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
