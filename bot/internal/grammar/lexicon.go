package grammar

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Concept is what a command word means, however it was spelt.
type Concept string

// The concepts that several questions share. A question's own words come with it.
const (
	Above       Concept = "above"
	Account     Concept = "account"
	Alerts      Concept = "alerts"
	All         Concept = "all"
	Allocated   Concept = "allocated"
	AtLeast     Concept = "at least"
	AtMost      Concept = "at most"
	Back        Concept = "back"
	Below       Concept = "below"
	Can         Concept = "can"
	Change      Concept = "change"
	Cluster     Concept = "cluster"
	Completing  Concept = "completing"
	CPU         Concept = "cpu"
	Details     Concept = "details"
	Down        Concept = "down"
	Drained     Concept = "drained"
	Elapsed     Concept = "elapsed"
	End         Concept = "end"
	Exclusive   Concept = "exclusive"
	Feature     Concept = "feature"
	Fit         Concept = "fit"
	Flagged     Concept = "flagged"
	Free        Concept = "free"
	Full        Concept = "full"
	GPU         Concept = "gpu"
	Group       Concept = "group"
	Help        Concept = "help"
	Idle        Concept = "idle"
	Job         Concept = "job"
	Limit       Concept = "limit"
	Maintenance Concept = "maintenance"
	Memory      Concept = "memory"
	Mine        Concept = "mine"
	Mixed       Concept = "mixed"
	Name        Concept = "name"
	No          Concept = "no"
	Node        Concept = "node"
	OneNode     Concept = "one node"
	Page        Concept = "page"
	Partition   Concept = "partition"
	Pending     Concept = "pending"
	Planned     Concept = "planned"
	Problems    Concept = "problems"
	QOS         Concept = "qos"
	Queue       Concept = "queue"
	Red         Concept = "red"
	Reservation Concept = "reservation"
	Reserved    Concept = "reserved"
	Running     Concept = "running"
	Start       Concept = "start"
	Status      Concept = "status"
	Stranded    Concept = "stranded"
	Submit      Concept = "submit"
	Summary     Concept = "summary"
	Tasks       Concept = "tasks"
	Top         Concept = "top"
	Type        Concept = "type"
	Unreachable Concept = "unreachable"
	Up          Concept = "up"
	Usage       Concept = "usage"
	User        Concept = "user"
	Using       Concept = "using"
	Wait        Concept = "wait"
	Watch       Concept = "watch"
	Watches     Concept = "watches"
	When        Concept = "when"
	Where       Concept = "where"
	Who         Concept = "who"
	Why         Concept = "why"
	// Ignoring is followed by phrases.
	Ignoring Concept = "ignoring"
	// filler carries no meaning of its own.
	filler Concept = "filler"
)

// Words gives each concept's words and phrases, between commas, in lower case and without apostrophes.
type Words map[Concept]string

