package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/temporal/store"
)

func newReportCommand(a *app) *cobra.Command {
	var runID string
	cmd := &cobra.Command{
		Use:   "report NAME [--run ID]",
		Short: "Write up a run for a change ticket",
		Long: `Write up a run for a change ticket: its outcome, what was asked and by whom,
approvals, checks, before and after, and failures. The HTML is one file that loads
nothing. It needs no worker, and exits 0 however the run ended.`,
		Example: `  starter report platform --output html > platform.html
  starter report platform --run 019b5a3e-6c1f-7d42-9a57-0c8e2f41b6d3`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeRollouts,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.report(cmd.Context(), args[0], runID) },
	}
	a.runFlag(cmd, &runID)
	a.outputFlag(cmd, "markdown", "html", "json")
	return cmd
}

func (a *app) report(ctx context.Context, name, runID string) error {
	var lost lostRecords
	report, err := a.readReport(ctx, name, runID, &lost)
	if err != nil {
		return err
	}
	if !a.wants("html") {
		return cmp.Or(a.result(render.ReportMarkdown(report), render.ReportJSON(report)), lost.err())
	}
	return cmp.Or(render.ReportHTML(a.console.Out, report), lost.err())
}

func (a *app) readReport(ctx context.Context, name, runID string, lost *lostRecords) (render.Report, error) {
	report := render.Report{Now: a.now()}
	temporal, err := a.dial(ctx)
	if err != nil {
		return report, err
	}
	run, err := temporal.FindRun(ctx, name, runID)
	if err != nil {
		return report, err
	}
	if report.Rollout, err = temporal.RolloutRun(ctx, name, run.ID); err != nil {
		return report, err
	}
	if report.Input, err = temporal.ReadInput(ctx, run); err != nil {
		return report, err
	}
	if report.Rollbacks, err = temporal.RollbacksOf(ctx, run); err != nil {
		return report, err
	}
	for row, err := range lost.rows(temporal.Changes(ctx, store.ChangeFilter{Rollout: name, RunID: run.ID, Since: run.Progress.StartedAt})) {
		if err != nil {
			return report, err
		}
		report.Rows = append(report.Rows, row)
	}
	return report, nil
}
