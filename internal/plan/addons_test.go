package plan

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// The three kinds of cloud that the planner has to serve.
var (
	stepwise = model.Traits{
		Updates: model.ListedUpdates, Settings: model.SettingsOnEnable, Reinstalls: true,
		Addons: map[string]model.AddonTraits{
			"driver": {SafeToReinstall: true, Disruption: "attaching stalls"},
			"mesh":   {Disruption: "routes are lost", Removal: "routes are deleted", FollowUp: "restart workloads"},
			"extras": {Needs: []string{"mesh"}},
		},
	}
	installOnly = model.Traits{Immutable: "cannot be changed", Options: []string{"plan"}}
	helm        = model.Traits{Updates: model.AnyUpdates, Settings: model.SettingsOnAnyWrite, Operations: true, Options: []string{"repo"}}

	catalog = model.Catalog{
		{Name: "driver", Version: "3.0.0"}, {Name: "driver", Version: "3.0.1", Default: true, Settings: []string{"size"}}, {Name: "driver", Version: "4.0"},
		{Name: "driver", Version: "5.0", Ranges: map[string]string{"kubernetes": ">=1.32.0 <1.35.0"}},
		{Name: "mesh", Version: "1.9"}, {Name: "mesh", Version: "1.10"}, {Name: "mesh", Version: "1.11"}, {Name: "mesh", Version: "1.12"},
		{Name: "mesh", Version: "1.13.0-rc1"},
		{Name: "extras", Version: "1.0"},
		{Name: "db", Version: "11.6", Sizes: []string{"5GB", "10GB"}},
		{Name: "shift", Version: "1.0", Ranges: map[string]string{"openshift": ">=4.0.0"}},
	}
)

func at(name, version string, upgrades ...string) model.Addon {
	return model.Addon{Name: name, Version: version, Health: model.Healthy, Upgrades: upgrades}
}

func with(addon model.Addon, change func(*model.Addon)) model.Addon {
	change(&addon)
	return addon
}

func sick(health model.Health) func(*model.Addon) {
	return func(a *model.Addon) { a.Health = health }
}

func unmet(a *model.Addon) { a.UnmetSettings = []string{"size"} }

var size = map[string]json.RawMessage{"size": json.RawMessage("3")}

func factsOf(traits model.Traits, installed ...model.Addon) Facts {
	return Facts{Cluster: model.Cluster{Provider: "cloud", Platform: "kubernetes", Version: "1.31.4"}, Traits: traits, Catalog: catalog, Addons: installed}
}