var shared = Words{
	Above:       ">,above,over,more than,greater than,longer than,exceeds",
	Account:     "account,accounts,project,projects",
	Alerts:      "alerts,rules",
	All:         "all,every,everything",
	Allocated:   "allocated,alloc,busy",
	AtLeast:     ">=,=>,at least,no fewer than,no less than",
	AtMost:      "<=,=<,at most,no more than,not more than",
	Back:        "back,changes,returns",
	Below:       "<,below,under,less than,fewer than",
	Can:         "can,could,need,want,would,get,have",
	Change:      "cancel,scancel,kill,stop,delete,remove,hold,release,requeue,suspend,resume,drain,undrain,reboot,restart,extend",
	Cluster:     "cluster,clusters,slurm,scontrol",
	Completing:  "completing",
	CPU:         "cpu,cpus,core,cores,processor,processors",
	Details:     "details,detail,detailed",
	Down:        "down,offline,dead,broken,out of service,unavailable",
	Drained:     "drained,draining,in drain",
	Elapsed:     "elapsed",
	End:         "end,ends,ended,finish,finishes,finished,done,fail,fails,failed,complete,completes,completed,die,died,killed,cancelled,canceled",
	Exclusive:   "exclusive,exclusively,whole",
	Feature:     "feature,features,constraint",
	Fit:         "fit,fits,room",
	Flagged:     "flagged",
	Free:        "free,available,avail,availability,unused,spare,left,vacant,empty,open,frees up,free up",
	Full:        "in full,page all,full list",
	GPU:         "gpu,gpus,card,cards,graphics cards",
	Group:       "group",
	Help:        "help,commands,hi,hello,hey,what can you do,how do i use",
	Idle:        "idle",
	Ignoring:    "ignoring,ignore,except",
	Job:         "job,jobs,jobid",
	Limit:       "limit,limits,time limit,walltime,max time,max walltime",
	Maintenance: "maintenance,maint,downtime",
	Memory:      "memory,mem,ram",
	Mine:        "my,mine,am i,do i have",
	Mixed:       "mixed,mix",
	Name:        "name,names",
	No:          "no,not,none,isnt,hasnt,wont,doesnt,didnt",
	Node:        "node,nodes,host,hosts,machine,machines,server,servers,pestat",
	OneNode:     "on one node,on a single node,on the same node,on 1 node",
	Page:        "page",
	Partition:   "partition,partitions,queues,sinfo",
	Pending:     "pending,waiting,queued,stuck",
	Planned:     "planned",
	Problems:    "problems,problem,issues,wrong,unhealthy,health,trouble",
	QOS:         "qos",
	Queue:       "queue,squeue",
	Red:         "red,serious",
	Reservation: "reservation,reservations,resv",
	Reserved:    "reserved",
	Running:     "running,run,runs,active,ran",
	Start:       "start,starts,started,starting,eta,begin",
	Status:      "status,state,overview,how busy",
	Stranded:    "stranded",
	Submit:      "submit,sbatch,srun,salloc,launch",
	Summary:     "summary,report,digest",
	Tasks:       "task,tasks",
	Top:         "top,hogs,hogging,most,biggest",
	Type:        "type,types,model",
	Unreachable: "unreachable,slurm down,slurm is down,slurmctld down,slurmctld is down",
	Up:          "up,in service,online",
	Usage:       "usage",
	User:        "user,users,owner,person,people",
	Using:       "using,use,uses,used,holding,holds,has",
	Wait:        "longest wait,wait,waits,has waited",
	Watch: "watch,notify,ping me,notify me,alert me,tell me when,let me know,message me,dm me,wake me," +
		"keep an eye on",
	Watches: "watches,watching",
	When:    "when,whenever,how long",
	Where:   "where,wheres,placement,layout,which node,which nodes is,what node,what nodes is",
	Who:     "who,whos,whose",
	Why:     "why,whys,reason,explain",
	filler: "a,an,the,is,are,was,be,been,being,there,any,some,please,pls,thanks,thank you,me,us,we,i,you,it,its,this,that," +
		"what,whats,which,how,hows,many,much,do,does,did,doing,will,now,right now,currently,current,at the moment,still,yet," +
		"show,list,tell,give,check,see,display,find,look,looking,info,information,about,happened,happening," +
		"going,of,for,with,and,to,in,on,at,by,from,per,each,total,if,once,goes,go,gets,become,becomes,comes,got,just," +
		"last,past,next,within,ahead,upcoming,coming,scheduled,time,number,id,anything,something,here,x,like",
}

// longestPhrase is the most words in any spelling.
const longestPhrase = 4

// Lexicon gives words their meanings.
type Lexicon struct {
	meanings map[string]Concept
	// correctable holds the words that a typo is taken for, the likeliest first.
	correctable []string
}

var sharedLexicon = NewLexicon()

// NewLexicon joins questions' own words to the shared ones. A word with two meanings is a mistake in the program, and panics.
func NewLexicon(own ...Words) *Lexicon {
	index := map[string]Concept{}
	for _, words := range append(own, shared) {
		for meaning, list := range words {
			for spelling := range strings.SplitSeq(list, ",") {
				if cmp.Or(index[spelling], meaning) != meaning || strings.Count(spelling, " ") >= longestPhrase {
					panic("grammar: a word has two meanings, or a phrase is too long: " + spelling)
				}
				index[spelling] = meaning
			}
		}
	}
	// Short fillers are one letter away from too much.
	words := slices.DeleteFunc(slices.Sorted(maps.Keys(index)), func(word string) bool {
		return len(word) < 3 || strings.Contains(word, " ") || index[word] == filler && len(word) < 5
	})
	// A typo is likelier of the word that names a concept than of its other spellings, and likelier drops a letter than adds one.
	slices.SortStableFunc(words, func(a, b string) int { return cmp.Or(rank(index, a)-rank(index, b), len(b)-len(a)) })
	return &Lexicon{index, words}
}

func rank(index map[string]Concept, word string) int {
	switch {
	case strings.HasPrefix(word, string(index[word])):
		return 0
	case index[word] == filler:
		return 2
	}
	return 1
}

// corrected returns the concept of the command word that word is a typo of.
func (l *Lexicon) corrected(word string) (Concept, bool) {
	if len(word) < 3 || strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return "", false
	}
	at := slices.IndexFunc(l.correctable, func(known string) bool { return OneTypoApart(word, known) })
	if at < 0 {
		return "", false
	}
	return l.meanings[l.correctable[at]], true
}

// OneTypoApart reports whether one letter is wrong, missing or extra, or two neighbours are swapped.
func OneTypoApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" {
		return len(a)+len(b) == 1
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && a[2:] == b[2:]
	return swapped || a[1:] == b[1:] || a[1:] == b || a == b[1:]
}
