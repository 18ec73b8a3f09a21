package change

import (
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	// firstReadPatience is how long an unreachable cluster keeps its place before any write.
	firstReadPatience = 30 * time.Second
	// mostLostReplies bounds the retries of a write, since a 500 can be for good.
	mostLostReplies = 8
	// writeOvertime lets a write that began just before its deadline end.
	writeOvertime = 2 * time.Minute
	// lastRead is the time for the read that ends a wait.
	lastRead = 45 * time.Second
)

// writer is what changing an add-on and changing a pool have in common.
type writer struct {
	site   model.Site
	pace   model.Pace
	result model.ChangeResult
	// entry is the change for the record, less its result.
	entry model.Change
	// strayUntil is until when a write that got no clear answer may still land.
	strayUntil time.Time
}

func (w *writer) wrote() bool { return w.result.Record.Wrote }

func (w *writer) call(ctx workflow.Context, priority flow.Priority, step string) flow.Call {
	return flow.Call{Step: step, Queue: flow.QueueOf(ctx, w.site.Cluster), Priority: priority, Within: w.pace.Timeout + lastRead}
}

func (w *writer) readBy(ctx workflow.Context) time.Time {
	if w.wrote() {
		return workflow.Now(ctx).Add(w.pace.Timeout)
	}
	return workflow.Now(ctx).Add(firstReadPatience)
}

// delivery is what is known of a guarded write.
type delivery struct {
	// accepted says that the cloud took the last attempt.
	accepted bool
	// lost counts the attempts that got no clear answer, and why holds what the last of them got.
	lost int
	why  string
	// unanswered says that the sending ended on one of those.
	unanswered bool
}

// mayHaveLanded is false only if the write surely took no effect.
func (d delivery) mayHaveLanded() bool { return d.accepted || d.lost > 0 }

// send repeats a guarded write until its outcome is known, or ctx ends. The attempt
// reports whether its fresh read still called for the write.
func (w *writer) send(ctx workflow.Context, call flow.Call, deadline time.Time, attempt func(workflow.Context) (bool, error)) (d delivery, err error) {
	var lostAt time.Time
	for call.Writes = true; ; {
		call.Within = max(deadline.Sub(workflow.Now(ctx)), 0) + writeOvertime
		d.accepted, err = attempt(call.On(ctx))
		silent := flow.WentSilent(err)
		if !silent && flow.ErrorType(err) != model.LostReply {
			d.unanswered = d.lost > 0 && err != nil && ctx.Err() != nil
			break
		}
		d.unanswered = true
		d.lost, d.why, lostAt, w.result.Record.Wrote = d.lost+1, store.Message(err), workflow.Now(ctx), true
		if d.lost == mostLostReplies {
			break
		}
		// The write of a silent attempt has already had time to show.
		if !silent {
			err = flow.Sleep(ctx, max(w.site.Settle, time.Second<<(d.lost-1)), "no clear reply: let the write show before reading again")
			if err != nil {
				break
			}
		}
	}
	// A single lost write whose effect the next read saw has landed. Any other may yet.
	if d.lost > 1 || d.lost == 1 && (d.accepted || err != nil) {
		w.strayUntil = lostAt.Add(w.site.Grace)
	}
	w.result.Record.Wrote = w.wrote() || d.accepted
	return d, err
}

// outlastStrays keeps the lock while a write may still land, and reports whether there was one to wait for.
func (w *writer) outlastStrays(ctx workflow.Context) bool {
	left := w.strayUntil.Sub(workflow.Now(ctx))
	if left > 0 {
		_ = flow.Sleep(flow.Uncancellable(ctx), left, "a write got no clear answer: keep the lock while it may still land")
	}
	return left > 0
}

func (w *writer) pollFromNow(ctx workflow.Context) model.Poll { return pollFor(ctx, w.pace.Timeout) }

// pollFor is a wait that has failed if its time runs out.
func pollFor(ctx workflow.Context, timeout time.Duration) model.Poll {
	now := workflow.Now(ctx)
	return model.Poll{Since: now, Deadline: now.Add(timeout), FailIfUnmet: flow.Format(ctx) >= 3}
}

// reader polls until it has a verdict, or the poll's time is up.
type reader func(workflow.Context, model.Poll) (model.Polled, error)

// await fails unless the verdict is model.Reached. A doubtful one has the grace period to pass.
func (w *writer) await(ctx workflow.Context, call flow.Call, poll model.Poll, read reader) (model.Polled, error) {
	for {
		last, err := readInTime(ctx, call, poll, read)
		doubting := !poll.DoubtUntil.IsZero()
		switch {
		case err != nil || last.Verdict == model.Reached:
			return last, err
		case last.Verdict == model.Doubtful && !doubting:
			poll.DoubtUntil = workflow.Now(ctx).Add(min(w.site.Grace, w.pace.Timeout))
		case last.Verdict == model.Underway && doubting:
			poll.DoubtUntil = time.Time{}
		case last.Verdict == model.Underway:
			return last, &outcome{code: model.CodeTimedOut, detail: last.Reason, waited: poll.Deadline.Sub(poll.Since).Round(time.Second)}
		default:
			return last, &outcome{code: model.CodeUnhealthy, detail: last.Reason}
		}
	}
}

// readInTime holds a poll to its deadline even if no attempt is served. The time may
// have passed with no worker running, so one more read gets its chance.
func readInTime(ctx workflow.Context, call flow.Call, poll model.Poll, read reader) (model.Polled, error) {
	now := workflow.Now(ctx)
	call.Within = max(poll.Deadline.Sub(now), poll.DoubtUntil.Sub(now), 0) + lastRead
	last, err := read(call.On(ctx), poll)
	if flow.RanOut(err) && ctx.Err() == nil {
		call.Within = lastRead
		last, err = read(call.On(ctx), poll)
	}
	if flow.RanOut(err) && ctx.Err() == nil {
		return last, &outcome{code: model.CodeUnreadable, detail: noReadInTime(err)}
	}
	return last, err
}

// close turns the way that a change ended into its workflow's result.
func (w *writer) close(ctx workflow.Context, kind string, err error) (model.ChangeResult, error) {
	result := w.result
	result.Record.EndedAt = moment(ctx)
	if err != nil {
		ended := outcomeOf(ctx, err)
		result.State, result.Code, result.Reason = ended.state(w.wrote()), ended.code, ended.sentence(w.wrote())
		if ended.code == model.CodeRefused {
			result.Needs = ended.names
		}
	}
	workflow.GetMetricsHandler(ctx).WithTags(map[string]string{"kind": kind, "outcome": string(result.State)}).Counter("refit_changes").Inc(1)
	account(ctx, w.entry, result)
	return flow.CloseAs(ctx, result.State, result.Reason, result)
}

// moment is now, as a record keeps it.
func moment(ctx workflow.Context) time.Time {
	return workflow.Now(ctx).UTC().Truncate(time.Millisecond)
}
