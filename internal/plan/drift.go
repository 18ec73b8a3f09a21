package plan

import "github.com/refit/refit/internal/model"

// Drifts reports whether a cluster's plan counts as drift. In a file with a schedule, the steps that
// "*" takes only when a person runs it do not count, and held names their add-ons.
func Drifts(planned model.Plan, wishes model.Wishes, facts Facts, hasSchedule bool) (drifts bool, held []string) {
	for _, change := range planned.Addons {
		if hasSchedule && change.Optional && NeedsPerson(change, facts.Traits) {
			held = append(held, change.Wish.Name)
		}
	}
	if len(held) == 0 {
		return planned.HasChanges(), nil
	}
	facts.Scheduled = true
	scheduled := For(wishes, facts)
	return scheduled.HasChanges() || len(scheduled.Refusals) > 0, held
}
