package fleet_test

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
)

func TestMarshalWritesShortForms(t *testing.T) {
	file, err := fleet.Marshal(mustRead(t, `{version: 1, name: f, rollout: {retryFor: 120m, waves: [{name: a, count: 5%}]}, targets: [{provider: ibm,
		select: {names: ["*"]}, addons: {b: {version: 1.10}, a: , c: {timeout: 90m}}, pools: {p: {labels: {z: "no", old: null}, taints: []}}}]}`))
	require.NoError(t, err)
	assert.Equal(t, `version: 1
name: f
targets:
  - provider: ibm
    select: {names: ["*"]}
    addons:
      b: "1.10"
      a: present
      c: {version: present, timeout: 1h30m}
    pools:
      p:
        labels: {z: "no", old: null}
        taints: []
rollout:
  retryFor: 2h
  waves:
    - {name: a, count: 5%}
`, string(file))
}

func TestMarshalRefusesWhatAFileCannotSay(t *testing.T) {
	f := mustRead(t, withPool("labels: {old: null}"))
	f.Targets[1].Pools[0].Labels = nil
	_, err := fleet.Marshal(f)
	assert.ErrorContains(t, err, "cannot express")

	f.Targets[1].Provider = ""
	_, err = fleet.Marshal(f)
	assert.ErrorContains(t, err, `"provider" is required`)
}

func TestAFleetSurvivesAFileAndAHistory(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		f := fleet.Fleet{
			Version:  1,
			Name:     names.Draw(t, "name"),
			Targets:  rapid.SliceOfN(targets, 1, 3).Draw(t, "targets"),
			Rollout:  rollouts.Draw(t, "rollout"),
			Schedule: maybe(rapid.Just(fleet.Schedule{Cron: "*/5 22 * * sat", Timezone: "UTC"})).Draw(t, "schedule"),
		}
		file, err := fleet.Marshal(f)
		require.NoError(t, err)
		reread, err := read(string(file))
		require.NoError(t, err)
		require.Equal(t, f, reread, string(file))

		stored, err := json.Marshal(f)
		require.NoError(t, err)
		var restored fleet.Fleet
		require.NoError(t, json.Unmarshal(stored, &restored))
		require.Equal(t, f, restored)
	})
}

func maybe[T any](generator *rapid.Generator[T]) *rapid.Generator[T] {
	var zero T
	return rapid.OneOf(rapid.Just(zero), generator)
}

func some[T any](generator *rapid.Generator[T]) *rapid.Generator[[]T] {
	return maybe(rapid.SliceOfN(generator, 1, 3))
}

