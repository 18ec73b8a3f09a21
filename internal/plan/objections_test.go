package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestRefusalsComeAtOnce(t *testing.T) {
	meshed := factsOf(stepwise, at("mesh", "1.10"), at("extras", "1.0"))
	upgrade := fleet.Addon{Name: "mesh", Version: "1.12"}
	banned := factsOf(stepwise)
	banned.Bans = []model.Ban{{Provider: "cloud", Addon: "mesh", Version: "1.12"}}
	unfitOffer := factsOf(helm, at("mesh", "1.10"))
	unfitOffer.Catalog = model.Catalog{{Name: "mesh", Version: "1.9", Unfit: "it is for Windows"}}

	for name, c := range map[string]struct {
		wishes model.Wishes
		facts  Facts
		want   string // a regular expression
	}{
		"a reinstall of what another needs": {
			model.Wishes{Addons: []fleet.Addon{upgrade}}, meshed,
			"refused mesh: .*set `reinstall: allow`. Also: extras needs it, so it cannot be disabled; list that as absent too"},
		"the same by a command": {
			model.Wishes{Addons: []fleet.Addon{upgrade}, OneOff: true}, meshed,
			"refused mesh: .*pass --allow-reinstall. Also: extras needs it.*`starter disable`"},
		"not if that is to go": {
			model.Wishes{Addons: []fleet.Addon{upgrade, {Name: "extras", Version: fleet.Absent}}}, meshed,
			"extras: remove 1.0\nrefused mesh: .*set `reinstall: allow`"},
		"nor for an update in place": {
			model.Wishes{Addons: []fleet.Addon{{Name: "mesh", Version: "1.11", Plan: "big"}}}, factsOf(stepwise, at("mesh", "1.10", "1.11"), at("extras", "1.0")),
			"refused mesh: cloud does not take `plan`[^.]*"},
		"a wrong option, and a need": {
			model.Wishes{Addons: []fleet.Addon{{Name: "extras", Version: "1.0", Plan: "big"}}}, factsOf(stepwise),
			"refused extras: cloud does not take `plan`.* Also: it needs mesh.*"},
		"a refused predecessor, and a dependent": {
			model.Wishes{Addons: []fleet.Addon{{Name: "driver", Version: "9"}, {Name: "mesh", Version: fleet.Absent, After: []string{"driver"}}}}, meshed,
			"refused driver: .*\nrefused mesh: it comes after driver, which is refused. Also: extras needs it.*"},
		"a release that takes no write": {
			model.Wishes{Addons: []fleet.Addon{{Name: "mesh", Version: "1.9"}}}, factsOf(helm, with(at("mesh", "1.10"), func(a *model.Addon) { a.Unfit = "it is locked" })),
			"refused mesh: it is locked. Also: .*`downgrade: allow`"},
		"a version for another kind of cluster": {
			model.Wishes{Addons: []fleet.Addon{{Name: "mesh", Version: "1.9"}}}, unfitOffer,
			"refused mesh: .*`downgrade: allow`. Also: it is for Windows"},
		"no window": {
			model.Wishes{Addons: []fleet.Addon{{Name: "mesh", Version: "7"}}, NoWindowIn: "rest"}, factsOf(stepwise),
			"refused mesh: .*\nrefused cluster: no window covers it.*"},
		"a ban on one provider": {
			model.Wishes{Addons: []fleet.Addon{upgrade}}, banned,
			"refused mesh: .*`starter ban remove mesh 1.12 --provider cloud`"},
	} {
		t.Run(name, func(t *testing.T) {
			assert.Regexp(t, "^"+c.want+"$", told(For(c.wishes, c.facts)))
		})
	}
}