func TestRoutes(t *testing.T) {
	scheduled := factsOf(stepwise, at("driver", "2.0"))
	scheduled.Scheduled = true
	pinned := factsOf(stepwise, at("mesh", "1.10", "1.11"))
	pinned.Pins = map[string]string{"mesh": "1.11"}
	abandoned := factsOf(stepwise)
	abandoned.Abandoned = []string{"driver"}
	database := factsOf(installOnly, with(at("db", "11.6"), func(a *model.Addon) { a.Size = "5GB" }))

	for name, tc := range map[string]struct {
		wish                            fleet.Addon
		facts                           Facts
		summary, warning, refusal, note string
	}{
		"as asked":               {wish: fleet.Addon{Name: "mesh", Version: "1.10"}, facts: factsOf(stepwise, at("mesh", "1.10"))},
		"present is left":        {wish: fleet.Addon{Name: "mesh", Version: "present"}, facts: factsOf(stepwise, at("mesh", "0.1"))},
		"latest never goes back": {wish: fleet.Addon{Name: "mesh", Version: "latest"}, facts: factsOf(stepwise, at("mesh", "2.0"))},
		"absent already":         {wish: fleet.Addon{Name: "mesh", Version: "absent"}, facts: factsOf(stepwise)},
		"only if installed":      {wish: fleet.Addon{Name: "mesh", Version: "1.10", IfInstalled: true}, facts: factsOf(stepwise)},

		"present takes the vendor's default": {wish: fleet.Addon{Name: "driver", Version: "present"}, facts: factsOf(stepwise), summary: "install 3.0.1"},
		"latest fits the cluster":            {wish: fleet.Addon{Name: "driver", Version: "latest"}, facts: factsOf(stepwise), summary: "install 4.0"},
		"latest is no pre-release":           {wish: fleet.Addon{Name: "mesh", Version: "latest"}, facts: factsOf(stepwise), summary: "install 1.12"},
		"latest is what was confirmed":       {wish: fleet.Addon{Name: "mesh", Version: "latest"}, facts: pinned, summary: "update in place 1.10 → 1.11"},
		"in place beats a harmless reinstall": {
			wish: fleet.Addon{Name: "driver", Version: "4.0"}, facts: factsOf(stepwise, at("driver", "3.0.0", "3.0.1")),
			summary: "update in place 3.0.0 → 4.0 through 3.0.1"},
		"parts are numbers": {
			wish: fleet.Addon{Name: "mesh", Version: "1.12"}, facts: factsOf(stepwise, at("mesh", "1.9", "1.10")),
			summary: "update in place 1.9 → 1.12 through 1.10, 1.11"},
		"harmless reinstall": {
			wish: fleet.Addon{Name: "driver", Version: "3.0.1"}, facts: factsOf(stepwise, at("driver", "3.0.0")),
			summary: "reinstall 3.0.0 → 3.0.1", warning: "attaching stalls"},
		"allowed reinstall": {
			wish: fleet.Addon{Name: "mesh", Version: "1.12", Reinstall: fleet.Allow}, facts: factsOf(stepwise, at("mesh", "1.10")),
			summary: "reinstall 1.10 → 1.12", warning: "routes are lost"},
		"no way back": {
			wish: fleet.Addon{Name: "driver", Version: "4.0"}, facts: factsOf(stepwise, at("driver", "2.0")),
			summary: "reinstall 2.0 → 4.0", warning: "no way back: 2.0 has left the catalog"},
		"settings by reinstall": {
			wish:  fleet.Addon{Name: "driver", Version: "present", Settings: size, Reinstall: fleet.Allow},
			facts: factsOf(stepwise, with(at("driver", "3.0.1"), unmet)), summary: "reinstall 3.0.1, set size"},
		"removal": {wish: fleet.Addon{Name: "mesh", Version: "absent"}, facts: factsOf(stepwise, at("mesh", "1.10")), summary: "remove 1.10", warning: "routes are deleted"},
		"unhealthy at its version": {
			wish: fleet.Addon{Name: "mesh", Version: "1.10"}, facts: factsOf(stepwise, with(at("mesh", "1.10"), sick(model.Degraded))),
			summary: "wait for 1.10 to turn healthy (now degraded)"},
		"midway through an earlier update": {
			wish: fleet.Addon{Name: "mesh", Version: "1.12"}, facts: factsOf(stepwise, with(at("mesh", "1.11"), sick(model.Progressing))),
			summary: "update in place 1.11 → 1.12"},
		"a failed offer is sent again": {
			wish: fleet.Addon{Name: "mesh", Version: "1.10"}, facts: factsOf(helm, with(at("mesh", "1.10"), sick(model.Broken))), summary: "update in place 1.10"},
		"allowed downgrade": {
			wish: fleet.Addon{Name: "mesh", Version: "1.9", Downgrade: fleet.Allow}, facts: factsOf(helm, at("mesh", "1.10")), summary: "update in place 1.10 → 1.9"},
		"a plan in any letter case": {wish: fleet.Addon{Name: "db", Version: "present", Plan: "5gb"}, facts: factsOf(installOnly), summary: "install 11.6, plan 5GB"},

		"unknown version":   {wish: fleet.Addon{Name: "driver", Version: "9"}, facts: factsOf(stepwise, at("driver", "3.0.0")), refusal: "choose from 4.0, 3.0.1, 3.0.0"},
		"out of range":      {wish: fleet.Addon{Name: "driver", Version: "5.0"}, facts: factsOf(stepwise, at("driver", "4.0", "5.0")), refusal: "5.0 is not offered"},
		"other platform":    {wish: fleet.Addon{Name: "shift", Version: "present"}, facts: factsOf(stepwise), refusal: "no version supports kubernetes 1.31.4"},
		"misspelt":          {wish: fleet.Addon{Name: "drivr", Version: "present"}, facts: factsOf(stepwise), refusal: "did you mean driver?"},
		"wrong letter case": {wish: fleet.Addon{Name: "Mesh", Version: "absent"}, facts: factsOf(stepwise, at("mesh", "1.10")), refusal: "this one is mesh"},
		"harmful reinstall": {wish: fleet.Addon{Name: "mesh", Version: "1.12"}, facts: factsOf(stepwise, at("mesh", "1.10")), refusal: "routes are lost"},
		"never": {
			wish: fleet.Addon{Name: "driver", Version: "4.0", Reinstall: fleet.Never}, facts: factsOf(stepwise, at("driver", "3.0.0")), refusal: "reinstall: never"},
		"scheduled with no way back": {wish: fleet.Addon{Name: "driver", Version: "4.0"}, facts: scheduled, refusal: "no way back"},
		"downgrade":                  {wish: fleet.Addon{Name: "mesh", Version: "1.9"}, facts: factsOf(helm, at("mesh", "1.10")), refusal: "downgrade: allow"},
		"settings need the word": {
			wish: fleet.Addon{Name: "driver", Version: "3.0.1", Settings: size}, facts: factsOf(stepwise, with(at("driver", "3.0.0", "3.0.1"), unmet)), refusal: "reinstall: allow"},
		"unknown setting": {
			wish: fleet.Addon{Name: "driver", Version: "3.0.1", Settings: map[string]json.RawMessage{"sise": nil}}, facts: factsOf(stepwise), refusal: "no setting sise; it has size"},
		"foreign option":     {wish: fleet.Addon{Name: "mesh", Version: "1.10", Plan: "5GB"}, facts: factsOf(stepwise), refusal: "does not take `plan`"},
		"missing plan":       {wish: fleet.Addon{Name: "db", Version: "present"}, facts: factsOf(installOnly), refusal: "one of 5GB, 10GB"},
		"immutable plan":     {wish: fleet.Addon{Name: "db", Version: "present", Plan: "10GB"}, facts: database, refusal: "cannot be changed"},
		"immutable version":  {wish: fleet.Addon{Name: "db", Version: "12"}, facts: database, refusal: "cannot be changed"},
		"immutable removal":  {wish: fleet.Addon{Name: "db", Version: "absent"}, facts: database, refusal: "cannot be changed"},
		"missing dependency": {wish: fleet.Addon{Name: "extras", Version: "present"}, facts: factsOf(stepwise), refusal: "it needs mesh"},
		"orphaned dependent": {
			wish: fleet.Addon{Name: "mesh", Version: "absent"}, facts: factsOf(stepwise, at("mesh", "1.10"), at("extras", "1.0")), refusal: "extras needs it"},

		"every, safely":        {wish: fleet.Addon{Name: "*", Version: "latest"}, facts: factsOf(stepwise, at("driver", "3.0.0")), summary: "reinstall 3.0.0 → 4.0"},
		"every, held back":     {wish: fleet.Addon{Name: "*", Version: "latest"}, facts: factsOf(stepwise, at("mesh", "1.10")), note: "held back"},
		"every, no way back":   {wish: fleet.Addon{Name: "*", Version: "latest"}, facts: factsOf(stepwise, at("driver", "2.0")), note: "no way back"},
		"every, left disabled": {wish: fleet.Addon{Name: "*", Version: "latest"}, facts: abandoned, refusal: "starter repair"},
		"every, not the cloud's own": {
			wish: fleet.Addon{Name: "*", Version: "latest"}, facts: factsOf(helm, with(at("mesh", "1.10"), func(a *model.Addon) { a.NamedOnly = true }))},
	} {
		t.Run(name, func(t *testing.T) {
			p := For(model.Wishes{Addons: []fleet.Addon{tc.wish}}, tc.facts)
			assertRemark(t, tc.refusal, p.Refusals)
			assertRemark(t, tc.note, p.Notes)
			if tc.summary == "" {
				assert.Empty(t, p.Addons)
				return
			}
			require.Len(t, p.Addons, 1)
			assert.Equal(t, tc.summary, p.Addons[0].Summary())
			if tc.warning != "" {
				assert.Contains(t, p.Addons[0].Warnings, tc.warning)
			}
		})
	}
}

