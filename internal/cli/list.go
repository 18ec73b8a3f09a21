package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
)

func newListCommand(a *app) *cobra.Command {
	var scope preview.Scope
	var outdated bool
	cmd := &cobra.Command{
		Use:   "list",
		Short: "List every cluster's add-ons: version, newest available, health",
		Example: `  starter list --outdated
  starter list --provider ibm --cluster 'shop-*' --output json`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.list(cmd.Context(), scope, outdated) },
	}
	cmd.Flags().BoolVar(&outdated, "outdated", false, "only the add-ons that have a newer version")
	scopeFlags(cmd, &scope)
	return cmd
}

func (a *app) list(ctx context.Context, scope preview.Scope, outdated bool) error {
	census, err := readClouds(ctx, a, func(reader *preview.Reader) (preview.Census, error) { return reader.Addons(ctx, scope) })
	if err != nil {
		return err
	}
	if err := a.result(render.Addons(census, outdated), render.AddonsJSON(census, outdated)); err != nil || census.Complete() {
		return err
	}
	a.console.Show(render.Gaps(census))
	return exitFailed
}
