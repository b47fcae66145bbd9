package slurmstate

import (
	"errors"
	"slices"
	"strings"
	"sync"
	"time"
)

// Site is what the bot's administrator says about a cluster beyond what Slurm tells.
type Site struct {
	// OpenPartitions are restricted partitions that this bot's users may use.
	OpenPartitions []string
	ShowHidden     bool
	// GPUMemory gives the memory of the GPUs that each word, in lower case, finds.
	GPUMemory map[string]MiB
}

// Contents is what a source read. Nothing in it may change once it is in a Snapshot.
type Contents struct {
	// Cluster is the name that replies use.
	Cluster string
	// Live is false for saved output, which anyone may have edited.
	Live bool
	Site Site
	// Settings is nil where the source cannot read slurm.conf.
	Settings *Settings

	// NodesAt is when nodes, partitions and reservations were read.
	NodesAt      time.Time
	Nodes        []Node
	Partitions   []Partition
	Reservations []Reservation
	// An empty list means "none" only where it was read.
	HasNodes, HasPartitions, HasReservations bool
	// JobsPrivate is set where PrivateData hides jobs and the reading account is not known to be exempt.
	// Queue.Coverage has the last word.
	JobsPrivate bool
	// ReservationsHidden is set where there are, or may be, reservations that the reading account cannot see.
	ReservationsHidden bool
	// Skipped lists the records other than jobs that could not be read.
	Skipped []Skip
	// Fault is why the read as a whole cannot be trusted: saved output has lost its end, or is too old. Questions may be
	// answered from it, with a warning. A poller counts it as a failed read, so it changes no state.
	Fault error

	// Licenses is read with the nodes. An empty list means "none" only with HasLicenses.
	Licenses    []License
	HasLicenses bool

	Queue *Queue
	// HasAccounting is set where the cluster is known to have it, which a source without Settings may know too.
	HasAccounting bool
	// Policy is nil without accounting, and until it has been read.
	Policy *Policy
	// GPUUse is nil without Prometheus.
	GPUUse *GPUUse
}

// Snapshot is a cluster at one moment. It is immutable, so any number of goroutines may read it.
type Snapshot struct {
	Contents
	// hidden has the partitions that were left out, whose jobs still count towards limits.
	hidden   []Partition
	nodes    map[string]*Node
	gpuTypes []string
	// otherGRES holds the generic resources that are neither GPUs nor parts of them, as --gres spells them.
	otherGRES []string
	gpuSizes  func() map[gpusAt]GPUSize
	lens      lens
	// within is set on the view of a job in that reservation.
	within *Reservation
	survey *survey
	// variants holds those that were derived from this snapshot, and read is the one that this was derived from.
	variants *sync.Map
	read     *Snapshot
}

// NewSnapshot indexes what was read. Unless the site shows them, it leaves out hidden partitions and the nodes
// that are in no other.
func NewSnapshot(contents Contents) *Snapshot {
	if contents.Queue == nil {
		contents.Queue = NewQueue(QueueContents{})
	}
	var hidden []Partition
	if !contents.Site.ShowHidden {
		hidden = slices.DeleteFunc(slices.Clone(contents.Partitions), func(p Partition) bool { return !p.Hidden })
		contents.dropHidden()
	}
	s := &Snapshot{Contents: contents, nodes: make(map[string]*Node, len(contents.Nodes)), survey: &survey{}, variants: &sync.Map{}}
	s.hidden, s.gpuSizes = hidden, sizeGPUs(s.Nodes, s.Site.GPUMemory, s.GPUUse)
	for i := range s.Nodes {
		node := &s.Nodes[i]
		s.nodes[node.Name] = node
		for _, gpus := range node.GPUs {
			s.gpuTypes = withSorted(s.gpuTypes, gpus.Type)
		}
		for _, g := range node.GRES {
			if !SharesGPU(g.Name) {
				s.otherGRES = withSorted(s.otherGRES, gresSpelling(g.Name, g.Type))
			}
		}
	}
	return s
}

func withSorted(sorted []string, name string) []string {
	if at, found := slices.BinarySearch(sorted, name); !found {
		return slices.Insert(sorted, at, name)
	}
	return sorted
}

// WithQueue returns the same nodes with other jobs.
func (s *Snapshot) WithQueue(queue *Queue) *Snapshot {
	next := &Snapshot{
		Contents: s.Contents, nodes: s.nodes, gpuTypes: s.gpuTypes, otherGRES: s.otherGRES, gpuSizes: s.gpuSizes, lens: s.lens,
		hidden: s.hidden, survey: &survey{}, variants: &sync.Map{},
	}
	next.Queue = queue
	return next
}