func assertRemark(t *testing.T, want string, remarks []model.Remark) {
	t.Helper()
	if want == "" {
		assert.Empty(t, remarks)
	} else if assert.Len(t, remarks, 1) {
		assert.Contains(t, remarks[0].Text, want)
	}
}

func TestOrder(t *testing.T) {
	order := func(p model.Plan) (names []string) {
		for _, change := range p.Addons {
			names = append(names, change.Wish.Name)
		}
		return names
	}
	both := func(version string) []fleet.Addon {
		return []fleet.Addon{{Name: "extras", Version: version}, {Name: "mesh", Version: version}}
	}

	installing := For(model.Wishes{Addons: both("present")}, factsOf(stepwise, at("driver", "4.0")))
	assert.Equal(t, []string{"mesh", "extras"}, order(installing))
	assert.Equal(t, []string{"driver"}, installing.Unmanaged)

	removing := For(model.Wishes{Addons: both("absent")}, factsOf(stepwise, at("mesh", "1.10"), at("extras", "1.0")))
	assert.Equal(t, []string{"extras", "mesh"}, order(removing))
	assert.Equal(t, []string{"extras"}, removing.Addons[1].After)

	heldBack := For(model.Wishes{Addons: []fleet.Addon{
		{Name: "mesh", Version: "7"}, {Name: "db", Version: "present", After: []string{"mesh"}}, {Name: "driver", Version: "4.0"},
	}}, factsOf(stepwise))
	assert.Equal(t, []string{"driver"}, order(heldBack))
	assert.Len(t, heldBack.Refusals, 2)

	circle := For(model.Wishes{Addons: []fleet.Addon{{Name: "extras", Version: "present"}, {Name: "mesh", Version: "present", After: []string{"extras"}}}}, factsOf(stepwise))
	assert.Empty(t, circle.Addons)
	assert.Contains(t, circle.Refusals[0].Text, "circle")
}

