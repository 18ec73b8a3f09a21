package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/cli/render"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/versionrange"
)

func newBanCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ban",
		Short: "Keep a version of an add-on out of every rollout",
		Long: `Keep a version of an add-on out of every rollout, running ones too. latest, "*"
and ranges avoid it, and asking for it by name is refused. No worker is needed.`,
		Example: `  starter ban add istio 1.23 --reason "drops connections, INC-42"`,
	}
	list := &cobra.Command{
		Use:     "list",
		Short:   "List the bans: who, when and why",
		Example: "  starter ban list",
		Args:    takes(),
		RunE: func(cmd *cobra.Command, _ []string) error {
			rules, err := a.guardrails(cmd.Context())
			if err != nil {
				return err
			}
			return a.result(render.Bans(rules.Bans), render.BansJSON(rules.Bans))
		},
	}
	return parentCommand(cmd, newBanAddCommand(a), newBanRemoveCommand(a), list)
}

func newBanAddCommand(a *app) *cobra.Command {
	var ban model.Ban
	cmd := &cobra.Command{
		Use:   "add ADDON VERSION --reason TEXT",
		Short: "Ban a version",
		Long: `Ban a version. It needs no cloud credentials. If there are any, it then looks the
version up in the clouds' catalogs, and warns if none has it.`,
		Example:           `  starter ban add istio 1.23 --reason "drops connections, INC-42" --provider ibm`,
		Args:              takes("ADDON", "VERSION"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, args []string) error {
			ban.Addon, ban.Version, ban.Provider = args[0], args[1], strings.ToLower(ban.Provider)
			if err := checkBan(ban); err != nil {
				return err
			}
			ban.By, ban.At = a.signature()
			if err := a.editGuardrails(cmd.Context(), model.GuardrailEdit{Ban: []model.Ban{ban}}); err != nil {
				return err
			}
			defer a.warnOfTypo(cmd.Context(), ban)
			return a.answer("ban", ban.Addon, fmt.Sprintf("Banned %s %s on %s. Clusters that have it keep it, and no other starts a change to it.",
				ban.Addon, ban.Version, cmp.Or(ban.Provider, "every provider")))
		},
	}
	requiredReasonFlag(cmd, &ban.Reason)
	cmd.Flags().StringVar(&ban.Provider, "provider", "", "ban it only on this `provider`: ibm, civo or rancher")
	completeFlag(cmd, "provider", providerNames...)
	return cmd
}

var (
	bannableAddon   = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9 ._+-]{0,127}$`)
	bannableVersion = regexp.MustCompile(`^[vV]?[0-9][A-Za-z0-9._+-]{0,126}$`)
)

func checkBan(ban model.Ban) error {
	switch {
	case !bannableAddon.MatchString(ban.Addon):
		return fmt.Errorf("%q is not an add-on's name; write it as `starter list` shows it", text.Clip(ban.Addon, 60))
	case !bannableVersion.MatchString(ban.Version) || versionrange.Is(ban.Version):
		return fmt.Errorf("a ban takes one exact version, such as 1.23 or 5.1.2, not %q", text.Clip(ban.Version, 60))
	}
	return nil
}

// catalogPatience keeps a cloud that is down from holding up `ban add`.
const catalogPatience = 5 * time.Second

// warnOfTypo looks a ban up in the catalogs. It never fails: the ban is set, and a version may be banned before it is on offer.
func (a *app) warnOfTypo(ctx context.Context, ban model.Ban) {
	const unchecked = "Note: the name and version were not checked for typos, as %s. See that `starter plan` shows the ban."
	configured, err := accounts.Load(os.Getenv, nil)
	if err != nil {
		a.console.Say(unchecked, fmt.Sprintf("the cloud accounts could not be loaded (%v)", err))
		return
	}
	ctx, cancel := context.WithTimeout(ctx, catalogPatience)
	defer cancel()
	catalogs := (&preview.Reader{Accounts: configured}).Catalogs(ctx, ban.Provider, ban.Addon)
	switch mismatch := catalogs.Mismatch(ban); {
	case mismatch == "":
	case len(catalogs.Read)+len(catalogs.Unread) == 0:
		a.console.Say(unchecked, "no "+cmp.Or(ban.Provider, "cloud")+" account is configured")
	case len(catalogs.Read) == 0:
		a.console.Say(unchecked, "no catalog could be read ("+catalogs.Unread[0]+")")
	default:
		a.console.Say("Warning: %s", mismatch)
		for _, unread := range catalogs.Unread {
			a.console.Say("Could not read the catalog of %s", unread)
		}
		a.console.Say("The ban is set anyway. If it has a typo, run `%s` and add it again.", ban.RemoveCommand())
	}
}

func newBanRemoveCommand(a *app) *cobra.Command {
	var provider string
	cmd := &cobra.Command{
		Use:               "remove ADDON VERSION",
		Short:             "Lift a ban",
		Example:           "  starter ban remove istio 1.23",
		Args:              takes("ADDON", "VERSION"),
		ValidArgsFunction: a.completeBans,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.removeBan(cmd.Context(), strings.ToLower(provider), args[0], args[1])
		},
	}
	cmd.Flags().StringVar(&provider, "provider", "", "lift only the ban that was set for this `provider`")
	completeFlag(cmd, "provider", providerNames...)
	return cmd
}

func (a *app) removeBan(ctx context.Context, provider, addon, version string) error {
	rules, err := a.guardrails(ctx)
	if err != nil {
		return err
	}
	var edit model.GuardrailEdit
	for _, ban := range rules.Bans {
		if strings.EqualFold(ban.Addon, addon) && plan.SameVersion(ban.Version, version) && (provider == "" || ban.Provider == provider) {
			edit.Unban = append(edit.Unban, ban)
		}
	}
	sentence := fmt.Sprintf("Lifted the ban on %s %s.", addon, version)
	if len(edit.Unban) == 0 {
		sentence = fmt.Sprintf("no ban was set for exactly %s; `starter ban list` shows them all.", strings.TrimSuffix(addon+" "+version+" on "+provider, " on "))
	}
	left := rules.With(edit).Bans
	if i := slices.IndexFunc(left, func(ban model.Ban) bool {
		_, covers := plan.FindBan([]model.Ban{ban}, cmp.Or(provider, ban.Provider), addon, version)
		return covers
	}); i >= 0 {
		sentence += fmt.Sprintf(" Another ban covers it on %s: %s. `%s` lifts that one.", cmp.Or(left[i].Provider, "every provider"), left[i], left[i].RemoveCommand())
	}
	if len(edit.Unban) == 0 {
		return errors.New(strings.TrimSuffix(sentence, "."))
	}
	if err := a.editGuardrails(ctx, edit); err != nil {
		return err
	}
	return a.answer("ban", addon, sentence)
}

func (a *app) completeBans(cmd *cobra.Command, args []string, _ string) (words []string, _ cobra.ShellCompDirective) {
	rules, _ := a.guardrails(cmd.Context()) // a completion has nowhere to show an error
	for _, ban := range rules.Bans {
		if len(args) == 0 {
			words = append(words, ban.Addon)
		} else if len(args) == 1 && args[0] == ban.Addon {
			words = append(words, ban.Version)
		}
	}
	slices.Sort(words)
	return slices.Compact(words), cobra.ShellCompDirectiveNoFileComp
}
