//go:build slurm

package judge

import (
	"fmt"
	"slices"
	"strings"
)

var people = []string{"alice", "bob", "carol"}

// site is a cluster with accounting, under a random policy.
type site struct {
	*cluster
	// accounts are those that have users, and qos those that jobs can name. Each policy has names of its own, so that
	// it inherits no limit and no use.
	accounts, qos []string
	// script is how the policy was made, for whoever has to explain a wrong verdict.
	script       []string
	reservations []string
}

// limitSettings draws what cannot change while the cluster runs. Every other cluster enforces "safe".
func (d dice) limitSettings(safe bool) []string {
	lines := []string{
		"SchedulerParameters=bf_interval=1,sched_interval=1,batch_sched_delay=0",
		"PriorityType=priority/multifactor",
		"Licenses=matlab:6",
		"PartitionName=billed Nodes=junogpu002,share01,hop[01-02] MaxTime=1-0 DefaultTime=90 DefCpuPerGPU=3 " +
			"TRESBillingWeights=CPU=" + pick(d, "1.0", "0.5") + ",Mem=0.25G,GRES/gpu=" + pick(d, "2", "4.5"),
	}
	if d.chance(40) {
		lines = append(lines, "PriorityFlags=MAX_TRES")
	}
	edits := "s|^AccountingStorageTRES=.*|&,gres/gpu:h100,gres/gpu:v100,license/matlab|"
	if safe {
		edits += "\ns/^AccountingStorageEnforce=.*/&,safe/"
	}
	return []string{"SLURM_LAB_ACCOUNTING=1", "SLURM_LAB_EXTRA_CONF=" + strings.Join(lines, "\n"), "SLURM_LAB_EDIT_CONF=" + edits}
}

func (s *site) do(program string, args ...string) {
	s.script = append(s.script, program+" "+strings.Join(args, " "))
	if program == "sacctmgr" {
		args = append([]string{"-i"}, args...)
	}
	s.root(program, args...)
}

// buildPolicy empties the cluster, and draws accounts, QOS, limits, reservations and running jobs.
func (s *site) buildPolicy(number int) {
	s.empty()
	name := func(what string) string { return fmt.Sprint(what, number) }
	old := s.accounts
	top, lab, other, ofPartition := name("top"), name("lab"), name("other"), name("part")
	s.accounts, s.qos, s.script = []string{lab, other}, []string{name("usual"), name("extra"), name("rare")}, nil
	for _, qos := range append([]string{ofPartition}, s.qos...) {
		s.do("sacctmgr", slices.Concat([]string{"add", "qos", qos}, s.drawLimits(qosLimits, s.between(0, 3)), s.drawFlags())...)
	}
	for _, account := range [][2]string{{top, "root"}, {lab, top}, {other, pick(s.dice, top, "root")}} {
		allowed := s.qos[:s.between(2, 3)]
		s.do("sacctmgr", slices.Concat([]string{"add", "account", account[0], "Parent=" + account[1], "QOS=" + strings.Join(allowed, ","),
			"DefaultQOS=" + pick(s.dice, s.qos[0], s.qos[0], s.qos[1])}, s.drawLimits(associationLimits, s.between(0, 2)))...)
	}
	for _, user := range people {
		own := pick(s.dice, []string{lab}, []string{lab, other}, []string{lab, other}, []string{other, lab})
		s.do("sacctmgr", append([]string{"add", "user", user, "Account=" + strings.Join(own, ",")}, s.drawLimits(associationLimits, s.between(-1, 1))...)...)
		if s.chance(20) {
			s.do("sacctmgr", append([]string{"add", "user", user, "Account=" + own[0], "Partition=gpu"}, s.drawLimits(associationLimits, 1)...)...)
		}
		s.do("sacctmgr", "modify", "user", user, "set", "DefaultAccount="+own[0])
	}
	if len(old) == 0 {
		old = []string{"physics", "biology"}
	}
	// The database may not have heard yet that the last policy's jobs have ended.
	s.await("the old accounts to go", func() bool {
		_, err := s.Try("root", "sacctmgr", "-i", "delete", "user", "where", "Account="+strings.Join(old, ","))
		return err == nil
	})
	for _, partition := range s.partitions {
		s.do("scontrol", "update", "PartitionName="+partition, "QoS="+pick(s.dice, "", "", ofPartition),
			"AllowAccounts="+pick(s.dice, "ALL", "ALL", "ALL", "ALL", "ALL", "ALL", top, other),
			"DenyAccounts="+pick(s.dice, "", "", "", "", "", "", "", "", "", "", lab, top),
			"DenyQos="+pick(s.dice, "", "", "", "", "", "", "", "", "", "", "", s.qos[0]),
			"AllowQos="+pick(s.dice, "ALL", "ALL", "ALL", "ALL", "ALL", "ALL", "ALL", s.qos[1]+","+s.qos[2]))
	}
	s.drawReservations(top)
	s.drawJobs()
}