// WithPolicy returns the same nodes and jobs with other limits.
func (s *Snapshot) WithPolicy(policy *Policy) *Snapshot {
	next := s.WithQueue(s.Queue)
	next.Policy = policy
	return next
}

func (c *Contents) dropHidden() {
	var hidden []string
	for _, p := range c.Partitions {
		if p.Hidden {
			hidden = append(hidden, p.Name)
		}
	}
	if len(hidden) == 0 {
		return
	}
	isHidden := func(name string) bool { return slices.Contains(hidden, name) }
	c.Partitions = slices.DeleteFunc(slices.Clone(c.Partitions), func(p Partition) bool { return p.Hidden })
	nodes := make([]Node, 0, len(c.Nodes))
	for _, node := range c.Nodes {
		if slices.ContainsFunc(node.Partitions, isHidden) {
			if node.Partitions = slices.DeleteFunc(slices.Clone(node.Partitions), isHidden); len(node.Partitions) == 0 {
				continue
			}
		}
		nodes = append(nodes, node)
	}
	c.Nodes = nodes
}

// Node finds a node by name, or returns nil.
func (s *Snapshot) Node(name string) *Node { return s.nodes[name] }

// NodesNamed finds each of the nodes that exist, once. With no names it returns every node.
func (s *Snapshot) NodesNamed(names []string) []*Node {
	var nodes []*Node
	for i := 0; len(names) == 0 && i < len(s.Nodes); i++ {
		nodes = append(nodes, &s.Nodes[i])
	}
	seen := map[string]bool{}
	for _, name := range names {
		if node := s.Node(name); node != nil && !seen[name] {
			seen[name], nodes = true, append(nodes, node)
		}
	}
	return nodes
}

// AsOf is the time from which the cluster's future is reckoned. Saved output is judged as of when it was saved.
func (s *Snapshot) AsOf(now time.Time) time.Time {
	if s.Live {
		return now
	}
	return s.NodesAt
}

// AwaitsJobs reports the moment after a start when nodes have been read and jobs have not.
func (s *Snapshot) AwaitsJobs() bool { return s.Live && s.Queue.Gap() == JobsNotRead }

// Partition finds a partition by name, whatever its case, or returns nil.
func (s *Snapshot) Partition(name string) *Partition {
	at := slices.IndexFunc(s.Partitions, func(p Partition) bool { return p.Name == name })
	if at < 0 {
		at = slices.IndexFunc(s.Partitions, func(p Partition) bool { return strings.EqualFold(p.Name, name) })
	}
	if at < 0 {
		return nil
	}
	return &s.Partitions[at]
}

// PartitionNames lists the partitions or, where they were not read, those that nodes name.
func (s *Snapshot) PartitionNames() []string {
	var names []string
	for i := range s.Partitions {
		names = append(names, s.Partitions[i].Name)
	}
	for i := 0; !s.HasPartitions && i < len(s.Nodes); i++ {
		for _, name := range s.Nodes[i].Partitions {
			if !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// GPUTypes lists the types that nodes have, in order. Untyped GPUs are "".
func (s *Snapshot) GPUTypes() []string { return s.gpuTypes }

// GPUTypesMeant lists the types that a word finds.
func (s *Snapshot) GPUTypesMeant(word string) []string {
	return slices.DeleteFunc(slices.Clone(s.gpuTypes), func(t string) bool { return !s.Finds(word, t) })
}

// Features lists those that nodes have, in order.
func (s *Snapshot) Features() []string { return s.surveyed().features() }

// Feature gives a feature the case that nodes have it in, since sbatch insists on that. It is "" if none has it.
func (s *Snapshot) Feature(typed string) (spelling string) {
	for _, feature := range s.Features() {
		if feature == typed || spelling == "" && strings.EqualFold(feature, typed) {
			spelling = feature
		}
	}
	return spelling
}

// ErrIncomplete marks the fault of a read that holds only a part of what Slurm printed.
var ErrIncomplete = errors.New("the saved output is incomplete")

// MaxSavedAge is the age from which saved output no longer tells of the present.
const MaxSavedAge = time.Hour

// OldestAt is when the older of the nodes and the jobs were read.
func (c *Contents) OldestAt() time.Time {
	if c.Queue != nil && !c.Queue.At.IsZero() && c.Queue.At.Before(c.NodesAt) {
		return c.Queue.At
	}
	return c.NodesAt
}

// Cluster is what is known of a cluster now: its last good snapshot, and why there is no newer one.
type Cluster struct {
	Name string
	// Snapshot is nil until a read has succeeded.
	Snapshot *Snapshot
	// Failure is why the latest read of nodes failed; it is nil when that read succeeded or none has finished.
	Failure      error
	FailingSince time.Time
}
