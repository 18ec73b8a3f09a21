package plan

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// TestMain seeds the property tests. Flags given to go test still win.
func TestMain(m *testing.M) {
	if flag.Set("rapid.seed", "1") != nil || flag.Set("rapid.checks", "2000") != nil {
		os.Exit(2)
	}
	os.Exit(m.Run())
}

var (
	someNames    = []string{"driver", "extras", "mesh"}
	someVersions = []string{"1.9", "1.10", "1.11", "2.0"}
)

// world is a cluster that does as it is told. Where it offers updates, it offers the next version.
type world struct {
	facts    Facts
	stepping bool
}

func (w *world) put(name, version string, unmetSettings []string) {
	addon := model.Addon{Name: name, Version: version, Health: model.Healthy, UnmetSettings: unmetSettings}
	offers := versionsOf(Offers(w.facts.Catalog, w.facts.Cluster, name))
	if next := slices.IndexFunc(offers, func(v string) bool { return CompareVersions(v, version) > 0 }); w.stepping && next >= 0 {
		addon.Upgrades = offers[next : next+1]
	}
	w.drop(name)
	w.facts.Addons = append(w.facts.Addons, addon)
}

func (w *world) drop(name string) {
	w.facts.Addons = slices.DeleteFunc(w.facts.Addons, func(a model.Addon) bool { return a.Name == name })
}

func (w *world) carryOut(t *rapid.T, change model.AddonChange) {
	name := change.Wish.Name
	for range len(someVersions) + 1 {
		now := model.FindAddon(w.facts.Addons, name)
		switch step := Next(change, now); step.Action {
		case model.Done:
			return
		case model.DoDisable:
			w.drop(name)
		case model.DoUpdate:
			require.True(t, w.facts.Traits.Updates == model.AnyUpdates || slices.Contains(now.Upgrades, step.Version), "an update that is not offered")
			w.put(name, step.Version, nil)
		case model.DoReinstall:
			require.True(t, change.Wish.Reinstall == fleet.Allow || change.Wish.Reinstall == "" && name == "driver", "a reinstall that is not allowed")
			w.put(name, step.Version, nil)
		case model.DoEnable, model.AwaitNormal:
			w.put(name, step.Version, nil)
		default:
			t.Fatalf("%s: a planned change ran into %+v", name, step)
		}
	}
	t.Fatalf("%s never got done", name)
}

func drawAddons(t *rapid.T) (*world, []fleet.Addon) {
	w := &world{facts: Facts{Traits: rapid.SampledFrom([]model.Traits{stepwise, installOnly, helm}).Draw(t, "traits")}, stepping: rapid.Bool().Draw(t, "stepping")}
	for _, name := range someNames {
		for _, version := range rapid.SliceOfDistinct(rapid.SampledFrom(someVersions), rapid.ID).Draw(t, "offered") {
			w.facts.Catalog = append(w.facts.Catalog, model.Offer{Name: name, Version: version})
		}
	}
	var wishes []fleet.Addon
	for _, name := range someNames {
		wish := fleet.Addon{
			Name:        name,
			Version:     rapid.SampledFrom(append([]string{"", fleet.Latest, fleet.Present, fleet.Absent}, someVersions...)).Draw(t, "wanted"),
			Reinstall:   rapid.SampledFrom([]fleet.Permission{"", "", fleet.Allow, fleet.Never}).Draw(t, "reinstall"),
			Downgrade:   rapid.SampledFrom([]fleet.Permission{"", fleet.Allow}).Draw(t, "downgrade"),
			IfInstalled: rapid.IntRange(0, 4).Draw(t, "ifInstalled") == 4,
			After:       rapid.SliceOfN(rapid.SampledFrom(someNames), 0, 1).Draw(t, "after"),
		}
		var unmetSettings []string
		if wish.Version != "" && wish.Version != fleet.Absent && rapid.IntRange(0, 4).Draw(t, "settings") == 4 {
			wish.Settings, unmetSettings = size, []string{"size"}
		}
		if version := rapid.SampledFrom(append([]string{""}, someVersions...)).Draw(t, "installed"); version != "" {
			w.put(name, version, unmetSettings)
			w.facts.Addons[len(w.facts.Addons)-1].Health = rapid.SampledFrom([]model.Health{model.Healthy, model.Healthy, model.Degraded}).Draw(t, "health")
		}
		if wish.Version != "" {
			wishes = append(wishes, wish)
		}
	}
	return w, wishes
}

