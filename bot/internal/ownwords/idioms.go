package ownwords

import (
	"slices"
	"strings"
)

// idioms gives, for a word or an amount, the phrases that mean it.
var idioms = indexIdioms(map[string]string{
	"2":     "a couple of,a couple,couple of,a pair of",
	"12":    "a dozen,twelve",
	"16":    "sixteen",
	"20":    "twenty",
	"24":    "twenty four,twenty-four",
	"32":    "thirty two,thirty-two",
	"48":    "forty eight,forty-eight",
	"64":    "sixty four,sixty-four",
	"100":   "a hundred,one hundred",
	"30min": "half an hour,a half hour,half hour",
	"90min": "an hour and a half,hour and a half",
	"1h":    "an hour",
	"12h":   "half a day",
	"1d":    "a day,a whole day,a full day",
	"7d":    "a week,a whole week,a full week",
	"512GB": "half a tb,half a terabyte",
	"1TB":   "a tb,a terabyte",
	"GB":    "gigabyte,gigabytes,giga",
	"TB":    "terabyte,terabytes",
	"vram":  "gpu memory,gpu mem,gpu ram,gpu-memory,video memory,video ram,graphics memory,card memory,device memory",
	"ram":   "system memory,system ram,host memory,host ram,main memory,cpu memory,cpu ram,node memory,regular memory,normal memory",
	"gpus":  "graphics card,graphics cards,graphic card,graphic cards",

	"atleast": "at least,no less than,not less than,more than,greater than,or more,or bigger,or larger",
	"atmost":  "at most,no more than,not more than,less than,fewer than,smaller than",
	"except":  "other than,away from,apart from,aside from,but not,not counting,not including,leave out,leaving out,anything but,everything but",
	"spread": "any nodes,multiple nodes,several nodes,different nodes,any number of nodes,multi node,multi-node,whatever nodes," +
		"dont have to be on the same node,dont need to be on the same node,doesnt have to be on the same node," +
		"doesnt need to be on the same node,dont have to be on one node,dont need to be on one node,doesnt have to be one node," +
		"not necessarily on the same node,not necessarily on one node,dont care which nodes,dont care how many nodes",
	"notify": "let me know when,let me know once,let me know as,lmk when,lmk once,lmk if,tell me once,tell me as soon as,keep an eye on," +
		"keep me posted,keep me updated",
	"across":    "spread over,split over,spread across,split across",
	"overnight": "last night,over night",
	"inuse":     "in use,being used",
	"held":      "on hold",
	"timedout":  "timed out,timed-out,time out,out of time",
	"oom":       "out of memory,out-of-memory,out of ram",
	"down":      "out of service,out of order,out of action,out of commission",
	"walltime":  "time limit,time limits,wall time,wall clock,wall-time",
	"queued":    "in line",
})

type idiom struct {
	said  []string
	meant string
}

// indexIdioms goes by the first word, and puts the longest first.
func indexIdioms(phrases map[string]string) map[string][]idiom {
	index := map[string][]idiom{}
	for meant, list := range phrases {
		for phrase := range strings.SplitSeq(list, ",") {
			said := strings.Fields(phrase)
			index[said[0]] = append(index[said[0]], idiom{said, meant})
		}
	}
	for _, list := range index {
		slices.SortFunc(list, func(a, b idiom) int { return len(b.said) - len(a.said) })
	}
	return index
}

var apostrophes = strings.NewReplacer("'", "", "’", "")

// withoutIdioms rewrites each idiom as what it means.
func withoutIdioms(text string) string {
	typed, plain := strings.Fields(text), strings.Fields(strings.ToLower(text))
	for i := range plain {
		plain[i] = strings.Trim(apostrophes.Replace(plain[i]), "().:")
	}
	var words []string
	for i := 0; i < len(typed); i++ {
		word := typed[i]
		for _, idiom := range idioms[plain[i]] {
			if end := i + len(idiom.said); end <= len(plain) && slices.Equal(plain[i:end], idiom.said) {
				word, i = idiom.meant, end-1
				break
			}
		}
		words = append(words, word)
	}
	return strings.Join(words, " ")
}
