package plan

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

const whoWhenWhy = "is banned (by ana on 2026-03-04 05:06 UTC: it leaks)"

func bansOn(addon string, versions ...string) (bans []model.Ban) {
	for _, version := range versions {
		bans = append(bans, model.Ban{Addon: addon, Version: version, Reason: "it leaks", By: "ana", At: time.Date(2026, 3, 4, 5, 6, 0, 0, time.UTC)})
	}
	return bans
}

func under(facts Facts, addon string, banned ...string) Facts {
	facts.Bans = bansOn(addon, banned...)
	return facts
}

func offering(facts Facts, versions ...string) Facts {
	facts.Catalog = nil
	for _, version := range versions {
		facts.Catalog = append(facts.Catalog, model.Offer{Name: "mesh", Version: version})
	}
	return facts
}

func stepping(traits model.Traits, steps model.StepRules) model.Traits {
	traits.Addons = map[string]model.AddonTraits{"mesh": {Steps: steps}}
	return traits
}

func pinning(facts Facts, version string) Facts {
	facts.Pins = map[string]string{"mesh": version}
	return facts
}

// routeCase expects no change, warning, refusal or note where it names none.
type routeCase struct {
	wish                            fleet.Addon
	facts                           Facts
	summary, warning, refusal, note string
}

func checkRoutes(t *testing.T, cases map[string]routeCase) {
	for name, tc := range cases {
		t.Run(name, func(t *testing.T) {
			p := For(model.Wishes{Addons: []fleet.Addon{tc.wish}}, tc.facts)
			assertRemark(t, tc.refusal, p.Refusals)
			assertRemark(t, tc.note, p.Notes)
			assert.Empty(t, BannedChanges(p, "cloud", tc.facts.Bans))
			if tc.summary == "" {
				assert.Empty(t, p.Addons)
				return
			}
			require.Len(t, p.Addons, 1)
			assert.Equal(t, tc.summary, p.Addons[0].Summary())
			assert.Contains(t, fmt.Sprint(p.Addons[0].Warnings), tc.warning)
		})
	}
}

func mesh(version string) fleet.Addon { return fleet.Addon{Name: "mesh", Version: version} }

func TestBanSpellings(t *testing.T) {
	for _, tc := range []struct {
		banned, version string
		covers          bool
	}{
		{"1.0", "1.0.0", true}, {"1.0.0", "1.0", true}, {"v1.2.3", "1.2.3", true}, {"1.2.3", "V1.2.3", true},
		{"5.1", "5.1.21_506", true}, {"5.1.21_506", "5.1", true}, {"1.2.3_512", "1.2.3", true},
		{"104.1.1", "104.1.1+up1.6.3", true}, {"1.6.3", "104.1.1+upv1.6.3", true}, {"104.1.1+up1.6.3", "104.1.1+up1.6.3", true},
		{"1.1", "1.10", false}, {"5.1", "5.1.3", false}, {"5.1", "5.10.2_1", false}, {"5.1.21_506", "5.1.22_600", false},
		{"104.1.1+up1.6.3", "104.1.2+up1.6.3", false}, {"1.2.0", "1.2.0-rc1", false}, {"1.0", "", false},
	} {
		_, found := FindBan(bansOn("mesh", tc.banned), "cloud", "mesh", tc.version)
		assert.Equal(t, tc.covers, found, "%s over %s", tc.banned, tc.version)
	}
	_, found := FindBan([]model.Ban{{Provider: "other", Addon: "mesh", Version: "1"}, {Addon: "driver", Version: "1"}}, "cloud", "mesh", "1")
	assert.False(t, found)
}

