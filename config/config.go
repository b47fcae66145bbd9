// Package config reads slurmbot's configuration from a file and the environment into one checked struct.
package config

import (
	"time"

	"slurmbot/slurmstate"
)

// Config is the whole configuration, with defaults filled in and secrets read.
type Config struct {
	// File is where it was read from, or "" for the defaults.
	File      string
	Clusters  []Cluster
	Slack     *Slack
	Discord   *Discord
	Access    Access
	Channels  Channels
	Privacy   Privacy
	Alerts    []Alert
	Watches   Watches
	Summaries []Summary
	History   History
	Problems  Problems
	Timezone  *time.Location
	StateDir  string
	Metrics   Metrics
}

// Cluster says how to read one cluster: by local scontrol, unless SSH, REST or From is set.
type Cluster struct {
	// Name may be empty for the only cluster, which then goes by Slurm's ClusterName.
	Name string
	Poll time.Duration
	// LimitsPoll is how often associations and QOS are read. Zero leaves it to the source.
	LimitsPoll time.Duration
	// Timeout bounds each call to Slurm. Zero leaves it to the source.
	Timeout time.Duration
	SSH     string
	REST    *REST
	From    []string
	// OpenPartitions are restricted partitions that this bot's users may use.
	OpenPartitions []string
	ShowHidden     bool
	// GPUMemory gives the memory of the GPUs that each word, in lower case, finds.
	GPUMemory map[string]slurmstate.MiB
	// Processes is nil unless the `processes` question is allowed.
	Processes *Processes
	// Prometheus is nil unless the use of GPUs is read.
	Prometheus *Prometheus
}

// Prometheus says where a GPU exporter's samples are kept. TokenFile is left unread, as the token in it may be rotated.
type Prometheus struct {
	URL, User         string
	Token             Secret
	TokenFile, CAFile string
	// Selector is PromQL's matchers for this cluster's series, without braces.
	Selector string
	// Zero leaves each of these to the source.
	IdleAfter, Poll, Timeout time.Duration
}

// REST says how to reach slurmrestd. TokenFile is left unread, as the token in it may be rotated.
type REST struct {
	URL, User         string
	Token             Secret
	TokenFile, CAFile string
	// MaxJobs is the longest queue that is read. Zero leaves it to the source.
	MaxJobs int
}

// Processes says how to reach compute nodes by ssh. User and Jump may be empty, leaving them to ssh's own config.
type Processes struct {
	User, Jump string
}

// Slack is Socket Mode with AppToken, or HTTP mode with SigningSecret and Listen.
type Slack struct {
	BotToken, AppToken, SigningSecret Secret
	Listen                            string
	APIURL                            string
	// Command is the slash command, with its slash.
	Command string
	// AllowExternal lets people of other organisations ask through Slack Connect.
	AllowExternal bool
}

// Discord answers the listed servers and their members.
type Discord struct {
	Token  Secret
	Guilds []string
	APIURL string
	// Prefix, such as "!", starts a question in a channel. It needs the privileged Message Content intent.
	Prefix string
}

// Address is a channel or a user, written slack:C0123456789 or discord:234567890123456789.
type Address struct {
	Platform, ID string
}

// String returns the address as it is written.
func (a Address) String() string { return a.Platform + ":" + a.ID }

// Access narrows who may ask. A list that is written admits only those on it, on every platform.
type Access struct {
	Channels, Users []Address
	Admins          []Address
	// Operators see every job in private, and may mute.
	Operators []Address
	// Links takes in those of the links file.
	Links []Link
	// QuestionsPerMinute is for each user.
	QuestionsPerMinute int
}

// Link says which login is a chat user's: on one cluster, or on all if Cluster is empty.
type Link struct {
	User           Address
	Login, Cluster string
}

// Privacy says whose jobs people may see in chat.
type Privacy string

// With PrivacyAuto, chat sees what Slurm shows an ordinary user, and a cluster that cannot tell is "own".
const (
	PrivacyAuto Privacy = ""
	PrivacyOpen Privacy = "open"
	PrivacyOwn  Privacy = "own"
)

// Place is a file and a line, or a variable, for the errors that other packages find.
type Place string

// String returns it as the start of an error, or nothing if it is not known.
func (p Place) String() string {
	if p == "" {
		return ""
	}
	return string(p) + ": "
}

// Alert is a rule that posts to channels.
type Alert struct {
	Name string
	// When is in the language of `watch`, which this package does not check.
	When string
	// Place is where When is written.
	Place Place
	// For is how long When must hold before the rule fires.
	For time.Duration
	// A fired rule re-arms once its figure is Margin past the bound on the other side, and has stayed so for Rearm.
	Margin int
	Rearm  time.Duration
	// Repeat posts again at this interval while When holds; 0 posts once.
	Repeat   time.Duration
	Recovery bool
	Quiet    *QuietHours
	To       []Address
	// Mention is pinged, and Note is added, when the rule fires or repeats.
	Mention []Address
	Note    string
}

// QuietHours is a time of day in Timezone, written 22:00-07:00, as offsets from midnight.
type QuietHours struct {
	From, To time.Duration
}

// Watches limits personal watches.
type Watches struct {
	PerUser int
	// Expire ends a capacity watch that has not fired.
	Expire time.Duration
}

// Summary is a scheduled report.
type Summary struct {
	// Name defaults to At. It keys what is stored about the summary.
	Name string
	// At is a five-field cron schedule in Timezone.
	At string
	// Place is where At is written.
	Place Place
	To    []Address
	// Sections defaults to all of them.
	Sections   []Section
	Cluster    string
	Partitions []string
	// Accounts takes in those under them.
	Accounts []string
}

// Section is a part of a summary.
type Section string

// The sections, in the order that they appear.
const (
	SectionCapacity    Section = "capacity"
	SectionUsage       Section = "usage"
	SectionTop         Section = "top"
	SectionWasted      Section = "wasted"
	SectionWaits       Section = "waits"
	SectionStuck       Section = "stuck"
	SectionProblems    Section = "problems"
	SectionMaintenance Section = "maintenance"
)

// History says how long recorded jobs are kept.
type History struct {
	Retention time.Duration
}

// Problems holds the thresholds past which a node is flagged. The defaults are pestat's.
type Problems struct {
	// LoadWarning and LoadRed are distances from the expected load.
	LoadWarning, LoadRed float64
	// MemoryWarning and MemoryRed are percentages of memory that is free.
	MemoryWarning, MemoryRed float64
	// Grace spares a node's load and memory for this long after a job starts on it.
	Grace time.Duration
}

// Metrics serves Prometheus metrics and health checks if Listen is set.
type Metrics struct {
	Listen string
}
