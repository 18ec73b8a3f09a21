package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// changeOptions is what every command that starts a rollout takes.
type changeOptions struct {
	file                string
	yes, dryRun, detach bool
	timeout             time.Duration
	reason, emergency   string
}

func (o *changeOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVarP(&o.yes, "yes", "y", false, "skip the plan and the confirmation; needs no cloud credentials")
	cmd.Flags().BoolVar(&o.dryRun, "dry-run", false, "show the plan, and change nothing")
	cmd.Flags().BoolVar(&o.detach, "detach", false, "return once the run is under way")
	timeoutFlag(cmd, &o.timeout)
	reasonFlag(cmd, &o.reason)
	emergencyFlag(cmd, &o.emergency)
}

func newApplyCommand(a *app) *cobra.Command {
	var options changeOptions
	cmd := &cobra.Command{
		Use:   "apply (-f FILE | PLAN)",
		Short: "Roll a fleet file out, or run a saved plan",
		Long: `Show the plan, ask, start the rollout and watch it. The run is bound to the plan
that you confirmed. Ctrl-C only stops the watching, and the same command again
attaches to the same run.

With a PLAN from "plan --out", run exactly that. It asks nothing, and needs no
fleet file and no cloud credentials.`,
		Example: `  starter apply -f fleet.yaml
  starter apply -f fleet.yaml --yes --timeout 30m
  starter apply plan.json`,
		Args: func(_ *cobra.Command, args []string) error { return fileOrPlan(options.file, args) },
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 {
				return a.applySaved(cmd.Context(), args[0], options)
			}
			f, err := a.readFleet(options.file)
			if err != nil {
				return err
			}
			if f.Schedule.Cron != "" {
				a.console.Say("Note: apply runs once, now, and ignores the file's `schedule`. To run it on that schedule, use `starter schedule set`.")
			}
			return a.change(cmd.Context(), model.RolloutInput{Fleet: f}, options)
		},
	}
	fileFlag(cmd, &options.file)
	delete(cmd.Flag("file").Annotations, cobra.BashCompOneRequiredFlag) // a saved plan takes its place
	options.addFlags(cmd)
	return cmd
}

// change is the one path by which a rollout starts.
func (a *app) change(ctx context.Context, input model.RolloutInput, options changeOptions) error {
	input.Request.By, input.Request.Reason = operator(), options.reason
	input, err := a.withEmergency(ctx, input, options)
	if err != nil {
		return err
	}
	if options.dryRun {
		return a.showPlan(ctx, input, false)
	}
	if err := a.canAsk(options.yes, options.file); err != nil {
		return err
	}
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	rollout, attached, err := temporal.Attach(ctx, input)
	if err != nil {
		return err
	}
	if attached {
		return a.accompany(ctx, rollout, attached, options)
	}
	if err := temporal.RequireWorker(ctx); err != nil {
		return err
	}
	if !options.yes {
		planned, err := a.planToConfirm(ctx, temporal, input)
		if err != nil {
			return err
		}
		changing := planned.Tally().Changing
		if changing+len(planned.Rechecks) == 0 {
			return a.planResult(planned)
		}
		a.console.Show(render.Plan(planned))
		question := "Change " + text.Count(changing, "cluster")
		if changing == 0 {
			question = "Check " + text.Count(len(planned.Rechecks), "cluster")
		}
		if err := a.confirm(ctx, false, "%s?", question); err != nil {
			return err
		}
		input.Confirmed = planned.Consents()
	}
	if rollout, attached, err = temporal.Start(ctx, input); err != nil {
		return err
	}
	return a.accompany(ctx, rollout, attached, options)
}

// planToConfirm plans as the run will, knowing what earlier runs did and left.
func (a *app) planToConfirm(ctx context.Context, temporal *remote.Temporal, input model.RolloutInput) (preview.Plan, error) {
	disabled, err := temporal.KeptAsOf(ctx, input.Fleet.Name)
	if err != nil {
		return preview.Plan{}, err
	}
	unverified, err := temporal.Unverified(ctx, input.Fleet)
	if err != nil {
		return preview.Plan{}, err
	}
	return a.plan(ctx, input, &preview.Past{Disabled: disabled, Unverified: unverified, Aimed: temporal.Attempts(input.Fleet.Name).Aimed})
}

func (a *app) accompany(ctx context.Context, rollout remote.Rollout, attached bool, options changeOptions) error {
	if attached {
		a.console.Say("Attached to rollout %s, which is already running this change.", rollout.Name)
		if err := a.attachEmergency(ctx, rollout, options); err != nil {
			return err
		}
	} else {
		a.console.Say("Started rollout %s.", rollout.Name)
	}
	if !options.detach {
		return a.watch(ctx, rollout, options.timeout)
	}
	a.sayLink(rollout.Link)
	return a.result(render.Sentence("Follow it with `starter watch "+rollout.Name+"`."), render.RolloutJSON(rollout))
}
