package source

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"slurmbot/slurmstate"
)

// These say why a file gave no record.

var (
	lookalikeHeader = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(
			`(?m)^\s*(?:(?P<squeue>JOBID\b)|(?P<sacct>JobID\b)|(?P<sinfo>(?:PARTITION|NODELIST|HOSTNAMES)\b)|(?P<pestat>Hostname\s+Partition))`)
	})
	errorLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?m)^.*(?:\bslurm_load_\w+ error|\bscontrol: (?:error|fatal|command not found|not found)|^ssh: ).*`)
	})
)

// lookalike names the Slurm command, other than scontrol, that seems to have printed the file.
func (f savedFile) lookalike() string {
	found := lookalikeHeader().FindStringSubmatchIndex(f.head)
	for i, name := range lookalikeHeader().SubexpNames() {
		if found != nil && name != "" && found[2*i] >= 0 {
			return name
		}
	}
	return ""
}

const isEmpty = "is empty"

// cause says what went wrong in saving a file that gave no record. It is "" for one that was never Slurm's output.
func (o *savedOutput) cause() string {
	text := strings.ReplaceAll(o.head, "\x00", "")
	if o.captured {
		_, text, _ = strings.Cut(text, "\n")
	}
	text = strings.TrimSpace(text)
	startsRecord := func(key string) bool { return strings.HasPrefix(key, text) || strings.HasPrefix(text, key) }
	switch {
	case o.cluster.Found || len(o.jobs.Jobs) > 0 || o.jobs.Found && len(o.jobs.Skipped) == 0:
		return ""
	case text == "", strings.HasPrefix(captureHeader, text), strings.HasPrefix(text, captureHeader):
		return isEmpty
	case strings.Count(o.head, "\x00") > len(o.head)/3 &&
		(strings.Contains(text, "=") || strings.Contains(text, " in the system") || text[0] == '{'):
		return "is in UTF-16 without a byte order mark: save it as UTF-8"
	case errorLine().MatchString(text):
		return fmt.Sprintf("holds only an error: %.120s", strings.TrimSpace(errorLine().FindString(text)))
	case slices.ContainsFunc([]string{"JobId=", "NodeName=", "PartitionName=", "ReservationName="}, startsRecord):
		return "holds no whole record"
	}
	return ""
}

// kind guesses what a file that gave no record was meant to hold, from its text or else its name.
func (o *savedOutput) kind() slurmstate.SkipKind {
	head, name := strings.ReplaceAll(o.head, "\x00", ""), strings.ToLower(filepath.Base(o.path))
	signs := []struct {
		kind            slurmstate.SkipKind
		key, call, name string
	}{
		{slurmstate.SkippedJob, "JobId=", "slurm_load_job", "job"},
		{slurmstate.SkippedReservation, "ReservationName=", "slurm_load_res", "res"},
		{slurmstate.SkippedPartition, "PartitionName=", "slurm_load_part", "part"},
		{slurmstate.SkippedNode, "NodeName=", "slurm_load_node", "node"},
	}
	var byName slurmstate.SkipKind
	for _, sign := range signs {
		if strings.Contains(head, sign.key) || strings.Contains(head, sign.call) {
			return sign.kind
		}
		if strings.Contains(name, sign.name) {
			byName = cmp.Or(byName, sign.kind)
		}
	}
	return byName
}

// blame finds the file that should have held the nodes or the jobs, where none did. An empty one must have the name.
func (r *savedRead) blame(kind slurmstate.SkipKind) (*savedOutput, string) {
	for i := range r.outputs {
		output := &r.outputs[i]
		cause := output.cause()
		mayBeJobs := output.kind() == slurmstate.SkippedAny && cause != isEmpty && kind == slurmstate.SkippedJob
		if cause != "" && (output.kind() == kind || mayBeJobs) {
			return output, cause
		}
	}
	return nil, ""
}

// unreadExtras tells of the files that should have held partitions or reservations, where none did.
func (r *savedRead) unreadExtras() (skipped []slurmstate.Skip) {
	for kind, has := range map[slurmstate.SkipKind]func(savedOutput) bool{
		slurmstate.SkippedPartition:   func(o savedOutput) bool { return o.cluster.HasPartitions },
		slurmstate.SkippedReservation: func(o savedOutput) bool { return o.cluster.HasReservations },
	} {
		if slices.ContainsFunc(r.outputs, has) {
			continue
		}
		if file, cause := r.blame(kind); file != nil {
			skipped = append(skipped, slurmstate.Skip{Why: incomplete(file, cause).Error()})
		}
	}
	slices.SortFunc(skipped, func(a, b slurmstate.Skip) int { return strings.Compare(a.Why, b.Why) })
	return skipped
}

// nothingFound says why the files gave neither nodes nor jobs, and what to save instead.
func (r *savedRead) nothingFound(paths []string, skippedJobs []slurmstate.Skip) error {
	var unread []string
	var hint error
	for i := range r.outputs {
		output := &r.outputs[i]
		if output.cluster.Found {
			continue
		}
		unread = append(unread, output.path)
		if command := output.lookalike(); command != "" {
			hint = fmt.Errorf("%s looks like the output of %s, which tells too little: %s", output.path, command, howToSave)
		} else if cause := output.cause(); cause != "" && cause != isEmpty {
			hint = fmt.Errorf("%s %s: %s", output.path, cause, howToSave)
		}
	}
	names := cmp.Or(strings.Join(unread, ", "), strings.Join(paths, ", "))
	if skipped := slices.Concat(r.contents.Skipped, skippedJobs); len(skipped) > 0 {
		return fmt.Errorf("%.200s holds no whole record (%s): %s", names, skipped[0], howToSave)
	}
	return cmp.Or(hint, fmt.Errorf("%.200s holds no output of scontrol: %s", names, howToSave))
}
