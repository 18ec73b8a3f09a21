package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	enumspb "go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/wait"
)

// editTimeout outlasts a dead worker's task, during which the server keeps a signal out of the history.
const editTimeout = 25 * time.Second

// ErrGuardrailsFull marks an edit that would pass a limit.
var ErrGuardrailsFull = errors.New("the shared rules are full")

// EditGuardrails returns once every reader sees the edit. It needs no worker, and refuses while the guardrails are unknown.
func EditGuardrails(ctx context.Context, c client.Client, payloads converter.DataConverter, taskQueue string, edit model.GuardrailEdit) error {
	ctx, cancel := context.WithTimeout(ctx, editTimeout)
	defer cancel()
	rules, err := ReadGuardrails(ctx, c, payloads)
	if err != nil {
		return fmt.Errorf("the bans and freezes cannot be read, so nothing was changed: %w", err)
	}
	switch next := rules.With(edit).At(time.Now()); {
	case len(edit.Ban) > 0 && len(next.Bans) > model.MostBans:
		return fmt.Errorf("%w: the limit is %d bans; `starter ban remove` lifts one", ErrGuardrailsFull, model.MostBans)
	case len(edit.Freeze) > 0 && len(next.Freezes) > model.MostFreezes:
		return fmt.Errorf("%w: the limit is %d freezes; `starter freeze end` ends one", ErrGuardrailsFull, model.MostFreezes)
	}
	options := guardrailsOptions(taskQueue)
	// After a termination, a new run would begin with no rules.
	options.WorkflowIDReusePolicy = enumspb.WORKFLOW_ID_REUSE_POLICY_REJECT_DUPLICATE
	if _, err := c.SignalWithStartWorkflow(ctx, model.GuardrailsID, model.GuardrailSignal, edit, options, model.GuardrailsWorkflow, model.Guardrails{}); err != nil {
		return fmt.Errorf("change the shared rules: %w", err)
	}
	for {
		if rules, err := ReadGuardrails(ctx, c, payloads); err == nil && shows(rules, edit) {
			return nil
		}
		if err := wait.For(ctx, 100*time.Millisecond); err != nil {
			return fmt.Errorf("the change was sent, but does not show in the shared rules: look with `starter ban list` or `starter freeze list`, and send it again if it is missing (%w)", err)
		}
	}
}

// shows reports whether the edit would add and remove nothing.
func shows(rules model.Guardrails, edit model.GuardrailEdit) bool {
	keys := func(g model.Guardrails) (keys []string) {
		for _, ban := range g.Bans {
			keys = append(keys, model.Fingerprint([]string{ban.Provider, ban.Addon, ban.Version}))
		}
		for _, freeze := range g.At(time.Now()).Freezes {
			keys = append(keys, freeze.Key())
		}
		slices.Sort(keys)
		return keys
	}
	return slices.Equal(keys(rules), keys(rules.With(edit)))
}

// RestoreGuardrails starts their workflow anew from its last state, which is then under the
// current key. With empty it starts with no rules, and needs no key of the old ones.
func RestoreGuardrails(ctx context.Context, c client.Client, payloads converter.DataConverter, taskQueue string, empty bool) (rules model.Guardrails, err error) {
	// Half of this would leave the rules unknown.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), editTimeout)
	defer cancel()
	last := func() (model.Guardrails, error) {
		run, err := guardrailsRun(ctx, c)
		if run == nil || empty {
			return model.Guardrails{}, err
		}
		return replayGuardrails(ctx, c, payloads, run.GetExecution().GetRunId())
	}
	if _, err := last(); err != nil {
		return rules, fmt.Errorf("the bans and freezes cannot be read, so nothing was changed: %w", err)
	}
	// A closed run takes no more edits, so none can fall between the read and the start.
	if err := c.TerminateWorkflow(ctx, model.GuardrailsID, "", "started anew by `starter guardrails restore`"); err != nil && !IsNotFound(err) {
		return rules, fmt.Errorf("end the workflow that keeps the shared rules: %w", err)
	}
	if rules, err = last(); err == nil {
		options := guardrailsOptions(taskQueue)
		options.WorkflowExecutionErrorWhenAlreadyStarted = true
		_, err = c.ExecuteWorkflow(ctx, options, model.GuardrailsWorkflow, rules)
	}
	if err != nil {
		return rules, fmt.Errorf("start the shared rules anew: %w; run this command again", err)
	}
	return rules, nil
}

func guardrailsOptions(taskQueue string) client.StartWorkflowOptions {
	return client.StartWorkflowOptions{
		ID:            model.GuardrailsID,
		TaskQueue:     model.CurrentQueue(taskQueue),
		StaticSummary: "Bans and freezes. No change starts while this is terminated.",
	}
}
