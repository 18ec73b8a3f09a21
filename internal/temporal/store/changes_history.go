package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
)

// readHistory makes the Change of a run that has no memo: one that is open, was terminated, or is of the first two releases.
func (r *changeReader) readHistory(ctx context.Context, run model.Execution) (model.Change, error) {
	told := newTale(r.payloads)
	history := r.client.GetWorkflowHistory(ctx, run.WorkflowID, run.RunID, false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
	for history.HasNext() {
		event, err := history.Next()
		// The connection withholds a history that it has no key for.
		if _, withheld := errors.AsType[*serviceerror.FailedPrecondition](err); withheld {
			return model.Change{}, cannotDecode(err)
		}
		if err != nil {
			return model.Change{}, err
		}
		if err := told.take(event); err != nil {
			return model.Change{}, cannotDecode(err)
		}
	}
	return told.change(), nil
}

// tale follows an Addon or Pool run through its events, and keeps the record that the run itself would.
type tale struct {
	payloads converter.DataConverter
	entry    model.Change
	record   model.Record
	// plannedEdits stand in for those of a write that gave no answer.
	plannedEdits []model.Edit
	// writes holds the writes that have no outcome yet, by the event that scheduled each.
	writes map[int64]bool
}

func newTale(payloads converter.DataConverter) *tale {
	return &tale{payloads: payloads, writes: map[int64]bool{}}
}

// reads are the verbs of the activities that write nothing. Any other may.
var reads = []string{"Check", "Await", "Find", "Read"}

func (t *tale) take(event *historypb.HistoryEvent) error {
	at := event.GetEventTime().AsTime()
	switch attributes := event.GetAttributes().(type) {
	case *historypb.HistoryEvent_WorkflowExecutionStartedEventAttributes:
		return t.begin(attributes.WorkflowExecutionStartedEventAttributes, at)
	case *historypb.HistoryEvent_ActivityTaskScheduledEventAttributes:
		name := attributes.ActivityTaskScheduledEventAttributes.GetActivityType().GetName()
		if !slices.ContainsFunc(reads, func(verb string) bool { return strings.HasPrefix(name, verb) }) {
			t.writes[event.GetEventId()], t.entry.At = true, at
		}
	case *historypb.HistoryEvent_ActivityTaskCompletedEventAttributes:
		completed := attributes.ActivityTaskCompletedEventAttributes
		return t.answered(completed.GetScheduledEventId(), completed.GetResult())
	case *historypb.HistoryEvent_ActivityTaskFailedEventAttributes:
		failed := attributes.ActivityTaskFailedEventAttributes
		t.settle(failed.GetScheduledEventId(), failed.GetFailure().GetApplicationFailureInfo().GetType() == model.LostReply)
	case *historypb.HistoryEvent_ActivityTaskTimedOutEventAttributes:
		timedOut := attributes.ActivityTaskTimedOutEventAttributes
		t.settle(timedOut.GetScheduledEventId(), timedOut.GetStartedEventId() != 0)
	case *historypb.HistoryEvent_ActivityTaskCanceledEventAttributes:
		t.settle(attributes.ActivityTaskCanceledEventAttributes.GetScheduledEventId(), false)
	case *historypb.HistoryEvent_WorkflowExecutionSignaledEventAttributes:
		return t.signalled(attributes.WorkflowExecutionSignaledEventAttributes, at)
	case *historypb.HistoryEvent_WorkflowExecutionCompletedEventAttributes, *historypb.HistoryEvent_WorkflowExecutionFailedEventAttributes,
		*historypb.HistoryEvent_WorkflowExecutionCanceledEventAttributes, *historypb.HistoryEvent_WorkflowExecutionTerminatedEventAttributes:
		return t.end(resultIn(event), at)
	}
	return nil
}

func (t *tale) begin(started *historypb.WorkflowExecutionStartedEventAttributes, at time.Time) error {
	if started.GetWorkflowType().GetName() == model.PoolWorkflow {
		var in model.PoolInput
		if err := t.payloads.FromPayloads(started.GetInput(), &in); err != nil {
			return err
		}
		t.entry, t.plannedEdits = in.Entry(), in.Change.Edits
	} else {
		var in model.AddonInput
		if err := t.payloads.FromPayloads(started.GetInput(), &in); err != nil {
			return err
		}
		t.entry, t.record = in.Entry(), in.Carried.Record
		if t.record.Found.Health == "" {
			t.observe(in.Change.Observed)
		}
		if t.record.Wrote = in.Continued; in.Continued {
			t.record.Left = model.AddonState{}
		}
	}
	t.record.BeganAt = cmp.Or(t.record.BeganAt, at)
	t.entry.FirstRunID, t.entry.At, t.entry.Result.State = started.GetFirstExecutionRunId(), at, model.Running
	return nil
}

func (t *tale) observe(addon model.Addon) {
	if t.record.Left = addon.State(); !t.record.Wrote {
		t.record.Found, t.record.Settings = t.record.Left, addon.UnmetSettings
	}
}

// answer is what the results of reads, waits and writes have in common.
type answer struct {
	model.Addon
	Observed model.Addon  `json:"observed"`
	Sent     bool         `json:"sent"`
	Edits    []model.Edit `json:"edits"`
}

func (t *tale) answered(scheduled int64, result *commonpb.Payloads) error {
	var a answer
	// A read may answer with anything.
	if err := t.payloads.FromPayloads(result, &a); err != nil && t.writes[scheduled] {
		return err
	}
	for _, addon := range []model.Addon{a.Addon, a.Observed} {
		if addon.Name == t.entry.Result.Subject && addon.Health != "" {
			t.observe(addon)
		}
	}
	if a.Sent && len(a.Edits) > 0 && !t.record.Wrote {
		t.record.Edits = a.Edits
	}
	t.settle(scheduled, a.Sent)
	return nil
}

// settle takes in how an activity ended.
func (t *tale) settle(scheduled int64, mayHaveLanded bool) {
	if t.writes[scheduled] && mayHaveLanded {
		t.wrote()
	}
	delete(t.writes, scheduled)
}

func (t *tale) wrote() {
	t.record.Wrote, t.record.Left = true, model.AddonState{}
	if t.record.Edits == nil {
		t.record.Edits = t.plannedEdits
	}
}

func (t *tale) signalled(signal *historypb.WorkflowExecutionSignaledEventAttributes, at time.Time) error {
	if signal.GetSignalName() != model.RepairSignal {
		return nil
	}
	var repair model.Repair
	err := t.payloads.FromPayloads(signal.GetInput(), &repair)
	t.record.Repairs = repair.Join(t.record.Repairs, at)
	return err
}

func (t *tale) end(result *commonpb.Payloads, at time.Time) error {
	t.entry.At, t.record.EndedAt = at, at
	if len(result.GetPayloads()) == 0 {
		t.entry.Result.State, t.entry.Result.Code, t.entry.Result.Reason = model.Failed, model.CodeTerminated, "its workflow was terminated"
		return nil
	}
	return t.payloads.FromPayloads(result, &t.entry.Result)
}

func (t *tale) change() model.Change {
	if len(t.writes) > 0 {
		t.wrote()
	}
	// A result has had a record since the second release, and that has named repairs since the third.
	if own := &t.entry.Result.Record; own.BeganAt.IsZero() {
		*own = t.record
	} else if own.Repairs == nil {
		own.Repairs = t.record.Repairs
	}
	return t.entry
}
