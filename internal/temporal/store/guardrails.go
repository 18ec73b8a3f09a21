package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	workflowpb "go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
)

// guardrailsTimeout is short enough for two reads to fit in a local activity: one that is under way, and the caller's own.
const guardrailsTimeout = 4 * time.Second

// Why the guardrails are unknown until an operator acts.
var (
	ErrGuardrailsClosed      = errors.New("`starter guardrails restore` restarts it from its last state")
	ErrGuardrailsUndecodable = errors.New("they cannot be decoded")
)

// ReadGuardrails returns the bans and freezes, with no worker. A workflow that never existed holds none.
func ReadGuardrails(ctx context.Context, c client.Client, payloads converter.DataConverter) (model.Guardrails, error) {
	return new(GuardrailReader).read(ctx, c, payloads)
}

// GuardrailReader shares reads between concurrent askers, and reads a history again only if it has grown.
// Each asker gets a read that began after it asked. The answer must not be changed.
type GuardrailReader struct {
	begun atomic.Int64

	// turn has room for one asker, who alone may use the fields below.
	turn     chan struct{}
	makeTurn sync.Once
	// ended numbers the read that gave rules and err.
	ended int64
	rules model.Guardrails
	err   error
	// runID and length say which history rules came from.
	runID  string
	length int64
}

// Read is ReadGuardrails.
func (r *GuardrailReader) Read(ctx context.Context, c client.Client, payloads converter.DataConverter) (model.Guardrails, error) {
	before := r.begun.Load()
	r.makeTurn.Do(func() { r.turn = make(chan struct{}, 1) })
	select {
	case r.turn <- struct{}{}:
		defer func() { <-r.turn }()
	case <-ctx.Done():
		return model.Guardrails{}, ctx.Err()
	}
	if r.ended <= before {
		r.ended = r.begun.Add(1)
		// Others take this answer too, so one asker's cancellation must not spoil it.
		r.rules, r.err = r.read(context.WithoutCancel(ctx), c, payloads)
	}
	return r.rules, r.err
}

func (r *GuardrailReader) read(ctx context.Context, c client.Client, payloads converter.DataConverter) (model.Guardrails, error) {
	ctx, cancel := context.WithTimeout(ctx, guardrailsTimeout)
	defer cancel()
	run, err := guardrailsRun(ctx, c)
	switch {
	case run == nil:
		return model.Guardrails{}, err
	case !keepsGuardrails(run):
		return model.Guardrails{}, closedError(run)
	case r.err == nil && r.runID == run.GetExecution().GetRunId() && r.length == run.GetHistoryLength():
		return r.rules, nil
	}
	r.runID, r.length = run.GetExecution().GetRunId(), run.GetHistoryLength()
	return replayGuardrails(ctx, c, payloads, r.runID)
}

// guardrailsRun is the newest run, or nil if there is none.
func guardrailsRun(ctx context.Context, c client.Client) (*workflowpb.WorkflowExecutionInfo, error) {
	described, err := c.DescribeWorkflowExecution(ctx, model.GuardrailsID, "")
	if IsNotFound(err) {
		return nil, nil
	}
	return described.GetWorkflowExecutionInfo(), err
}

// keepsGuardrails reports whether the workflow is open. Its newest run shows as continued only if that happened during the read.
func keepsGuardrails(run *workflowpb.WorkflowExecutionInfo) bool {
	return run.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_RUNNING || run.GetStatus() == enumspb.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW
}

func closedError(run *workflowpb.WorkflowExecutionInfo) error {
	return fmt.Errorf("the workflow that keeps them is %s; %w", strings.ToLower(run.GetStatus().String()), ErrGuardrailsClosed)
}

// replayGuardrails applies a run's signals to its input, as its workflow does.
func replayGuardrails(ctx context.Context, c client.Client, payloads converter.DataConverter, runID string) (rules model.Guardrails, err error) {
	for event, err := range events(ctx, c, model.GuardrailsID, runID) {
		if lacksKey(err) {
			return model.Guardrails{}, undecodable(err)
		}
		if err != nil {
			return model.Guardrails{}, err
		}
		if started := event.GetWorkflowExecutionStartedEventAttributes(); started != nil {
			err = payloads.FromPayloads(started.GetInput(), &rules)
		}
		if signal := event.GetWorkflowExecutionSignaledEventAttributes(); signal.GetSignalName() == model.GuardrailSignal {
			var edit model.GuardrailEdit
			err = payloads.FromPayloads(signal.GetInput(), &edit)
			rules = rules.With(edit)
		}
		if err != nil {
			return model.Guardrails{}, undecodable(err)
		}
	}
	return rules, nil
}

func undecodable(err error) error {
	return fmt.Errorf("%w (%w). If their key is lost for good, `starter guardrails restore --empty` starts again with none", ErrGuardrailsUndecodable, err)
}
