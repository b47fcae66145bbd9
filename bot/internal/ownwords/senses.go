package ownwords

import (
	"strings"

	"slurmbot/bot/internal/grammar"
)

// The senses that sentences have beyond the commands' concepts. They are apart from the grammar's lexicon, where each
// word is one that a stored watch can no longer use as a name.
const (
	jobs      grammar.Concept = "jobs"
	nodes     grammar.Concept = "nodes"
	ram       grammar.Concept = "ram"
	vram      grammar.Concept = "vram"
	failed    grammar.Concept = "failed"
	finished  grammar.Concept = "finished"
	held      grammar.Concept = "held"
	busy      grammar.Concept = "busy"
	except    grammar.Concept = "except"
	latest    grammar.Concept = "latest"
	earliest  grammar.Concept = "earliest"
	later     grammar.Concept = "later"
	earlier   grammar.Concept = "earlier"
	spread    grammar.Concept = "spread"
	each      grammar.Concept = "each"
	me        grammar.Concept = "me"
	others    grammar.Concept = "others"
	remaining grammar.Concept = "remaining"
	array     grammar.Concept = "array"
	called    grammar.Concept = "called"
	joins     grammar.Concept = "joins"
	// none takes away the concept that a word has in commands.
	none grammar.Concept = "none"
)

var senses = indexSenses(grammar.Words{
	grammar.Account:     "group,groups,lab,labs,team,teams,department,departments,pi",
	grammar.AtLeast:     "atleast,minimum,min,over,above,>,bigger,larger",
	grammar.AtMost:      "atmost,under,below,<,smaller",
	grammar.CPU:         "thread,threads,vcpu,vcpus,procs,workers",
	grammar.Down:        "borked,unresponsive,outage,outages",
	grammar.Drained:     "drain",
	grammar.Exclusive:   "entire,full,dedicated",
	grammar.Feature:     "constraints",
	grammar.Free:        "unallocated,unoccupied,freed,frees,libre,libres,frei,disponible,disponibles",
	grammar.GPU:         "accelerator,accelerators,gres,gfx,vga",
	grammar.Job:         "experiment,simulation,sim,calc,training,submission,calculation,session,finetune,pipeline,sweep",
	grammar.Limit:       "timelimit,wallclock,maxtime",
	grammar.Mine:        "our,myself",
	grammar.No:          "arent,dont,cant,cannot,havent,wasnt,aint,never,nothing,nobody,neither,nor,werent",
	grammar.Node:        "box,computer",
	grammar.Partition:   "queue",
	grammar.Pending:     "pd,queuing,queueing,wait,backlog,blocked",
	grammar.Running:     "alive,going,executing",
	grammar.Tasks:       "rank,ranks,process,processes,ntasks",
	grammar.Top:         "hog,hoarding,largest,beefiest,heaviest,highest,fattest",
	grammar.Up:          "working,healthy,operational",
	grammar.User:        "username,login,owns,belong,belongs",
	grammar.Watch:       "ping,alert,notification,dm,heads-up",
	grammar.Maintenance: "upgrade,shutdown",
	grammar.Why:         "y",
	jobs:                "jobs,experiments,simulations,sims,runs,trainings,submissions,calculations,calcs,stuff,things",
	nodes:               "nodes,hosts,machines,servers,boxes,computers",
	ram:                 "ram,dram",
	vram:                "vram,hbm",
	failed: "fail,fails,failed,failing,failure,failures,crash,crashed,crashes,crashing,die,died,dies,dying,killed,oom,error,errors," +
		"errored,timeout,timedout",
	finished:  "end,ends,ended,ending,finish,finishes,finished,finishing,done,complete,completes,completed,succeed,succeeded,expire,expires",
	held:      "held",
	busy:      "busy,allocated,taken,occupied,inuse,loaded,packed,slammed,swamped,crowded,congested",
	except:    "except,excluding,exclude,besides,without,non,avoid,avoiding,skip,skipping,ignoring,ignore,outside,minus",
	latest:    "last,latest,newest,recent,previous,new",
	earliest:  "first,oldest",
	later:     "tomorrow,tonight,weekend,later,monday,tuesday,wednesday,thursday,friday,saturday,sunday",
	earlier:   "yesterday,overnight,ago,earlier,recently,history,past",
	spread:    "across,spread,total,altogether,distributed,split,scattered,multinode,combined",
	each:      "each,per,apiece",
	me:        "i,im,ive,me,id",
	others:    "others,else,elses",
	remaining: "remaining,remain,remains,left,longer",
	array:     "array",
	called:    "called,named",
	joins:     "and,or,&,+,plus",
	none:      "run,ran,hey,hi,hello,open,have,get,has,min,red,back,scontrol",
})

func indexSenses(words grammar.Words) map[string]grammar.Concept {
	index := map[string]grammar.Concept{}
	for sense, list := range words {
		for word := range strings.SplitSeq(list, ",") {
			index[word] = sense
		}
	}
	return index
}
