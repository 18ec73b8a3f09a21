package store

import (
	"cmp"
	"context"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
)

// readHistory makes the Change of a run that has no memo: one that is open, was terminated, or is of the first two releases.
func (r *changeReader) readHistory(ctx context.Context, run model.Execution) (model.Change, error) {
	builder := newRecordBuilder(r.payloads)
	for event, err := range events(ctx, r.client, run.WorkflowID, run.RunID) {
		if lacksKey(err) {
			return model.Change{}, cannotDecode(err)
		}
		if err != nil {
			return model.Change{}, err
		}
		if err := builder.take(event); err != nil {
			return model.Change{}, cannotDecode(err)
		}
	}
	return builder.change(), nil
}

// recordBuilder follows an Addon or Pool run through its events, and keeps the record that the run itself would.
type recordBuilder struct {
	payloads converter.DataConverter
	entry    model.Change
	record   model.Record
	// plannedEdits stand in for those of a write that gave no answer.
	plannedEdits []model.Edit
	// writes holds the writes that have no outcome yet, by the event that scheduled each.
	writes map[int64]bool
}

func newRecordBuilder(payloads converter.DataConverter) *recordBuilder {
	return &recordBuilder{payloads: payloads, writes: map[int64]bool{}}
}

func (b *recordBuilder) take(event *historypb.HistoryEvent) error {
	if end, ends := endingOf(event); ends {
		return b.ended(end)
	}
	at := event.GetEventTime().AsTime()
	switch attributes := event.GetAttributes().(type) {
	case *historypb.HistoryEvent_WorkflowExecutionStartedEventAttributes:
		return b.begin(attributes.WorkflowExecutionStartedEventAttributes, at)
	case *historypb.HistoryEvent_ActivityTaskScheduledEventAttributes:
		if isWrite(attributes.ActivityTaskScheduledEventAttributes.GetActivityType().GetName()) {
			b.writes[event.GetEventId()], b.entry.At = true, at
		}
	case *historypb.HistoryEvent_WorkflowExecutionSignaledEventAttributes:
		return b.signalled(attributes.WorkflowExecutionSignaledEventAttributes, at)
	case *historypb.HistoryEvent_WorkflowExecutionCompletedEventAttributes, *historypb.HistoryEvent_WorkflowExecutionFailedEventAttributes,
		*historypb.HistoryEvent_WorkflowExecutionCanceledEventAttributes, *historypb.HistoryEvent_WorkflowExecutionTerminatedEventAttributes:
		return b.end(resultIn(event), at)
	}
	return nil
}

func (b *recordBuilder) begin(started *historypb.WorkflowExecutionStartedEventAttributes, at time.Time) error {
	if started.GetWorkflowType().GetName() == model.PoolWorkflow {
		var in model.PoolInput
		if err := b.payloads.FromPayloads(started.GetInput(), &in); err != nil {
			return err
		}
		b.entry, b.plannedEdits = in.Entry(), in.Change.Edits
	} else {
		var in model.AddonInput
		if err := b.payloads.FromPayloads(started.GetInput(), &in); err != nil {
			return err
		}
		b.entry, b.record = in.Entry(), in.Carried.Record
		if b.record.Found.Health == "" {
			b.observe(in.Change.Observed)
		}
		if b.record.Wrote = in.Continued; in.Continued {
			b.record.Left = model.AddonState{}
		}
	}
	b.record.BeganAt = cmp.Or(b.record.BeganAt, at)
	b.entry.FirstRunID, b.entry.At, b.entry.Result.State = started.GetFirstExecutionRunId(), at, model.Running
	return nil
}

func (b *recordBuilder) observe(addon model.Addon) {
	if b.record.Left = addon.State(); !b.record.Wrote {
		b.record.Found, b.record.Settings = b.record.Left, addon.UnmetSettings
	}
}

// answer is what the results of reads, waits and writes have in common.
type answer struct {
	model.Addon
	Observed model.Addon  `json:"observed"`
	Sent     bool         `json:"sent"`
	Edits    []model.Edit `json:"edits"`
}

func (b *recordBuilder) ended(end ending) error {
	var a answer
	// A read may answer with anything.
	if err := b.payloads.FromPayloads(end.result, &a); err != nil && b.writes[end.scheduled] {
		return err
	}
	for _, addon := range []model.Addon{a.Addon, a.Observed} {
		if addon.Name == b.entry.Result.Subject && addon.Health != "" {
			b.observe(addon)
		}
	}
	if a.Sent && len(a.Edits) > 0 && !b.record.Wrote {
		b.record.Edits = a.Edits
	}
	if b.writes[end.scheduled] && (a.Sent || end.mayHaveLanded) {
		b.wrote()
	}
	delete(b.writes, end.scheduled)
	return nil
}

func (b *recordBuilder) wrote() {
	b.record.Wrote, b.record.Left = true, model.AddonState{}
	if b.record.Edits == nil {
		b.record.Edits = b.plannedEdits
	}
}

func (b *recordBuilder) signalled(signal *historypb.WorkflowExecutionSignaledEventAttributes, at time.Time) error {
	if signal.GetSignalName() != model.RepairSignal {
		return nil
	}
	var repair model.Repair
	err := b.payloads.FromPayloads(signal.GetInput(), &repair)
	b.record.Repairs = repair.Join(b.record.Repairs, at)
	return err
}

func (b *recordBuilder) end(result *commonpb.Payloads, at time.Time) error {
	b.entry.At, b.record.EndedAt = at, at
	if len(result.GetPayloads()) == 0 {
		b.entry.Result.State, b.entry.Result.Code, b.entry.Result.Reason = model.Failed, model.CodeTerminated, "its workflow was terminated"
		return nil
	}
	return b.payloads.FromPayloads(result, &b.entry.Result)
}

func (b *recordBuilder) change() model.Change {
	if len(b.writes) > 0 {
		b.wrote()
	}
	// A result has had a record since the second release, and that has named repairs since the third.
	if own := &b.entry.Result.Record; own.BeganAt.IsZero() {
		*own = b.record
	} else if own.Repairs == nil {
		own.Repairs = b.record.Repairs
	}
	return b.entry
}
