package cli

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text/glob"
)

// oneOffOptions is what the commands that change one cluster take.
type oneOffOptions struct {
	changeOptions
	scope   preview.Scope
	cluster string
}

func (o *oneOffOptions) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVar(&o.cluster, "cluster", "", "the cluster's `name` or ID")
	cobra.CheckErr(cmd.MarkFlagRequired("cluster"))
	accountFlags(cmd, &o.scope)
	o.changeOptions.addFlags(cmd)
	cmd.ValidArgsFunction = cobra.NoFileCompletions
}

// changeOne rolls out a fleet of one cluster, with the add-on or the pool that wishes holds.
func (a *app) changeOne(ctx context.Context, options oneOffOptions, wishes fleet.Target, subject ...string) error {
	options.scope.Clusters = []string{options.cluster}
	target := options.scope.Target()
	target.Addons, target.Pools = wishes.Addons, wishes.Pools
	f := fleet.Fleet{
		Version: 1,
		Name:    oneOffName(append([]string{target.Provider, options.scope.Account, options.cluster}, subject...)),
		Targets: []fleet.Target{target},
		Rollout: fleet.Rollout{Waves: []fleet.Wave{}},
	}
	problems := flagProblems(f)
	if glob.IsPattern(options.cluster) {
		problems = append(problems, errors.New("--cluster takes one name or ID; to change several clusters, use a fleet file and `starter apply`"))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	return a.change(ctx, model.RolloutInput{Fleet: f, OneCluster: true}, options.changeOptions)
}

// flagProblems words the faults of a one-off fleet for someone who wrote no file.
func flagProblems(f fleet.Fleet) (problems []error) {
	all := validationLines(f)
	// What is wrong only with the provider named is an option that it cannot honour.
	target := f.Targets[0]
	providerName := target.Provider
	target.Provider = ""
	f.Targets = []fleet.Target{target}
	anywhere := validationLines(f)
	for _, line := range all {
		place, cause := "", line
		if found := filePath.FindStringSubmatch(line); found != nil {
			place, cause = found[1], line[len(found[0]):]
		}
		flag := flagsByKey[optionPlace.ReplaceAllString(place, "$1$2")]
		switch {
		case flag != "" && !slices.Contains(anywhere, line):
			cause = providerName + " does not take " + flag
		case flag != "":
			cause = flag + ": " + cause
		}
		problems = append(problems, errors.New(cause))
	}
	return problems
}

func validationLines(f fleet.Fleet) []string {
	if err := f.Validate(); err != nil {
		return strings.Split(err.Error(), "\n")
	}
	return nil
}

var (
	// filePath is the place in a fleet file that starts each of Validate's lines.
	filePath    = regexp.MustCompile(`^targets\.0\.(.*?): `)
	optionPlace = regexp.MustCompile(`^(addons)\..+(\.[a-z]+)$`)
	flagsByKey  = map[string]string{
		"addons.version": "--version", "addons.reinstall": "--allow-reinstall", "addons.downgrade": "--allow-downgrade",
		"addons.plan": "--plan", "addons.repo": "--repo", "addons.namespace": "--namespace", "addons.release": "--release",
	}
	unfitForName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

// oneOffName joins the parts with dots. Where one had to be altered, a hash keeps the name unique.
func oneOffName(parts []string) string {
	const longest = 100
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	fitted := make([]string, len(parts))
	for i, part := range parts {
		fitted[i] = unfitForName.ReplaceAllString(part, "-")
	}
	name := strings.TrimLeft(strings.Join(fitted, "."), "._-")
	if name == strings.Join(parts, ".") && len(name) <= longest {
		return name
	}
	hash := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return strings.TrimLeft(fmt.Sprintf("%.*s-%x", longest, name, hash[:4]), "-")
}
