package phrase

import (
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// ClusterLabel is the cluster's name where the question covers several, and otherwise "".
func ClusterLabel(c facts.Cluster, given facts.Facts) string {
	if len(given.Clusters) > 1 {
		return c.Name
	}
	return ""
}

// Labelled puts a cluster's label, if it has one, before a line that is not empty.
func Labelled(label string, line chat.Text) chat.Text {
	if label == "" || len(line) == 0 {
		return line
	}
	return chat.Textf("%s: %s", label, line)
}

// InPartition is " in partition gpu", or nothing.
func InPartition(name string) chat.Text {
	return chat.If(name != "", chat.Textf(" in partition %s", name))
}

// Titled is a column that takes no room unless it is wanted.
func Titled(column chat.Column, wanted bool) chat.Column {
	if !wanted {
		column.Title = ""
	}
	return column
}

// JobsCaveat says why a cluster's list of jobs is not whole, or nothing if it is.
func JobsCaveat(c facts.Cluster) chat.Text {
	switch c.Snapshot.Queue.Coverage {
	case slurmstate.NoJobs:
		if c.Snapshot.Live {
			return chat.Textf("The jobs of %s have not been read yet.", c.Name)
		}
		if failure := c.Snapshot.Queue.Failure; failure != nil {
			return chat.Textf("No jobs can be read, as %s", failure)
		}
		return chat.Textf("The saved output has no jobs. Add that of `scontrol -a -d show job`.")
	case slurmstate.OwnJobs:
		return chat.Textf("%s hides other people's jobs from this account (PrivateData). Only an Operator account sees them.", c.Name)
	case slurmstate.TooManyJobs:
		return chat.Textf("%s has too many jobs to list safely over REST. Single jobs can still be asked about.", c.Name)
	}
	return nil
}