// satisfied judges a wish without the planner's help.
func (w *world) satisfied(wish fleet.Addon) bool {
	now := model.FindAddon(w.facts.Addons, wish.Name)
	if !now.Installed() || wish.Version == fleet.Absent {
		return !now.Installed() && (wish.Version == fleet.Absent || wish.IfInstalled)
	}
	newer := slices.ContainsFunc(w.facts.Catalog, func(r model.Offer) bool {
		return r.Name == wish.Name && slices.Index(someVersions, r.Version) > slices.Index(someVersions, now.Version)
	})
	atVersion := wish.Version == now.Version || wish.Version == fleet.Present || wish.Version == fleet.Latest && !newer
	return atVersion && now.Health == model.Healthy && len(now.UnmetSettings) == 0
}

func TestEveryAddonDifferenceIsCarriedOutOrRefused(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, wishes := drawAddons(t)
		p := For(model.Wishes{Addons: wishes}, w.facts)
		for _, change := range p.Addons {
			require.False(t, w.satisfied(wishes[slices.IndexFunc(wishes, func(a fleet.Addon) bool { return a.Name == change.Wish.Name })]), "a needless change")
			w.carryOut(t, change)
		}
		for _, wish := range wishes {
			refused := slices.ContainsFunc(p.Refusals, func(r model.Remark) bool { return r.Subject == wish.Name && r.Text != "" })
			require.True(t, refused || w.satisfied(wish), "%s was passed over in silence", wish.Name)
		}
		if len(p.Refusals) == 0 {
			require.False(t, For(model.Wishes{Addons: wishes}, w.facts).HasChanges(), "a second plan has changes")
		}
	})
}

func TestAPoolWriteLeavesNothingToDoAndKeepsWhatItShould(t *testing.T) {
	keys := rapid.SampledFrom([]string{"a", "b", "team.io/c", "cloud.io/dns"})
	someLabels := rapid.MapOf(keys, rapid.SampledFrom([]string{"", "1", "2"}))
	someTaints := rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) fleet.Taint {
		return fleet.Taint{Key: keys.Draw(t, "key"), Value: rapid.SampledFrom([]string{"", "1"}).Draw(t, "value"), Effect: rapid.SampledFrom([]string{"NoSchedule", "NoExecute"}).Draw(t, "effect")}
	}), func(t fleet.Taint) string { return t.Key })

	rapid.Check(t, func(t *rapid.T) {
		before := model.Pool{Name: "p", Labels: someLabels.Draw(t, "labels"), Taints: someTaints.Draw(t, "taints")}
		wish := fleet.Pool{Name: "p", Labels: someLabels.Draw(t, "wanted"), Keep: rapid.SampledFrom([][]string{nil, {"*"}, {"team*"}}).Draw(t, "keep")}
		justB := rapid.SampledFrom([][]string{nil, {"b"}})
		wish.KeepLabels, wish.KeepTaints = justB.Draw(t, "keepLabels"), justB.Draw(t, "keepTaints")
		if rapid.Bool().Draw(t, "taintsManaged") {
			wish.Taints = append([]fleet.Taint{}, someTaints.Draw(t, "wantedTaints")...)
		}
		after, write := before, DiffPool(wish, before, poolTraits).Write
		if write.Labels != nil {
			after.Labels = write.Labels
		}
		if write.Taints != nil {
			after.Taints = write.Taints
		}

		require.True(t, DiffPool(wish, after, poolTraits).Empty())
		want := maps.Clone(before.Labels)
		maps.DeleteFunc(want, func(key, _ string) bool {
			return key != "cloud.io/dns" && !slices.Contains(wish.Keep, "*") && (key != "team.io/c" || wish.Keep == nil) && !slices.Contains(wish.KeepLabels, key)
		})
		maps.Copy(want, wish.Labels)
		require.Equal(t, want, after.Labels)
		require.Subset(t, after.Taints, wish.Taints)
		if wish.Taints == nil {
			require.Equal(t, before.Taints, after.Taints)
		}
		hasB := func(taints []fleet.Taint) bool {
			return slices.ContainsFunc(taints, func(t fleet.Taint) bool { return t.Key == "b" })
		}
		keepsB := wish.Taints == nil || slices.Contains(wish.Keep, "*") || wish.KeepTaints != nil
		require.Equal(t, hasB(wish.Taints) || keepsB && hasB(before.Taints), hasB(after.Taints))
	})
}
