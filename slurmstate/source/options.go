// Package source reads a Slurm cluster into snapshots: through scontrol here or over ssh, through slurmrestd, or from
// saved output. It never changes the cluster.
package source

import (
	"time"

	"slurmbot/slurmstate"
)

// Options says which cluster to read and how. With none of SSH, REST and From, it is the scontrol on PATH.
type Options struct {
	// Name is what replies call the cluster. It defaults to Slurm's ClusterName, or else "slurm".
	Name string
	// LastName is what the cluster was called when it was last read. It stands in for Name until Slurm is read.
	LastName string
	// SSH is a destination for the system's ssh: a host, user@host or an alias from its config.
	SSH  string
	REST *REST
	// From lists files and folders of saved output.
	From []string
	// MaxAge, unless it is 0, is the age from which saved output counts as a failed read.
	MaxAge time.Duration
	// Timeout bounds each call to Slurm. It has a default.
	Timeout time.Duration
	Site    slurmstate.Site
	// ForOthers also reads slurmdbd's PrivateData, which matters only where others are shown what this account reads.
	ForOthers bool
	// Prometheus is nil unless the use of GPUs is to be read.
	Prometheus *Prometheus
}

// Prometheus says where a GPU exporter's samples are kept. The durations have defaults.
type Prometheus struct {
	// URL is https://, http:// or unix:///path/to/socket.
	URL string
	// The token is User's password, or without a user a bearer token. TokenFile holds it instead, and is read anew.
	User, Token, TokenFile string
	CAFile                 string
	// Selector is PromQL's matchers for this cluster's series, without braces.
	Selector string
	// IdleAfter is how long a GPU must do nothing to be wasted, Poll how often it is read, and Timeout how long that may take.
	IdleAfter, Poll, Timeout time.Duration
}

// REST says how to reach slurmrestd.
type REST struct {
	// URL is https://, http:// or unix:///path/to/socket.
	URL  string
	User string
	// Token is a JWT. TokenFile holds one instead, and is read anew so that the token can be rotated.
	Token, TokenFile string
	// CAFile holds certificates to trust beside the system's.
	CAFile string
	// MaxJobs is the most jobs that are ever asked for at once. It has a default.
	MaxJobs int
}
