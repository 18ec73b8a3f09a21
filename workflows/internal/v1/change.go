package v1

import (
	"errors"
	"fmt"
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
)

const (
	// firstReadPatience is how long an unreachable cluster keeps its place before any write.
	firstReadPatience = 30 * time.Second
	// mostLostReplies bounds the retries of a write, since a 500 can be for good.
	mostLostReplies = 8
)

// changeRun is what changing an add-on and changing a pool have in common.
type changeRun struct {
	site    model.Site
	timeout time.Duration
	result  model.ChangeResult
	// wrote says that a write has, or may have, taken effect.
	wrote bool
}

func refusal(reason string) error {
	return temporal.NewNonRetryableApplicationError(reason, model.Refused, nil)
}

func (c *changeRun) readBy(ctx workflow.Context) time.Time {
	if c.wrote {
		return workflow.Now(ctx).Add(c.timeout)
	}
	return workflow.Now(ctx).Add(firstReadPatience)
}

// send repeats a guarded write until its outcome is known. It reports whether
// an attempt before the last may have taken effect.
func (c *changeRun) send(ctx workflow.Context, attempt func() error) (unsure bool, err error) {
	for lost := 0; ; lost++ {
		err = attempt()
		timedOut := temporal.IsTimeoutError(err)
		if !timedOut && errorType(err) != model.LostReply {
			return lost > 0, err
		}
		c.wrote = true
		if lost+1 == mostLostReplies {
			return true, err
		}
		if timedOut {
			continue // the write, if there was one, has had time to show
		}
		delay := max(c.site.Settle, time.Second<<lost)
		if err := pause(ctx, delay, "no clear reply: let the write show before reading again"); err != nil {
			return true, err
		}
	}
}

// await polls until there is a verdict, and gives a doubtful one the grace period to pass.
func (c *changeRun) await(ctx workflow.Context, poll model.Poll, read func(model.Poll) (model.Polled, error)) error {
	for {
		last, err := read(poll)
		doubting := !poll.DoubtUntil.IsZero()
		switch {
		case err != nil || last.Verdict == model.Reached:
			return err
		case last.Verdict == model.Doubtful && !doubting:
			poll.DoubtUntil = workflow.Now(ctx).Add(min(c.site.Grace, c.timeout))
		case last.Verdict == model.Underway && doubting:
			poll.DoubtUntil = time.Time{}
		case last.Verdict == model.Underway:
			return fmt.Errorf("not done after %s (%s); nothing was undone, and a rerun resumes the wait", poll.Deadline.Sub(poll.Since), last.Reason)
		default:
			return errors.New(last.Reason)
		}
	}
}

// close turns the way that a change ended into its workflow's result.
func (c *changeRun) close(ctx workflow.Context, kind string, err error) (model.ChangeResult, error) {
	if err != nil {
		c.result.State, c.result.Reason = c.stateAfter(err), store.Message(err)
	}
	if c.result.State == model.Stopped {
		c.result.Reason = "aborted before any write"
		if c.wrote {
			c.result.Reason = "aborted while the cloud was at work, which goes on; a rerun resumes the wait"
		}
	}
	if failure := new(temporal.ApplicationError); errors.As(err, &failure) && failure.Type() == string(provider.Dependency) {
		_ = failure.Details(&c.result.Needs) // without names it is a plain refusal
	}
	workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"kind": kind, "outcome": string(c.result.State)}).Counter("refit_changes").Inc(1)
	return closeAs(ctx, c.result.State, c.result.Reason, c.result)
}

func (c *changeRun) stateAfter(err error) model.State {
	if temporal.IsCanceledError(err) {
		return model.Stopped
	}
	if c.wrote {
		return model.Failed
	}
	switch errorType(err) {
	case model.Unreadable:
		return model.SetAside
	case model.Refused, string(provider.Denied), string(provider.NotFound), string(provider.Dependency), string(provider.Unsupported):
		return model.Blocked
	}
	return model.Failed
}

// closeAs lets only a success show as Completed.
func closeAs[T any](ctx workflow.Context, state model.State, reason string, result T) (T, error) {
	switch {
	case state == model.Changed || state == model.Unchanged:
		return result, nil
	case state == model.Stopped && ctx.Err() != nil:
		return result, temporal.NewCanceledError(result)
	}
	return result, store.Failure(string(state), reason, result)
}
