package access

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"slurmbot/bot/internal/facts"
	"slurmbot/slurmstate"
)

// Redact returns the facts without what the audience may not see. Every answer, alert and summary that can name
// a person or a job is built from what it returns.
func (v Viewer) Redact(given facts.Facts) facts.Facts {
	given.Clusters = slices.Clone(given.Clusters)
	for i := range given.Clusters {
		c := &given.Clusters[i]
		done := c.Redacted && c.Login == v.Logins[c.Name]
		c.Login, c.Redacted = v.Logins[c.Name], c.Redacted || !v.Open[c.Name]
		if c.Redacted && !done {
			redactCluster(c)
		}
	}
	if given.Usage != nil {
		given.Usage = v.redactUsage(*given.Usage)
	}
	return given
}

// Names returns the clusters whose names may give meaning to the audience's words. Where jobs are private, they have
// none, as whether "bob" is understood would tell that bob has jobs.
func (v Viewer) Names(clusters []slurmstate.Cluster) []slurmstate.Cluster {
	clusters = slices.Clone(clusters)
	for i, c := range clusters {
		if c.Snapshot != nil && !v.Open[c.Name] {
			clusters[i].Snapshot = c.Snapshot.WithQueue(slurmstate.NewQueue(slurmstate.QueueContents{}))
		}
	}
	return clusters
}

func redactCluster(c *facts.Cluster) {
	r := redactor{login: c.Login, reservations: map[string]string{}}
	// Another's job must look like no job: an answer about it would confirm its id.
	others := func(job slurmstate.Job) bool { return !r.isOwn(job.User) }
	c.Lookup.Jobs = slices.DeleteFunc(slices.Clone(c.Lookup.Jobs), others)
	c.Lookup.Runs = slices.DeleteFunc(slices.Clone(c.Lookup.Runs), others)
	if len(c.Lookup.Jobs) == 0 {
		// Whether Slurm had to be asked, and so when it answered or that it failed, would tell the two apart as well.
		c.Lookup, c.Processes = facts.Lookup{}, nil
	}
	if c.Snapshot == nil {
		return
	}
	contents := c.Snapshot.Contents
	contents.Reservations = redactEach(contents.Reservations, r.reservation)
	contents.Nodes = redactEach(contents.Nodes, r.node)
	contents.Skipped = redactEach(contents.Skipped, withholdDetail)
	queue := contents.Queue.QueueContents
	queue.Jobs, queue.Skipped = redactEach(queue.Jobs, r.job), redactEach(queue.Skipped, withholdDetail)
	contents.Queue = slurmstate.NewQueue(queue)
	c.Snapshot = slurmstate.NewSnapshot(contents)
}

func redactEach[T any](items []T, redact func(*T)) []T {
	items = slices.Clone(items)
	for i := range items {
		redact(&items[i])
	}
	return items
}

// withholdDetail keeps a node's name, which is public and lets a rule doubt that node alone.
func withholdDetail(skip *slurmstate.Skip) {
	if skip.Why = "the details are private"; skip.Kind != slurmstate.SkippedNode {
		skip.Name = ""
	}
}

// redactor removes everyone but one login from one cluster.
type redactor struct {
	login string
	// reservations maps the names that were replaced, so that jobs still refer to theirs.
	reservations map[string]string
}

func (r redactor) isOwn(login string) bool { return login != "" && login == r.login }

func (r redactor) name(login *string) {
	if *login != "" && !r.isOwn(strings.TrimPrefix(*login, "-")) {
		*login = facts.Withheld
	}
}

// jobInReason matches what Slurm itself adds to a drain reason, as in "Kill task failed (JobId=61 StepId=0)".
var jobInReason = regexp.MustCompile(` ?\(?JobId=\d[^)]*\)?`)

func (r redactor) node(node *slurmstate.Node) {
	r.name(&node.Owner)
	node.ReasonBy, node.Reason = "", jobInReason.ReplaceAllString(node.Reason, "")
}

func (r redactor) reservation(res *slurmstate.Reservation) {
	// Unless told otherwise, Slurm names a reservation after its first user or account.
	if slices.ContainsFunc(slices.Concat(res.Users, res.Accounts, res.Groups), func(holder string) bool {
		return !r.isOwn(holder) && strings.Contains(strings.ToLower(res.Name), strings.ToLower(strings.TrimPrefix(holder, "-")))
	}) {
		r.reservations[res.Name] = "private-" + strconv.Itoa(len(r.reservations)+1)
		res.Name = r.reservations[res.Name]
	}
	res.Users = slices.Compact(redactEach(res.Users, r.name))
	res.Accounts = slices.Compact(redactEach(res.Accounts, r.name))
	res.Groups = slices.Compact(redactEach(res.Groups, r.name))
}

// job keeps of another's job only what it takes of the cluster. Any field that is not named here is withheld.
func (r redactor) job(job *slurmstate.Job) {
	job.Reservation = cmp.Or(r.reservations[job.Reservation], job.Reservation)
	if r.isOwn(job.User) {
		return
	}
	// A reason that is a sentence can name a uid, a group or a reservation. That about maintenance says more than its code.
	reason := job.Reason
	if read := slurmstate.ReadReason(reason); read.Class != slurmstate.WaitsForMaintenance {
		reason, _, _ = strings.Cut(read.Code, " ")
	}
	*job = slurmstate.Job{
		Tasks: job.Tasks, QOS: job.QOS, Partition: job.Partition, Reservation: job.Reservation,
		State: job.State, CleaningUp: job.CleaningUp, Reason: reason, Priority: job.Priority,
		Submitted: job.Submitted, Eligible: job.Eligible, Started: job.Started, Ends: job.Ends,
		SuspendedAt: job.SuspendedAt, RanBefore: job.RanBefore, TimeLimit: job.TimeLimit,
		Size: job.Size, NodeList: job.NodeList, PlannedNodes: job.PlannedNodes, Shares: job.Shares,
	}
}

// redactUsage merges the rows of other people, and of all accounts, into one for each private cluster.
func (v Viewer) redactUsage(usage facts.Usage) *facts.Usage {
	if usage.By != facts.ByUser && usage.By != facts.ByAccount {
		return &usage
	}
	var rows []facts.UsageRow
	merged := map[string]int{}
	for _, row := range usage.Rows {
		if v.Open[row.Cluster] || usage.By == facts.ByUser && v.Sees(row.Cluster, row.Name) {
			rows = append(rows, row)
			continue
		}
		at, found := merged[row.Cluster]
		if !found {
			at, merged[row.Cluster] = len(rows), len(rows)
			rows = append(rows, facts.UsageRow{Cluster: row.Cluster, Name: facts.Withheld})
		}
		rows[at].CPUHours += row.CPUHours
		rows[at].GPUHours += row.GPUHours
	}
	usage.Rows = rows
	return &usage
}