// A limit's value is drawn by one of these.
type limitDraw func(d dice) string

func count(name string, low, high int) limitDraw {
	return func(d dice) string { return fmt.Sprint(name, "=", d.between(low, high)) }
}

// amount draws a limit on one TRES, as so many times what a middling job has.
func amount(name string, times int) limitDraw {
	return func(d dice) string {
		tres := pick(d, "cpu", "cpu", "cpu", "mem", "node", "billing", "gres/gpu", "gres/gpu", "gres/gpu", "gres/gpu:h100", "gres/gpu:v100", "license/matlab")
		middling := map[string]int{"cpu": 8, "mem": 12000, "billing": 12}[tres]
		if middling == 0 {
			middling = 2
		}
		return fmt.Sprintf("%s=%s=%d", name, tres, d.between(middling*times/2, middling*times*3/2))
	}
}

var (
	associationLimits = []limitDraw{
		count("GrpJobs", 1, 5), count("GrpSubmitJobs", 3, 9), count("MaxJobs", 1, 3), count("MaxSubmitJobs", 2, 5), count("MaxWall", 50, 400),
		amount("GrpTRES", 2), amount("GrpTRES", 2), amount("GrpTRES", 3), amount("MaxTRESPerJob", 1), amount("MaxTRESPerNode", 1),
		amount("GrpTRESRunMins", 400), amount("GrpTRESMins", 400), amount("MaxTRESMinsPerJob", 150),
		func(d dice) string { return pick(d, "GrpTRESMins=gres/gpu=0", "GrpWall=600") },
	}
	qosLimits = []limitDraw{
		count("GrpJobs", 1, 5), count("GrpSubmitJobs", 3, 9), count("MaxJobsPerUser", 1, 3), count("MaxJobsPerAccount", 1, 4),
		count("MaxSubmitJobsPerUser", 2, 5), count("MaxSubmitJobsPerAccount", 3, 7), count("MaxWall", 50, 400), count("MaxWall", 50, 2000),
		amount("GrpTRES", 3), amount("MaxTRESPerUser", 1), amount("MaxTRESPerUser", 2), amount("MaxTRESPerUser", 2), amount("MaxTRESPerAccount", 2),
		amount("MaxTRESPerJob", 1), amount("MaxTRESPerNode", 1), amount("GrpTRESRunMins", 400), amount("GrpTRESMins", 400),
		amount("MaxTRESMinsPerJob", 150),
		func(d dice) string { return pick(d, "MinTRESPerJob=gres/gpu=1", "MinTRESPerJob=cpu=4", "GrpWall=600") },
	}
)

func (s *site) drawLimits(kinds []limitDraw, number int) (limits []string) {
	for range number {
		limit := pick(s.dice, kinds...)(s.dice)
		name, _, _ := strings.Cut(limit, "=")
		if !slices.ContainsFunc(limits, func(other string) bool { return strings.HasPrefix(other, name+"=") }) {
			limits = append(limits, limit)
		}
	}
	return limits
}

func (s *site) drawFlags() []string {
	var flags, options spelling
	flags.add(s.chance(30), "DenyOnLimit")
	flags.add(s.chance(25), "OverPartQOS")
	flags.add(s.chance(15), "PartitionTimeLimit")
	flags.add(s.chance(25), "UsageFactorSafe")
	options.add(len(flags) > 0, "Flags=%s", strings.Join(flags, ","))
	options.add(s.chance(25), "UsageFactor=%s", pick(s.dice, "0", "0.5", "2"))
	options.add(s.chance(15), "LimitFactor=%s", pick(s.dice, "0.5", "2"))
	return options
}

