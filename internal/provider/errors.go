package provider

import (
	"errors"
	"time"
)

// Kind tells a caller what to do about a failure.
type Kind string

// The kinds of failure. After any but Unavailable, a write has not taken effect, unless Error.Partial says so.
const (
	// Unavailable is a timeout, a broken connection, a 5xx or an unreadable
	// reply. A write may have taken effect.
	Unavailable Kind = "Unavailable"
	// Throttled means that the request was not served, or not even sent, for lack of budget.
	Throttled Kind = "Throttled"
	// Busy means that the cloud will take the request later.
	Busy Kind = "Busy"
	// Conflict means "already exists" or "changed since you read it": read again.
	Conflict Kind = "Conflict"
	// NotFound is a missing cluster or pool.
	NotFound Kind = "NotFound"
	// Denied is a refused credential or a missing permission.
	Denied Kind = "Denied"
	// Dependency means that other add-ons, named in Error.Addons, must change first.
	Dependency Kind = "Dependency"
	// Unsupported means that the cloud cannot do this for this cluster.
	Unsupported Kind = "Unsupported"
	// Rejected is any other refusal for good.
	Rejected Kind = "Rejected"
)

// Error is a classified failure. Its message is fit for an operator and for
// history: it holds no credential, setting or raw reply.
type Error struct {
	Kind    Kind
	Message string
	// RetryAfter is how long the cloud asked to be left alone, if it said.
	RetryAfter time.Duration
	// Lasting says that the API has throttled every request for minutes.
	Lasting bool
	// Partial says that a pool's write took several requests, and that the cloud accepted an earlier one.
	Partial bool
	Addons  []string
}

func (e *Error) Error() string { return e.Message }

// Classify returns err as an *Error. What no provider classified is Unavailable.
func Classify(err error) *Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified
	}
	return &Error{Kind: Unavailable, Message: err.Error()}
}

// Partial marks err as that of a write of which a part was accepted.
func Partial(err error) *Error {
	failure := *Classify(err)
	failure.Partial = true
	return &failure
}

// Transient reports whether trying again later may help.
func (k Kind) Transient() bool {
	return k == Unavailable || k == Throttled || k == Busy || k == Conflict
}
