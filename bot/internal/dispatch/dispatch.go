// Package dispatch is the path of a question: authorise, parse, fetch, redact, answer.
package dispatch

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"slurmbot/bot/internal/access"
	"slurmbot/bot/internal/answer"
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/command"
	"slurmbot/bot/internal/store"
	"slurmbot/slurmstate"
)

const (
	// QueueLength is how many questions may be under way at once. Past it, the answer is "busy".
	QueueLength = 1024
	// workers bounds the computing, and so the memory. Waiting for Slurm or the store takes no worker.
	workers = 4
	// questionTimeout is well within the time for which the platforms let a reply wait.
	questionTimeout = 60 * time.Second
)

// Feature answers the commands that change or show state of its own. Its facts are redacted.
type Feature func(ctx context.Context, in chat.Incoming, request command.Request, facts answer.Facts) answer.Answer

// Options is what a Dispatcher works with. Clusters, Gate, Summary, Now and Log are required.
type Options struct {
	Clusters   []Cluster
	Gate       *access.Gate
	Thresholds slurmstate.Thresholds
	History    History
	// Alerts takes watches too. A command whose feature is missing is refused.
	Alerts, Links Feature
	// Summary reads history of its own, so it is given the viewer to redact that and the facts with.
	Summary func(ctx context.Context, facts answer.Facts, viewer access.Viewer) answer.Answer
	// Buttons keeps the words of long buttons. Without it they are left off.
	Buttons *store.Store
	// Refresh, if set, reads Slurm when a question comes, where no poller runs.
	Refresh func(ctx context.Context, withQueue bool)
	Now     func() time.Time
	Log     *slog.Logger
}

// Dispatcher answers questions from any platform. It implements chat.Handler.
type Dispatcher struct {
	Options
	underWay atomic.Int64
	working  chan struct{}
	listing  *semaphore.Weighted
}

// New returns a Dispatcher.
func New(options Options) *Dispatcher {
	return &Dispatcher{Options: options, working: make(chan struct{}, workers), listing: semaphore.NewWeighted(mostListings)}
}

// Ask implements chat.Handler.
func (d *Dispatcher) Ask(ctx context.Context, in chat.Incoming) chat.Reply {
	return d.Answer(ctx, in).Reply
}

// Answer is Ask with the result that the reply was made from.
func (d *Dispatcher) Answer(ctx context.Context, in chat.Incoming) answer.Answer {
	if refusal := d.Gate.Admit(in, d.Now()); refusal != access.Admitted {
		d.Log.Debug("refused", "user", in.User, "channel", in.Channel, "why", refusalWords(refusal).Plain(chat.Clock{}))
		return refuse(refusalWords(refusal))
	}
	return d.answerAdmitted(ctx, in)
}

func (d *Dispatcher) answerAdmitted(ctx context.Context, in chat.Incoming) (answered answer.Answer) {
	defer d.underWay.Add(-1)
	if d.underWay.Add(1) > QueueLength {
		return refuse(chat.Textf("I am busy with many questions. Please ask again in a minute."))
	}
	defer d.survive(func() { answered = answer.Of(panicked(), 0) })
	if in.User.Platform != chat.Terminal { // there, people wait for as long as Slurm takes
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, questionTimeout)
		defer cancel()
	}
	var err error
	if in.Text, err = d.buttonWords(ctx, in.Text); err != nil {
		return fail(answer.NotFound, chat.Textf("That button no longer works: %s. Please type the question.", err))
	}
	request, err := d.parse(ctx, in)
	if misread, found := errors.AsType[*command.Error](err); found {
		// A node's name is not understood while its cluster cannot be read.
		return fail(answer.NotUnderstood, misread.Problem, append([]chat.Text{misread.Advice}, answer.Unread(d.Facts())...)...)
	}
	answered = d.carryOut(ctx, in, request)
	d.addButtons(&answered, in, request)
	answered.Reply = d.ShortenButtons(ctx, answered.Reply)
	return answered
}

func (d *Dispatcher) parse(ctx context.Context, in chat.Incoming) (command.Request, error) {
	parse := func() (request command.Request, err error) {
		d.work(func() {
			clusters := d.Current()
			request, err = command.Parse(in.Text, d.Gate.Viewer(in.User, in.Private, clusters).Vocabulary(clusters))
		})
		return request, err
	}
	if d.Refresh == nil {
		return parse()
	}
	d.Refresh(ctx, false)
	if request, err := parse(); err == nil && request.Traits.Has(command.NoQueue) {
		return request, nil
	}
	d.Refresh(ctx, true) // a word can be a user's name, which only the queue knows
	return parse()
}

