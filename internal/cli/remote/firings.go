package remote

import (
	"context"
	"fmt"
	"slices"
	"time"

	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/wait"
)

// firingsShown is how many of a schedule's last firings are read.
const firingsShown = 3

// Firing is one time that a schedule fired.
type Firing struct {
	At   time.Time
	Open bool
	// Outcome says in words what came of it.
	Outcome string
}

// ScheduleHistory is what a schedule has done lately.
type ScheduleHistory struct {
	// Firings has the newest first.
	Firings []Firing
	// Drift is the last result of a schedule that checks, if it has one.
	Drift *model.Drift
}

// ScheduleHistory reads a schedule's last firings.
func (t *Temporal) ScheduleHistory(ctx context.Context, s Schedule) (history ScheduleHistory, err error) {
	for _, action := range slices.Backward(s.described.Info.RecentActions) {
		if action.StartWorkflowResult == nil || len(history.Firings) == firingsShown {
			continue
		}
		firing := Firing{At: action.ActualTime}
		if firing.Open, firing.Outcome, err = t.outcomeOf(ctx, action.StartWorkflowResult.WorkflowID); err != nil {
			return history, fmt.Errorf("read a firing of schedule %s: %w", s.Name, err)
		}
		history.Firings = append(history.Firings, firing)
	}
	history.Drift, err = store.LastDrift(ctx, t.conn.Client, t.conn.DataConverter, s.described)
	return history, err
}

func (t *Temporal) outcomeOf(ctx context.Context, workflowID string) (open bool, outcome string, err error) {
	described, err := t.describe(ctx, workflowID, "")
	info := described.GetWorkflowExecutionInfo()
	switch {
	case store.IsNotFound(err):
		return false, "no longer on record: it is older than Temporal's retention", nil
	case err != nil:
		return false, "", err
	case isOpen(info.GetStatus()):
		return true, "running", nil
	}
	if info.GetMemo().GetFields()[model.DriftMemo] != nil {
		var found model.Drift
		err := t.readMemo(info.GetMemo(), model.DriftMemo, &found)
		return false, found.Summary(), err
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err = t.conn.Client.GetWorkflow(ctx, workflowID, info.GetExecution().GetRunId()).Get(ctx, &outcome)
	if is[*temporal.WorkflowExecutionError](err) {
		return false, store.Message(err), nil
	}
	return false, outcome, err
}

// fillNote puts the reason for a halt in place of the run that the note points to. If that run cannot be read, the pointer stays.
func (t *Temporal) fillNote(ctx context.Context, name, note string) string {
	if id, found := model.HaltedRun(note); found {
		if run, err := t.FindRun(ctx, name, id); err == nil && run.Progress.Reason != "" {
			return model.HaltNote + run.Progress.Reason
		}
	}
	return note
}

// TriggerCheck fires a schedule that checks, and returns once the check has started or been skipped.
func (t *Temporal) TriggerCheck(ctx context.Context, s Schedule) (started bool, err error) {
	before := s.described.Info
	if n := len(before.RecentActions); n > 0 {
		// A firing is named after its second, and Temporal drops another in the same one.
		if err := wait.For(ctx, min(time.Until(before.RecentActions[n-1].ActualTime.Add(time.Second)), time.Second)); err != nil {
			return false, err
		}
	}
	handle := t.handle(ctx, s.Name)
	if err := handle.Trigger(ctx, client.ScheduleTriggerOptions{}); err != nil {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	for wait.For(ctx, pollInterval/2) == nil {
		now, err := handle.Describe(ctx)
		if err == nil && (now.Info.NumActions > before.NumActions || now.Info.NumActionsSkippedOverlap > before.NumActionsSkippedOverlap) {
			return now.Info.NumActions > before.NumActions, nil
		}
	}
	return false, fmt.Errorf("schedule %s was triggered, but has not fired: see `starter schedule show %[1]s`", s.Name)
}
