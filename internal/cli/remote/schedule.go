package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/wait"
)

// catchUp is how late a firing may still start, so that an outage leaves no backlog.
const catchUp = 10 * time.Minute

// Schedule is a rollout's schedule.
type Schedule struct {
	Name, Cron, Timezone string
	Paused               bool
	Note                 string
	Next                 []time.Time
	// Fleet is the stored file, and Request says who set it. The first two releases kept no name.
	Fleet     fleet.Fleet
	Request   model.Request
	UpdatedAt time.Time

	described *client.ScheduleDescription
}

// Mode is fleet.ModeApply or fleet.ModeCheck.
func (s Schedule) Mode() string { return cmp.Or(s.Fleet.Schedule.Mode, fleet.ModeApply) }

// Checks reports whether it only looks for drift.
func (s Schedule) Checks() bool { return s.Fleet.Schedule.Mode == fleet.ModeCheck }

// scheduleWorkflows is what Refit's schedules fire. An older worker knows no check, so it cannot take one for an apply.
var scheduleWorkflows = []string{model.ScheduledWorkflow, model.DriftWorkflow}

// ErrNoSchedule marks a name that has no schedule.
var ErrNoSchedule = errors.New("no schedule is named")

func (t *Temporal) handle(ctx context.Context, name string) client.ScheduleHandle {
	return t.conn.Client.ScheduleClient().GetHandle(ctx, model.ScheduleID(name))
}

// Schedule reads one of Refit's schedules.
func (t *Temporal) Schedule(ctx context.Context, name string) (Schedule, error) {
	described, err := t.handle(ctx, name).Describe(ctx)
	if store.IsNotFound(err) {
		return Schedule{}, fmt.Errorf("%w %q; `starter schedule list` shows them all", ErrNoSchedule, name)
	}
	if err != nil {
		return Schedule{}, fmt.Errorf("read schedule %s: %w", name, err)
	}
	input, err := t.storedInput(name, described.Schedule)
	if err != nil {
		return Schedule{}, err
	}
	s := Schedule{
		Name: name, Cron: input.Fleet.Schedule.Cron, Timezone: cmp.Or(described.Schedule.Spec.TimeZoneName, "UTC"),
		Paused: described.Schedule.State.Paused, Note: t.fillNote(ctx, name, described.Schedule.State.Note), Next: described.Info.NextActionTimes,
		Fleet: input.Fleet, Request: input.Request, UpdatedAt: described.Info.CreatedAt, described: described,
	}
	if described.Info.LastUpdateAt.After(s.UpdatedAt) {
		s.UpdatedAt = described.Info.LastUpdateAt
	}
	return s, nil
}

// storedInput also has the cron line as it was typed, which the server does not keep.
func (t *Temporal) storedInput(name string, schedule client.Schedule) (input model.RolloutInput, err error) {
	action, ok := schedule.Action.(*client.ScheduleWorkflowAction)
	if !ok || !slices.Contains(scheduleWorkflows, fmt.Sprint(action.Workflow)) || len(action.Args) != 1 {
		return input, fmt.Errorf("the Temporal schedule %s was not made by Refit, and is left alone; give the fleet file another `name`, or delete that schedule in Temporal", model.ScheduleID(name))
	}
	payload, _ := action.Args[0].(*commonpb.Payload)
	if err := t.conn.DataConverter.FromPayload(payload, &input); err != nil {
		return input, fmt.Errorf("read schedule %s: %w", name, err)
	}
	return input, nil
}

// ScheduleNames lists the names of Refit's schedules, in order.
func (t *Temporal) ScheduleNames(ctx context.Context) ([]string, error) {
	return store.ScheduleNames(ctx, t.conn.Client, scheduleWorkflows...)
}

// Schedules lists Refit's schedules by name.
func (t *Temporal) Schedules(ctx context.Context) (schedules []Schedule, err error) {
	names, err := t.ScheduleNames(ctx)
	for _, name := range names {
		schedule, err := t.Schedule(ctx, name)
		if err == nil {
			schedules = append(schedules, schedule)
		} else if !errors.Is(err, ErrNoSchedule) {
			return nil, err
		}
	}
	return schedules, err
}

