package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/rollback"
	"github.com/refit/refit/internal/text"
)

func newValidateCommand(a *app) *cobra.Command {
	var path string
	cmd := &cobra.Command{
		Use:     "validate -f FILE",
		Short:   "Check a fleet file, offline",
		Example: "  starter validate -f fleet.yaml",
		Args:    takes(),
		RunE: func(*cobra.Command, []string) error {
			f, err := a.readFleet(path)
			if err != nil {
				return err
			}
			return a.answer("validate", f.Name, fmt.Sprintf("The fleet file is valid: rollout %s, %s.", f.Name, text.Count(len(f.Targets), "target")))
		},
	}
	fileFlag(cmd, &path)
	return cmd
}

func newPlanCommand(a *app) *cobra.Command {
	var path, out string
	var detailed bool
	cmd := &cobra.Command{
		Use:   "plan -f FILE",
		Short: "Show what a fleet file would change",
		Long: `Show what a fleet file would change. It reads the clouds, and writes nothing.
It needs no Temporal, and heeds the bans and freezes there if it can read them.
It exits 1 if anything is refused or cannot be read.

With --out it also saves the plan, for "apply PLAN" to run after a review.
Refused and unreadable clusters are marked in it as left out.`,
		Example: `  starter plan -f fleet.yaml
  starter plan -f fleet.yaml --detailed-exitcode --output json
  starter plan -f fleet.yaml --out plan.json --output markdown`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if out != "" {
				return a.savePlan(cmd.Context(), path, out, detailed)
			}
			f, err := a.readFleet(path)
			if err != nil {
				return err
			}
			return a.showPlan(cmd.Context(), model.RolloutInput{Fleet: f}, detailed)
		},
	}
	fileFlag(cmd, &path)
	a.outputFlag(cmd, "text", "json", "markdown")
	cmd.Flags().StringVar(&out, "out", "", "save the plan in this `file`, in place of any earlier one")
	cmd.Flags().BoolVar(&detailed, "detailed-exitcode", false, "exit 2 if there are changes, other than steps that the file's schedule holds back")
	return cmd
}

func (a *app) showPlan(ctx context.Context, input model.RolloutInput, detailed bool) error {
	planned, err := a.plan(ctx, input, nil)
	if err != nil {
		return err
	}
	return a.planVerdict(planned, detailed)
}

// planVerdict shows the plan, and gives the exit code.
func (a *app) planVerdict(planned preview.Plan, detailed bool) error {
	if err := a.planResult(planned); err != nil {
		return err
	}
	if detailed && planned.Drifted {
		return exitChanges
	}
	return nil
}

func (a *app) plan(ctx context.Context, input model.RolloutInput, past *preview.Past) (preview.Plan, error) {
	return readCloudsWithRules(ctx, a, func(reader *preview.Reader) (preview.Plan, error) {
		planned, err := a.planWith(ctx, reader, input, past)
		planned.Rules = reader.RulesFor(ctx, planned, input)
		return planned, err
	})
}

func (a *app) planResult(planned preview.Plan) error {
	page := render.Plan(planned)
	if a.wants("markdown") {
		page = render.PlanMarkdown(planned)
	} else if a.verbose {
		page = render.Concat(render.EachPlanned(planned), page)
	}
	if err := a.result(page, render.PlanJSON(planned)); err != nil || planned.Clean() {
		return err
	}
	return exitFailed
}

// planWith plans from the record for a rollback, and from the fleet's wishes for any other rollout.
func (a *app) planWith(ctx context.Context, reader *preview.Reader, input model.RolloutInput, past *preview.Past) (preview.Plan, error) {
	if input.Rollback == nil {
		return reader.Plan(ctx, input, past)
	}
	return reader.Rollback(ctx, rollback.Planner{Record: a.temporal.Record(), Asked: *input.Rollback, Bans: reader.Rules.Bans, Now: a.now}, input)
}
