package cli

import (
	"context"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

func newGuardrailsCommand(a *app) *cobra.Command {
	var empty, yes bool
	restore := &cobra.Command{
		Use:   "restore",
		Short: "Restart the bans and freezes from their last state, under the current encryption key",
		Long: `Restart the workflow that keeps the bans and freezes, from its last state. Run it
after that workflow was terminated, and before an encryption key is retired. It
loses nothing, and needs no worker.`,
		Example: "  starter guardrails restore",
		Args:    takes(),
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.restoreGuardrails(cmd.Context(), empty, yes) },
	}
	restore.Flags().BoolVar(&empty, "empty", false, "drop every ban and freeze, for when their encryption key is lost")
	yesFlag(restore, &yes)
	return parentCommand(&cobra.Command{Use: "guardrails", Short: "Look after the workflow that keeps the bans and freezes", Example: restore.Example}, restore)
}

func (a *app) restoreGuardrails(ctx context.Context, empty, yes bool) error {
	if err := a.canAsk(yes || !empty, ""); err != nil {
		return err
	}
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	if err := a.confirm(ctx, yes || !empty, "Drop every ban and freeze?"); err != nil {
		return err
	}
	rules, err := temporal.RestoreGuardrails(ctx, empty)
	if err != nil {
		return err
	}
	return a.answer("guardrails", "restore", fmt.Sprintf("Restored the shared rules: %s and %s.",
		text.Count(len(rules.Bans), "ban"), text.Count(len(rules.At(a.now()).Freezes), "freeze")))
}

// guardrails reads the bans, and the freezes that are not over.
func (a *app) guardrails(ctx context.Context) (model.Guardrails, error) {
	temporal, err := a.dial(ctx)
	if err != nil {
		return model.Guardrails{}, err
	}
	rules, err := temporal.Guardrails(ctx)
	return rules.At(a.now()), err
}

// sharedRules is for a command that goes on without the bans and freezes, and says so.
func (a *app) sharedRules(ctx context.Context) preview.SharedRules {
	rules, err := a.guardrails(ctx)
	if err != nil {
		return preview.SharedRules{Guardrails: rules, Unread: err.Error()}
	}
	return preview.SharedRules{Guardrails: rules}
}

func (a *app) editGuardrails(ctx context.Context, edit model.GuardrailEdit) error {
	temporal, err := a.dial(ctx)
	if err != nil {
		return err
	}
	return temporal.EditGuardrails(ctx, edit)
}

// signature is who sets a rule, and when.
func (a *app) signature() (by string, at time.Time) {
	return text.Clip(operator(), model.LongestRuleName), a.now().UTC().Truncate(time.Millisecond)
}

// readCloudsWithRules is readClouds for a command that heeds the shared rules if it can read them.
func readCloudsWithRules[T any](ctx context.Context, a *app, read func(*preview.Reader) (T, error)) (T, error) {
	return readClouds(ctx, a, func(reader *preview.Reader) (T, error) {
		reader.Rules = a.sharedRules(ctx)
		return read(reader)
	})
}
