package command

import (
	"slices"
	"strings"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/slurmstate"
)

// The functions here each take one command's words out of a sentence that the table has matched.

func readHelp(s *sentence) Question {
	s.take(cHelp)
	var topic []string
	for t := s.takeFirst(func(*token) bool { return true }); t.used; t = s.takeFirst(func(*token) bool { return true }) {
		topic = append(topic, strings.ToLower(t.text))
	}
	return Help{Topic: strings.Join(topic, " ")}
}

func readFreeGPUs(s *sentence) Question {
	s.take(cFree, cIdle)
	s.tolerate(cWhere, cWhen, cNode, cUsing)
	var q FreeGPUs
	q.GPUType, q.Partition = s.typeAndPartition()
	return q
}

func readStrandedGPUs(s *sentence) Question {
	s.take(cStranded)
	s.tolerate(cWhy, cWhere, cWho)
	var q StrandedGPUs
	q.GPUType, q.Partition = s.typeAndPartition()
	return q
}

// typeAndPartition reads "gpus a100 short". In "gpus gpu", the second word is the partition.
func (s *sentence) typeAndPartition() (gpuType, partition string) {
	s.takeFirst(means(cGPU))
	gpuType = s.gpuType() // first, as many sites name a partition after its GPUs
	partition = s.takePartition()
	if partition == "" {
		partition = s.partitionLikeKeyword()
	}
	if partition == "" {
		partition = s.strangeName()
	}
	s.take(cGPU, cType)
	return gpuType, partition
}

// partitionLikeKeyword takes a partition whose name is also a command word, once the command has taken its own.
// "All jobs" is not about a partition called all.
func (s *sentence) partitionLikeKeyword() string {
	return s.takeFirst(func(t *token) bool { return t.concept != cAll && s.known.isPartition(t.text) }).text
}

func readFreeCPUs(s *sentence) Question {
	s.take(cFree, cIdle, cMemory)
	s.tolerate(cWhere, cNode)
	s.takeFirst(means(cCPU))
	q := FreeCPUs{Partition: s.takePartition()}
	if q.Partition == "" {
		q.Partition = s.partitionLikeKeyword()
	}
	if q.Partition == "" {
		q.Partition = s.strangeName()
	}
	return q
}

func readWhere(s *sentence) Question {
	s.take(cWhere, cMine, cRunning, cNode, cGPU, cCPU, cMemory, cUsing, cAllocated)
	return Where{s.jobID()}
}

func readWhy(s *sentence) Question {
	s.take(cWhy, cWhen, cStart, cMine, cNo, cPending, cRunning, cWait, cQueue, cEnd, cChange, cUsing)
	return Why{s.jobID()}
}

func readJob(s *sentence) Question {
	s.take(cMine, cRunning, cPending, cEnd, cWhen, cWhy, cWho, cUsing, cProblems, cFree)
	return Job{s.jobID()}
}

func readProcesses(s *sentence) Question {
	s.take(cProcesses, cMine, cRunning)
	return Processes{s.jobID()}
}

func readJobs(s *sentence) Question {
	q := Jobs{Account: s.labelled(cAccount), Partition: s.takePartition()}
	q.Mine, q.Waiting, q.Running = s.take(cMine), s.take(cPending), s.take(cRunning)
	queue := s.take(cQueue)
	if !s.take(cJob) && !queue && !q.Waiting && s.isBareUser() && s.take(cGPU, cCPU) { // "bob's gpus": his jobs show them
		q.Running = true
		s.take(cUsing)
	}
	s.take(cWho, cWhere)
	if q.Partition == "" {
		q.Partition = s.partitionLikeKeyword()
	}
	if s.saysFiller("last") || s.saysFiller("past") {
		s.fail(chat.Textf("I list only the jobs that are in the queue. `job ID` tells how one ended."))
	}
	if q.Account == "" {
		q.Account = s.name(func(name string) bool { return s.known.isAccount(name) && !s.known.isUser(name) })
	}
	if !q.Mine {
		// "queue bob" is a user's only if the queue shows that; otherwise the word names a partition.
		q.User = s.user(!queue)
	}
	if queue && q.Partition == "" {
		q.Partition = s.strangeName()
	}
	return q
}

