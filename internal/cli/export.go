package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
)

func newExportCommand(a *app) *cobra.Command {
	var scope preview.Scope
	var name string
	cmd := &cobra.Command{
		Use:   "export",
		Short: "Write a fleet file that asks for what the clusters have now",
		Long: `Write a fleet file that asks for the add-ons, labels and taints that the clusters
have now, so that its plan is empty. Settings are not exported. It exits 1 if
the file lacks a cluster that could not be read.`,
		Example: `  starter export > fleet.yaml
  starter export --provider ibm --cluster 'shop-*' --name shop > shop.yaml`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error { return a.export(cmd.Context(), name, scope) },
	}
	cmd.Flags().StringVar(&name, "name", "fleet", "the rollout's `name`")
	scopeFlags(cmd, &scope)
	return cmd
}

func (a *app) export(ctx context.Context, name string, scope preview.Scope) error {
	census, err := readClouds(ctx, a, func(reader *preview.Reader) (preview.Census, error) { return reader.State(ctx, scope) })
	if err != nil {
		return err
	}
	a.console.Show(render.Gaps(census))
	f, warnings, err := census.Fleet(name)
	a.warn(warnings)
	if err == nil {
		err = a.writeFleet(f)
	}
	if err == nil && !census.Complete() {
		return exitFailed
	}
	return err
}
