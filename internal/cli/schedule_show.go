package cli

import (
	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/render"
)

func newScheduleShowCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "show NAME",
		Short: "Show a schedule's stored file, who set it, and its firings",
		Long: `Show a schedule's stored file, who set it, its last and next firings, and what
its last check found. It needs no worker.`,
		Example: `  starter schedule show platform
  starter schedule show platform --output json`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeSchedule,
		RunE: func(cmd *cobra.Command, args []string) error {
			schedule, err := a.findSchedule(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			history, err := a.temporal.ScheduleHistory(cmd.Context(), schedule)
			if err != nil {
				return err
			}
			return a.result(render.ScheduleShown(schedule, history), render.ScheduleJSON(schedule, history))
		},
	}
}
