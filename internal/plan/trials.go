package plan

import (
	"fmt"
	"slices"

	"github.com/refit/refit/internal/model"
)

// Suspect reports whether an add-on already has its wanted version but is not
// healthy, as a failed or unfinished run leaves it.
func Suspect(p model.Plan) bool {
	return slices.ContainsFunc(p.Addons, func(c model.AddonChange) bool {
		return SameVersion(c.Observed.Version, c.Wish.Version) && c.Observed.Health != model.Healthy
	})
}

// Reinstalls counts the add-ons that the plan disables for a while.
func Reinstalls(p model.Plan) int {
	count := 0
	for _, change := range p.Addons {
		if change.Route == model.Reinstall {
			count++
		}
	}
	return count
}

// Trials names each distinct thing that a canary has to have tried.
func Trials(p model.Plan) []string {
	var trials []string
	for _, change := range p.Addons {
		trials = append(trials, change.Wish.Name+"@"+change.Wish.Version)
	}
	for _, change := range p.Pools {
		trials = append(trials, fmt.Sprint(change.Edits))
	}
	return trials
}
