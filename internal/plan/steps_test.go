package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

var (
	everyMinor   = model.StepRules{EveryMinor: true}
	attended     = model.StepRules{EveryMinor: true, Attended: true}
	vendorsRules = map[string]model.AddonTraits{
		"mesh":  {Steps: attended, FollowUp: "restart", Milestones: []model.Milestone{{Version: "1.24", Migration: "the manual migration"}}},
		"ceph":  {Steps: attended, OneWay: true, Preparation: "replace the workers", FollowUp: "set the flag", FixedSettings: []string{"size"}},
		"disks": {Steps: everyMinor, OneWay: true},
		"files": {
			RunsOn: []string{"vpc"}, ConfigMap: "files-config",
			Milestones: []model.Milestone{{Version: "2.0", Needs: []string{"operator"}, FollowUp: "move classes"}},
		},
		"hub":      {RequiredSettings: []string{"licence"}},
		"operator": {Requires: "big workers"},
		"gone":     {Retired: true},
	}
)

func offersOf(name string, versions ...string) (offers model.Catalog) {
	for _, version := range versions {
		offers = append(offers, model.Offer{Name: name, Version: version})
	}
	return offers
}

func ruled(traits model.Traits, installed ...model.Addon) Facts {
	facts := factsOf(traits, installed...)
	facts.Traits.Addons, facts.Cluster.Infrastructure = vendorsRules, "vpc"
	facts.Catalog = slices.Concat(
		offersOf("mesh", "1.22", "1.23", "1.24", "1.26", "1.27", "1.28", "1.29"),
		offersOf("ceph", "4.15.0", "4.15.1", "4.16.0", "4.19.0"), model.Catalog{{Name: "ceph", Version: "4.17.0", Settings: []string{"size"}}},
		offersOf("disks", "102.0.0+up1.4.4", "103.1.0+up1.5.3", "103.2.0+up1.5.5", "103.3.0+up1.6.2", "103.4.0+up1.7.1", "104.1.1+up1.6.3", "104.2.0+up1.7.1", "105.0.0+up1.9.0"),
		offersOf("files", "1.2", "2.0"), offersOf("operator", "1.0", "1.1"), offersOf("hub", "1.0"))
	return facts
}

func (f Facts) but(change func(*Facts)) Facts {
	change(&f)
	return f
}

func onSchedule(f *Facts) { f.Scheduled = true }
func onClassic(f *Facts)  { f.Cluster.Infrastructure = "classic" }

func onlyOffers(version string) func(*Facts) {
	return func(f *Facts) { f.Catalog = offersOf("other", version) }
}

func aimedAt(version string) func(*Facts) {
	return func(f *Facts) { f.Aimed = map[string]string{"mesh": version} }
}

func wishFor(name, version string) fleet.Addon { return fleet.Addon{Name: name, Version: version} }

func allowing(name, version string) fleet.Addon {
	return fleet.Addon{Name: name, Version: version, Reinstall: fleet.Allow, Downgrade: fleet.Allow}
}