// SetSchedule creates the fleet's schedule, or updates it and keeps any pause.
func (t *Temporal) SetSchedule(ctx context.Context, f fleet.Fleet, request model.Request) error {
	id, fires, summary := model.ScheduleID(f.Name), model.ScheduledWorkflow, ", on its schedule"
	if f.Schedule.Mode == fleet.ModeCheck {
		fires, summary = model.DriftWorkflow, ", checked for drift"
	}
	spec := client.ScheduleSpec{CronExpressions: []string{f.Schedule.Cron}, TimeZoneName: f.Schedule.Timezone}
	action := func() client.ScheduleAction {
		return &client.ScheduleWorkflowAction{
			ID: id, Workflow: fires, TaskQueue: model.CurrentQueue(t.conn.TaskQueue),
			Args:          []any{model.RolloutInput{Fleet: f, Scheduled: true, Request: request}},
			StaticSummary: text.Markdown(f.Name) + summary,
		}
	}
	policy := client.SchedulePolicies{Overlap: enumspb.SCHEDULE_OVERLAP_POLICY_SKIP, CatchupWindow: catchUp}
	_, err := t.conn.Client.ScheduleClient().Create(ctx, client.ScheduleOptions{
		ID: id, Spec: spec, Action: action(), Overlap: policy.Overlap, CatchupWindow: policy.CatchupWindow,
	})
	if !errors.Is(err, temporal.ErrScheduleAlreadyRunning) {
		return err
	}
	return t.handle(ctx, f.Name).Update(ctx, client.ScheduleUpdateOptions{
		DoUpdate: func(current client.ScheduleUpdateInput) (*client.ScheduleUpdate, error) {
			schedule := current.Description.Schedule
			_, err := t.storedInput(f.Name, schedule)
			schedule.Spec, schedule.Action, schedule.Policy = &spec, action(), &policy
			return &client.ScheduleUpdate{Schedule: &schedule}, err
		},
	})
}

// PauseSchedule stops the firings, with a note that says why.
func (t *Temporal) PauseSchedule(ctx context.Context, name, note string) error {
	return t.handle(ctx, name).Pause(ctx, client.SchedulePauseOptions{Note: note})
}

// ResumeSchedule undoes a pause.
func (t *Temporal) ResumeSchedule(ctx context.Context, name, note string) error {
	return t.handle(ctx, name).Unpause(ctx, client.ScheduleUnpauseOptions{Note: note})
}

// DeleteSchedule deletes the schedule, and leaves an open run alone.
func (t *Temporal) DeleteSchedule(ctx context.Context, name string) error {
	return t.handle(ctx, name).Delete(ctx)
}

// TriggerSchedule fires the schedule now. It returns once the new run exists,
// so that a `watch` straight after cannot find the one before.
func (t *Temporal) TriggerSchedule(ctx context.Context, s Schedule, request model.Request) (started bool, err error) {
	name := s.Name
	before, err := t.describe(ctx, model.RolloutID(name), "")
	if err != nil && !store.IsNotFound(err) {
		return false, err
	}
	err = t.fire(ctx, s, request)
	if err != nil || isOpen(before.GetWorkflowExecutionInfo().GetStatus()) {
		return false, err
	}
	ctx, cancel := context.WithTimeout(ctx, controlTimeout)
	defer cancel()
	for wait.For(ctx, pollInterval/2) == nil {
		now, err := t.describe(ctx, model.RolloutID(name), "")
		if err == nil && now.GetWorkflowExecutionInfo().GetFirstRunId() != before.GetWorkflowExecutionInfo().GetFirstRunId() {
			return true, nil
		}
	}
	return false, fmt.Errorf("schedule %s was triggered, but its rollout has not started: check that `worker` is running, then see `starter status`", name)
}

// fire starts a firing by itself where it matters who asked or why, as Temporal's trigger can only send the stored input.
func (t *Temporal) fire(ctx context.Context, s Schedule, request model.Request) error {
	needsAnother := slices.ContainsFunc(s.Fleet.Rollout.Waves, func(w fleet.Wave) bool { return w.SecondPerson })
	if request.Reason == "" && !needsAnother {
		return t.handle(ctx, s.Name).Trigger(ctx, client.ScheduleTriggerOptions{Overlap: enumspb.SCHEDULE_OVERLAP_POLICY_SKIP})
	}
	id := model.ScheduleID(s.Name) + "-" + time.Now().UTC().Format(time.RFC3339Nano)
	options := t.startOptions(id, text.Clip(text.Markdown(s.Name+", triggered by "+request.By), 200))
	_, err := t.conn.Client.ExecuteWorkflow(ctx, options, model.ScheduledWorkflow, model.RolloutInput{Fleet: s.Fleet, Scheduled: true, Request: request})
	return err
}
