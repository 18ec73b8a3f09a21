package cli

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"
)

// longestReason is in characters. A reason is stored with each change that it explains.
const longestReason = 500

type reasonValue struct{ text *string }

func (v reasonValue) String() string { return *v.text }
func (v reasonValue) Type() string   { return "string" }

func (v reasonValue) Set(text string) error {
	if length := utf8.RuneCountInString(text); length > longestReason {
		return fmt.Errorf("it has %d characters, and the limit is %d", length, longestReason)
	}
	*v.text = strings.TrimSpace(text)
	return nil
}

func reasonFlag(cmd *cobra.Command, reason *string) {
	cmd.Flags().Var(reasonValue{reason}, "reason", "why, as `text` for the record, such as a ticket")
	completeFlag(cmd, "reason")
}

// runsCompleted is how many of a rollout's newest runs a shell is offered.
const runsCompleted = 20

// runFlag is for a command whose first argument is a rollout's name.
func (a *app) runFlag(cmd *cobra.Command, id *string) {
	cmd.Flags().StringVar(id, "run", "", "the run with this `ID`, as history shows it")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("run", a.completeRuns))
}

func (a *app) completeRuns(cmd *cobra.Command, args []string, _ string) (ids []string, _ cobra.ShellCompDirective) {
	const directive = cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveKeepOrder
	// A completion has nowhere to show an error.
	temporal, err := a.dial(cmd.Context())
	if err != nil || len(args) == 0 {
		return nil, directive
	}
	for run, err := range temporal.Runs(cmd.Context(), args[0]) {
		if err != nil || len(ids) == runsCompleted {
			break
		}
		ids = append(ids, cobra.CompletionWithDesc(run.ID, run.Progress.StartedAt.Local().Format(time.DateTime)+", "+string(run.Progress.Phase)))
	}
	return ids, directive
}

func requiredReasonFlag(cmd *cobra.Command, reason *string) {
	reasonFlag(cmd, reason)
	cobra.CheckErr(cmd.MarkFlagRequired("reason"))
}
