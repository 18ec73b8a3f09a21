package cli

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/text/yamldoc"
)

var providerNames = []string{"ibm", "civo", "rancher"}

// checkFlags holds the rules that every command shares.
func (a *app) checkFlags(cmd *cobra.Command, _ []string) error {
	problems := []error{cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups()}
	cmd.Flags().Visit(func(flag *pflag.Flag) { problems = append(problems, checkFlag(flag), checkRepeats(flag)) })
	err := errors.Join(problems...)
	a.parsed = err == nil
	return err
}

func checkFlag(flag *pflag.Flag) error {
	value := flag.Value.String()
	choices := map[string][]string{"output": {"text", "json"}, "provider": providerNames}[flag.Name]
	if own := flag.Annotations[choicesAnnotation]; own != nil {
		choices = own
	}
	switch {
	case strings.TrimSpace(value) == "" || value == "[]":
		// An unset shell variable must not widen a selection, or mean "latest".
		return fmt.Errorf("--%s is empty", flag.Name)
	case choices != nil && !slices.Contains(choices, strings.ToLower(value)):
		return fmt.Errorf("--%s cannot be %q; %s", flag.Name, value, yamldoc.Suggest(value, choices))
	case flag.Value.Type() == "duration" && strings.HasPrefix(value, "-"):
		return fmt.Errorf("--%s cannot be negative", flag.Name)
	}
	return nil
}

// takes accepts exactly the named arguments, and names what is missing.
func takes(names ...string) cobra.PositionalArgs {
	return func(_ *cobra.Command, args []string) error {
		switch {
		case len(args) < len(names):
			return fmt.Errorf("missing %s", strings.Join(names[len(args):], " and "))
		case len(args) > len(names):
			return fmt.Errorf("unexpected argument %q", args[len(names)])
		}
		return nil
	}
}

func completeFlag(cmd *cobra.Command, name string, choices ...string) {
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
}

func fileFlag(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVarP(path, "file", "f", "", "the fleet `file`, in YAML or JSON; - reads stdin")
	cobra.CheckErr(errors.Join(cmd.MarkFlagRequired("file"), cmd.MarkFlagFilename("file", "yaml", "yml", "json")))
}

func accountFlags(cmd *cobra.Command, scope *preview.Scope) {
	cmd.Flags().StringVar(&scope.Provider, "provider", "", "look only at this `provider`: ibm, civo or rancher")
	cmd.Flags().StringVar(&scope.Account, "account", "", "look only in the account of this `name`")
	completeFlag(cmd, "provider", providerNames...)
}

func scopeFlags(cmd *cobra.Command, scope *preview.Scope) {
	cmd.Flags().StringSliceVar(&scope.Clusters, "cluster", nil, "only the clusters with these `names`, IDs or globs")
	accountFlags(cmd, scope)
}

func yesFlag(cmd *cobra.Command, yes *bool) {
	cmd.Flags().BoolVarP(yes, "yes", "y", false, "go ahead without asking")
}

func timeoutFlag(cmd *cobra.Command, timeout *time.Duration) {
	cmd.Flags().DurationVar(timeout, "timeout", 0, "stop watching after this long, and exit 3; the run goes on")
}
