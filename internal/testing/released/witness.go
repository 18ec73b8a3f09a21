package released

import (
	"encoding/json"
	"fmt"
	"slices"

	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/interceptor"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// Witness sees what the SDK's replayer does not compare: the activities' inputs, and how a run ends.
// It is a replayer's interceptor, and keeps the last replay.
type Witness struct {
	interceptor.WorkerInterceptorBase
	calls  []call
	ending enumspb.EventType
}

type call struct {
	activity string
	input    []byte
}

// Departures names what the last replay did otherwise than the history. Deadlines and prose may differ.
func (w *Witness) Departures(history *historypb.History, payloads converter.DataConverter) (departures []string) {
	for _, event := range history.GetEvents() {
		if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			var then json.RawMessage
			if err := payloads.FromPayloads(scheduled.GetInput(), &then); err != nil {
				return []string{err.Error()}
			}
			for _, loss := range w.nextCallLacks(scheduled.GetActivityType().GetName(), then) {
				departures = append(departures, fmt.Sprintf("event %d, %s: %s", event.GetEventId(), scheduled.GetActivityType().GetName(), loss))
			}
		}
		if slices.Contains(endings, event.GetEventType()) && event.GetEventType() != w.ending {
			departures = append(departures, fmt.Sprintf("it ended as %s, and now as %s", event.GetEventType(), w.ending))
		}
	}
	return departures
}

func (w *Witness) nextCallLacks(activity string, then []byte) []string {
	at := slices.IndexFunc(w.calls, func(c call) bool { return c.activity == activity })
	if at < 0 {
		return []string{"it was not called"}
	}
	now := w.calls[at].input
	w.calls = slices.Delete(w.calls, at, at+1)
	if activity == "AddBans" {
		return Losses(then, now, "reason", "by") // the words of a ban that a rollout sets
	}
	return Losses(then, now, "readBy", "deadline", "doubtUntil", "note")
}

var endings = []enumspb.EventType{
	enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED,
	enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED, enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW,
}

func endingOf(err error) enumspb.EventType {
	switch {
	case err == nil:
		return enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_COMPLETED
	case workflow.IsContinueAsNewError(err):
		return enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CONTINUED_AS_NEW
	case temporal.IsCanceledError(err):
		return enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_CANCELED
	}
	return enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_FAILED
}

// InterceptWorkflow begins a replay.
func (w *Witness) InterceptWorkflow(_ workflow.Context, next interceptor.WorkflowInboundInterceptor) interceptor.WorkflowInboundInterceptor {
	w.calls, w.ending = nil, enumspb.EVENT_TYPE_UNSPECIFIED
	return &inbound{interceptor.WorkflowInboundInterceptorBase{Next: next}, w}
}

type inbound struct {
	interceptor.WorkflowInboundInterceptorBase
	witness *Witness
}

func (i *inbound) Init(next interceptor.WorkflowOutboundInterceptor) error {
	return i.Next.Init(&outbound{interceptor.WorkflowOutboundInterceptorBase{Next: next}, i.witness})
}

func (i *inbound) ExecuteWorkflow(ctx workflow.Context, in *interceptor.ExecuteWorkflowInput) (any, error) {
	result, err := i.Next.ExecuteWorkflow(ctx, in)
	i.witness.ending = endingOf(err)
	return result, err
}

type outbound struct {
	interceptor.WorkflowOutboundInterceptorBase
	witness *Witness
}

func (o *outbound) ExecuteActivity(ctx workflow.Context, activity string, args ...any) workflow.Future {
	// Encoded now, since the workflow may go on to change what the input points to.
	input, err := json.Marshal(args[0])
	if err != nil {
		panic(err)
	}
	o.witness.calls = append(o.witness.calls, call{activity, input})
	return o.Next.ExecuteActivity(ctx, activity, args...)
}
