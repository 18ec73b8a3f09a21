package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
)

func newCheckCommand(a *app) *cobra.Command {
	var path string
	var clusters []string
	cmd := &cobra.Command{
		Use:   "check -f FILE",
		Short: "Read a fleet file's checks once, now",
		Long: `Read each check of a fleet file once on each of its clusters, and the nodes of
each pool that has verify: nodes. It writes nothing and needs no Temporal. It
exits 0 if all pass, and 1 if any fails or is unknown.`,
		Example: `  starter check -f fleet.yaml
  starter check -f fleet.yaml --cluster shop --output json`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			f, err := a.readFleet(path)
			if err != nil {
				return err
			}
			return a.check(cmd.Context(), f, clusters)
		},
	}
	fileFlag(cmd, &path)
	cmd.Flags().StringSliceVar(&clusters, "cluster", nil, "only the file's clusters with these `names`, IDs or globs")
	completeFlag(cmd, "cluster")
	return cmd
}

func (a *app) check(ctx context.Context, f fleet.Fleet, clusters []string) error {
	checked, err := readClouds(ctx, a, func(reader *preview.Reader) (preview.Checked, error) { return reader.Check(ctx, f, clusters) })
	if err != nil {
		return err
	}
	if err := a.result(render.Checked(checked), render.CheckedJSON(checked)); err != nil || checked.Passed() {
		return err
	}
	return exitFailed
}
