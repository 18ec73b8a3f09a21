package store

import (
	"cmp"
	"context"
	"fmt"

	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Archive reads what earlier changes left in Temporal.
type Archive struct {
	Client   client.Client
	Payloads converter.DataConverter
}

// Kept returns what the last run for the add-on saved and never restored, if anything.
func (a Archive) Kept(ctx context.Context, cluster model.Cluster, addon string) (*model.Disabled, error) {
	return ReadKept(ctx, a.Client, model.AddonID(cluster, addon))
}

// Trace reads an Addon or Pool run of any release, and the runs that it continued as.
func (a Archive) Trace(ctx context.Context, run model.Execution) (model.Trace, error) {
	t := tracer{payloads: a.Payloads, next: run.RunID}
	for first := true; first || t.next != ""; first = false {
		history := events(ctx, a.Client, run.WorkflowID, t.next)
		t.next = ""
		for event, err := range history {
			if IsNotFound(err) {
				return model.Trace{}, nil
			}
			if err == nil {
				err = t.take(event)
			}
			if err != nil {
				return model.Trace{}, fmt.Errorf("read the history of %s: %w", run.WorkflowID, err)
			}
		}
	}
	t.assumeSent() // a termination leaves a write with no answer
	return t.Trace, nil
}

// tracer folds a history into a Trace. It follows only the activity that was scheduled last, as a cancelled read can end after that.
type tracer struct {
	model.Trace
	payloads converter.DataConverter
	// next is the run that this one continued as.
	next    string
	started bool
	// inherited is the add-on as an earlier run saved it, and resumed says that this run began after the change's first write.
	inherited *model.Addon
	resumed   bool
	// activity and activityID are of the one that was scheduled last, and write is its input while that is a write with no answer.
	activity   string
	activityID int64
	write      *model.AddonWrite
}

func (t *tracer) take(event *historypb.HistoryEvent) error {
	if end, ends := endingOf(event); ends && end.scheduled == t.activityID {
		return t.ended(end)
	}
	switch event.GetEventType() {
	case enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED:
		return t.start(event.GetWorkflowExecutionStartedEventAttributes())
	case enumspb.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED:
		return t.scheduled(event.GetEventId(), event.GetActivityTaskScheduledEventAttributes())
	case enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW:
		t.next = event.GetWorkflowExecutionContinuedAsNewEventAttributes().GetNewExecutionRunId()
	default:
	}
	return nil
}

func (t *tracer) start(started *historypb.WorkflowExecutionStartedEventAttributes) error {
	if t.started {
		return nil
	}
	t.started = true
	if started.GetWorkflowType().GetName() == model.PoolWorkflow {
		var in model.PoolInput
		err := t.payloads.FromPayloads(started.GetInput(), &in)
		t.Pool = in.Change
		return err
	}
	var in model.AddonInput
	err := t.payloads.FromPayloads(started.GetInput(), &in)
	t.Addon, t.Found = in.Change, in.Change.Observed
	t.resumed = in.Continued || in.ResetRun != ""
	if in.Saved != nil {
		t.inherited = &model.Addon{Name: in.Change.Wish.Name, Version: in.Saved.Version, Health: model.Healthy, Options: in.Saved.Options}
	}
	if in.Continued && in.Saved != nil {
		t.From, t.To = in.Saved.Version, fleet.Absent
		// An update in place may have come before the reinstall.
		if t.Found.Version = cmp.Or(in.Carried.Record.Found.Version, in.Saved.Version); t.Found.Version == in.Saved.Version {
			t.Found, t.FoundInFull = *t.inherited, true
		}
	}
	return err
}

func (t *tracer) scheduled(id int64, task *historypb.ActivityTaskScheduledEventAttributes) error {
	t.assumeSent()
	t.activity, t.activityID = task.GetActivityType().GetName(), id
	if !isWrite(t.activity) || t.Pool.Wish.Name != "" {
		return nil
	}
	t.write = new(model.AddonWrite)
	err := t.payloads.FromPayloads(task.GetInput(), t.write)
	if t.activity == "DisableAddon" {
		t.write.Wish.Version = fleet.Absent
	}
	return err
}

func (t *tracer) ended(end ending) error {
	var written model.AddonWritten
	switch {
	case end.completed:
		return t.completed(end.result)
	case !end.mayHaveLanded:
		t.write = nil
	case t.payloads.FromPayloads(end.details, &written) == nil && written.Sent: // an earlier release gave no such details
		t.answered(written)
	}
	return nil
}

func (t *tracer) completed(result *commonpb.Payloads) (err error) {
	if t.write != nil {
		var written model.AddonWritten
		err = t.payloads.FromPayloads(result, &written)
		t.answered(written)
		return err
	}
	switch t.activity {
	case "CheckAddon", "CheckAddonAgainst":
		var read model.Addon
		err = t.payloads.FromPayloads(result, &read)
		t.see(read, &read.Options)
	case "AwaitNormal", "AwaitIdle", "AwaitGone", "AwaitListed":
		var polled model.Polled
		err = t.payloads.FromPayloads(result, &polled)
		t.see(polled.Observed, polled.Options)
	}
	return err
}

func (t *tracer) answered(written model.AddonWritten) {
	t.see(written.Observed, written.Options)
	if written.Sent {
		t.assumeSent()
	}
	t.write = nil
}

func (t *tracer) assumeSent() {
	if t.write != nil {
		t.From, t.To, t.Arrived, t.Left = t.write.Expected.VersionOrAbsent(), t.write.Wish.Version, false, nil
		t.write = nil
	}
}

// see takes in a read. Its options are nil where the history does not have them.
func (t *tracer) see(read model.Addon, options *string) {
	if read.Health == "" {
		return
	}
	if options != nil {
		read.Options = *options
	}
	if t.To == "" {
		t.find(read, options != nil)
		return
	}
	// Until the add-on has come to rest, what it shows may be from before the write.
	if moved := read.VersionOrAbsent() != t.From || t.From == t.To; moved && read.Health != model.Progressing && read.Installed() == (t.To != fleet.Absent) {
		t.Arrived = true
		if options != nil {
			t.Left = &read
		}
	}
}

// find takes in a read from before the first write.
func (t *tracer) find(read model.Addon, inFull bool) {
	switch {
	case t.resumed:
	case !read.Installed() && t.inherited != nil:
		// To bring back what an earlier run disabled is no install, and going back must not remove it.
		t.Found, t.FoundInFull = *t.inherited, true
	case inFull || !t.FoundInFull || read.Version != t.Found.Version:
		t.Found, t.FoundInFull = read, inFull
	}
}
