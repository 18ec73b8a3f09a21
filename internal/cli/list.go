package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
)

func newListCommand(a *app) *cobra.Command {
	var filter preview.Filter
	var summary bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List every cluster's add-ons: version, newest available, health",
		Example: `  starter list --outdated
  starter list --summary --tag env:prod
  starter list --addon istio --region eu-de --output csv
  starter list --provider ibm --cluster 'shop-*' --output json`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.list(cmd.Context(), filter, summary) },
	}
	cmd.Flags().BoolVar(&summary, "summary", false, "count the clusters by add-on and version")
	a.inventoryFlags(cmd, &filter)
	return cmd
}

// inventoryFlags are those that `list` and `readiness` share.
func (a *app) inventoryFlags(cmd *cobra.Command, filter *preview.Filter) {
	flags := cmd.Flags()
	flags.StringSliceVar(&filter.Addons, "addon", nil, "only the add-ons with these `names` or globs")
	flags.StringSliceVar(&filter.Tags, "tag", nil, "only the clusters with all of these `tags`, such as env:prod")
	flags.StringSliceVar(&filter.Regions, "region", nil, "only the clusters in these `regions`")
	flags.BoolVar(&filter.Outdated, "outdated", false, "only the add-ons that have a newer version")
	flags.BoolVar(&filter.Unhealthy, "unhealthy", false, "only the add-ons and clusters that are not healthy")
	for _, name := range []string{"addon", "tag", "region"} {
		completeFlag(cmd, name)
	}
	scopeFlags(cmd, &filter.Scope)
	a.outputFlag(cmd, "text", "json", "csv", "markdown")
}

func (a *app) list(ctx context.Context, filter preview.Filter, summary bool) error {
	read := readClouds[preview.Inventory]
	if filter.Outdated {
		read = readCloudsWithRules[preview.Inventory] // a ban says why an add-on stays outdated
	}
	inventory, err := read(ctx, a, func(reader *preview.Reader) (preview.Inventory, error) { return reader.Inventory(ctx, filter) })
	if err != nil {
		return err
	}
	view := render.Inventory
	if summary {
		view = render.Summary
	}
	if err := a.showInventory(inventory, view(inventory, a.now())); err != nil || inventory.Complete() {
		return err
	}
	return exitFailed
}

// showInventory writes a view of the inventory, and then says what it lacks.
func (a *app) showInventory(inventory preview.Inventory, view render.Forms) (err error) {
	switch {
	case a.wants("json"):
		err = a.console.JSON(view.JSON())
	case a.wants("csv"):
		err = a.console.Result(view.Sheet().CSV())
	case a.wants("markdown"):
		err = a.console.Result(view.Sheet().Markdown())
	default:
		err = a.console.Result(view.Text)
	}
	a.warn(inventory.Warnings)
	if unread := inventory.Rules.Unread; unread != "" && (a.wants("csv") || a.wants("markdown")) {
		a.warn([]string{"the bans were not read, so none shows here: " + unread})
	}
	a.console.Show(render.Gaps(inventory.Census))
	return err
}
