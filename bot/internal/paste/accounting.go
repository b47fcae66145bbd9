package paste

import "strings"

const (
	sshareOptions   = "a:all A:accounts=X json l:long m:partition M:clusters=X n:noheader o:format=X p:parsable P:parsable2 u:users=X U:Users v:verbose yaml"
	sacctmgrOptions = "i:immediate json n:noheader p:parsable P:parsable2 Q:quiet r:readonly s:associations v:verbose yaml"
)

func (c *command) readSshare() {
	c.readOptions(sshareOptions)
	c.readPipes()
	c.emit(just("my priority"))
}

// sacctmgrWords are those of its conditions that have no value.
var sacctmgrWords = setOf("where tree withassoc withcoord withdeleted withsubaccounts woplimits onlydefaults $user")

// readSacctmgr adds no command unless it is one that only reads.
func (c *command) readSacctmgr() {
	c.readOptions(sacctmgrOptions)
	if verb := c.key(c.at); !c.goesOn(c.at) || verb != "show" && verb != "list" {
		return
	}
	c.at++
	c.readOptions(sacctmgrOptions)
	if !c.goesOn(c.at) {
		return
	}
	entity := c.key(c.at)
	c.at++
	for first := c.at; c.at < first+mostArguments && c.goesOn(c.at); {
		text, next := c.argument(c.at)
		isName := c.at == first && !asksToRun[c.key(c.at)]
		if !isName && !isOption(text) && !strings.Contains(text, "=") && !sacctmgrWords[strings.ToLower(text)] {
			break // the sentence goes on
		}
		c.at = next
	}
	c.readPipes()
	if !abridges(entity, "association") && !abridges(entity, "user") && !abridges(entity, "account") && entity != "qos" {
		c.cannot("sacctmgr show " + entity)
	}
	c.emit(just("my limits"))
}

// abridges reports whether Slurm's tools would take a word for the whole one.
func abridges(word, whole string) bool {
	return len(word) >= 3 && strings.HasPrefix(whole, strings.TrimSuffix(word, "s"))
}
