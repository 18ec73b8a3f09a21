package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

func emergencyFlag(cmd *cobra.Command, reason *string) {
	cmd.Flags().Var(reasonValue{reason}, "emergency", "pass windows and the freezes set so far, for this `reason`; it is recorded and announced")
	completeFlag(cmd, "emergency")
}

// passableFreezes returns the keys of the freezes that exist now, which are all that an emergency passes.
func (a *app) passableFreezes(ctx context.Context) (keys []string, err error) {
	rules, err := a.guardrails(ctx)
	for _, freeze := range rules.Freezes {
		keys = append(keys, freeze.Key())
	}
	return keys, err
}

// withEmergency reads the freezes before the plan is shown, so that the emergency passes none that is set while the prompt waits.
func (a *app) withEmergency(ctx context.Context, input model.RolloutInput, options changeOptions) (_ model.RolloutInput, err error) {
	if input.Request.Emergency = options.emergency; options.emergency != "" {
		input.Passes, err = a.passableFreezes(ctx)
	}
	if options.dryRun {
		return input, nil // its plan says that the rules were not read
	}
	return input, err
}

// attachEmergency gives --emergency to the open run that a command attaches to. The very
// same command again, as from a job that is retried, passes no freeze that was set since.
func (a *app) attachEmergency(ctx context.Context, rollout remote.Rollout, options changeOptions) error {
	if options.emergency == "" {
		return nil
	}
	if rollout.Emergency == options.emergency {
		a.console.Say("The rollout already runs with this --emergency. To also pass the freezes set since then, run `starter resume %s --emergency REASON`.", rollout.Name)
		return nil
	}
	if err := a.confirm(ctx, options.yes, "Rollout %s is running. Let it pass windows and freezes?", rollout.Name); err != nil {
		return err
	}
	if err := a.temporal.RequireWorker(ctx); err != nil {
		return err
	}
	sentence, err := a.giveEmergency(ctx, rollout, options.emergency)
	if err == nil {
		a.console.Say("Rollout %s: %s.", rollout.Name, sentence)
	}
	return err
}

func (a *app) giveEmergency(ctx context.Context, rollout remote.Rollout, reason string) (string, error) {
	passes, err := a.passableFreezes(ctx)
	if err != nil {
		return "", err
	}
	return a.temporal.Emergency(ctx, rollout, model.Control{By: operator(), Reason: reason, Passes: passes})
}

// sendControl gives the emergency first, if the control has one, so that a run which refuses that is not resumed.
func (a *app) sendControl(ctx context.Context, rollout remote.Rollout, action string, control model.Control) (string, error) {
	if control.Reason == "" {
		return a.temporal.Control(ctx, rollout, action, control)
	}
	emergency, err := a.giveEmergency(ctx, rollout, control.Reason)
	if err != nil {
		return "", err
	}
	// The emergency may have let the run finish already, and then a failed resume is no error.
	if _, err := a.temporal.Control(ctx, rollout, action, model.Control{By: control.By}); err != nil {
		if now, _ := a.temporal.Rollout(ctx, rollout.Name); now.RunID == "" || now.Open && now.Phase != model.Stopping {
			return "", fmt.Errorf("the run took --emergency, but the %s failed: %w", action, err)
		}
	}
	return emergency, nil
}
