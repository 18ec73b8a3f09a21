package plan

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// Choices lists what a reinstall tries to enable, best first: an operator's
// choice, the wanted version, and the add-on as it was.
func Choices(change model.AddonChange, saved model.Saved) []model.Choice {
	wanted, old := change.Wish, change.CatalogSpelling(saved.Version)
	choices := []model.Choice{{Version: wanted.Version, WithWishes: true}}
	if !SameVersion(wanted.Version, old) || len(wanted.Settings) > 0 || change.Back.RestoresSettings() {
		choices = append(choices, model.Choice{Version: old})
	}
	if chosen := saved.Chosen; chosen != "" && chosen != wanted.Version {
		choices = slices.DeleteFunc(choices, func(c model.Choice) bool { return c.Version == chosen })
		choices = slices.Insert(choices, 0, model.Choice{Version: chosen})
	}
	return choices
}

// IsWanted reports whether the version that is listed after an enable of tried is the one that the change asks for.
func IsWanted(change model.AddonChange, tried model.Choice, listed string) bool {
	return SameVersion(listed, change.Wish.Version) && (tried.WithWishes || !SameVersion(listed, tried.Version))
}
