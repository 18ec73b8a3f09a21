package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/remote"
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
			temporal, err := a.dial(cmd.Context())
			if err != nil {
				return err
			}
			schedule, err := temporal.Schedule(cmd.Context(), args[0])
			if err != nil {
				return err
			}
			history, err := temporal.ScheduleHistory(cmd.Context(), schedule)
			if err != nil {
				return err
			}
			return a.result(render.ScheduleShown(schedule, history), render.ScheduleJSON(schedule, history))
		},
	}
}

// completeSchedule offers nothing if Temporal cannot be asked.
func (a *app) completeSchedule(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) == 0 {
		if temporal, err := a.dial(cmd.Context()); err == nil {
			names, _ = temporal.ScheduleNames(cmd.Context())
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}

func (a *app) triggerCheck(ctx context.Context, s remote.Schedule) (string, error) {
	started, err := a.temporal.TriggerCheck(ctx, s)
	if !started {
		return fmt.Sprintf("The last firing of %s is still running, so this one is skipped. See `starter schedule show %[1]s`.", s.Name), err
	}
	return fmt.Sprintf("Started a check of %s. `starter schedule show %[1]s` gives its result.", s.Name), err
}
