package workflows

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/provider/rancher"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/store"
)

// archived is a stage that keeps the histories of its Addon and Pool runs, which the test environment does not.
type archived struct {
	*stage
	emptyTemporal
	site model.Site

	keeping sync.Mutex
	changes []model.Change
	events  map[string][]*historypb.HistoryEvent // by run ID
	newest  map[string]int                       // by workflow ID, into changes
}

func newArchived(t *testing.T, world simulator.World) *archived {
	a := &archived{stage: newStage(t, world), events: map[string][]*historypb.HistoryEvent{}, newest: map[string]int{}}
	a.do.Temporal, a.do.Payloads = a, converter.GetDefaultDataConverter()
	if env := a.sim.Env(a.url); len(world.Rancher.Clusters) > 0 {
		a.do.Accounts = accounts.Set{{
			Provider: "rancher", Name: fleet.DefaultAccount, Endpoint: a.endpoint, Settle: 10 * time.Second, Grace: 2 * time.Minute,
			Client: rancher.New(rancher.Config{URL: env["RANCHER_URL"], Token: env["RANCHER_TOKEN_KEY"], HTTP: http.DefaultClient}),
		}}
	}
	register := a.prepare
	a.prepare = func() {
		register()
		a.env.SetOnChildWorkflowStartedListener(a.childStarted)
		a.env.SetOnChildWorkflowCompletedListener(a.childClosed)
		a.env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, input converter.EncodedValues) {
			a.activityStarted(info, input)
		})
		a.env.SetOnActivityCompletedListener(a.activityClosed)
	}
	return a
}

func (a *archived) payloadsOf(get func(...any) error) *commonpb.Payloads {
	var value json.RawMessage
	require.NoError(a.t, get(&value))
	payloads, err := a.do.Payloads.ToPayloads(value)
	require.NoError(a.t, err)
	return payloads
}

func (a *archived) keep(workflowID string, event *historypb.HistoryEvent) {
	a.keeping.Lock()
	defer a.keeping.Unlock()
	if at, kept := a.newest[workflowID]; kept {
		a.events[a.changes[at].Run.RunID] = append(a.events[a.changes[at].Run.RunID], event)
	}
}

func (a *archived) childStarted(info *workflow.Info, _ workflow.Context, input converter.EncodedValues) {
	if name := info.WorkflowType.Name; name != model.AddonWorkflow && name != model.PoolWorkflow {
		return
	}
	var in struct{ Site model.Site }
	require.NoError(a.t, input.Get(&in))
	id := info.WorkflowExecution.ID
	a.keeping.Lock()
	a.site, a.newest[id] = in.Site, len(a.changes)
	a.changes = append(a.changes, model.Change{Run: model.Execution{WorkflowID: id, RunID: fmt.Sprint("run-", len(a.changes))}})
	a.keeping.Unlock()
	a.keep(id, &historypb.HistoryEvent{EventType: enumspb.EVENT_TYPE_WORKFLOW_EXECUTION_STARTED, Attributes: &historypb.HistoryEvent_WorkflowExecutionStartedEventAttributes{
		WorkflowExecutionStartedEventAttributes: &historypb.WorkflowExecutionStartedEventAttributes{
			WorkflowType: &commonpb.WorkflowType{Name: info.WorkflowType.Name}, Input: a.payloadsOf(input.Get),
		},
	}})
}

func (a *archived) childClosed(info *workflow.Info, result converter.EncodedValue, err error) {
	a.keeping.Lock()
	defer a.keeping.Unlock()
	if at, kept := a.newest[info.WorkflowExecution.ID]; kept && err != nil {
		a.changes[at].Result, _ = store.ResultOf[model.ChangeResult](err)
	} else if kept {
		require.NoError(a.t, result.Get(&a.changes[at].Result))
	}
}

func (a *archived) activityStarted(info *activity.Info, input converter.EncodedValues) {
	a.syncSimulator()
	a.keep(info.WorkflowExecution.ID, &historypb.HistoryEvent{EventType: enumspb.EVENT_TYPE_ACTIVITY_TASK_SCHEDULED, Attributes: &historypb.HistoryEvent_ActivityTaskScheduledEventAttributes{
		ActivityTaskScheduledEventAttributes: &historypb.ActivityTaskScheduledEventAttributes{
			ActivityType: &commonpb.ActivityType{Name: info.ActivityType.Name}, Input: a.payloadsOf(input.Get),
		},
	}})
}

func (a *archived) activityClosed(info *activity.Info, result converter.EncodedValue, err error) {
	if failure, failed := errors.AsType[*temporal.ApplicationError](err); failed {
		a.keep(info.WorkflowExecution.ID, &historypb.HistoryEvent{EventType: enumspb.EVENT_TYPE_ACTIVITY_TASK_FAILED, Attributes: &historypb.HistoryEvent_ActivityTaskFailedEventAttributes{
			ActivityTaskFailedEventAttributes: &historypb.ActivityTaskFailedEventAttributes{Failure: temporal.GetDefaultFailureConverter().ErrorToFailure(failure)},
		}})
	} else if err == nil && result != nil && result.HasValue() {
		a.keep(info.WorkflowExecution.ID, &historypb.HistoryEvent{EventType: enumspb.EVENT_TYPE_ACTIVITY_TASK_COMPLETED, Attributes: &historypb.HistoryEvent_ActivityTaskCompletedEventAttributes{
			ActivityTaskCompletedEventAttributes: &historypb.ActivityTaskCompletedEventAttributes{Result: a.payloadsOf(func(to ...any) error { return result.Get(to[0]) })},
		}})
	}
}

func (a *archived) GetWorkflowHistory(_ context.Context, _, runID string, _ bool, _ enumspb.HistoryEventFilterType) client.HistoryEventIterator {
	a.keeping.Lock()
	defer a.keeping.Unlock()
	return &keptEvents{events: slices.Clone(a.events[runID]), gone: a.events[runID] == nil}
}

func (emptyTemporal) GetWorkflowHistory(context.Context, string, string, bool, enumspb.HistoryEventFilterType) client.HistoryEventIterator {
	return &keptEvents{gone: true}
}

type keptEvents struct {
	events []*historypb.HistoryEvent
	gone   bool
}

func (k *keptEvents) HasNext() bool { return k.gone || len(k.events) > 0 }

func (k *keptEvents) Next() (event *historypb.HistoryEvent, err error) {
	if k.gone {
		return nil, serviceerror.NewNotFound("no such workflow")
	}
	event, k.events = k.events[0], k.events[1:]
	return event, nil
}

// wayBack plans how to put the changes back.
func (a *archived) wayBack(changes []model.Change, allow model.Allowances) model.Plan {
	a.syncSimulator()
	archive := store.Archive{Client: a, Payloads: a.do.Payloads}
	planned, err := observe.WayBack(a.t.Context(), a.do.Accounts[0].Client, archive, model.WayBack{Cluster: a.site.Cluster, Changes: changes, Allow: allow}, nil)
	require.NoError(a.t, err)
	return planned
}

// carryOut runs a plan in an ordinary Cluster workflow.
func (a *archived) carryOut(planned model.Plan) (result model.ClusterResult) {
	a.open(a.now(), model.ClusterID(a.site.Cluster))
	a.env.ExecuteWorkflow(model.ClusterWorkflow, model.ClusterInput{Site: a.site, Addons: planned.Addons, Pools: planned.Pools, PlannedAt: a.now(), Bound: true})
	err := a.env.GetWorkflowResult(&result)
	a.syncSimulator()
	return store.ClusterOutcome(result, err)
}
