package cli

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

type rollbackOptions struct {
	changeOptions
	asked model.Rollback
	runID string
}

func newRollbackCommand(a *app) *cobra.Command {
	var options rollbackOptions
	cmd := &cobra.Command{
		Use:   "rollback NAME",
		Short: "Put back what a rollout changed, and ban the versions that it replaces",
		Long: `Put back what was changed by the newest run of NAME that made any change, and
by the unfinished runs of the same file just before it. It needs no fleet file.
It runs as the rollout NAME.rollback, and plans and asks like any change.

Failed clusters go first. What someone has changed since is refused, and left
alone. Each version that it replaces is banned, so that no schedule brings it
back; with --no-ban, --wave or --cluster, none is.`,
		Example: `  starter rollback platform --dry-run
  starter rollback platform --reason "5xx on the gateways"
  starter rollback platform --cluster shop --allow-reinstall`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeRollouts,
		RunE: func(cmd *cobra.Command, args []string) error {
			options.asked.Of = args[0]
			return a.rollBack(cmd.Context(), options)
		},
	}
	flags, asked := cmd.Flags(), &options.asked
	a.runFlag(cmd, &options.runID)
	flags.Lookup("run").Usage = "put back the run with this `ID` alone"
	flags.StringVar(&asked.Wave, "wave", "", "only the clusters that were changed in this `wave`")
	flags.StringSliceVar(&asked.Clusters, "cluster", nil, "only the clusters with these `names`, IDs or globs")
	flags.BoolVar(&asked.Allow.Reinstall, "allow-reinstall", false, "allow a reinstall as the way back, even one that causes an outage or loses data")
	flags.BoolVar(&asked.Allow.Removal, "allow-removal", false, "remove the add-ons that the run installed")
	flags.BoolVar(&asked.NoBan, "no-ban", false, "ban no version")
	options.addFlags(cmd)
	completeFlag(cmd, "cluster")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("wave", a.completeChangedWaves))
	return cmd
}

func (a *app) rollBack(ctx context.Context, options rollbackOptions) error {
	asked := options.asked
	if slices.ContainsFunc(asked.Clusters, func(name string) bool { return strings.TrimSpace(name) == "" }) {
		return errors.New("--cluster is empty")
	}
	// The same clusters in another order attach to the same run.
	asked.Clusters = slices.Compact(slices.Sorted(slices.Values(asked.Clusters)))
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	done := a.console.Busy(func() string { return "Reading what " + asked.Of + " changed..." })
	input, err := temporal.RollbackInput(ctx, asked, options.runID)
	done()
	if err != nil {
		return err
	}
	a.warnOfSchedule(ctx, asked.Of)
	return a.change(ctx, input, options.changeOptions)
}

// warnOfSchedule never fails, as a schedule that cannot be read is no reason to stay on a bad version.
func (a *app) warnOfSchedule(ctx context.Context, name string) {
	switch schedule, err := a.temporal.Schedule(ctx, name); {
	case errors.Is(err, remote.ErrNoSchedule):
	case err != nil:
		a.console.Say("Warning: could not check whether a schedule will undo this rollback; see `starter schedule list`: %v", err)
	case !schedule.Paused && !schedule.Checks():
		a.console.Say("Warning: the next firing of schedule %s will undo this rollback, except for banned versions. To stop that: `starter schedule pause %[1]s`.", name)
	}
}

func (a *app) completeChangedWaves(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		rollout, _ := a.findRollout(cmd.Context(), args[0]) // a completion has nowhere to show an error
		for _, wave := range rollout.Waves {
			if wave.Counts.Changed+wave.Counts.Failed+wave.Counts.Stopped > 0 {
				names = append(names, wave.Name)
			}
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
