package cli

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
)

const samplePatience = 300 * time.Millisecond

func newStatusCommand(a *app) *cobra.Command {
	var runID string
	cmd := &cobra.Command{
		Use:   "status [NAME [--run ID]]",
		Short: "Show what is going on, or where one rollout stands",
		Long: `With no NAME, an overview: the newest run of each rollout, freezes, bans, paused
schedules, stuck add-ons, and whether workers are up. With a NAME, where that
rollout stands and, if it waits for approval, what an approver needs to know.

It needs no worker. With a NAME it exits 0 if the run succeeded, 3 while it is
open, and otherwise 1.`,
		Example: `  starter status
  starter status platform --output json`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeRollouts,
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 && runID != "" {
				return errors.New("--run needs the rollout's NAME")
			}
			if len(args) == 0 {
				return a.overview(cmd.Context())
			}
			return a.status(cmd.Context(), args[0], runID)
		},
	}
	a.runFlag(cmd, &runID)
	return cmd
}

// overview fails only for the parts that its JSON always has, where an empty list would mislead a script.
func (a *app) overview(ctx context.Context) error {
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	overview := temporal.Overview(ctx, a.now())
	failure := cmp.Or(ctx.Err(), overview.Rollouts.Err, overview.Stranded.Err)
	if ctx.Err() != nil || failure != nil && a.wants("json") {
		return failure
	}
	return cmp.Or(a.result(render.Overview(overview, a.now(), a.verbose), render.OverviewJSON(overview, a.now())), failure)
}

func (a *app) status(ctx context.Context, name, runID string) error {
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	rollout, err := temporal.RolloutRun(ctx, name, runID)
	if err != nil {
		return err
	}
	if a.verbose && !a.wants("json") {
		rollout.Running = temporal.EveryRunning(ctx, rollout)
	} else if rollout.Counts.Running > len(rollout.Running) {
		// Here the steps are only a sample, and not worth a wait on a server this busy.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, samplePatience)
		defer cancel()
	}
	steps, notice := a.temporal.Steps(ctx, rollout)
	rollout.Steps, rollout.Notice = steps, cmp.Or(rollout.Notice, notice)
	return a.rolloutResult(rollout)
}

func (a *app) findRollout(ctx context.Context, name string) (remote.Rollout, error) {
	temporal, err := a.dial(ctx)
	if err != nil {
		return remote.Rollout{}, err
	}
	return temporal.Rollout(ctx, name)
}

// rolloutResult shows the run, and exits as its own command would.
func (a *app) rolloutResult(rollout remote.Rollout) error {
	page := render.Rollout(rollout, a.now())
	if a.verbose {
		page = render.Concat(render.EachCluster(rollout), page)
	}
	if err := a.result(page, render.RolloutJSON(rollout)); err != nil {
		return err
	}
	switch {
	case rollout.Open:
		a.console.Say("Still running. Attach with `starter watch %s`.", rollout.Name)
		return exitRunning
	case rollout.Phase != model.Succeeded:
		return exitFailed
	}
	return nil
}

func (a *app) completeRollouts(cmd *cobra.Command, args []string, _ string) (names []string, _ cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	// A completion has nowhere to show an error.
	if temporal, err := a.dial(cmd.Context()); err == nil {
		rollouts, _ := temporal.Rollouts(cmd.Context())
		for _, rollout := range rollouts {
			names = append(names, rollout.Name)
		}
	}
	return names, cobra.ShellCompDirectiveNoFileComp
}
