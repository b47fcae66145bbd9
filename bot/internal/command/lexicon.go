package command

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// concept is what a command word means, however it was spelt.
type concept string

const (
	cAbove       concept = "above"
	cAccount     concept = "account"
	cAlerts      concept = "alerts"
	cAll         concept = "all"
	cAllocated   concept = "allocated"
	cAtLeast     concept = "at least"
	cAtMost      concept = "at most"
	cBack        concept = "back"
	cBelow       concept = "below"
	cCan         concept = "can"
	cChange      concept = "change"
	cChart       concept = "chart"
	cCluster     concept = "cluster"
	cCompleting  concept = "completing"
	cCPU         concept = "cpu"
	cDetails     concept = "details"
	cDown        concept = "down"
	cDrained     concept = "drained"
	cElapsed     concept = "elapsed"
	cEnd         concept = "end"
	cExclusive   concept = "exclusive"
	cFeature     concept = "feature"
	cFit         concept = "fit"
	cFlagged     concept = "flagged"
	cFree        concept = "free"
	cFull        concept = "full"
	cGPU         concept = "gpu"
	cGroup       concept = "group"
	cHelp        concept = "help"
	cIdle        concept = "idle"
	cIgnoring    concept = "ignoring"
	cJob         concept = "job"
	cLimit       concept = "limit"
	cMaintenance concept = "maintenance"
	cMemory      concept = "memory"
	cMine        concept = "mine"
	cMixed       concept = "mixed"
	cMute        concept = "mute"
	cName        concept = "name"
	cNo          concept = "no"
	cNode        concept = "node"
	cOneNode     concept = "one node"
	cPage        concept = "page"
	cPartition   concept = "partition"
	cPending     concept = "pending"
	cPlanned     concept = "planned"
	cProblems    concept = "problems"
	cProcesses   concept = "processes"
	cQOS         concept = "qos"
	cQueue       concept = "queue"
	cRed         concept = "red"
	cReservation concept = "reservation"
	cReserved    concept = "reserved"
	cRunning     concept = "running"
	cStart       concept = "start"
	cStatus      concept = "status"
	cStranded    concept = "stranded"
	cSubmit      concept = "submit"
	cSummary     concept = "summary"
	cTasks       concept = "tasks"
	cTop         concept = "top"
	cType        concept = "type"
	cUnlink      concept = "unlink"
	cUnmute      concept = "unmute"
	cUnreachable concept = "unreachable"
	cUnwatch     concept = "unwatch"
	cUp          concept = "up"
	cUsage       concept = "usage"
	cUser        concept = "user"
	cUsing       concept = "using"
	cWait        concept = "wait"
	cWatch       concept = "watch"
	cWatches     concept = "watches"
	cWhen        concept = "when"
	cWhere       concept = "where"
	cWho         concept = "who"
	cWhy         concept = "why"
	// filler carries no meaning of its own.
	filler concept = "filler"
)