func TestBans(t *testing.T) {
	everyMinor := stepping(helm, model.StepRules{EveryMinor: true})
	attended := stepping(stepwise, model.StepRules{EveryMinor: true, Attended: true})
	at9, at10 := factsOf(stepwise, at("mesh", "1.9", "1.10")), factsOf(stepwise, at("mesh", "1.10", "1.11"))
	failed := with(at("mesh", "1.10"), sick(model.Broken))
	every := fleet.Addon{Name: "*", Version: "latest"}
	withCRDs := under(factsOf(helm, at("mesh", "1.9")), "mesh-crd", "1.10")
	withCRDs.Catalog = model.Catalog{{Name: "mesh", Version: "1.9"}, {Name: "mesh", Version: "1.10", CRDs: []model.CRDChart{{Name: "mesh-crd", Version: "1.10"}}}}
	disabled := under(factsOf(stepwise), "mesh", "1.12")
	disabled.Abandoned = []string{"mesh"}

	checkRoutes(t, map[string]routeCase{
		"the newest":      {wish: mesh("latest"), facts: under(at10, "mesh", "1.12"), summary: "update in place 1.10 → 1.11", note: "held back at 1.11: mesh 1.12 " + whoWhenWhy},
		"past, in place":  {wish: mesh("latest"), facts: under(factsOf(helm, at("mesh", "1.10")), "mesh", "1.11"), summary: "update in place 1.10 → 1.12", warning: whoWhenWhy},
		"no way past":     {wish: mesh("latest"), facts: under(at10, "mesh", "1.11"), note: "held back at 1.10: mesh 1.11 " + whoWhenWhy},
		"no way past, *":  {wish: every, facts: under(at10, "mesh", "1.11"), note: whoWhenWhy},
		"perhaps one":     {wish: mesh("latest"), facts: under(at9, "mesh", "1.11"), summary: "update in place 1.9 → 1.12 through 1.10", warning: "stops before it"},
		"past, reinstall": {wish: fleet.Addon{Name: "mesh", Version: "latest", Reinstall: fleet.Allow}, facts: under(at10, "mesh", "1.11"), summary: "reinstall 1.10 → 1.12"},
		"no fault of a ban": {
			wish: mesh("latest"), facts: under(factsOf(stepwise, at("mesh", "1.10")), "mesh", "1.11"), refusal: "routes are lost"},
		"a minor that may not be skipped": {
			wish: mesh("latest"), facts: under(factsOf(everyMinor, at("mesh", "1.9")), "mesh", "1.11"), summary: "update in place 1.9 → 1.10", note: whoWhenWhy},
		"the last minor of a major": {
			wish: mesh("latest"), facts: under(offering(factsOf(everyMinor, at("mesh", "1.9")), "1.10", "2.0"), "mesh", "1.10"), note: whoWhenWhy},
		"another patch of that minor": {
			wish: mesh("1.11.0"), facts: under(offering(factsOf(everyMinor, at("mesh", "1.9")), "1.10.0", "1.10.1", "1.11.0"), "mesh", "1.10.1"),
			summary: "update in place 1.9 → 1.11.0 through 1.10.0"},
		"an attended step": {wish: mesh("latest"), facts: under(factsOf(attended, at("mesh", "1.10", "1.11")), "mesh", "1.11"), note: "held back at 1.10: mesh 1.11"},
		"its CRD chart":    {wish: mesh("latest"), facts: withCRDs, note: "mesh-crd 1.10 " + whoWhenWhy},

		"by name":         {wish: mesh("1.11"), facts: under(at10, "mesh", "1.11"), refusal: whoWhenWhy},
		"through by name": {wish: mesh("1.12"), facts: under(at10, "mesh", "1.11"), summary: "update in place 1.10 → 1.12 through 1.11", warning: whoWhenWhy},

		"already on it":      {wish: mesh("1.10"), facts: under(at10, "mesh", "1.10"), note: "warning: it is on 1.10, and mesh 1.10 " + whoWhenWhy},
		"unhealthy on it":    {wish: mesh("1.10"), facts: under(factsOf(stepwise, with(at("mesh", "1.10"), sick(model.Degraded))), "mesh", "1.10"), note: "not healthy"},
		"failed on it":       {wish: mesh("latest"), facts: under(offering(factsOf(helm, failed), "1.9", "1.10"), "mesh", "1.10"), note: whoWhenWhy},
		"on the only one":    {wish: mesh("latest"), facts: under(offering(at10, "1.10"), "mesh", "1.10"), note: whoWhenWhy},
		"off it":             {wish: mesh("1.11"), facts: under(at10, "mesh", "1.10"), summary: "update in place 1.10 → 1.11"},
		"removing it":        {wish: mesh("absent"), facts: under(at10, "mesh", "1.10"), summary: "remove 1.10"},
		"install another":    {wish: mesh("latest"), facts: under(factsOf(stepwise), "mesh", "1.12"), summary: "install 1.11", note: whoWhenWhy},
		"not the default":    {wish: fleet.Addon{Name: "driver", Version: "present"}, facts: under(factsOf(stepwise), "driver", "3.0.1"), summary: "install 4.0", note: whoWhenWhy},
		"nor a pre-release":  {wish: mesh("latest"), facts: under(offering(factsOf(helm), "1.0", "1.1.0-rc1"), "mesh", "1.0"), refusal: whoWhenWhy},
		"left disabled":      {wish: mesh("1.12"), facts: disabled, refusal: "starter repair"},
		"the cloud's choice": {wish: mesh("present"), facts: under(factsOf(installOnly), "mesh", "1.11"), refusal: whoWhenWhy},
		"not its choice now": {wish: mesh("present"), facts: under(offering(factsOf(installOnly), "1.0"), "mesh", "1.1"), summary: "install 1.0", warning: whoWhenWhy},

		"confirmed, then banned":   {wish: every, facts: pinning(under(at10, "mesh", "1.12"), "1.12"), refusal: whoWhenWhy},
		"confirmed, then cut off":  {wish: mesh("latest"), facts: pinning(under(at10, "mesh", "1.11"), "1.12"), refusal: whoWhenWhy},
		"confirmed short of a ban": {wish: mesh("latest"), facts: pinning(under(at10, "mesh", "1.12"), "1.11"), summary: "update in place 1.10 → 1.11"},
	})
}

