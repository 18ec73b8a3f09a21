package change

import (
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/workflows/internal/flow"
)

// recordedReason keeps a cloud's longest words from making the memo large. The result has them whole.
const recordedReason = 600

// account puts the change where a listing shows it. The server makes one write of this
// and of the run's close, which follows in the same task. A run that never gets here is read from its history.
func account(ctx workflow.Context, entry model.Change, result model.ChangeResult) {
	if flow.Format(ctx) < 3 {
		return
	}
	entry.FirstRunID, entry.Result = workflow.GetInfo(ctx).FirstRunID, result
	entry.Result.Reason, entry.Result.FollowUp = text.Clip(result.Reason, recordedReason), ""
	flow.UpsertMemo(ctx, map[string]any{model.ChangeMemo: entry})
}