// The texts lean towards what YAML would read as something else.
var (
	names = rapid.OneOf(rapid.SampledFrom([]string{"null", "No", "true", "1.10", "010", "1e3", "0x1f", "2026-01-01"}), rapid.StringMatching(`[a-c]{1,8}`))
	texts = rapid.OneOf(names, rapid.SampledFrom([]string{"*", "<<", "~", "a: b", "a #b", "- a", "[a, b]", `'"\`, "!tag", "größe"}))

	durations = maybe(rapid.Map(rapid.IntRange(1, 10000), func(n int) fleet.Duration { return fleet.Duration(time.Duration(n) * 10 * time.Second) }))
	amounts   = maybe(rapid.Custom(func(t *rapid.T) fleet.Amount {
		return fleet.Amount{Value: rapid.IntRange(1, 100).Draw(t, "value"), Percent: rapid.Bool().Draw(t, "percent")}
	}))
	selectors = rapid.Custom(func(t *rapid.T) fleet.Selector {
		return fleet.Selector{
			Names: rapid.SliceOfN(texts, 1, 20).Draw(t, "names"), Regions: some(texts).Draw(t, "regions"),
			Tags: some(texts).Draw(t, "tags"), Exclude: some(texts).Draw(t, "exclude"),
		}
	})
	windows = some(rapid.Custom(func(t *rapid.T) fleet.Window {
		return fleet.Window{
			Days: some(rapid.SampledFrom([]string{"mon", "sun"})).Draw(t, "days"), Timezone: maybe(rapid.Just("Etc/GMT+5")).Draw(t, "zone"),
			From: rapid.StringMatching(`0[0-9]:[0-5]0`).Draw(t, "from"), To: rapid.StringMatching(`2[0-4]:00`).Draw(t, "to"),
		}
	}))
)

func data(depth int) *rapid.Generator[any] {
	scalars := rapid.OneOf(texts.AsAny(), rapid.String().AsAny(), rapid.SampledFrom([]any{nil, true, json.Number("1.10"), json.Number("-3"), json.Number("1e3")}))
	if depth == 0 {
		return scalars
	}
	return rapid.OneOf(scalars, rapid.SliceOfN(data(depth-1), 0, 3).AsAny(), rapid.MapOfN(rapid.OneOf(texts, rapid.String()), data(depth-1), 0, 3).AsAny())
}

var targets = rapid.Custom(func(t *rapid.T) fleet.Target {
	target := fleet.Target{
		Provider: rapid.SampledFrom([]string{"ibm", "civo", "rancher"}).Draw(t, "provider"),
		Account:  maybe(names).Draw(t, "account"),
		Select:   selectors.Draw(t, "select"),
		Pools:    maybe(rapid.SliceOfNDistinct(pools, 1, 3, func(p fleet.Pool) string { return p.Name })).Draw(t, "pools"),
	}
	var earlier []string
	for _, name := range rapid.SliceOfNDistinct(names, 1, 3, rapid.ID).Draw(t, "addons") {
		addon := fleet.Addon{
			Name: name, After: earlier, Timeout: durations.Draw(t, "timeout"), IfInstalled: rapid.Bool().Draw(t, "ifInstalled"),
			Version: rapid.SampledFrom([]string{fleet.Latest, fleet.Present, "1.10", "v2", "1+up2"}).Draw(t, "version"),
		}
		switch target.Provider {
		case "ibm":
			addon.Reinstall, addon.Downgrade = maybe(rapid.Just(fleet.Never)).Draw(t, "reinstall"), maybe(rapid.Just(fleet.Allow)).Draw(t, "downgrade")
		case "civo":
			addon.Plan = maybe(names).Draw(t, "plan")
		default:
			addon.Repo, addon.Namespace, addon.Release = "true", "010", maybe(rapid.Just("null")).Draw(t, "release")
			addon.Settings = maybe(rapid.MapOfN(texts, settings, 1, 3)).Draw(t, "settings")
		}
		target.Addons, earlier = append(target.Addons, addon), []string{name}
	}
	return target
})

var settings = rapid.Custom(func(t *rapid.T) json.RawMessage {
	encoded, err := json.Marshal(data(2).Draw(t, "setting"))
	require.NoError(t, err)
	return encoded
})

var pools = rapid.Custom(func(t *rapid.T) fleet.Pool {
	pool := fleet.Pool{Name: texts.Draw(t, "name"), Keep: some(texts).Draw(t, "keep"), Timeout: durations.Draw(t, "poolTimeout")}
	if rapid.Bool().Draw(t, "labelled") {
		pool.Labels = rapid.MapOfN(names, maybe(names), 0, 3).Draw(t, "labels")
		pool.RemoveLabels = maybe(rapid.Just([]string{"old"})).Draw(t, "removeLabels")
	}
	if rapid.Bool().Draw(t, "tainted") {
		pool.Taints = []fleet.Taint{}
		for _, key := range rapid.SliceOfNDistinct(names, 0, 3, rapid.ID).Draw(t, "taints") {
			pool.Taints = append(pool.Taints, fleet.Taint{Key: key, Value: maybe(names).Draw(t, "value"), Effect: "NoExecute"})
		}
		pool.RemoveTaints = maybe(rapid.Just([]fleet.Taint{{Key: "old"}, {Key: "older", Effect: "NoSchedule"}})).Draw(t, "removeTaints")
	}
	return pool
})

var rollouts = rapid.Custom(func(t *rapid.T) fleet.Rollout {
	rollout := fleet.Rollout{
		Concurrency: amounts.Draw(t, "concurrency"), MaxFailures: amounts.Draw(t, "maxFailures"), RetryFor: durations.Draw(t, "retryFor"),
		Waves:   maybe(rapid.Just([]fleet.Wave{})).Draw(t, "waves"),
		Windows: windows.Draw(t, "windows"),
		Freezes: some(rapid.Just(fleet.Freeze{From: "2026-12-20", To: "2027-01-04", Timezone: "UTC"})).Draw(t, "freezes"),
	}
	for i := range rapid.IntRange(0, 3).Draw(t, "waveCount") {
		rollout.Waves = append(rollout.Waves, fleet.Wave{
			Name: fmt.Sprint(i), Count: amounts.Draw(t, "count"), Select: maybe(selectors).Draw(t, "select"), Soak: durations.Draw(t, "soak"),
			Approval: rapid.Bool().Draw(t, "approval"), Concurrency: amounts.Draw(t, "concurrency"), Windows: windows.Draw(t, "windows"),
		})
	}
	return rollout
})
