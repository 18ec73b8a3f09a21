package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// replan plans as a saved plan's run does, from other facts than the plan was saved with.
func replan(wish fleet.Addon, then, now Facts) model.Plan {
	wishes := model.Wishes{Addons: []fleet.Addon{wish}}
	saved, offered := Bind(For(wishes, then)), model.OfferedVersions{}
	for _, offer := range then.Catalog {
		offered[offer.Name] = append(offered[offer.Name], offer.Version)
	}
	now.Catalog, now.Pins = AsOffered(now.Catalog, offered), map[string]string{}
	for _, addon := range saved.Addons {
		now.Pins[addon.Name] = addon.To
	}
	return WithinSaved(For(wishes, now), saved, now)
}

func TestASavedPlanLetsThroughOnlyItselfOrWhatIsLeftOfIt(t *testing.T) {
	var (
		mesh     = fleet.Addon{Name: "mesh", Version: "1.12", Reinstall: fleet.Allow}
		latest   = fleet.Addon{Name: "mesh", Version: fleet.Latest}
		every    = fleet.Addon{Name: fleet.Every, Version: fleet.Latest}
		driver   = fleet.Addon{Name: "driver", Version: "3.0.1"}
		sized    = fleet.Addon{Name: "mesh", Version: "1.12", Settings: size}
		listed   = func(addons ...model.Addon) Facts { return factsOf(stepwise, addons...) }
		charts   = func(addons ...model.Addon) Facts { return factsOf(helm, addons...) }
		stepping = listed(at("mesh", "1.10", "1.11"))
		direct   = listed(at("mesh", "1.10", "1.12"))
		edited   = func(facts Facts, edit func(*Facts)) Facts { edit(&facts); return facts }
		publish  = func(f *Facts) {
			f.Catalog = append(slices.Clone(f.Catalog), model.Offer{Name: "mesh", Version: "1.11.5"}, model.Offer{Name: "mesh", Version: "1.14"})
		}
		withdraw = func(f *Facts) {
			f.Catalog = slices.DeleteFunc(slices.Clone(f.Catalog), func(o model.Offer) bool { return o.Version == "1.12" })
		}
		ban = func(version string) func(*Facts) {
			return func(f *Facts) { f.Bans = []model.Ban{{Addon: "mesh", Version: version}} }
		}
		abandon = func(f *Facts) { f.Abandoned = []string{"driver"} }
	)
	const blocked, nothing = "blocked", ""
	for name, c := range map[string]struct {
		wish      fleet.Addon
		then, now Facts
		want      string
	}{
		"nothing has changed":           {mesh, stepping, stepping, "update in place 1.10 → 1.12 through 1.11"},
		"half-way":                      {mesh, stepping, listed(at("mesh", "1.11", "1.12")), "update in place 1.11 → 1.12"},
		"done":                          {mesh, stepping, listed(at("mesh", "1.12")), nothing},
		"done, and not yet healthy":     {mesh, stepping, listed(with(at("mesh", "1.12"), sick(model.Degraded))), "wait for 1.12 to turn healthy (now degraded)"},
		"new versions on the way":       {latest, stepping, edited(stepping, publish), "update in place 1.10 → 1.12 through 1.11"},
		"a new latest":                  {latest, listed(at("mesh", "1.12")), edited(listed(at("mesh", "1.12", "1.14")), publish), nothing},
		"another start":                 {mesh, stepping, listed(at("mesh", "1.9", "1.11")), blocked},
		"another stop":                  {mesh, direct, stepping, blocked},
		"a reinstall now":               {mesh, direct, listed(at("mesh", "1.10")), blocked},
		"removed since":                 {mesh, direct, listed(), blocked},
		"moved back since":              {mesh, listed(at("mesh", "1.12")), direct, blocked},
		"a reinstall cut short":         {driver, listed(at("driver", "3.0.0")), edited(listed(), abandon), "install 3.0.1"},
		"removed, and by no reinstall":  {driver, listed(at("driver", "3.0.0")), listed(), blocked},
		"a planned setting":             {sized, charts(with(at("mesh", "1.10"), unmet)), charts(with(at("mesh", "1.10"), unmet)), "update in place 1.10 → 1.12, set size"},
		"a setting that differs now":    {sized, charts(at("mesh", "1.10")), charts(with(at("mesh", "1.10"), unmet)), blocked},
		"an install that failed":        {sized, charts(), charts(with(at("mesh", "1.12"), sick(model.Broken))), "update in place 1.12"},
		"the target was withdrawn":      {every, direct, edited(direct, withdraw), blocked},
		"the target was banned":         {mesh, direct, edited(direct, ban("1.12")), blocked},
		"latest was banned":             {latest, direct, edited(direct, ban("1.12")), blocked},
		"a stop of latest was banned":   {every, stepping, edited(stepping, ban("1.11")), blocked},
		"refused then, and allowed now": {latest, listed(at("mesh", "1.10")), direct, blocked},
	} {
		t.Run(name, func(t *testing.T) {
			p := replan(c.wish, c.then, c.now)
			assert.Equal(t, c.want == blocked, len(p.Refusals) > 0, "%v", p.Refusals)
			if c.want == blocked || c.want == nothing {
				assert.Empty(t, p.Addons)
				return
			}
			require.Len(t, p.Addons, 1)
			assert.Equal(t, c.want, p.Addons[0].Summary())
		})
	}
}

func TestARunOfASavedPlanTakesNoStopThatWasNotShown(t *testing.T) {
	facts := factsOf(stepwise, at("mesh", "1.10", "1.11", "1.12"))
	p := replan(fleet.Addon{Name: "mesh", Version: "1.12"}, facts, facts)
	require.Len(t, p.Addons, 1)
	assert.Equal(t, model.Refuse, Next(p.Addons[0], at("mesh", "1.10", "1.11")).Action)
}

func TestASavedPlanBindsCRDChartsAndEdits(t *testing.T) {
	chart := func(write model.CRDWrite) model.Plan {
		return model.Plan{Addons: []model.AddonChange{{Wish: fleet.Addon{Name: "db", Version: "2"}, Route: model.Install, CRDs: []model.CRDWrite{write}}}}
	}
	pool := func(name string, labels ...string) model.Plan {
		change := model.PoolChange{Wish: fleet.Pool{Name: name}}
		for _, label := range labels {
			change.Edits = append(change.Edits, model.Edit{Kind: "label", From: label})
		}
		return model.Plan{Pools: []model.PoolChange{change}}
	}
	crds := model.CRDWrite{Chart: "db-crd", To: "2"}
	for name, c := range map[string]struct {
		then, now model.Plan
		allowed   bool
	}{
		"the same CRD chart": {chart(crds), chart(crds), true},
		"another version":    {chart(crds), chart(model.CRDWrite{Chart: "db-crd", To: "3"}), false},
		"another setting":    {chart(crds), chart(model.CRDWrite{Chart: "db-crd", To: "2", Sets: []string{"x"}}), false},
		"fewer edits":        {pool("edge", "a=1", "b=1"), pool("edge", "b=1"), true},
		"another edit":       {pool("edge", "a=1"), pool("edge", "a=2"), false},
		"another pool":       {pool("edge", "a=1"), pool("core", "a=1"), false},
	} {
		p := WithinSaved(c.now, Bind(c.then), Facts{})
		assert.Equal(t, []bool{c.allowed, !c.allowed}, []bool{p.HasChanges(), len(p.Refusals) > 0}, name)
	}
}
