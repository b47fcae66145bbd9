package source

import (
	"io"
	"time"

	"slurmbot/slurmstate"
	"slurmbot/slurmstate/internal/joblog"
)

// JobLogCommand prints what ReadJobLog reads.
const JobLogCommand = joblog.Command

// ReadJobLog visits the jobs in sacct's saved output. Times that name no zone are in the given one.
func ReadJobLog(saved io.Reader, zone *time.Location, visit func(*slurmstate.Job)) error {
	text, err := plainText(saved)
	if err != nil {
		return err
	}
	return joblog.Read(text, zone, visit)
}
