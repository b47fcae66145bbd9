// Package chatfake is the common part of the fakes of Slack and Discord, and the interface through which one test
// drives either. A fake fails the test for whatever the real service would refuse, and for any ping that it was not told to expect.
package chatfake

import (
	"time"

	"slurmbot/bot/internal/chat"
)

// Platform is a fake as a test sees it. All methods may be called from any goroutine. Those that wait fail the test
// if nothing comes, and then return a zero value.
type Platform interface {
	Name() chat.Platform
	// URL is the config's api_url.
	URL() string
	// Secrets lists every token that the bot has been given so far, those of single replies too.
	Secrets() []string

	// Member, Guest and Stranger return the nth person of that standing, in Channel(0). Discord has no guests, and
	// makes them strangers; so does Slack for a slash command, which it never offers to guests.
	Member(n int) Person
	Guest(n int) Person
	Stranger(n int) Person
	// Channel returns the nth channel. Any other well-formed id exists too.
	Channel(n int) chat.Destination

	// WaitConnected waits until questions can reach the bot.
	WaitConnected()
	// Connections counts those made so far, and WaitConnections waits for that count: use them across a restart.
	Connections() int
	WaitConnections(count int)

	// These ask, and wait for the reply.
	Slash(who Person, words string) Message
	Mention(who Person, words string) Message
	DM(who Person, words string) Message
	Click(who Person, on Message, label string) Message
	// Home is the zero Message on Discord, and Complete is nil on Slack.
	Home(who Person) Message
	Complete(who Person, subcommand, option, typed string) []string
	// SlashUnanswered is Slash for a test in which no reply may come.
	SlashUnanswered(who Person, words string)
	// Repeat delivers the latest mention or DM again, as after a lost acknowledgement.
	Repeat()

	// Posts lists what was posted there unasked, and WaitPosts waits for at least count of those.
	Posts(to chat.Destination) []Message
	WaitPosts(to chat.Destination, count int) []Message
	// Messages lists everything that anyone was shown.
	Messages() []Message
	// Payloads lists the body of every request from the bot, with forms decoded.
	Payloads() []string
	// Pinged lists the ids of those who were notified, once for each message. AllowPings names those who may be.
	Pinged() []string
	AllowPings(ids ...string)
	// Group returns the id of the nth user group or role, from 0 to 9.
	Group(n int) string
	// Delete removes a message, as a moderator might.
	Delete(Message)
	// EditsRefused counts the edits that went over the platform's rate limit.
	EditsRefused() int

	SetFaults(Faults)
	// AnswerNext gives a canned answer to the next request whose path contains pathPart.
	AnswerNext(pathPart string, answer Canned)
	// SetAckDeadline replaces the platforms' three seconds, for a test that overloads the machine.
	SetAckDeadline(time.Duration)
	// SetPublicURL makes the fake hand out addresses under url, for a test that puts a proxy before it.
	SetPublicURL(url string)
	DropSockets()
	// SilenceSockets leaves them open, but nothing passes any more.
	SilenceSockets()
	RequestReconnect()
	// CloseFatally ends the connection for good: Socket Mode turned off, or Discord's close code 4014.
	CloseFatally()
	RevokeToken()
	// KillChannel makes posts to a channel or a DM fail for good.
	KillChannel(chat.Destination)
}

// Person is someone who asks, and where.
type Person struct {
	chat.User
	Standing chat.Standing
	// Channel is "" in the DM with the bot.
	Channel string
}

// In returns the same person in another channel.
func (p Person) In(channel chat.Destination) Person {
	p.Channel = channel.ID
	return p
}

// InDM returns the same person in their DM with the bot.
func (p Person) InDM() Person { return p.In(chat.Destination{}) }

// Message is what a reader sees.
type Message struct {
	ID, Channel string
	// Thread is the thread on Slack, and the message replied to on Discord.
	Thread string
	// Text has the markup applied and removed. Times read as TimeLayout, in UTC.
	Text    string
	Marks   []Mark
	Buttons []Button
	Files   []File
	// Private is set if only one person can see it: it is Ephemeral, in a DM, or OnHome.
	Private, Ephemeral, OnHome bool
	// Replaced is set if it took the place of the message that was clicked.
	Replaced bool
	// Edits holds the times at which it was rewritten.
	Edits []time.Time
	// Asked is set on a reply, and Acked is how long its question waited to be acknowledged.
	Asked bool
	Acked time.Duration
}

// TimeLayout is how a Message shows a time that the platform would put in the reader's zone.
const TimeLayout = "2 Jan 2006 15:04"

// Labels lists the buttons' labels.
func (m Message) Labels() []string {
	var labels []string
	for _, button := range m.Buttons {
		labels = append(labels, button.Label)
	}
	return labels
}

// Button is a label, and the value that a click sends back.
type Button struct{ Label, Value string }

// File is an attachment. Its Channel differs from its message's if it had to go by DM.
type File struct {
	Name, Channel string
	Data          []byte
}
