// Package command turns what people type into typed requests. One table describes every command, and also yields
// help, suggestions, the platforms' menus and the command reference.
package command

import (
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// Request is a question and what applies to any question.
type Request struct {
	Question Question
	// Cluster is the one named by "on NAME", or "" for all.
	Cluster string
	Page    chat.Page
	Traits  Traits
}

// Traits is what the dispatcher must know about a command.
type Traits uint8

// A command has any of these.
const (
	// Personal commands change or show what the bot keeps about the asker, so their replies are not repeated or shared.
	Personal Traits = 1 << iota
	// Admin commands are only for the configured admins.
	Admin
	// NoQueue commands can do without the list of all jobs, which is dear to read.
	NoQueue
)

// Has reports whether any of the traits is there.
func (t Traits) Has(traits Traits) bool { return t&traits != 0 }

// Job returns the one job that the request is about, if any.
func (r Request) Job() (slurmstate.JobID, bool) {
	var id slurmstate.JobID
	switch q := r.Question.(type) {
	case Where:
		id = q.Job
	case Why:
		id = q.Job
	case Job:
		id = q.Job
	case Processes:
		id = q.Job
	case Watch:
		id = q.Job
	}
	return id, id.Number != 0
}

// Question is one of the types in this file. Names in it are as typed, and need not exist on any cluster.
type Question interface {
	question()
}

// FreeGPUs asks which GPUs can be had.
type FreeGPUs struct{ GPUType, Partition string }

// StrandedGPUs asks which idle GPUs lack CPUs or memory, and which jobs cause that.
type StrandedGPUs struct{ GPUType, Partition string }

// FreeCPUs asks which CPUs can be had.
type FreeCPUs struct{ Partition string }

// Fit asks whether a request could start now.
type Fit struct{ Want slurmstate.Want }

// Where asks what a job holds on each of its nodes.
type Where struct{ Job slurmstate.JobID }

// Why asks why a job waits, and when it may start.
type Why struct{ Job slurmstate.JobID }

// Job asks how a job is doing, or how it ended.
type Job struct{ Job slurmstate.JobID }

// Processes asks for a job's processes on its nodes.
type Processes struct{ Job slurmstate.JobID }

// Jobs asks for a list of jobs. With neither Waiting nor Running, it means both.
type Jobs struct {
	Mine                     bool
	User, Account, Partition string
	Waiting, Running         bool
}

// Node asks about named nodes in detail.
type Node struct{ Names []string }

// Nodes asks for a row for each node.
type Nodes struct {
	Filter NodeFilter
	// Columns adds each node's jobs, with these details.
	Columns []JobColumn
	// Details asks for every figure of each node, in a table too wide for a phone.
	Details bool
}

// Problems asks which nodes look unwell. OutOfService leaves out those that still take jobs.
type Problems struct {
	Filter       NodeFilter
	OutOfService bool
}

// NodeFilter picks nodes. All the parts that are set must hold.
type NodeFilter struct {
	Names              []string
	Partition, Feature string
	// GPUs keeps nodes that have some, of GPUType if that is set.
	GPUs    bool
	GPUType string
	// These keep the nodes of running jobs.
	Mine                      bool
	User, Group, Account, QOS string
	Jobs                      []slurmstate.JobID
	Reservation               string
	// States keeps nodes that have any of them; InService those that are neither down nor drained.
	States    []slurmstate.NodeFlag
	InService bool
	// Flagged keeps nodes with any problem, and Red those with a serious one.
	Flagged, Red bool
	// These bound the operating system's free memory; 0 is no bound.
	MemoryBelow, MemoryAbove slurmstate.MiB
}

// JobColumn is a detail of each job in a list of nodes.
type JobColumn string

// The details. ColumnJobs alone gives ids, users and CPUs.
const (
	ColumnJobs    JobColumn = "jobs"
	ColumnGPUs    JobColumn = "gpus"
	ColumnName    JobColumn = "names"
	ColumnAccount JobColumn = "accounts"
	ColumnStart   JobColumn = "start"
	ColumnEnd     JobColumn = "end"
	ColumnElapsed JobColumn = "elapsed"
)

// Partitions asks for capacity, limits and demand, of one partition or all.
type Partitions struct{ Name string }

// Reservations asks for present and coming reservations.
type Reservations struct{ MaintenanceOnly bool }

// Status asks for the cluster at a glance.
type Status struct{}

// Grouping is what figures are added up by.
type Grouping string

// The groupings. Top takes only the first two.
const (
	ByUser    Grouping = "user"
	ByAccount Grouping = "account"
	ByNode    Grouping = "node"
	ByType    Grouping = "type"
)

// Top asks who holds and waits for the most. It ranks by GPUs, or by CPUs if that is set.
type Top struct {
	By                 Grouping
	CPUs               bool
	GPUType, Partition string
}

// Usage asks for recorded CPU and GPU hours.
type Usage struct {
	Period time.Duration
	By     Grouping
}

// Chart asks for a picture of use and demand: of GPUs, or of CPUs if that is set.
type Chart struct {
	Period  time.Duration
	CPUs    bool
	GPUType string
}

// Summary asks for a summary now.
type Summary struct{}

// Watch asks for a DM when something happens. Exactly one of its parts is set.
type Watch struct {
	Condition *Condition
	Job       slurmstate.JobID
	MyJobs    bool
	Nodes     []string
}

// Watches asks for the asker's watches.
type Watches struct{}

// Unwatch ends watches of the asker's: the one with that number, the one on that job or on their jobs, or all. With none of these set,
// it means the only one that they have.
type Unwatch struct {
	Number      int64
	Job         slurmstate.JobID
	MyJobs, All bool
}

// Alerts asks for each rule's state.
type Alerts struct{}

// Mute silences a rule for a time.
type Mute struct {
	Rule string
	For  time.Duration
}

// Unmute ends a Mute; of every rule if none is named.
type Unmute struct{ Rule string }

// Link says which login is the asker's. With none, it asks what the bot believes.
type Link struct{ Login string }

// Unlink forgets the asker's logins.
type Unlink struct{}

// Help asks what can be asked, or about one command.
type Help struct{ Topic string }

func (FreeGPUs) question()     {}
func (StrandedGPUs) question() {}
func (FreeCPUs) question()     {}
func (Fit) question()          {}
func (Where) question()        {}
func (Why) question()          {}
func (Job) question()          {}
func (Processes) question()    {}
func (Jobs) question()         {}
func (Node) question()         {}
func (Nodes) question()        {}
func (Problems) question()     {}
func (Partitions) question()   {}
func (Reservations) question() {}
func (Status) question()       {}
func (Top) question()          {}
func (Usage) question()        {}
func (Chart) question()        {}
func (Summary) question()      {}
func (Watch) question()        {}
func (Watches) question()      {}
func (Unwatch) question()      {}
func (Alerts) question()       {}
func (Mute) question()         {}
func (Unmute) question()       {}
func (Link) question()         {}
func (Unlink) question()       {}
func (Help) question()         {}