func (s *site) drawReservations(account string) {
	s.reservations = nil
	for _, node := range []string{"hop03", "c-0-04"} {
		if s.chance(60) {
			spec := spelling{"create", "reservation", "ReservationName=for-" + node, "Nodes=" + node, "Duration=3000",
				"StartTime=" + pick(s.dice, "now", "now", "now", "now+200minutes"),
				pick(s.dice, "Users=alice,bob", "Users=-carol", "Accounts="+account, "Accounts="+s.accounts[0])}
			spec.add(s.chance(25), "CoreCnt=8")
			spec.add(s.chance(25), "Flags=MAGNETIC")
			s.do("scontrol", spec...)
			s.reservations = append(s.reservations, "for-"+node)
		}
	}
}

// drawJobs leaves some running, and holds those that Slurm does not start, so that they only count as submitted.
func (s *site) drawJobs() {
	for range s.between(4, 9) {
		r := s.drawLimited(true)
		r.minutes, r.array = pick(s.dice, 40, 100, 220), 0
		s.offer(pick(s.dice, people...), append(r.options(), "--partition="+r.anyPartition())...)
	}
	s.awaitScheduler(func() bool { return s.root("squeue", "-h", "-t", "PD") == "" })
	if waiting := strings.Fields(s.root("squeue", "-h", "-t", "PD", "-o", "%i")); len(waiting) > 0 {
		_, _ = s.Try("root", "scontrol", "hold", strings.Join(waiting, ",")) // one may have started meanwhile
	}
}

// drawLimited draws a request that the hardware can mostly take, so that the verdict turns on the limits.
func (s *site) drawLimited(modest bool) request {
	upTo := func(low, high int) int {
		if modest {
			return s.between(1, low)
		}
		return s.between(1, high)
	}
	r := request{partition: pick(s.dice, "cpu", "gpu", "gpu", "gpu", "billed", "billed", "short"), pasted: s.chance(50)}
	if r.partition != "cpu" && s.chance(85) {
		r.gpus, r.gpuType = upTo(2, 4), pick(s.dice, "", "v100", "v100", "h100", "h100", "a100")
		if r.partition == "short" && r.gpuType == "h100" {
			r.gpuType = "t4"
		}
	}
	if s.chance(70) {
		r.cpus = upTo(6, 16)
	}
	if s.chance(30) {
		r.memory = 1000 * upTo(8, 30)
	}
	if s.chance(80) {
		r.minutes = pick(s.dice, 5, 20, 55, 55, 10*upTo(12, 60))
	}
	switch shape := s.IntN(100); {
	case shape < 10:
		r.nodes = 2
	case shape < 16:
		r.tasks, r.cpus, r.gpus, r.pasted = 1+upTo(8, 30), pick(s.dice, 0, 2), 0, true
	case shape < 21 && r.gpus > 0:
		r.totalGPUs, r.gpus, r.pasted = r.gpus+1, 0, true
	case shape < 27:
		r.exclusive = true
	case shape < 30:
		r.memory, r.allMemory, r.pasted = 0, true, true
	case shape < 35:
		r.array, r.pasted = s.between(2, 4), true
	case shape < 45 && len(s.reservations) > 0:
		r.reservation, r.partition, r.gpuType = pick(s.dice, s.reservations...), "gpu", pick(s.dice, "", "h100")
		if r.reservation == "for-c-0-04" {
			r.partition, r.gpus = "cpu", 0
		}
	case shape >= 85:
		r.partition = ""
	}
	if s.chance(30) {
		r.account = pick(s.dice, s.accounts...)
	}
	if s.chance(35) {
		r.qos = pick(s.dice, s.qos...)
	}
	if s.chance(15) {
		r.licenses = upTo(3, 7)
	}
	return r
}

func (r request) anyPartition() string {
	switch {
	case r.partition != "":
		return r.partition
	case r.gpus > 0:
		return "gpu"
	}
	return "cpu"
}