// spellings gives each concept's words and phrases, between commas. Apostrophes are left out.
var spellings = map[concept]string{
	cAbove:       ">,above,over,more than,greater than,longer than,exceeds",
	cAccount:     "account,accounts,project,projects",
	cAlerts:      "alerts,rules",
	cAll:         "all,every,everything",
	cAllocated:   "allocated,alloc,busy",
	cAtLeast:     ">=,=>,at least",
	cAtMost:      "<=,=<,at most",
	cBack:        "back,changes,returns",
	cBelow:       "<,below,under,less than,fewer than",
	cCan:         "can,could,need,want,would,get,have",
	cChange:      "cancel,scancel,kill,stop,delete,remove,hold,release,requeue,suspend,resume,drain,undrain,reboot,restart,extend",
	cChart:       "chart,charts,graph,plot,trend",
	cCluster:     "cluster,clusters,slurm,scontrol",
	cCompleting:  "completing",
	cCPU:         "cpu,cpus,core,cores,processor,processors",
	cDetails:     "details,detail,detailed",
	cDown:        "down,offline,dead,broken,out of service,unavailable",
	cDrained:     "drained,draining,in drain",
	cElapsed:     "elapsed",
	cEnd:         "end,ends,ended,finish,finishes,finished,done,fail,fails,failed,complete,completes,completed,die,died,killed,cancelled,canceled",
	cExclusive:   "exclusive,exclusively,whole",
	cFeature:     "feature,features,constraint",
	cFit:         "fit,fits,room",
	cFlagged:     "flagged",
	cFree:        "free,available,avail,availability,unused,spare,left,vacant,empty,open,frees up,free up",
	cFull:        "in full,page all,full list",
	cGPU:         "gpu,gpus,card,cards,graphics cards",
	cGroup:       "group",
	cHelp:        "help,commands,hi,hello,hey,what can you do,how do i use",
	cIdle:        "idle",
	cIgnoring:    "ignoring,ignore,except",
	cJob:         "job,jobs,jobid",
	cLimit:       "limit,limits,time limit,walltime,max time,max walltime",
	cMaintenance: "maintenance,maint,downtime",
	cMemory:      "memory,mem,ram",
	cMine:        "my,mine,am i,do i have",
	cMixed:       "mixed,mix",
	cMute:        "mute,silence,snooze",
	cName:        "name,names",
	cNo:          "no,not,none,isnt,hasnt,wont,doesnt,didnt",
	cNode:        "node,nodes,host,hosts,machine,machines,server,servers,pestat",
	cOneNode:     "on one node,on a single node,on the same node,on 1 node",
	cPage:        "page",
	cPartition:   "partition,partitions,queues,sinfo",
	cPending:     "pending,waiting,queued,stuck",
	cPlanned:     "planned",
	cProblems:    "problems,problem,issues,wrong,unhealthy,health,trouble",
	cProcesses:   "processes,process,procs,ps,psjob",
	cQOS:         "qos",
	cQueue:       "queue,squeue",
	cRed:         "red,serious",
	cReservation: "reservation,reservations,resv",
	cReserved:    "reserved",
	cRunning:     "running,run,runs,active,ran",
	cStart:       "start,starts,started,starting,eta,begin",
	cStatus:      "status,state,overview,how busy",
	cStranded:    "stranded",
	cSubmit:      "submit,sbatch,srun,salloc,launch",
	cSummary:     "summary,report,digest",
	cTasks:       "task,tasks",
	cTop:         "top,hogs,hogging,most,biggest",
	cType:        "type,types,model",
	cUnlink:      "forget me,unlink",
	cUnmute:      "unmute",
	cUnreachable: "unreachable,slurm down,slurm is down",
	cUnwatch:     "unwatch,stop watching",
	cUp:          "up,in service,online",
	cUsage:       "usage",
	cUser:        "user,users,owner,person,people",
	cUsing:       "using,use,uses,used,holding,holds,has",
	cWait:        "longest wait,wait,waits",
	cWatch: "watch,notify,ping me,notify me,alert me,tell me when,let me know,message me,dm me,wake me," +
		"keep an eye on",
	cWatches: "watches,watching",
	cWhen:    "when,whenever,how long",
	cWhere:   "where,wheres,placement,layout,which node,which nodes is,what node,what nodes is",
	cWho:     "who,whos,whose",
	cWhy:     "why,whys,reason,explain",
	filler: "a,an,the,is,are,was,be,been,being,there,any,some,please,pls,thanks,thank you,me,us,we,i,you,it,its,this,that," +
		"what,whats,which,how,hows,many,much,do,does,did,doing,will,now,right now,currently,current,at the moment,still,yet," +
		"show,list,tell,give,check,see,display,find,look,looking,info,information,about,happened,happening," +
		"going,of,for,with,and,to,in,on,at,by,from,per,each,total,if,once,goes,go,gets,become,becomes,comes,got,just," +
		"last,past,next,within,ahead,upcoming,coming,scheduled,time,number,id,anything,something,here,x,like",
}

// longestPhrase is the most words in any spelling.
const longestPhrase = 4

var concepts, commandWords = indexSpellings()

func indexSpellings() (map[string]concept, []string) {
	index := map[string]concept{}
	for meaning, list := range spellings {
		for spelling := range strings.SplitSeq(list, ",") {
			index[spelling] = meaning
		}
	}
	// Short fillers are one letter away from too much.
	words := slices.DeleteFunc(slices.Sorted(maps.Keys(index)), func(word string) bool {
		return len(word) < 3 || strings.Contains(word, " ") || index[word] == filler && len(word) < 5
	})
	// A typo is likelier of the word that names a concept than of its other spellings, and likelier drops a letter than adds one.
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Or(rank(index, a)-rank(index, b), len(b)-len(a)) })
	return index, words
}

func rank(index map[string]concept, word string) int {
	switch {
	case strings.HasPrefix(word, string(index[word])):
		return 0
	case index[word] == filler:
		return 2
	}
	return 1
}

// corrected returns the concept of the command word that word is a typo of.
func corrected(word string) (concept, bool) {
	if len(word) < 3 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return "", false
	}
	at := slices.IndexFunc(commandWords, func(known string) bool { return oneTypoApart(word, known) })
	if at < 0 {
		return "", false
	}
	return concepts[commandWords[at]], true
}

// oneTypoApart reports whether one letter is wrong, missing or extra, or two neighbours are swapped.
func oneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return swapped || a[1:] == b[1:] || a[1:] == b || a == b[1:]
}
