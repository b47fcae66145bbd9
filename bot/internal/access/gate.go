package access

import (
	"slices"
	"sync/atomic"
	"time"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/config"
	"slurmbot/slurmstate"
)

// Policy is the part of the config that says who may ask and see what.
type Policy struct {
	config.Access
	// Groups holds the channels that have defaults.
	Groups      config.Channels
	Privacy     config.Privacy
	AllowGuests bool
}

// Claims tells which logins people have said are theirs.
type Claims interface {
	Claim(user chat.User, cluster string) (login string, proved bool)
}

// Refusal is why someone may not ask.
type Refusal uint8

// The zero Refusal admits.
const (
	Admitted Refusal = iota
	Outsider
	UnlistedUser
	UnlistedChannel
	TooFast
)

// keystrokesPerQuestion is how many more suggestions than answers a user may have.
const keystrokesPerQuestion = 10

// Gate applies a policy. It is safe for concurrent use.
type Gate struct {
	policy                 atomic.Pointer[Policy]
	claims                 Claims
	questions, completions allowances
}

// NewGate returns a Gate. claims may be nil, where nobody can link.
func NewGate(policy Policy, claims Claims) *Gate {
	g := &Gate{claims: claims}
	g.SetPolicy(policy)
	return g
}

// SetPolicy replaces the policy, for questions and for messages not yet delivered.
func (g *Gate) SetPolicy(policy Policy) { g.policy.Store(&policy) }

// Admit decides whether a question or a click is answered, and counts it against the asker's rate.
func (g *Gate) Admit(in chat.Incoming, now time.Time) Refusal {
	return g.admit(in, &g.questions, 1, now)
}

// AdmitCompletion is Admit for a keystroke, which has an allowance of its own.
func (g *Gate) AdmitCompletion(in chat.Incoming, now time.Time) Refusal {
	return g.admit(in, &g.completions, keystrokesPerQuestion, now)
}

func (g *Gate) admit(in chat.Incoming, rate *allowances, scale int, now time.Time) Refusal {
	policy, platform := g.policy.Load(), in.User.Platform
	switch {
	case platform == chat.Terminal:
		return Admitted
	case in.Standing != chat.Member && (in.Standing != chat.Guest || !policy.AllowGuests):
		return Outsider
	case !policy.admitsUser(in.User):
		return UnlistedUser
	case !in.Direct && !admits(policy.Channels, platform, in.Channel) && !lists(policy.Channels, platform, in.Parent):
		return UnlistedChannel
	case !rate.spend(in.User, scale*policy.QuestionsPerMinute, now):
		return TooFast
	}
	return Admitted
}

func (p *Policy) admitsUser(user chat.User) bool {
	return admits(p.Users, user.Platform, user.ID) || lists(p.Admins, user.Platform, user.ID) || p.isOperator(user)
}

func lists(addresses []config.Address, platform chat.Platform, id string) bool {
	return slices.Contains(addresses, config.Address{Platform: string(platform), ID: id})
}

// admits is lists, except that where no list is written there is no limit.
func admits(addresses []config.Address, platform chat.Platform, id string) bool {
	return len(addresses) == 0 || lists(addresses, platform, id)
}

// IsAdmin reports whether the user is one of the configured admins. At the terminal, people act with their own rights.
func (g *Gate) IsAdmin(user chat.User) bool {
	return user.Platform == chat.Terminal || lists(g.policy.Load().Admins, user.Platform, user.ID)
}

// Login returns who the user is on a cluster, and whether that is proved or configured.
func (g *Gate) Login(user chat.User, cluster string) (login string, trusted bool) {
	if user.Platform == chat.Terminal {
		return user.ID, true
	}
	if login := g.ConfiguredLogin(user, cluster); login != "" {
		return login, true
	}
	if g.claims == nil {
		return "", false
	}
	return g.claims.Claim(user, cluster)
}

// ConfiguredLogin returns the login that the config gives the user on a cluster, or "".
func (g *Gate) ConfiguredLogin(user chat.User, cluster string) string {
	everywhere := ""
	for _, link := range g.policy.Load().Links {
		if link.User != (config.Address{Platform: string(user.Platform), ID: user.ID}) {
			continue
		}
		switch link.Cluster {
		case cluster:
			return link.Login
		case "":
			everywhere = link.Login
		}
	}
	return everywhere
}

// Hidden returns what chat may not see of a cluster.
func (g *Gate) Hidden(cluster slurmstate.Cluster) facts.Hidden {
	return HiddenOn(g.policy.Load().Privacy, cluster.Snapshot)
}

// IsOpen reports whether everyone may see everyone's jobs on a cluster.
func (g *Gate) IsOpen(cluster slurmstate.Cluster) bool {
	return !g.Hidden(cluster).Any(facts.HiddenJobs)
}

// Prepare redacts a cluster for a channel, which is the work that all questions share, so that none has to wait for it.
func (g *Gate) Prepare(cluster slurmstate.Cluster) {
	if cluster.Snapshot != nil {
		cluster.Snapshot.Standing(facts.Withheld) // any login has the jobs entered under their limits
	}
	if !needsVeil(cluster.Snapshot, g.Hidden(cluster)) {
		return
	}
	public := g.Viewer(chat.User{}, false, []slurmstate.Cluster{cluster}).Names([]slurmstate.Cluster{cluster})[0].Snapshot
	public.Availability("")
	public.Demand()
	cluster.Snapshot.Queue.Person("")
}

// Viewer returns the audience of a reply to user: that person if it is private, and otherwise a channel.
func (g *Gate) Viewer(user chat.User, private bool, clusters []slurmstate.Cluster) Viewer {
	v := Viewer{Private: private, Open: map[string]bool{}, Hidden: map[string]facts.Hidden{}, Logins: map[string]string{}, Unproved: map[string]bool{}}
	v.Terminal = user.Platform == chat.Terminal
	// A watch can outlive its owner's place on the list.
	barred := private && user.Platform != chat.Terminal && !g.policy.Load().admitsUser(user)
	seesAll := user.Platform == chat.Terminal || private && g.policy.Load().isOperator(user)
	for _, cluster := range clusters {
		name := cluster.Name
		if barred {
			v.Hidden[name] = others | veiled
			continue
		}
		if !seesAll {
			v.Hidden[name] = g.Hidden(cluster)
		}
		login, trusted := g.Login(user, name)
		v.Open[name], v.Unproved[name] = !v.Hidden[name].Any(facts.HiddenJobs), !private || !trusted
		if v.Open[name] || !v.Unproved[name] {
			v.Logins[name] = login
		}
	}
	return v
}

// Audience returns who reads a message sent to a destination.
func (g *Gate) Audience(to chat.Destination, clusters []slurmstate.Cluster) Viewer {
	if to.Direct {
		v := g.Viewer(chat.User{Platform: to.Platform, ID: to.ID}, true, clusters)
		v.Private = false // they have asked nothing
		return v
	}
	v := g.Viewer(chat.User{Platform: to.Platform}, false, clusters)
	v.Group = g.policy.Load().Groups.Find(string(to.Platform), to.ID).Account
	return v
}