func readNode(s *sentence) Question {
	s.take(cNode)
	s.tolerate(cWho, cUsing, cRunning, cJob, cFree, cIdle, cGPU, cCPU, cMemory, cWhy, cDown, cDrained, cUp, cProblems)
	return Node{Names: s.nodes(true)}
}

var nodeStates = []struct {
	word concept
	flag slurmstate.NodeFlag
}{
	{cIdle, slurmstate.NodeIdle}, {cMixed, slurmstate.NodeMixed}, {cAllocated, slurmstate.NodeAllocated},
	{cDown, slurmstate.NodeDown}, {cDrained, slurmstate.NodeDrain}, {cReserved, slurmstate.NodeReserved},
	{cCompleting, slurmstate.NodeCompleting}, {cPlanned, slurmstate.NodePlanned}, {cMaintenance, slurmstate.NodeMaintenance},
}

var jobColumns = map[concept]JobColumn{
	cJob: ColumnJobs, cUser: ColumnJobs, cGPU: ColumnGPUs, cName: ColumnName, cAccount: ColumnAccount,
	cStart: ColumnStart, cEnd: ColumnEnd, cElapsed: ColumnElapsed,
}

func readNodes(s *sentence) Question {
	var q Nodes
	q.Filter = s.labelledNodeFilter()
	// Columns are the run of such words that "with" begins.
	inColumns := false
	for i := range s.tokens {
		t := &s.tokens[i]
		column, isColumn := jobColumns[t.concept]
		if inColumns = !t.used && isColumn && (inColumns || t.after == "with"); inColumns {
			if t.used = true; !slices.Contains(q.Columns, column) {
				q.Columns = append(q.Columns, column)
			}
		}
	}
	if s.take(cJob) && len(q.Columns) == 0 {
		q.Columns = []JobColumn{ColumnJobs}
	}
	for _, state := range nodeStates {
		if s.take(state.word) {
			q.Filter.States = append(q.Filter.States, state.flag)
		}
	}
	if s.takeFirst(func(t *token) bool { return t.concept == cUsing && t.after == "in" }).used {
		q.Filter.States = append(q.Filter.States, slurmstate.NodeMixed, slurmstate.NodeAllocated)
	}
	if s.take(cFree) {
		q.Filter.States, q.Filter.InService = append(q.Filter.States, slurmstate.NodeIdle), true
	}
	q.Filter.Flagged, q.Details = s.take(cFlagged), s.take(cDetails, cMemory)
	s.bareNodeFilter(&q.Filter)
	return q
}

func readProblems(s *sentence) Question {
	q := Problems{Filter: s.labelledNodeFilter(), OutOfService: s.take(cDown, cDrained)}
	s.take(cProblems, cFlagged, cWhy, cWhere)
	s.bareNodeFilter(&q.Filter)
	return q
}

func (s *sentence) labelledNodeFilter() NodeFilter {
	f := NodeFilter{
		User: s.labelled(cUser), Group: s.labelled(cGroup), Account: s.labelled(cAccount), QOS: s.labelled(cQOS),
		Reservation: s.labelled(cReservation), Feature: s.labelled(cFeature),
	}
	_, below := s.pair(means(cBelow, cAtMost), ofKind(memoryToken))
	_, above := s.pair(means(cAbove, cAtLeast), ofKind(memoryToken))
	if f.MemoryBelow, f.MemoryAbove = below.memory, above.memory; below.used || above.used {
		s.take(cMemory, cFree)
	}
	for s.has(cJob) && s.hasJobID() {
		f.Jobs = append(f.Jobs, s.takeFirst(isJobID).job)
	}
	if len(f.Jobs) > 0 {
		s.takeFirst(means(cJob))
	}
	return f
}

