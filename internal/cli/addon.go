package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/refit/refit/fleet"
)

func newUpgradeCommand(a *app) *cobra.Command {
	return addonCommand(a, fleet.Latest, &cobra.Command{
		Use:   "upgrade ADDON --cluster C",
		Short: "Move one add-on to its newest version, or to --version",
		Long: `Move one add-on to the newest version that supports the cluster, or to --version.
It is updated in place where the cloud offers that, and installed if absent.`,
		Example: `  starter upgrade vpc-block-csi-driver --cluster shop
  starter upgrade istio --cluster shop --version 1.27 --dry-run`,
	})
}

func newEnableCommand(a *app) *cobra.Command {
	return addonCommand(a, fleet.Present, &cobra.Command{
		Use:   "enable ADDON --cluster C",
		Short: "Install one add-on if it is missing",
		Example: `  starter enable static-route --cluster shop
  starter enable mariadb --cluster shop --provider civo --plan 5GB`,
	})
}

func newDisableCommand(a *app) *cobra.Command {
	return addonCommand(a, fleet.Absent, &cobra.Command{
		Use:     "disable ADDON --cluster C",
		Short:   "Remove one add-on",
		Long:    "Remove one add-on, whoever installed it. The plan says what that destroys.",
		Example: "  starter disable static-route --cluster shop",
	})
}

// addonCommand adds the flags and the action of a command that changes one add-on. version is the default of --version.
func addonCommand(a *app, version string, cmd *cobra.Command) *cobra.Command {
	var (
		options              oneOffOptions
		wish                 = fleet.Addon{Version: version}
		reinstall, downgrade bool
	)
	options.addFlags(cmd)
	flags := cmd.Flags()
	if version != fleet.Absent {
		flags.StringVar(&wish.Version, "version", version, "an exact `version`, a range such as '~1.23', latest or present")
		flags.BoolVar(&reinstall, "allow-reinstall", false, "allow a disable and an enable where no update in place is offered")
		flags.BoolVar(&downgrade, "allow-downgrade", false, "allow a version older than the installed one")
		flags.StringVar(&wish.Plan, "plan", "", "Civo: the application's `plan`")
		flags.StringVar(&wish.Repo, "repo", "", "Rancher: the chart's `repository`")
	}
	flags.StringVar(&wish.Namespace, "namespace", "", "Rancher: the app's `namespace`")
	flags.StringVar(&wish.Release, "release", "", "Rancher: the Helm release's `name`")

	cmd.Args = takes("ADDON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		wish.Name = args[0]
		if word := strings.ToLower(wish.Version); slices.Contains([]string{fleet.Latest, fleet.Present, fleet.Absent}, word) {
			wish.Version = word
		}
		if wish.Version == fleet.Absent && version != fleet.Absent {
			return errors.New("to remove an add-on, use `starter disable`")
		}
		if reinstall {
			wish.Reinstall = fleet.Allow
		}
		if downgrade {
			wish.Downgrade = fleet.Allow
		}
		return a.changeOne(cmd.Context(), options, fleet.Target{Addons: []fleet.Addon{wish}}, wish.Name)
	}
	return cmd
}