func (d *Dispatcher) carryOut(ctx context.Context, in chat.Incoming, request command.Request) (answered answer.Answer) {
	if request.Traits.Has(command.Admin) && !d.Gate.IsAdmin(in.User) {
		return refuse(chat.Textf("Only this bot's admins may do that."))
	}
	clusters := d.Clusters
	if request.Cluster != "" {
		at := slices.IndexFunc(d.Current(), func(c slurmstate.Cluster) bool { return strings.EqualFold(c.Name, request.Cluster) })
		if at < 0 {
			return d.noSuchCluster(request.Cluster)
		}
		clusters = clusters[at : at+1]
	}
	facts, failure := d.fetch(ctx, clusters, request)
	if failure != nil {
		return answer.Of(failure, 0)
	}
	viewer := d.Gate.Viewer(in.User, in.Private, d.Current())
	switch request.Question.(type) {
	case command.Summary:
		return d.Summary(ctx, facts, viewer)
	case command.Processes:
		if failure := d.fetchProcesses(ctx, in, clusters, facts, viewer); failure != nil {
			return answer.Of(failure, 0)
		}
	}
	feature, stateful := d.featureFor(request.Question)
	if stateful && feature == nil {
		return refuse(chat.Textf("That works only in Slack or Discord, with `slurmbot serve` running."))
	}
	d.work(func() {
		if facts = viewer.Redact(facts); !stateful {
			answered = answer.To(request, facts)
		}
	})
	if stateful {
		return feature(ctx, in, request, facts)
	}
	return answered
}

func (d *Dispatcher) featureFor(question command.Question) (feature Feature, stateful bool) {
	switch question.(type) {
	case command.Watch, command.Watches, command.Unwatch, command.Alerts, command.Mute, command.Unmute:
		return d.Alerts, true
	case command.Link, command.Unlink:
		return d.Links, true
	}
	return nil, false
}

// survive, when deferred, logs a panic and calls instead, so that it costs one question and not the process.
func (d *Dispatcher) survive(instead func()) {
	if cause := recover(); cause != nil {
		d.Log.Error("a question caused a panic", "panic", cause, "stack", string(debug.Stack()))
		instead()
	}
}

var errPanic = errors.New("panic")

func panicked() answer.Failure {
	return answer.Fail(answer.Unreadable, chat.Textf("Something went wrong in me with that question. The bot's log has the details."))
}

// work runs compute as one of the workers. It must not wait for anything.
func (d *Dispatcher) work(compute func()) {
	d.working <- struct{}{}
	defer func() { <-d.working }()
	compute()
}

// Current returns what is known of every cluster.
func (d *Dispatcher) Current() []slurmstate.Cluster {
	clusters := make([]slurmstate.Cluster, len(d.Clusters))
	for i, c := range d.Clusters {
		clusters[i] = c.Source.Current()
	}
	return clusters
}

func (d *Dispatcher) noSuchCluster(name string) answer.Answer {
	var names []string
	for _, c := range d.Current() {
		names = append(names, c.Name)
	}
	return fail(answer.NotFound, chat.Textf("There is no cluster, node or partition %.40s.", name),
		chat.Textf("Clusters: %s", strings.Join(names, ", ")))
}

func refusalWords(refusal access.Refusal) chat.Text {
	switch refusal {
	case access.UnlistedUser:
		return chat.Textf("Sorry, you are not on this bot's list of users. Its admin can add you.")
	case access.UnlistedChannel:
		return chat.Textf("Sorry, I don't answer in this channel. Ask me in a direct message.")
	case access.TooFast:
		return chat.Textf("That is more questions than I take from one person in a minute. Please wait a little.")
	}
	return chat.Textf("Sorry, I answer only members of the workspace or server that I was set up for.")
}

func refuse(why chat.Text) answer.Answer { return fail(answer.Refused, why) }

func fail(outcome answer.Outcome, headline chat.Text, advice ...chat.Text) answer.Answer {
	return answer.Of(answer.Fail(outcome, headline, advice...), 0)
}
