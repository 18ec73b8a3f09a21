package plan

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// checkOrigin holds a route, or the refusal of one, against where the add-on
// comes from and who else looks after it.
func (p *builder) checkOrigin(wish fleet.Addon, change model.AddonChange, refusal error, facts Facts) (model.AddonChange, error) {
	now := model.FindAddon(facts.Addons, wish.Name)
	writes := change.Route != "" && change.Route != model.Await
	undone := now.Manager + " manages it, and will undo this change"
	guessed := now.UnknownOrigin && wish.Repo == "" && wish.Version != fleet.Absent && (writes || refusal != nil)
	nameRepo := "there is no record of the repository that it came from, and a chart of the same name may be another product; name it with " + facts.option("repo")
	switch renamed := presentName(wish.Name, facts.Traits); {
	case now.Unfit != "" && guessed:
		return model.AddonChange{}, allOf(errors.New(now.Unfit), errors.New(nameRepo))
	case now.Unfit != "" && (change.Route != "" || refusal != nil):
		return model.AddonChange{}, allOf(errors.New(now.Unfit), refusal)
	case guessed && now.Manager != "":
		return model.AddonChange{}, fmt.Errorf("%s; also, %s", undone, nameRepo)
	case guessed:
		return model.AddonChange{}, errors.New(nameRepo)
	case refusal != nil && renamed != "" && !now.Installed():
		return model.AddonChange{}, fmt.Errorf("it has been renamed; %s %s", facts.advice("list it as", "call it"), renamed)
	}
	if unfit := offerOf(change, facts).Unfit; unfit != "" && (writes || refusal != nil) && change.Wish.Version != now.Version {
		refusal = allOf(refusal, errors.New(unfit))
	}
	if refusal != nil {
		return model.AddonChange{}, refusal
	}
	if writes && now.Manager != "" {
		change.Warnings = append(change.Warnings, undone)
	}
	if wish.Plan != "" && now.Installed() && now.Size == "" {
		p.note(wish.Name, "the cloud does not say which of its plans is installed, so "+facts.option("plan")+" is not checked")
	}
	return change, nil
}

// presentName is empty unless the name is a former one.
func presentName(name string, traits model.Traits) string {
	for _, present := range slices.Sorted(maps.Keys(traits.Addons)) {
		if slices.Contains(traits.Addons[present].Formerly, name) {
			return present
		}
	}
	return ""
}
