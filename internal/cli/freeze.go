package cli

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

func newFreezeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "freeze",
		Short: "Keep clusters from starting any change",
		Long: `Keep clusters from starting any change: in every rollout, schedule and one-off
command, running ones too. Clusters that are changing finish, and repairs are
never held. No worker is needed.`,
		Example: `  starter freeze set incident-42 --reason "checkout is down"`,
	}
	end := &cobra.Command{
		Use:               "end NAME",
		Short:             "End a freeze; the rollouts that it held go on",
		Example:           "  starter freeze end incident-42",
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeFreezes,
		RunE:              func(cmd *cobra.Command, args []string) error { return a.endFreeze(cmd.Context(), args[0]) },
	}
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the freezes that are in force or still to come",
		Example: "  starter freeze list",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			rules, err := a.guardrails(cmd.Context())
			if err != nil {
				return err
			}
			return a.result(render.Freezes(rules.Freezes, a.now()), render.FreezesJSON(rules.Freezes, a.now()))
		},
	}
	return parentCommand(cmd, newFreezeSetCommand(a), end, list)
}

func newFreezeSetCommand(a *app) *cobra.Command {
	var freeze model.Freeze
	var from, until string
	cmd := &cobra.Command{
		Use:   "set NAME --reason TEXT",
		Short: "Set a freeze, or replace the one of that name",
		Long: `Set a freeze, or replace the one of that name. A time is a date in UTC, RFC 3339,
or a span from now such as 4h or 3d. A date in --until includes that day.`,
		Example: `  starter freeze set incident-42 --reason "checkout is down"
  starter freeze set sale --reason "peak traffic" --until 3d --tag env:prod`,
		Args:              takes("NAME"),
		ValidArgsFunction: a.completeFreezes,
		RunE: func(cmd *cobra.Command, args []string) error {
			freeze.Name = args[0]
			freeze.By, freeze.At = a.signature()
			if err := boundFreeze(&freeze, from, until); err != nil {
				return err
			}
			if err := checkFreeze(freeze); err != nil {
				return err
			}
			return a.setFreeze(cmd.Context(), freeze)
		},
	}
	requiredReasonFlag(cmd, &freeze.Reason)
	cmd.Flags().StringVar(&from, "from", "", "the `time` at which it begins (default now)")
	cmd.Flags().StringVar(&until, "until", "", "the `time` at which it ends (default: not until \"freeze end\")")
	cmd.Flags().StringArrayVar(&freeze.Tags, "tag", nil, "cover only the clusters with this `K:V` tag; if repeated, a cluster needs all of them")
	for _, flag := range []string{"from", "until", "tag"} {
		completeFlag(cmd, flag)
	}
	return cmd
}

// furthestFreeze catches a mistyped year.
const furthestFreeze = 10 * 366 * 24 * time.Hour

func boundFreeze(freeze *model.Freeze, from, until string) (err error) {
	now := freeze.At
	if freeze.From, err = futureTime("--from", from, now, 0); err != nil {
		return err
	}
	if freeze.Until, err = futureTime("--until", until, now, 24*time.Hour); err != nil || until == "" {
		return err
	}
	switch {
	case !freeze.Until.After(now):
		return fmt.Errorf("--until %s is past; give a time in the future", until)
	case !freeze.Until.After(freeze.From):
		return errors.New("--until has to be after --from")
	}
	return nil
}

// futureTime reads a date, to which it adds intoDay, a moment, or a span from now.
func futureTime(flag, value string, now time.Time, intoDay time.Duration) (t time.Time, err error) {
	if value == "" {
		return t, nil
	}
	days, daysErr := strconv.ParseUint(strings.TrimSuffix(value, "d"), 10, 16)
	if span, spanErr := time.ParseDuration(value); spanErr == nil && span > 0 {
		t = now.Add(span)
	} else if daysErr == nil && strings.HasSuffix(value, "d") {
		t = now.AddDate(0, 0, int(days))
	} else if t, err = time.Parse(time.DateOnly, value); err == nil {
		t = t.Add(intoDay)
	} else if t, err = time.Parse(time.RFC3339, value); err != nil {
		return t, fmt.Errorf("%s takes a date such as 2027-01-04, a time such as 2027-01-04T08:00:00+01:00, or a span such as 4h or 3d, not %q", flag, text.Clip(value, 60))
	}
	if t.Sub(now).Abs() > furthestFreeze {
		return t, fmt.Errorf("%s %s is more than ten years away", flag, value)
	}
	return t.UTC(), nil
}

var freezeName = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$`)

func checkFreeze(freeze model.Freeze) error {
	if !freezeName.MatchString(freeze.Name) {
		return fmt.Errorf("a freeze's name must be up to %d letters, digits, dots, dashes and underscores, such as incident-42", model.LongestRuleName)
	}
	if len(freeze.Tags) > model.MostFreezeTags {
		return fmt.Errorf("a freeze takes at most %d tags", model.MostFreezeTags)
	}
	for _, tag := range freeze.Tags {
		// Such a tag would cover no cluster, while its author thinks that they are frozen.
		if tag == "" || tag != strings.TrimSpace(text.Line(tag)) || len(tag) > model.LongestRuleName || strings.ContainsAny(tag, ",*=") {
			return fmt.Errorf("--tag takes one tag as the cloud has it, such as env:prod, not %q", text.Clip(tag, 60))
		}
	}
	return nil
}

func (a *app) setFreeze(ctx context.Context, freeze model.Freeze) error {
	rules, err := a.guardrails(ctx)
	if err != nil {
		return err
	}
	if err := a.editGuardrails(ctx, model.GuardrailEdit{Freeze: []model.Freeze{freeze}}); err != nil {
		return err
	}
	for _, earlier := range rules.Freezes {
		if earlier.Name == freeze.Name {
			a.console.Say("Replaced %s", earlier)
		}
	}
	return a.answer("freeze", freeze.Name, fmt.Sprintf("Set %s. No cluster that it covers starts a change; `starter freeze end %s` ends it.", freeze, freeze.Name))
}

func (a *app) endFreeze(ctx context.Context, name string) error {
	rules, err := a.guardrails(ctx)
	if err != nil {
		return err
	}
	names := freezeNames(rules)
	if !slices.Contains(names, name) {
		return fmt.Errorf("no freeze is named %q; `starter freeze list` shows them all", name)
	}
	if err := a.editGuardrails(ctx, model.GuardrailEdit{EndFreeze: []string{name}}); err != nil {
		return err
	}
	sentence := "Ended freeze " + name + "."
	if others := slices.DeleteFunc(names, func(other string) bool { return other == name }); len(others) > 0 {
		sentence += " These remain: " + text.List(others, 10) + "."
	}
	return a.answer("freeze", name, sentence)
}

func freezeNames(rules model.Guardrails) (names []string) {
	for _, freeze := range rules.Freezes {
		names = append(names, freeze.Name)
	}
	return names
}

func (a *app) completeFreezes(cmd *cobra.Command, args []string, _ string) ([]string, cobra.ShellCompDirective) {
	if len(args) > 0 {
		return nil, cobra.ShellCompDirectiveNoFileComp
	}
	rules, _ := a.guardrails(cmd.Context()) // a completion has nowhere to show an error
	return freezeNames(rules), cobra.ShellCompDirectiveNoFileComp
}
