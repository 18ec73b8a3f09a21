package change

import (
	"errors"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

// outcome is why a change ends other than as planned: a code, and the facts that its sentence needs.
type outcome struct {
	code model.Code
	// detail is the cloud's or the planner's own words.
	detail  string
	version string
	waited  time.Duration
	// names are the settings that were lost, or the add-ons that have to change first.
	names []string
	// before is what went wrong first, for a reinstall that fell back to another version.
	before string
}

func (o *outcome) Error() string { return o.sentence(true) }

// outcomeOf gives any error that ends a change its code.
func outcomeOf(ctx workflow.Context, err error) *outcome {
	if known := new(outcome); errors.As(err, &known) {
		return known
	}
	ended := &outcome{detail: store.Message(err)}
	switch kind := flow.ErrorType(err); {
	case temporal.IsCanceledError(err), flow.RanOut(err) && ctx.Err() != nil:
		ended.code = model.CodeAborted
	case kind == model.LostReply, flow.WentSilent(err):
		ended.code = model.CodeLostReply
	case kind == model.Unreadable, flow.RanOut(err):
		ended.code = model.CodeUnreadable
	case kind == string(provider.Dependency):
		ended.code, ended.names = model.CodeRefused, neededBy(err)
	case kind == model.Refused, kind == string(provider.Denied), kind == string(provider.NotFound), kind == string(provider.Unsupported):
		ended.code = model.CodeRefused
	default:
		ended.code = model.CodeRejected
	}
	return ended
}

func neededBy(err error) (addons []string) {
	if failure := new(temporal.ApplicationError); errors.As(err, &failure) {
		_ = failure.Details(&addons) // without names it is a plain refusal
	}
	return addons
}

// state spares the failure budget where nothing was written, and nothing went wrong with a write.
func (o *outcome) state(wrote bool) model.State {
	switch {
	case o.code == model.CodeAborted:
		return model.Stopped
	case o.code == model.CodeReset, o.code == model.CodeHeld, o.code == model.CodeUnreadable && !wrote:
		return model.SetAside
	case o.code == model.CodeRefused && !wrote:
		return model.Blocked
	}
	return model.Failed
}