func (s *sentence) bareNodeFilter(f *NodeFilter) {
	s.take(cNode, cUsing)
	f.Mine, f.Red, f.InService = s.take(cMine), s.take(cRed), s.take(cUp) || f.InService
	f.Names, f.GPUType = s.nodes(false), strings.ToLower(s.name(s.known.isGPUType))
	f.Partition = s.takePartition()
	if f.GPUs = s.take(cGPU) || f.GPUType != ""; f.Partition == "" {
		f.Partition = s.partitionLikeKeyword()
	}
	if f.Feature == "" {
		f.Feature = s.name(s.known.isFeature)
	}
	if f.Feature != "" {
		f.Feature, _ = s.known.feature(f.Feature)
	}
	if f.User == "" {
		f.User = s.user(false)
	}
	if s.hasName(modelName.MatchString) { // "without" is no node's name
		f.Names = append(f.Names, s.nodes(true)...)
	}
}

func readPartitions(s *sentence) Question {
	s.take(cPartition, cLimit)
	q := Partitions{Name: s.takePartition()}
	if q.Name == "" {
		q.Name = s.partitionLikeKeyword()
	}
	if q.Name == "" {
		q.Name = s.strangeName()
	}
	return q
}

func readReservations(s *sentence) Question {
	q := Reservations{MaintenanceOnly: s.take(cMaintenance)}
	s.take(cReservation, cReserved, cWhen, cPlanned)
	return q
}

func (s *sentence) grouping(allowed ...Grouping) Grouping {
	words := map[Grouping]concept{ByUser: cUser, ByAccount: cAccount, ByNode: cNode, ByType: cType}
	for _, by := range allowed {
		if s.take(words[by]) {
			return by
		}
	}
	return ByUser
}

func readTop(s *sentence) Question {
	s.take(cTop, cWho, cUsing)
	q := Top{By: s.grouping(ByUser, ByAccount)}
	if q.CPUs = !s.has(cGPU) && s.take(cCPU); q.CPUs {
		q.Partition = s.takePartition()
	} else {
		q.GPUType, q.Partition = s.typeAndPartition()
	}
	return q
}

func readUsage(s *sentence) Question {
	s.take(cUsage, cGPU, cCPU, cSummary)
	s.takeFirst(func(t *token) bool { return strings.EqualFold(t.text, "hours") })
	return Usage{Period: s.duration(7 * day), By: s.grouping(ByUser, ByAccount, ByNode, ByType)}
}

func readChart(s *sentence) Question {
	s.take(cChart, cUsage, cUsing, cAbove)
	q := Chart{Period: s.duration(day), CPUs: !s.take(cGPU) && s.take(cCPU)}
	if !q.CPUs {
		q.GPUType = s.gpuType()
	}
	return q
}

func readUnwatch(s *sentence) Question {
	s.take(cUnwatch, cChange, cWatch)
	switch mine := s.take(cMine); {
	case mine && !s.hasJobID() && s.take(cJob):
		return Unwatch{MyJobs: true}
	case s.take(cAll, cWatches):
		return Unwatch{All: true}
	case s.has(cJob) || s.find(func(t *token) bool { return isJobID(t) && t.job.Form != slurmstate.PlainID }) != nil:
		return Unwatch{Job: s.jobID()}
	}
	return Unwatch{Number: int64(s.takeFirst(isJobID).job.Number)}
}

// ruleName takes the one word that is left, whatever it is: a rule can be called "down".
func (s *sentence) ruleName() string {
	return s.takeFirst(func(t *token) bool { return t.kind != durationToken && t.concept != cAll && t.concept != cAlerts }).text
}

func readMute(s *sentence) Question {
	s.takeFirst(means(cMute))
	q := Mute{Rule: s.ruleName(), For: s.duration(time.Hour)}
	if q.Rule == "" {
		s.fail(chat.Textf("Which rule? `alerts` lists them."))
	}
	return q
}

func readUnmute(s *sentence) Question {
	s.takeFirst(means(cUnmute))
	defer s.take(cAlerts)
	return Unmute{Rule: s.ruleName()}
}

// alone reads a command that has no arguments.
func alone(q Question, words ...concept) func(*sentence) Question {
	return func(s *sentence) Question {
		s.take(words...)
		return q
	}
}
