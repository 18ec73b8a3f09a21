package plan

import (
	"fmt"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Vouch says whether a cluster is still evidence for its change: each add-on as it
// was left, and all of it healthy. The wishes carry the versions that were left.
func Vouch(changed model.Wishes, facts Facts) (model.Verdict, string) {
	installed := model.Wishes{Pools: changed.Pools}
	for _, wish := range changed.Addons {
		now := model.FindAddon(facts.Addons, wish.Name)
		switch {
		case wish.Version == fleet.Absent && now.Installed():
			return model.Lost, wish.Name + " was removed, and is installed again"
		case wish.Version == fleet.Absent:
			continue
		case !now.Installed():
			return model.Lost, wish.Name + " is no longer installed"
		case wish.Version != "" && now.Version != "" && !SameVersion(now.Version, wish.Version):
			return model.Lost, fmt.Sprintf("%s was left at %s, and is now at %s", wish.Name, wish.Version, now.Version)
		case now.Health == model.Healthy && len(now.UnmetSettings) > 0:
			return model.Lost, fmt.Sprintf("%s no longer has these settings as they were left: %s", wish.Name, strings.Join(now.UnmetSettings, ", "))
		}
		installed.Addons = append(installed.Addons, wish)
	}
	return JudgeSoak(installed, facts)
}
