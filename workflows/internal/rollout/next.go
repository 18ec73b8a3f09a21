package rollout

import (
	"strings"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
)

// whatNext ends the closing message of a run that ended badly with the commands to paste.
func whatNext(ctx workflow.Context, report model.Report) string {
	var advice []string
	for _, next := range model.NextCommands(report, workflow.GetInfo(ctx).FirstRunID) {
		advice = append(advice, "`"+next.Command+"` "+next.Purpose)
	}
	if len(advice) == 0 {
		return ""
	}
	return ". Next: " + strings.Join(advice, "; ")
}
