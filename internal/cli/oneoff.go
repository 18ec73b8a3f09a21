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
	if glob.IsPattern(options.cluster) {
		return errors.New("--cluster takes one name or ID; to change several clusters, use a fleet file and `starter apply`")
	}
	options.scope.Clusters = []string{options.cluster}
	target := options.scope.Target()
	target.Addons, target.Pools = wishes.Addons, wishes.Pools
	f := fleet.Fleet{
		Version: 1,
		Name:    oneOffName(append([]string{target.Provider, options.scope.Account, options.cluster}, subject...)),
		Targets: []fleet.Target{target},
		Rollout: fleet.Rollout{Waves: []fleet.Wave{}},
	}
	if err := f.Validate(); err != nil {
		return errors.New(filePath.ReplaceAllString(err.Error(), ""))
	}
	return a.change(ctx, model.RolloutInput{Fleet: f, OneCluster: true}, options.changeOptions)
}

var (
	// filePath is the place in a fleet file that starts each of Validate's lines. Nobody wrote a file here.
	filePath     = regexp.MustCompile(`(?m)^targets\..*?: `)
	unfitForName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)
)

// oneOffName joins the parts with dots. Where one had to be altered, a hash keeps the name apart from its like.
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
