package plan

import (
	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// longSurvey is how many clusters make a survey worth starting a canary in.
const longSurvey = 100

// WantsHeadStart reports whether a canary gains by starting during the survey, and can be
// chosen without it. A budget in percent, and the choice among regions' windows, need the whole survey.
func WantsHeadStart(rollout fleet.Rollout, selection model.Selection) bool {
	return len(selection.Clusters) >= longSurvey && len(Waves(rollout)) > 1 && !rollout.MaxFailures.Percent && len(selection.Coverage) < 2
}

// Unfinished lists the keys of the clusters that a run did not see through. It is not
// known after a run that left no report, and is no use if that is much of the fleet.
func Unfinished(last model.Report) (keys []string, known bool) {
	for _, c := range last.Clusters {
		if c.State != model.Changed && c.State != model.Unchanged {
			keys = append(keys, model.Cluster{Provider: c.Provider, Account: c.Account, ID: c.ID}.Key())
		}
	}
	if len(last.Clusters) == 0 || len(keys) >= longSurvey {
		return nil, false
	}
	return keys, true
}
