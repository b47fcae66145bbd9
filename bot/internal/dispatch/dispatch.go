// Package dispatch is the path of a question: authorise, read, fetch, redact, answer.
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
	"slurmbot/bot/internal/chat"
	"slurmbot/bot/internal/clock"
	"slurmbot/bot/internal/ownwords"
	"slurmbot/bot/internal/question"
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

// Options is what a Dispatcher works with. Questions, Clusters, Gate, Now and Log are required.
type Options struct {
	Questions question.List
	// HomePage holds the questions whose answers make up a person's own page.
	HomePage   []string
	Clusters   []Cluster
	Gate       *access.Gate
	Thresholds slurmstate.Thresholds
	History    History
	// Forecasters is nil where no history can be kept.
	Forecasters Forecasters
	// Buttons keeps the words of long buttons. Without it they are left off.
	Buttons *store.Store
	// Clock keeps a leap from expiring them.
	Clock *clock.Guard
	// ReadSlurm, if set, is called when a question comes, for where no poller runs.
	ReadSlurm func(ctx context.Context, what Reading)
	// Patient lets a question wait for as long as Slurm takes.
	Patient bool
	Now     func() time.Time
	Log     *slog.Logger
}

// Dispatcher answers questions from any platform. It implements chat.Handler.
type Dispatcher struct {
	Options
	underWay atomic.Int64
	working  chan struct{}
	listing  *semaphore.Weighted
	misses   misses
	talks    talks
}

// New returns a Dispatcher.
func New(options Options) *Dispatcher {
	return &Dispatcher{
		Options: options, working: make(chan struct{}, workers), listing: semaphore.NewWeighted(mostListings),
		misses: misses{latest: map[string]miss{}}, talks: talks{asked: map[talk][]askedCommand{}},
	}
}

// Ask implements chat.Handler.
func (d *Dispatcher) Ask(ctx context.Context, in chat.Incoming) chat.Reply {
	return d.Answer(ctx, in).Reply
}

// Answer is Ask with the result that the reply was made from.
func (d *Dispatcher) Answer(ctx context.Context, in chat.Incoming) question.Answer {
	if refusal := d.Gate.Admit(in, d.Now()); refusal != access.Admitted {
		d.Log.Debug("refused", "user", in.User, "channel", in.Channel, "why", refusalWords(refusal).Plain(chat.Clock{}))
		return refuse(refusalWords(refusal))
	}
	return d.answerAdmitted(ctx, in)
}

func (d *Dispatcher) answerAdmitted(ctx context.Context, in chat.Incoming) (answered question.Answer) {
	defer d.underWay.Add(-1)
	if d.underWay.Add(1) > QueueLength {
		return refuse(chat.Textf("I am busy with many questions. Please ask again in a minute."))
	}
	defer d.survive(func() { answered = question.Of(panicked(), 0) })
	if !d.Patient {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, questionTimeout)
		defer cancel()
	}
	var err error
	if in.Text, err = d.buttonWords(ctx, in.Text); err != nil {
		return fail(question.NotFound, chat.Textf("That button no longer works: %s. Please type the question.", err))
	}
	parts := d.read(ctx, in)
	var answers []question.Answer
	for _, part := range parts {
		answers = append(answers, d.answerPart(ctx, in, part, len(parts) == 1))
	}
	answered = question.Together(answers)
	if in.User.Platform != chat.Terminal { // which prints a button's words
		answered.Reply = d.ShortenButtons(ctx, answered.Reply)
	}
	return answered
}

// answerPart answers one of a message's questions. Its buttons carry the command, so that "it" and "my job" stay what they were.
func (d *Dispatcher) answerPart(ctx context.Context, in chat.Incoming, part ownwords.Part, alone bool) question.Answer {
	if failure, is := part.Instead.(question.Failure); is {
		// A node's name is not understood while its cluster cannot be read.
		return question.Of(failure.Adding(question.Unread(d.Facts())...), 0)
	} else if part.Instead != nil {
		return question.Of(part.Instead, 0)
	}
	in.Text = part.Words
	applied := d.narrow(in, &part.Parsed)
	answered := d.carryOut(ctx, in, part.Parsed)
	noteDefaults(&answered.Reply, applied)
	in.Text = d.Questions.Abridge(in.Text, d.Current())
	d.talks.note(in, d.Now())
	d.addButtons(&answered, in, part.Parsed, alone)
	if part.Rewritten && alone && len(in.Text) <= chat.MaxCommandLength && in.Text == chat.Clean(in.Text) {
		answered.Reply.Footer = chat.Join([]chat.Text{chat.Textf("Read as `%s`", in.Text), answered.Reply.Footer}, " · ")
	}
	return answered
}

func (d *Dispatcher) carryOut(ctx context.Context, in chat.Incoming, parsed question.Parsed) (answered question.Answer) {
	if parsed.Request.Kind().Traits.Has(question.Admin) && !d.Gate.IsAdmin(in.User) {
		return refuse(chat.Textf("Only this bot's admins may do that."))
	}
	if parsed.Request.Kind().Traits.Has(question.Operator) && !d.Gate.IsOperator(in.User) {
		return refuse(chat.Textf("Only this bot's admins and operators may do that."))
	}
	clusters := d.Clusters
	if parsed.Cluster != "" {
		at := slices.IndexFunc(d.Current(), func(c slurmstate.Cluster) bool { return strings.EqualFold(c.Name, parsed.Cluster) })
		if at < 0 {
			return d.noSuchCluster(parsed.Cluster)
		}
		clusters = clusters[at : at+1]
	}
	needs := parsed.Request.Needs()
	if needs.GPUUse && d.ReadSlurm != nil {
		d.ReadSlurm(ctx, Reading{GPUUse: true, AwaitsGPUUse: needs.AwaitsGPUUse})
	}
	given, failure := d.fetch(ctx, in, clusters, needs)
	viewer := d.Gate.Viewer(in.User, in.Private, d.Current())
	if failure == nil && needs.Processes {
		failure = d.fetchProcesses(ctx, in, clusters, given, viewer)
	}
	if failure != nil {
		return question.Of(failure, 0)
	}
	if query, is := parsed.Request.(question.Query); is {
		return d.ask(ctx, query, given, viewer, parsed.Page)
	}
	d.work(func() { given = viewer.Redact(given) })
	asker := question.Asker{Incoming: in, Cluster: parsed.Cluster, Redact: viewer.Redact, Viewer: viewer}
	asker.Here = d.Gate.Audience(chat.Destination{Platform: in.User.Platform, ID: in.Channel}, d.Current())
	return question.Of(parsed.Request.(question.Action).Do(ctx, asker, given), parsed.Page)
}

// survive, when deferred, logs a panic and calls instead, so that it costs one question and not the process.
func (d *Dispatcher) survive(instead func()) {
	if cause := recover(); cause != nil {
		d.Log.Error("a question caused a panic", "panic", cause, "stack", string(debug.Stack()))
		instead()
	}
}

var errPanic = errors.New("panic")

func panicked() question.Failure {
	return question.Fail(question.Unreadable, chat.Textf("Something went wrong in me with that question. The bot's log has the details."))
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

func (d *Dispatcher) noSuchCluster(name string) question.Answer {
	var names []string
	for _, c := range d.Current() {
		names = append(names, c.Name)
	}
	return fail(question.NotFound, chat.Textf("There is no cluster, node or partition %.40s.", name),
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

func refuse(why chat.Text) question.Answer { return fail(question.Refused, why) }

func fail(outcome question.Outcome, headline chat.Text, advice ...chat.Text) question.Answer {
	return question.Of(question.Fail(outcome, headline, advice...), 0)
}