func TestVendorsRules(t *testing.T) {
	mesh, latest, every := at("mesh", "1.26", "1.27"), wishFor("mesh", "latest"), wishFor("*", "latest")
	sized := func(wish fleet.Addon) fleet.Addon { wish.Settings = size; return wish }
	for name, tc := range map[string]struct {
		wish                                      fleet.Addon
		facts                                     Facts
		summary, warning, followUp, refusal, note string
	}{
		"latest takes one minor": {
			wish: latest, facts: ruled(stepwise, mesh), summary: "update in place 1.26 → 1.27", followUp: "restart", note: "next step, to 1.28, a person has to act (restart)"},
		"so does every":           {wish: every, facts: ruled(stepwise, mesh), summary: "update in place 1.26 → 1.27", note: "short of 1.29"},
		"and a schedule, by name": {wish: latest, facts: ruled(stepwise, mesh).but(onSchedule), summary: "update in place 1.26 → 1.27", note: "short of 1.29"},
		"a confirmed run still says what comes next": {
			wish: latest, facts: ruled(stepwise, mesh).but(func(f *Facts) { f.Pins = map[string]string{"mesh": "1.27"} }), summary: "update in place 1.26 → 1.27", note: "to 1.28"},
		"the last step has no note":       {wish: latest, facts: ruled(stepwise, at("mesh", "1.28", "1.29")), summary: "update in place 1.28 → 1.29"},
		"an install goes to the newest":   {wish: latest, facts: ruled(stepwise), summary: "install 1.29"},
		"a scheduled every takes no step": {wish: every, facts: ruled(stepwise, with(mesh, sick(model.Broken))).but(onSchedule), note: "held back: 1.27 is offered"},
		"but it takes a patch": {
			wish: every, facts: ruled(stepwise, at("ceph", "4.15.0", "4.15.1", "4.16.0")).but(onSchedule), summary: "update in place 4.15.0 → 4.15.1", note: "held back: 4.16.0"},
		"a rerun takes no second step": {wish: latest, facts: ruled(stepwise, mesh).but(aimedAt("1.26")), note: "has not succeeded since"},
		"a rerun resumes the wait": {
			wish: latest, facts: ruled(stepwise, with(mesh, sick(model.Degraded))).but(aimedAt("1.26")), summary: "wait for 1.26 to turn healthy (now degraded)", note: "held back"},
		"a rerun takes the step that was missed": {wish: latest, facts: ruled(stepwise, mesh).but(aimedAt("1.27")), summary: "update in place 1.26 → 1.27", note: "short of"},
		"no step on top of one under way": {
			wish: latest, facts: ruled(stepwise, with(mesh, sick(model.Progressing))), summary: "wait for 1.26 to turn healthy (now progressing)", note: "under way"},
		"no scheduled step from ill health": {
			wish: latest, facts: ruled(stepwise, with(mesh, sick(model.Degraded))).but(onSchedule), summary: "wait for 1.26 to turn healthy (now degraded)", note: "not healthy"},
		"a far version by name": {
			wish: wishFor("mesh", "1.29"), facts: ruled(stepwise, mesh), summary: "update in place 1.26 → 1.29 through 1.27, 1.28", warning: "does not pause at 1.27 or 1.28"},
		"a skip that is offered is not taken": {
			wish: wishFor("ceph", "4.17.0"), facts: ruled(stepwise, at("ceph", "4.15.1", "4.16.0", "4.17.0")),
			summary: "update in place 4.15.1 → 4.17.0 through 4.16.0", warning: "do this first: replace the workers"},
		"nor is a skip that alone is offered": {wish: allowing("ceph", "4.17.0"), facts: ruled(stepwise, at("ceph", "4.15.1", "4.17.0")), refusal: "not even a reinstall"},
		"a missing minor":                     {wish: allowing("ceph", "4.19.0"), facts: ruled(stepwise, at("ceph", "4.17.0", "4.19.0")), refusal: "offered no 4.18"},
		"one way":                             {wish: allowing("ceph", "4.15.0"), facts: ruled(stepwise, at("ceph", "4.16.0")), refusal: "no downgrade"},

		"a migration":                   {wish: allowing("mesh", "1.24"), facts: ruled(stepwise, at("mesh", "1.23")), refusal: "the manual migration"},
		"a migration, though listed":    {wish: latest, facts: ruled(stepwise, at("mesh", "1.23", "1.24")), refusal: "the manual migration"},
		"a migration further on":        {wish: allowing("mesh", "1.26"), facts: ruled(stepwise, at("mesh", "1.22", "1.23")), refusal: "the manual migration"},
		"a migration, backwards":        {wish: allowing("mesh", "1.23"), facts: ruled(stepwise, at("mesh", "1.24")), refusal: "the manual migration"},
		"a rerun is not refused for it": {wish: latest, facts: ruled(stepwise, at("mesh", "1.23")).but(aimedAt("1.23")), note: "has not succeeded since"},
		"up to a migration":             {wish: latest, facts: ruled(stepwise, at("mesh", "1.22", "1.23")), summary: "update in place 1.22 → 1.23", note: "the manual migration"},

		"a package steps by its product": {
			wish: wishFor("disks", "103.4.0+up1.7.1"), facts: ruled(helm, at("disks", "102.0.0+up1.4.4")),
			summary: "update in place 102.0.0+up1.4.4 → 103.4.0+up1.7.1 through 103.2.0+up1.5.5, 103.3.0+up1.6.2"},
		"latest stops at a missing minor": {
			wish: wishFor("disks", "latest"), facts: ruled(helm, at("disks", "103.2.0+up1.5.5")),
			summary: "update in place 103.2.0+up1.5.5 → 104.2.0+up1.7.1 through 104.1.1+up1.6.3", note: "offered no 1.8"},

		"latest does not go from a product to an older package": {wish: wishFor("disks", "latest"), facts: ruled(helm, at("disks", "1.10.0"))},
		"nor does a number": {wish: wishFor("ceph", "9.0.0+up4.15.0"), facts: ruled(helm, at("ceph", "4.16.0")), refusal: "no downgrade"},
		"a package goes on to the bare product": {
			wish: wishFor("ceph", "4.17.0"), facts: ruled(helm, at("ceph", "9.0.0+up4.15.0")), summary: "update in place 9.0.0+up4.15.0 → 4.17.0 through 4.16.0"},
		"a lone release candidate is no upgrade": {wish: every, facts: ruled(helm, at("other", "1.0")).but(onlyOffers("2.0.0-rc.1")), note: "a stable version is not offered"},
		"it can be a first install":              {wish: wishFor("other", "latest"), facts: ruled(helm).but(onlyOffers("2.0.0-rc.1")), summary: "install 2.0.0-rc.1"},
		"and then it stays":                      {wish: wishFor("other", "latest"), facts: ruled(helm, at("other", "2.0.0-rc.1")).but(onlyOffers("2.0.0-rc.1"))},

		"a version's own need":        {wish: allowing("files", "2.0"), facts: ruled(stepwise, at("files", "1.2")), refusal: "it needs operator"},
		"both obstacles are named":    {wish: wishFor("files", "2.0"), facts: ruled(stepwise, at("files", "1.2")), refusal: "set `reinstall: allow`. Also: it needs operator"},
		"an older version has none":   {wish: wishFor("files", "1.2"), facts: ruled(stepwise), summary: "install 1.2"},
		"a need that is met":          {wish: allowing("files", "2.0"), facts: ruled(stepwise, at("files", "1.2"), at("operator", "1.0")), summary: "reinstall 1.2 → 2.0", followUp: "move classes"},
		"in another letter case":      {wish: wishFor("files", "2.0"), facts: ruled(stepwise, at("Operator", "1.0")), summary: "install 2.0"},
		"a need cannot be taken away": {wish: wishFor("operator", "absent"), facts: ruled(stepwise, at("files", "2.0"), at("operator", "1.0")), refusal: "files needs it"},

		"no install elsewhere":   {wish: wishFor("files", "1.2"), facts: ruled(stepwise).but(onClassic), refusal: "only on vpc infrastructure, and this cluster is on classic"},
		"no reinstall elsewhere": {wish: allowing("files", "1.2"), facts: ruled(stepwise, at("files", "2.0")).but(onClassic), refusal: "only on vpc"},
		"absent elsewhere":       {wish: wishFor("files", "absent"), facts: ruled(stepwise).but(onClassic)},
		"what cannot be checked": {wish: wishFor("operator", "1.0"), facts: ruled(stepwise), summary: "install 1.0", warning: "it needs big workers"},
		"retired":                {wish: wishFor("gone", "present"), facts: ruled(stepwise), refusal: "retired"},

		"no template":              {wish: sized(allowing("operator", "1.0")), facts: ruled(stepwise, with(at("operator", "1.0"), unmet)), refusal: "no settings; leave size out"},
		"met now, and no template": {wish: sized(allowing("operator", "1.1")), facts: ruled(stepwise, at("operator", "1.0")), refusal: "no settings; leave size out"},
		"met now, and not sent":    {wish: sized(allowing("operator", "1.1")), facts: ruled(stepwise, at("operator", "1.0", "1.1")), summary: "update in place 1.0 → 1.1"},
		"set in the cluster":       {wish: sized(wishFor("files", "1.2")), facts: ruled(stepwise), refusal: "ConfigMap files-config"},
		"a fixed setting":          {wish: sized(allowing("ceph", "4.17.0")), facts: ruled(stepwise, with(at("ceph", "4.17.0"), unmet)), refusal: "once the add-on is installed"},
		"fixed, at install":        {wish: sized(wishFor("ceph", "4.17.0")), facts: ruled(stepwise), summary: "install 4.17.0, set size"},
		"a required setting":       {wish: fleet.Addon{Name: "hub", Version: "present", Settings: map[string]json.RawMessage{}}, facts: ruled(stepwise), refusal: "a value for licence"},

		"listed with another zero":       {wish: wishFor("operator", "1.0"), facts: ruled(stepwise, at("operator", "1.0.0"))},
		"latest, listed so":              {wish: wishFor("operator", "latest"), facts: ruled(stepwise, at("operator", "1.1.0"))},
		"spelled so, and not offered":    {wish: wishFor("operator", "0.9"), facts: ruled(stepwise, at("operator", "0.9.0"))},
		"the catalog's spelling is sent": {wish: wishFor("operator", "1.1.0"), facts: ruled(stepwise, at("operator", "1.0.0", "1.1.0")), summary: "update in place 1.0 → 1.1"},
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
			assert.Contains(t, fmt.Sprint(p.Addons[0].Warnings), tc.warning)
			assert.Contains(t, p.Addons[0].FollowUp, tc.followUp)
		})
	}
}

