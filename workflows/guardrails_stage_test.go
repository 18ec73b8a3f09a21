package workflows

import (
	"context"
	"strconv"
	"sync"
	"time"

	"github.com/stretchr/testify/mock"
	commonpb "go.temporal.io/api/common/v1"
	enumspb "go.temporal.io/api/enums/v1"
	historypb "go.temporal.io/api/history/v1"
	"go.temporal.io/api/serviceerror"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"

	"github.com/refit/refit/internal/model"
)

// keptRules is a Temporal that has a guardrails workflow, which continues as new with each edit.
type keptRules struct {
	client.Client
	mu         sync.Mutex
	rules      model.Guardrails
	run        int
	terminated bool
	// failures is how many of the next reads fail.
	failures int
}

func (s *stage) keepRules() *keptRules {
	kept := &keptRules{Client: s.do.Temporal}
	s.do.Temporal, s.do.Payloads = kept, converter.GetDefaultDataConverter()
	return kept
}

func (k *keptRules) edit(edit model.GuardrailEdit) func() {
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.rules, k.run = k.rules.With(edit), k.run+1
	}
}

func freezeOf(name string, tags ...string) model.Freeze {
	return model.Freeze{Name: name, Reason: "checkout is down", By: "ana", At: friday, Tags: tags}
}

func (k *keptRules) freeze(f model.Freeze) func() {
	return k.edit(model.GuardrailEdit{Freeze: []model.Freeze{f}})
}

func (k *keptRules) endIncident() func() {
	return k.edit(model.GuardrailEdit{EndFreeze: []string{"incident"}})
}

func (k *keptRules) banIstio(version string) func() {
	return k.edit(model.GuardrailEdit{Ban: []model.Ban{{Addon: "istio", Version: version, Reason: "it leaks", By: "ana", At: friday}}})
}

func (k *keptRules) terminate(terminated bool) func() {
	return func() {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.terminated = terminated
	}
}

func (k *keptRules) DescribeWorkflowExecution(ctx context.Context, id, runID string) (*workflowservice.DescribeWorkflowExecutionResponse, error) {
	if id != model.GuardrailsID {
		return k.Client.DescribeWorkflowExecution(ctx, id, runID)
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.failures > 0 {
		k.failures--
		return nil, serviceerror.NewUnavailable("Temporal is busy")
	}
	info := &workflowpb.WorkflowExecutionInfo{Execution: &commonpb.WorkflowExecution{RunId: strconv.Itoa(k.run)}, Status: enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING}
	if k.terminated {
		info.Status = enumspb.WORKFLOW_EXECUTION_STATUS_TERMINATED
	}
	return &workflowservice.DescribeWorkflowExecutionResponse{WorkflowExecutionInfo: info}, nil
}

func (k *keptRules) GetWorkflowHistory(context.Context, string, string, bool, enumspb.HistoryEventFilterType) client.HistoryEventIterator {
	k.mu.Lock()
	defer k.mu.Unlock()
	return &startOnly{rules: k.rules}
}

type startOnly struct {
	rules model.Guardrails
	read  bool
}

func (h *startOnly) HasNext() bool { return !h.read }

func (h *startOnly) Next() (*historypb.HistoryEvent, error) {
	h.read = true
	input, err := converter.GetDefaultDataConverter().ToPayloads(h.rules)
	return &historypb.HistoryEvent{Attributes: &historypb.HistoryEvent_WorkflowExecutionStartedEventAttributes{
		WorkflowExecutionStartedEventAttributes: &historypb.WorkflowExecutionStartedEventAttributes{Input: input},
	}}, err
}

// findsSaved stands in for what earlier runs saved of an add-on, by the ID of its workflow.
func (s *stage) findsSaved(saved func(workflowID string) *model.Saved) {
	s.env.OnActivity(s.do.FindSaved, mock.Anything, mock.Anything).Return(func(_ context.Context, id string) (*model.Saved, error) { return saved(id), nil })
	s.env.OnActivity(s.do.AdmitCluster, mock.Anything, mock.Anything, mock.Anything).Return(
		func(ctx context.Context, in model.ClusterInput, now time.Time) (model.Admission, error) {
			admission, err := s.do.AdmitCluster(ctx, in, now)
			for name := range admission.Saved {
				admission.Saved[name] = saved(model.AddonID(in.Site.Cluster, name))
			}
			return admission, err
		})
}

// findsDisabled has an earlier run hold the driver's settings under that ID, until anything is written.
func (s *stage) findsDisabled(workflowID string) {
	s.findsSaved(func(id string) *model.Saved {
		if id != workflowID || len(s.writes()) > 0 {
			return nil
		}
		return &model.Saved{Version: "3.0.0", Options: options, Since: friday, Gone: true}
	})
}

// givesEmergency is a cue that passes these freezes.
func (s *stage) givesEmergency(freezes ...model.Freeze) func() {
	control := model.Control{By: "sre", Reason: "CVE-1"}
	for _, f := range freezes {
		control.Passes = append(control.Passes, f.Key())
	}
	return func() {
		s.env.UpdateWorkflow(model.Emergency, "", &testsuite.TestUpdateCallback{
			OnAccept: func() {}, OnReject: func(err error) { s.t.Error(err) }, OnComplete: func(any, error) {},
		}, control)
	}
}

// ruleEvents keeps the messages of one kind.
func ruleEvents(heard []model.Message, event string) (texts []string) {
	for _, message := range heard {
		if message.Event == event {
			texts = append(texts, message.Text)
		}
	}
	return texts
}
