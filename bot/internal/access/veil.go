package access

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// veiled is what is taken out of a snapshot.
const veiled = facts.HiddenJobs | facts.HiddenReservations | facts.HiddenNodes | facts.HiddenPartitions

// needsVeil also holds where only limits are hidden, as every veil takes out the Policy. The snapshot may be nil.
func needsVeil(snapshot *slurmstate.Snapshot, hidden facts.Hidden) bool {
	return snapshot != nil && (hidden.Any(veiled) || hidden.Any(facts.HiddenLimits) && snapshot.Policy != nil)
}

// veil is what to take out of a snapshot. It names no viewer, so that all who see alike share one copy.
type veil struct {
	hidden facts.Hidden
	// renamed gives the stand-ins of the reservations whose names are withheld.
	renamed map[string]string
}

func newVeil(read *slurmstate.Snapshot, hidden facts.Hidden, owner string) veil {
	v := veil{hidden: hidden & veiled, renamed: map[string]string{}}
	var person slurmstate.Person
	if owner != "" && len(read.Reservations) > 0 {
		person = read.Queue.Person(owner)
	}
	for i := range read.Reservations {
		r := &read.Reservations[i]
		closed := hidden.Any(facts.HiddenReservations) && !r.Admits(owner, person)
		telling := hidden.Any(facts.HiddenJobs) && namesAnother(r, owner) && !slices.Contains(person.Reservations, r.Name)
		if closed || telling {
			v.renamed[r.Name] = "private-" + strconv.Itoa(len(v.renamed)+1)
		}
	}
	return v
}

// namesAnother holds for the name that Slurm gives unless told otherwise, which is made from the first user or account.
func namesAnother(r *slurmstate.Reservation, owner string) bool {
	name := strings.ToLower(r.Name)
	return slices.ContainsFunc(slices.Concat(r.Users, r.Accounts, r.Groups), func(holder string) bool {
		return holder != owner && strings.Contains(name, strings.ToLower(strings.TrimPrefix(holder, "-")))
	})
}

// over returns the snapshot behind the veil. The jobs are copied once for each read of them, and the nodes once for each poll.
func (v veil) over(snapshot *slurmstate.Snapshot) *slurmstate.Snapshot {
	plain := snapshot.Variant(fmt.Sprint(v.hidden), v.overHardwareAndJobs)
	if len(v.renamed) == 0 {
		return plain
	}
	return snapshot.Variant(fmt.Sprintf("%d %q", v.hidden, v.renamed), func(*slurmstate.Snapshot) *slurmstate.Snapshot {
		renamed := plain.WithQueue(plain.Queue)
		renamed.Reservations = redactEach(plain.Reservations, func(r *slurmstate.Reservation) {
			if standIn, withheld := v.renamed[r.Name]; withheld {
				r.Name, r.Users, r.Accounts, r.Groups = standIn, nil, nil, nil
			}
		})
		return renamed
	})
}

func (v veil) overHardwareAndJobs(read *slurmstate.Snapshot) *slurmstate.Snapshot {
	contents := read.Contents
	if contents.Policy = nil; v.hidden != 0 {
		contents.Skipped = redactEach(contents.Skipped, v.withholdDetail)
	}
	if v.hidden.Any(facts.HiddenPartitions) {
		contents.Partitions, contents.HasPartitions = nil, false
	}
	if v.hidden.Any(facts.HiddenNodes) {
		contents.Nodes, contents.HasNodes = nil, false
	}
	if v.hidden.Any(facts.HiddenJobs) {
		contents.Nodes = redactEach(contents.Nodes, maskNode)
		contents.Reservations = redactEach(contents.Reservations, maskHolders)
		contents.Queue = contents.Queue.Masked(maskQueue)
		contents.GPUUse = maskGPUUse(contents.GPUUse)
	}
	return slurmstate.NewSnapshot(contents)
}

// renameIn keeps a job that was looked up referring to its reservation.
func (v veil) renameIn(job *slurmstate.Job) {
	job.Reservation = cmp.Or(v.renamed[job.Reservation], job.Reservation)
}

const privateDetail = "the details are private"

// withholdDetail keeps a node's name where that is public, which lets a rule doubt that node alone.
func (v veil) withholdDetail(skip *slurmstate.Skip) {
	if skip.Kind != slurmstate.SkippedAny { // that is about a file or a reply, and quotes no record
		skip.Why = privateDetail
	}
	if skip.Kind != slurmstate.SkippedNode || v.hidden.Any(facts.HiddenNodes) {
		skip.Name = ""
	}
}

// jobInReason matches what Slurm itself adds to a drain reason, as in "Kill task failed (JobId=61 StepId=0)".
var jobInReason = regexp.MustCompile(` ?\(?JobId=\d[^)]*\)?`)

func maskNode(node *slurmstate.Node) {
	if node.Owner != "" {
		node.Owner = facts.Withheld
	}
	if node.ReasonBy = ""; node.Reason != "" {
		node.Reason = jobInReason.ReplaceAllString(node.Reason, "")
	}
}

// maskGPUUse has little to take out, as a GPU's use is found only by its job's number and user, which maskJob withholds.
func maskGPUUse(use *slurmstate.GPUUse) *slurmstate.GPUUse {
	if use == nil {
		return nil
	}
	masked := *use
	masked.Exporters = redactEach(use.Exporters, func(m *slurmstate.ExporterMatch) { m.Stranger = "" })
	return &masked
}

func maskHolders(r *slurmstate.Reservation) { r.Users, r.Accounts, r.Groups = nil, nil, nil }

func maskQueue(queue *slurmstate.QueueContents) {
	queue.Skipped = redactEach(queue.Skipped, veil{}.withholdDetail)
	for i := range queue.Jobs {
		maskJob(&queue.Jobs[i])
	}
}

// maskJob keeps of a job only what it takes of the cluster. Any field that is not named here is withheld.
func maskJob(job *slurmstate.Job) {
	// A reason that is a sentence can name a uid, a group or a reservation. That about maintenance says more than its code.
	reason := job.Reason
	if read := slurmstate.ReadReason(reason); read.Class != slurmstate.WaitsForMaintenance {
		reason, _, _ = strings.Cut(read.Code, " ")
	}
	if job.Reservation != "" {
		job.Reservation = facts.Withheld
	}
	*job = slurmstate.Job{
		Tasks: job.Tasks, QOS: job.QOS, Partition: job.Partition, Reservation: job.Reservation,
		State: job.State, CleaningUp: job.CleaningUp, Reason: reason, Priority: job.Priority,
		Submitted: job.Submitted, Eligible: job.Eligible, Started: job.Started, Ends: job.Ends,
		SuspendedAt: job.SuspendedAt, RanBefore: job.RanBefore, TimeLimit: job.TimeLimit,
		Size: job.Size, NodeList: job.NodeList, PlannedNodes: job.PlannedNodes, Shares: job.Shares, Oversubscribes: job.Oversubscribes,
		Licenses: job.Licenses,
	}
}
