package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/plan/draft"
	"github.com/refit/refit/internal/text"
)

// upgradesName starts the name of the rollout that --out writes.
const upgradesName = "readiness"

var clusterVersion = regexp.MustCompile(`^[1-9]\d{0,3}(\.(0|[1-9]\d{0,3})){1,2}$`)

type readinessOptions struct {
	filter   preview.Filter
	to, out  string
	detailed bool
	// replaces says that out holds the upgrades of an earlier run.
	replaces bool
}

func newReadinessCommand(a *app) *cobra.Command {
	var options readinessOptions
	cmd := &cobra.Command{
		Use:   "readiness",
		Short: "Show which add-ons stand in the way of the next Kubernetes or OpenShift version",
		Long: `Show which add-ons stand in the way of a Kubernetes or OpenShift version: by
default, each cluster's next minor version. It reads the clouds, changes nothing
and needs no Temporal. It exits 1 if a cluster is blocked or cannot be read.`,
		Example: `  starter readiness
  starter readiness --to 1.33 --tag env:prod --out upgrades.yaml
  starter apply -f upgrades.yaml`,
		Args: takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := options.check(); err != nil {
				return err
			}
			return a.readiness(cmd.Context(), options)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&options.to, "to", "", "the Kubernetes or OpenShift `version`, such as 1.33 or 4.18")
	flags.StringVar(&options.out, "out", "", "write the fleet `file` that makes the clusters ready")
	flags.BoolVar(&options.detailed, "detailed-exitcode", false, "exit 2 if an add-on has to be upgraded first")
	cobra.CheckErr(cmd.MarkFlagFilename("out", "yaml", "yml"))
	completeFlag(cmd, "to")
	a.inventoryFlags(cmd, &options.filter)
	return cmd
}

func (o *readinessOptions) check() error {
	var problems []error
	typed := o.to
	if o.to = strings.TrimPrefix(strings.ToLower(strings.TrimSpace(typed)), "v"); typed != "" && !clusterVersion.MatchString(o.to) {
		problems = append(problems, fmt.Errorf("--to cannot be %q; give a Kubernetes version such as 1.33, or an OpenShift version such as 4.18", typed))
	}
	if o.out == stdinPath {
		problems = append(problems, errors.New("--out takes a file, as the report goes to stdout"))
	} else if o.out != "" {
		var err error
		o.replaces, err = earlierUpgrades(o.out)
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}

// earlierUpgrades reports whether the path holds a file as --out wrote it. It refuses to replace a fleet file that someone wrote or edited.
func earlierUpgrades(path string) (bool, error) {
	if _, err := os.Stat(filepath.Dir(path)); err != nil {
		return false, fmt.Errorf("--out: %w", err)
	}
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return false, nil //nolint:nilerr // there is nothing to lose
	}
	file, err := os.Open(path)
	if err != nil {
		return false, fmt.Errorf("--out: %w", err)
	}
	defer file.Close()
	f, err := fleet.Read(path, file)
	switch to, named := strings.CutPrefix(f.Name, upgradesName+"-"); {
	case err != nil:
		return false, nil //nolint:nilerr // it is no fleet file
	case f.Name != upgradesName && (!named || !clusterVersion.MatchString(to)):
		return false, fmt.Errorf("--out would replace %s, the fleet file of rollout %s; name another file", path, f.Name)
	case !onlyAddons(f):
		return false, fmt.Errorf("--out would replace %s, and lose the waves, checks or other keys that were added to it; name another file, or delete that one", path)
	}
	return true, nil
}

func onlyAddons(f fleet.Fleet) bool {
	more := func(t fleet.Target) bool { return len(t.Pools)+len(t.Checks) > 0 }
	return reflect.ValueOf(f.Rollout).IsZero() && f.Schedule.Cron == "" && !slices.ContainsFunc(f.Targets, more)
}

func (a *app) readiness(ctx context.Context, options readinessOptions) error {
	readiness, err := readCloudsWithRules(ctx, a, func(reader *preview.Reader) (preview.Readiness, error) {
		return reader.Readiness(ctx, options.filter, options.to)
	})
	if err != nil {
		return err
	}
	if err := a.showInventory(readiness.Inventory, render.Readiness(readiness, a.now())); err != nil {
		return err
	}
	if options.out != "" {
		if err := a.writeUpgrades(readiness, options); err != nil {
			return err
		}
	}
	switch {
	case !readiness.Complete() || readiness.Count(plan.Blocked) > 0:
		return exitFailed
	case options.detailed && readiness.Count(plan.UpgradeFirst) > 0:
		return exitChanges
	}
	return nil
}

func (a *app) writeUpgrades(readiness preview.Readiness, options readinessOptions) error {
	f, warnings, err := readiness.Fleet(strings.TrimSuffix(upgradesName+"-"+options.to, "-"))
	a.warn(warnings)
	if errors.Is(err, draft.ErrNothing) {
		a.console.Say("No add-on upgrade is needed or would make a cluster ready, so %s was not written.", options.out)
		if !options.replaces {
			return nil
		}
		a.console.Say("Removing the earlier %s, so that it is not applied by mistake.", options.out)
		return os.Remove(options.out)
	}
	if err != nil {
		return err
	}
	file, err := fleet.Marshal(f)
	if err != nil {
		return err
	}
	if err := os.WriteFile(options.out, file, 0o600); err != nil {
		return err
	}
	a.console.Say("Wrote the upgrades of %s to %s. Next: starter apply -f %s",
		text.Count(readiness.Count(plan.UpgradeFirst), "cluster"), options.out, text.ShellWord(options.out))
	return nil
}