func TestARunningChangeStopsBeforeABan(t *testing.T) {
	change := For(model.Wishes{Addons: []fleet.Addon{mesh("latest")}}, under(factsOf(stepwise, at("mesh", "1.9", "1.10")), "mesh", "1.11")).Addons[0]

	assert.Equal(t, model.Step{Action: model.DoUpdate, Version: "1.12"}, Next(change, at("mesh", "1.10", "1.11", "1.12")))
	stop := Next(change, at("mesh", "1.10", "1.11"))
	assert.Equal(t, model.Done, stop.Action)
	assert.Contains(t, stop.Reason, whoWhenWhy)
}

func TestABanOvertakesAPlan(t *testing.T) {
	at10 := factsOf(stepwise, at("mesh", "1.10", "1.11"))
	onlyOne := offering(factsOf(installOnly), "1.10")
	for name, tc := range map[string]struct {
		wished, banned string
		facts          Facts
		refusal        string
	}{
		"its target":              {"1.12", "v1.12.0", at10, whoWhenWhy},
		"on the way of latest":    {"latest", "1.11", at10, whoWhenWhy},
		"on the way, by name":     {"1.12", "1.11", at10, ""},
		"the version it leaves":   {"1.12", "1.10", at10, ""},
		"a removal":               {"absent", "1.10", at10, ""},
		"the cloud may move on":   {"present", "1.11", onlyOne, whoWhenWhy},
		"the cloud has left that": {"present", "1.9", onlyOne, ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := For(model.Wishes{Addons: []fleet.Addon{mesh(tc.wished)}}, tc.facts)
			require.Len(t, p.Addons, 1)
			assertRemark(t, tc.refusal, BannedChanges(p, "cloud", bansOn("mesh", tc.banned)))
		})
	}
}

var ladder = []string{"1.8.0", "1.9.0", "1.9.1", "1.10.0", "1.11.0", "1.11.1", "2.0.0"}

// drawLadder draws a cloud that offers some of ladder, and any updates between them.
func drawLadder(t *rapid.T) (Facts, func(version string) model.Addon) {
	some := rapid.SliceOfDistinct(rapid.SampledFrom(ladder), rapid.ID)
	steps := rapid.SampledFrom([]model.StepRules{{}, {EveryMinor: true}, {EveryMinor: true, Attended: true}}).Draw(t, "steps")
	facts := offering(factsOf(stepping(rapid.SampledFrom([]model.Traits{stepwise, helm}).Draw(t, "traits"), steps)), some.Draw(t, "offered")...)
	upgrades := map[string][]string{}
	for _, version := range ladder {
		upgrades[version] = some.Draw(t, "upgrades")
	}
	on := func(version string) model.Addon { return at("mesh", version, upgrades[version]...) }
	if version := rapid.SampledFrom(append([]string{""}, ladder...)).Draw(t, "installed"); version != "" {
		facts.Addons = []model.Addon{with(on(version), sick(rapid.SampledFrom([]model.Health{model.Healthy, model.Healthy, model.Broken}).Draw(t, "health")))}
	}
	return under(facts, "mesh", rapid.SliceOfN(rapid.SampledFrom(ladder), 0, 3).Draw(t, "banned")...), on
}

// writesOf lists the versions that carrying out the plan installs.
func writesOf(p model.Plan, facts Facts, on func(string) model.Addon) (written []string) {
	for _, change := range p.Addons {
		now := model.FindAddon(facts.Addons, "mesh")
		for range ladder {
			step := Next(change, now)
			if !slices.Contains([]model.Action{model.DoEnable, model.DoUpdate, model.DoReinstall}, step.Action) {
				break
			}
			written, now = append(written, step.Version), on(step.Version)
		}
	}
	return written
}

func TestWhatThePlannerChoosesIsNeverBanned(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		facts, on := drawLadder(t)
		wish := mesh(rapid.SampledFrom([]string{"latest", "present", "1.x", "~1.11", ">=1.9 <1.11"}).Draw(t, "wanted"))
		wish.Reinstall = rapid.SampledFrom([]fleet.Permission{"", fleet.Allow}).Draw(t, "reinstall")
		wishes := model.Wishes{Addons: []fleet.Addon{wish}}
		requireNoneBanned := func(p model.Plan) {
			for _, ban := range facts.Bans {
				require.NotContains(t, writesOf(p, facts, on), ban.Version)
			}
		}

		p := For(wishes, facts)
		requireNoneBanned(p)
		require.Empty(t, BannedChanges(p, "cloud", facts.Bans))

		earlier := For(wishes, under(facts, "mesh"))
		if len(BannedChanges(earlier, "cloud", facts.Bans)) == 0 {
			requireNoneBanned(earlier)
		}
		if len(earlier.Addons) > 0 {
			requireNoneBanned(For(wishes, pinning(facts, earlier.Addons[0].Wish.Version)))
			if p.Addons == nil || p.Addons[0].Wish.Version != earlier.Addons[0].Wish.Version {
				require.Contains(t, fmt.Sprint(p), whoWhenWhy, "a ban changed the plan without a word")
			}
		}
	})
}
