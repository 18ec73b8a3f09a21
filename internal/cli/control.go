package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

func newControlCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		controlCommand(a, "approve NAME WAVE", "platform prod", "Approve a wave, while it waits or in advance"),
		controlCommand(a, "pause NAME", "platform", "Start no more clusters until resumed"),
		controlCommand(a, "resume NAME", "platform", "Undo a pause; with --emergency, also pass windows and freezes"),
		controlCommand(a, "abort NAME", "platform", "End a rollout; a reinstall under way is finished first"),
		controlCommand(a, "skip NAME CLUSTER", "platform shop-7", "Leave a cluster out of a rollout; or name a wave that changed no cluster, to go on past it"),
	}
}

// controlCommand takes the update's name and its arguments from the usage line.
func controlCommand(a *app, usage, example, short string) *cobra.Command {
	words := strings.Fields(usage)
	action := words[0]
	yes := action != model.Abort
	var emergency string
	cmd := &cobra.Command{
		Use:               usage,
		Short:             short,
		Example:           "  starter " + action + " " + example,
		Args:              takes(words[1:]...),
		ValidArgsFunction: a.completeRollouts,
		RunE: func(cmd *cobra.Command, args []string) error {
			control := model.Control{By: operator(), Reason: emergency}
			if len(args) > 1 {
				control.Target = args[1]
			}
			return a.control(cmd.Context(), args[0], action, control, yes)
		},
	}
	if action == model.Abort {
		yesFlag(cmd, &yes)
	}
	if action == model.Resume {
		emergencyFlag(cmd, &emergency)
		cmd.Example += "\n  starter resume " + example + ` --emergency "the fix for INC-42"`
	}
	return cmd
}

func (a *app) control(ctx context.Context, name, action string, control model.Control, yes bool) error {
	if err := a.canAsk(yes, ""); err != nil {
		return err
	}
	rollout, err := a.findRollout(ctx, name)
	switch {
	case err != nil:
		return err
	case !rollout.Open && rollout.Phase == model.Aborted && action == model.Abort:
		return a.answer(action, name, fmt.Sprintf("Rollout %s is already aborted.", name))
	case !rollout.Open:
		return fmt.Errorf("rollout %s has ended (%s), so there is nothing to %s", name, rollout.Phase, action)
	}
	if err := a.temporal.RequireWorker(ctx); err != nil {
		return err
	}
	err = a.confirm(ctx, yes, "Abort rollout %s, with %s changing and %d still to start?", name, text.Count(rollout.Counts.Running, "cluster"), rollout.Counts.Open()-rollout.Counts.Running)
	if err != nil {
		return err
	}
	stop := a.console.Busy(func() string { return "Waiting for a worker to answer..." })
	sentence, err := a.sendControl(ctx, rollout, action, control)
	stop()
	if err != nil {
		return err
	}
	return a.answer(action, name, fmt.Sprintf("Rollout %s: %s.", name, sentence))
}
