package chat

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
)

// Destination is a channel, or one person's DMs.
type Destination struct {
	Platform Platform
	ID       string
	// Direct is set when ID is a user's.
	Direct bool
}

// DM is the way to a user's direct messages.
func (u User) DM() Destination { return Destination{u.Platform, u.ID, true} }

// String writes slack:C0123456789 for a channel and slack:@U0123456789 for a DM.
func (d Destination) String() string {
	if d.Direct {
		return string(d.Platform) + ":@" + d.ID
	}
	return string(d.Platform) + ":" + d.ID
}

// ParseDestination reads what String writes.
func ParseDestination(text string) (Destination, error) {
	platform, id, _ := strings.Cut(text, ":")
	id, direct := strings.CutPrefix(id, "@")
	if platform == "" || id == "" {
		return Destination{}, fmt.Errorf("%q is not a destination such as slack:C0123456789", text)
	}
	return Destination{Platform(platform), id, direct}, nil
}

// Message is a reply that nobody is waiting for: an alert, a watch or a summary.
type Message struct {
	// Key is the same at every attempt, so that a platform that can drop repeats does. It is at most 25 bytes.
	Key   string
	To    Destination
	Reply Reply
}

// Placed names a message that can be edited.
type Placed struct{ Channel, ID string }

// Editor keeps a message current. Each method tries once, leaves out files, and pings nobody.
type Editor interface {
	Place(ctx context.Context, message Message) (Placed, error)
	Edit(ctx context.Context, placed Placed, reply Reply) error
}

// ErrGone is wrapped by the error of an edit whose message has been deleted.
var ErrGone = errors.New("the message has been deleted")

// DeliveryError is a failure that the platform explained. Any other error from sending is worth another try.
type DeliveryError struct {
	Err error
	// Permanent is set when trying again cannot help until someone acts on Remedy.
	Permanent  bool
	Remedy     string
	RetryAfter time.Duration
	// Limit is what RetryAfter applies to.
	Limit Reach
}

// Reach is how much a rate limit holds back.
type Reach uint8

// Slack does not say how far a limit reaches, and Discord does.
const (
	UnknownReach Reach = iota
	OneDestination
	WholePlatform
)

// ErrToken is wrapped by errors that mean the platform no longer accepts the bot's token. That is no fault of a message.
var ErrToken = errors.New("the token was refused")

func (e *DeliveryError) Error() string {
	if e.Remedy == "" {
		return e.Err.Error()
	}
	return e.Err.Error() + ": " + e.Remedy
}

func (e *DeliveryError) Unwrap() error { return e.Err }

// Check is the outcome of testing one part of a platform's set-up. A failure's error carries its remedy.
type Check struct {
	Subject string
	// Detail says what was found when all is well.
	Detail string
	Err    error
}
