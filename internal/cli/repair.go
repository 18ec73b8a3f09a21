package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text/versionrange"
)

type repairOptions struct {
	scope          preview.Scope
	cluster, addon string
	request        model.Repair
	yes            bool
	timeout        time.Duration
}

func newRepairCommand(a *app) *cobra.Command {
	var options repairOptions
	cmd := &cobra.Command{
		Use:   "repair [--cluster C --addon A [--version V | --release]]",
		Short: "List the add-ons left disabled, or bring one back",
		Long: `List the add-ons that are stuck, or were left disabled by a terminated run.
With a cluster and an add-on, enable it again with its saved settings, or with
--release give up on it.`,
		Example: `  starter repair
  starter repair --cluster shop --addon vpc-block-csi-driver --version 5.1`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.check(); err != nil {
				return err
			}
			if options.cluster == "" {
				return a.listDisabled(cmd.Context(), options)
			}
			return a.repair(cmd.Context(), options)
		},
	}
	cmd.Flags().StringVar(&options.cluster, "cluster", "", "the cluster's `name` or ID")
	cmd.Flags().StringVar(&options.addon, "addon", "", "the add-on's `name`")
	cmd.Flags().StringVar(&options.request.Version, "version", "", "the exact `version` to enable")
	cmd.Flags().BoolVar(&options.request.GiveUp, "release", false, "leave it disabled, forget its saved settings and free the cluster")
	reasonFlag(cmd, &options.request.Reason)
	accountFlags(cmd, &options.scope)
	yesFlag(cmd, &options.yes)
	timeoutFlag(cmd, &options.timeout)
	return cmd
}

func (o repairOptions) check() error {
	switch {
	case o.request.GiveUp && o.request.Version != "":
		return errors.New("give --version or --release, not both")
	case (o.cluster == "" || o.addon == "") && (o.cluster+o.addon != "" || o.request != model.Repair{}):
		return errors.New("a repair needs both --cluster and --addon; `starter repair` with no flags lists the disabled add-ons")
	case slices.Contains([]string{fleet.Latest, fleet.Present, fleet.Absent}, strings.ToLower(o.request.Version)), versionrange.Is(o.request.Version):
		return errors.New("--version takes an exact version in a repair, such as 5.1")
	}
	return nil
}

func (o repairOptions) picks(d model.Disabled) bool {
	cluster := d.Saved.Site.Cluster
	return plan.Covers(o.scope.Target(), cluster.Provider, cluster.Account) &&
		(o.cluster == "" || (o.cluster == cluster.Name || o.cluster == cluster.ID) && o.addon == d.Saved.Change.Wish.Name)
}

func (a *app) findDisabled(ctx context.Context, options repairOptions) ([]model.Disabled, error) {
	temporal, err := a.dial(ctx)
	if err != nil {
		return nil, err
	}
	find := temporal.Disabled
	if options.cluster != "" {
		find = temporal.Kept // also those that were last seen installed, and may have been removed since
	}
	all, err := find(ctx)
	return slices.DeleteFunc(all, func(d model.Disabled) bool { return !options.picks(d) }), err
}

func (a *app) listDisabled(ctx context.Context, options repairOptions) error {
	disabled, err := a.findDisabled(ctx, options)
	if err != nil {
		return err
	}
	return a.result(render.Disabled(disabled, a.now()), render.DisabledJSON(disabled))
}

func (a *app) findOneDisabled(ctx context.Context, options repairOptions) (model.Disabled, error) {
	found, err := a.findDisabled(ctx, options)
	switch {
	case err != nil:
		return model.Disabled{}, err
	case len(found) == 0:
		return model.Disabled{}, fmt.Errorf("no run has left %s disabled on %s; `starter repair` with no flags lists the disabled add-ons", options.addon, options.cluster)
	}
	var selection model.Selection
	for _, d := range found {
		selection.Clusters = append(selection.Clusters, model.Selected{Cluster: d.Saved.Site.Cluster})
	}
	return found[0], plan.One(selection)
}

func (a *app) repair(ctx context.Context, options repairOptions) error {
	if err := a.canAsk(options.yes, ""); err != nil {
		return err
	}
	disabled, err := a.findOneDisabled(ctx, options)
	if err != nil {
		return err
	}
	if err := a.temporal.RequireWorker(ctx); err != nil {
		return err
	}
	if options.request.GiveUp && !options.yes {
		a.console.Show(render.Sentence("With --release, " + releaseLeaves))
	}
	if err := a.confirm(ctx, options.yes, "%s", repairQuestion(disabled, options.request)); err != nil {
		return err
	}
	options.request.By = operator()
	repair, err := a.temporal.StartRepair(ctx, disabled, options.request)
	if err != nil {
		return err
	}
	a.sayLink(repair.Link)
	ctx, cancel := withTimeout(ctx, options.timeout)
	defer cancel()
	var story render.Story
	result, err := a.temporal.AwaitRepair(ctx, repair, func(steps []remote.Step, notice string) { a.sayAll(story.Steps(steps, notice, a.now())) })
	if err != nil {
		return err
	}
	sentence, code := repairOutcome(subjectOf(disabled), options.request, result)
	return cmp.Or(a.result(render.Sentence(sentence), render.RepairJSON(disabled, result, sentence)), code)
}

const releaseLeaves = "the add-on stays disabled until you enable it, and the cluster is free for other rollouts. " +
	"Refit forgets the saved settings; they stay in that run's history until its retention ends."

func subjectOf(d model.Disabled) string {
	return d.Saved.Change.Wish.Name + " on " + d.Saved.Site.Cluster.Name
}

func repairQuestion(d model.Disabled, request model.Repair) string {
	if request.GiveUp {
		return "Release " + subjectOf(d) + "?"
	}
	version := d.Saved.Version
	if wanted := d.Saved.Change.Wish.Version; d.State != model.Abandoned && wanted != version {
		version = wanted + ", or else " + version + ","
	}
	return fmt.Sprintf("Enable %s at %s with its saved settings?", subjectOf(d), cmp.Or(request.Version, version))
}

func repairOutcome(subject string, request model.Repair, result model.ChangeResult) (sentence string, code error) {
	switch {
	case result.State == model.Running:
		return "The repair of " + subject + " is still running. While the add-on is disabled, run the same command to follow it.", exitRunning
	case result.State != model.Changed:
		return "The repair of " + subject + " failed: " + result.Reason, exitFailed
	case request.GiveUp:
		return "Released " + subject + ": " + releaseLeaves, nil
	}
	sentence = fmt.Sprintf("%s is back at %s with its saved settings, and healthy.", subject, result.Version)
	if result.FollowUp != "" {
		sentence += " Follow up: " + result.FollowUp
	}
	return sentence, nil
}
