package link

import (
	"cmp"
	"context"
	"crypto/rand"
	"slices"
	"strings"

	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/facts"
	"slurmbot/bot/internal/grammar"
	"slurmbot/bot/internal/question"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

// Link says which login is the asker's. With none, it asks what the bot believes.
type Link struct {
	Keeper
	Login string
	// Casual is set for words that may be no claim at all, as in "im stuck". Confirmed is set by the button that asks.
	Casual, Confirmed bool
}

func (q Link) Kind() question.Kind {
	traits := question.Personal
	if q.Login != "" {
		traits |= question.Changes
	}
	return question.Kind{
		Name: "i am", Usage: "i am LOGIN", Summary: "Say which login is yours, so that “my” works",
		Examples: []string{"i am alice", "whoami"}, Traits: traits,
		Exact: q.read,
	}
}

const confirmWord = "anyway"

// read takes the words before they are given meanings, as a login can be any word.
func (q Link) read(words []string) question.Request {
	if len(words) == 0 {
		return nil
	}
	confirmed := len(words) > 3 && strings.EqualFold(words[len(words)-1], confirmWord)
	if confirmed {
		words = words[:len(words)-1]
	}
	last := strings.Trim(words[len(words)-1], `"'@`)
	switch strings.ToLower(strings.Join(words, " ")) {
	case "who am i", "whoami", "link", "i am":
		return q
	}
	leads := []string{"i am", "i'm", "im", "iam", "link", "my login is", "my username is"}
	lead := strings.ToLower(strings.Join(words[:len(words)-1], " "))
	if last == "" || !slices.Contains(leads, lead) {
		return nil
	}
	return Link{Keeper: q.Keeper, Login: last, Casual: lead == "im" || lead == "i'm", Confirmed: confirmed}
}

func (q Link) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	if q.Login != "" && !slurmstate.IsLogin(q.Login) {
		return question.Fail(question.NotUnderstood, chat.Textf("%.40s cannot be a login.", q.Login))
	}
	return q.change(ctx, asker.Incoming, &q, given)
}

// Unlink forgets the asker's logins.
type Unlink struct{ Keeper }

func (q Unlink) Kind() question.Kind {
	return question.Kind{
		Name: "forget me", Usage: "forget me", Summary: "Undo “i am”", Examples: []string{"forget me"},
		Traits: question.Personal | question.Changes,
		Words:  grammar.Words{"unlink": "forget me,unlink"},
		Match:  grammar.Says("unlink"),
		Read: func(s *grammar.Sentence) question.Request {
			s.Take("unlink")
			return q
		},
	}
}

func (q Unlink) Do(ctx context.Context, asker question.Asker, given facts.Facts) question.Result {
	return q.change(ctx, asker.Incoming, nil, given)
}

// Keeper is what these questions work with. The zero Keeper refuses them.
type Keeper struct {
	Book   *Book
	Policy Policy
	// Logins lists the users in a cluster's accounting, or none where it cannot tell. It may be nil.
	Logins func(ctx context.Context, cluster string) []string
}

// Policy is what the config says about links and privacy.
type Policy interface {
	ConfiguredLogin(user chat.User, cluster string) string
	Hidden(cluster slurmstate.Cluster) facts.Hidden
}

// Needs is nothing: the reply only says what the latest poll could see.
func (Keeper) Needs() facts.Needs { return facts.Needs{} }

// change stores a claim on the clusters in the facts or, with nil, forgets them.
func (k Keeper) change(ctx context.Context, in chat.Incoming, claim *Link, given facts.Facts) question.Result {
	b, policy, claiming, login := k.Book, k.Policy, claim != nil, cmp.Or(claim, &Link{}).Login
	if b == nil {
		return question.NeedsDaemon()
	}
	var verdicts []verdict
	if login != "" {
		verdicts = claim.judgeAll(ctx, given.Clusters)
	}
	b.changing.Lock()
	defer b.changing.Unlock()
	code := strings.ToLower(rand.Text()[:codeLength])
	var changes []store.Link
	result := identity{forgotten: !claiming, public: !in.Private, claimed: login}
	for i, c := range given.Clusters {
		l := b.get(in.User, c.Name)
		configured := policy.ConfiguredLogin(in.User, c.Name)
		// A slip such as "im stuck" must not cost a proof.
		result.kept = result.kept || login != "" && !strings.EqualFold(login, l.Login) && l.Proved && configured == ""
		taken := login != "" && configured == "" && !l.Proved
		// Saying it again is how to get a new code, and needs no second confirmation.
		if taken && verdicts[i].login != l.Login && (verdicts[i].standing == doubtful || verdicts[i].standing == absent) {
			result.decline(c.Name, verdicts[i].standing)
			taken = false
		}
		if !claiming || taken {
			l = store.Link{User: in.User, Cluster: c.Name}
			if taken {
				l.Login = verdicts[i].login
			}
			// Whoever sees the code in a channel could ask the login's owner to run it for them.
			if claiming && in.Private && (c.Snapshot == nil || c.Snapshot.Live) {
				l.Code, l.CodeExpires = code, given.Now.Add(codeLifetime)
				result.proof = jobName(l)
			}
			changes = append(changes, l)
		}
		result.add(c, l, configured, policy.Hidden(c.Cluster))
	}
	if len(changes) > 0 {
		if err := b.save(ctx, changes); err != nil {
			return question.Fail(question.Unreadable, chat.Textf("I could not store that, so nothing has changed."), chat.Quote(err.Error()))
		}
	}
	return result
}