func TestNextLeavesAMinorVersionOnlyOnceItHasArrived(t *testing.T) {
	change := For(model.Wishes{Addons: []fleet.Addon{wishFor("disks", "103.4.0+up1.7.1")}}, ruled(helm, at("disks", "102.0.0+up1.4.4"))).Addons[0]
	midway := at("disks", "103.2.0+up1.5.5")
	for now, want := range map[*model.Addon]model.Step{
		&midway:                                 {Action: model.DoUpdate, Version: "103.3.0+up1.6.2"},
		new(with(midway, sick(model.Broken))):   {Action: model.DoUpdate, Version: midway.Version},
		new(with(midway, sick(model.Degraded))): {Action: model.AwaitNormal, Version: midway.Version},
	} {
		assert.Equal(t, want, Next(change, *now))
	}
	assert.Equal(t, model.Refuse, Next(change, at("disks", "102.0.0+up1.3.0")).Action, "taken back meanwhile, so that the plan lacks a stop")
}

func TestNoRouteSkipsAMinorVersionOrGoesBack(t *testing.T) {
	versions := []string{"1.8.0", "1.9.0", "1.9.1", "1.10.0", "1.10.2", "1.11.0", "1.12.0"}
	minors := map[string]int{"1.8.0": 8, "1.9.0": 9, "1.9.1": 9, "1.10.0": 10, "1.10.2": 10, "1.11.0": 11, "1.12.0": 12}
	some := rapid.SliceOfDistinct(rapid.SampledFrom(versions), rapid.ID)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.SampledFrom([]string{"ceph", "disks"}).Draw(t, "name")
		now := at(name, rapid.SampledFrom(versions).Draw(t, "installed"), some.Draw(t, "upgrades")...)
		facts := ruled(rapid.SampledFrom([]model.Traits{stepwise, helm}).Draw(t, "traits"), now)
		facts.Catalog = offersOf(name, some.Draw(t, "offered")...)
		wish := wishFor(name, rapid.SampledFrom(append([]string{fleet.Latest}, versions...)).Draw(t, "wanted"))
		if wish.Downgrade = fleet.Allow; facts.Traits.Reinstalls {
			wish.Reinstall = fleet.Allow
		}
		first := minors[now.Version]
		for _, change := range For(model.Wishes{Addons: []fleet.Addon{wish}}, facts).Addons {
			for step := Next(change, now); step.Version != ""; step = Next(change, now) {
				require.Greater(t, slices.Index(versions, step.Version), slices.Index(versions, now.Version))
				require.LessOrEqual(t, minors[step.Version], minors[now.Version]+1)
				now = at(name, step.Version, some.Draw(t, "upgrades")...)
			}
		}
		if name == "ceph" && wish.Version == fleet.Latest {
			require.LessOrEqual(t, minors[now.Version], first+1)
		}
	})
}

