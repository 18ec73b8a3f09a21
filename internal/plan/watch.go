package plan

import (
	"fmt"
	"strings"

	"github.com/refit/refit/internal/model"
)

// Judge says whether the write has succeeded, and if not, why. The caller has
// already waited for stale health to pass.
func Judge(w model.Watch, now model.Addon) (model.Verdict, string) {
	moved := now.Version != w.Before.Version
	now.Version = respell(now.Version, w.Version)
	overtaken := CompareVersions(now.Version, w.Version) > 0 && moved && CompareVersions(now.Version, w.Before.Version) > 0
	arrived := w.Version == "" || now.Version == w.Version || overtaken
	state := strings.TrimSpace(now.Version + " is " + string(now.Health))
	if now.Status != "" {
		state += ": " + strings.TrimPrefix(now.Status, string(now.Health)+": ")
	}
	switch {
	case now.OperationError != "" && now.Operation != w.Before.Operation:
		return model.Lost, now.OperationError
	case !now.Installed():
		return model.Doubtful, "it is not listed on the cluster"
	case now.Health == model.Progressing:
		return model.Underway, "not healthy yet: " + now.Condition()
	case !arrived && (now.Health == model.Healthy || w.Before.Health != model.Healthy || now.HealthLags):
		return model.Underway, fmt.Sprintf("still at %s, not yet %s", now.Version, w.Version)
	case now.Health == model.Broken && !now.HealthLags && (w.Before.Health != model.Broken || moved):
		return model.Lost, state
	case now.Health != model.Healthy:
		return model.Doubtful, state
	case w.Settings && len(now.UnmetSettings) > 0:
		return model.Doubtful, "these settings did not take effect: " + strings.Join(now.UnmetSettings, ", ")
	}
	return model.Reached, ""
}

// JudgePool is Judge for a pool's read-back.
func JudgePool(diff PoolDiff) (model.Verdict, string) {
	switch {
	case diff.Write.Current.Applying != "" && len(diff.Edits) == 0:
		return model.Underway, diff.Write.Current.Applying
	case len(diff.Edits) > 0:
		return model.Doubtful, "the write was accepted, but the pool still needs: " + model.PoolChange{Edits: diff.Edits}.Summary()
	case len(diff.Nodes) > 0:
		return model.Doubtful, "these nodes still differ from the pool: " + diff.NodeList()
	}
	return model.Reached, ""
}