func TestNextFromWhereItWasNotPlanned(t *testing.T) {
	planned := func(name, version string, from model.Addon) model.AddonChange {
		return For(model.Wishes{Addons: []fleet.Addon{{Name: name, Version: version}}}, factsOf(stepwise, from)).Addons[0]
	}
	exact, floating := planned("mesh", "1.12", at("mesh", "1.10", "1.11")), planned("mesh", "latest", at("mesh", "1.10", "1.11"))
	reinstall := planned("driver", "4.0", at("driver", "3.0.0"))
	inPlace := planned("driver", "4.0", at("driver", "3.0.0", "3.0.1"))

	for name, tc := range map[string]struct {
		change  model.AddonChange
		now     model.Addon
		action  model.Action
		version string
	}{
		"next step":                          {exact, at("mesh", "1.11", "1.12"), model.DoUpdate, "1.12"},
		"dead end":                           {exact, at("mesh", "1.11"), model.Refuse, ""},
		"someone is at it":                   {exact, with(at("mesh", "1.11"), sick(model.Progressing)), model.AwaitIdle, ""},
		"moved past an exact version":        {exact, at("mesh", "1.14", "1.12"), model.Refuse, ""},
		"moved past latest":                  {floating, at("mesh", "1.14", "1.12"), model.Done, ""},
		"an update turned up":                {reinstall, at("driver", "3.0.0", "4.0"), model.DoUpdate, "4.0"},
		"no reinstall that was not planned":  {inPlace, at("driver", "3.0.1"), model.Refuse, ""},
		"no reinstall of what moved further": {reinstall, at("driver", "4.1"), model.Refuse, ""},
	} {
		t.Run(name, func(t *testing.T) {
			step := Next(tc.change, tc.now)
			assert.Equal(t, tc.action, step.Action)
			assert.Equal(t, tc.version, step.Version)
		})
	}
}

func TestConsentBinds(t *testing.T) {
	wishes := model.Wishes{
		Addons: []fleet.Addon{{Name: "driver", Version: "4.0"}},
		Pools:  []fleet.Pool{{Name: "edge", Labels: map[string]string{"a": "1"}}},
	}
	planFor := func(addon model.Addon, labels map[string]string) model.Plan {
		facts := factsOf(stepwise, addon)
		facts.Pools = []model.Pool{{Name: "edge", Labels: labels}}
		return For(wishes, facts)
	}
	shown := planFor(at("driver", "3.0.0", "4.0"), nil)
	consent := ConsentTo(shown, nil)

	assert.Equal(t, shown, Within(shown, consent))
	assert.True(t, Within(planFor(at("driver", "4.0"), nil), consent).HasChanges(), "less than was confirmed")
	for name, beyond := range map[string]model.Plan{
		"a reinstall":     Within(planFor(at("driver", "3.0.0"), nil), consent),
		"another removal": Within(planFor(at("driver", "3.0.0", "4.0"), map[string]string{"b": "2"}), consent),
		"another cluster": Within(shown, model.Consent{}),
	} {
		assert.False(t, beyond.HasChanges(), name)
		assert.Contains(t, beyond.Refusals[0].Text, "not in the confirmed plan", name)
	}
}