func TestOneVersionInTwoSpellings(t *testing.T) {
	for pair, same := range map[[2]string]bool{
		{"1.0", "1.0.0"}: true, {"420", "420.0"}: true, {"0", "0.0"}: true,
		{"1.1", "1.10"}: false, {"1.0.1", "1.1"}: false, {"1+up1", "1+up1.0"}: false, {"", "0"}: false,
	} {
		assert.Equal(t, same, SameVersion(pair[0], pair[1]), pair)
		assert.Equal(t, same, SameVersion(pair[1], pair[0]), pair)
	}
	change := For(model.Wishes{Addons: []fleet.Addon{allowing("operator", "1.1")}}, ruled(stepwise, at("operator", "1.0.0"))).Addons[0]
	assert.Equal(t, "1.0", change.CatalogSpelling("1.0.0"))
	assert.NotContains(t, fmt.Sprint(change.Warnings), "no way back")
	assert.Equal(t, model.Step{Action: model.Done}, Next(change, at("operator", "1.1.0")))
	verdict, _ := Judge(model.Watch{Version: "1.1.0"}, at("operator", "1.1"))
	assert.Equal(t, model.Reached, verdict)
}

func TestScheduleWarnings(t *testing.T) {
	traits := map[string]model.Traits{"cloud": {Addons: vendorsRules}, "other": {}}
	warnings := func(provider string, wishes ...fleet.Addon) []string {
		return ScheduleWarnings(fleet.Fleet{Targets: []fleet.Target{{Provider: provider, Addons: wishes}}}, traits)
	}
	assert.Len(t, warnings("", wishFor("mesh", "latest")), 1)
	assert.Empty(t, warnings("other", wishFor("mesh", "latest")))
	assert.Empty(t, warnings("cloud", wishFor("mesh", "1.27"), wishFor("disks", "latest"), wishFor("*", "latest")))
}
