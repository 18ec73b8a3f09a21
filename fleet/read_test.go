package fleet_test

import (
	"encoding/json"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
)

func read(text string) (fleet.Fleet, error) { return fleet.Read("f.yaml", strings.NewReader(text)) }

func mustRead(t *testing.T, text string) fleet.Fleet {
	t.Helper()
	f, err := read(text)
	require.NoError(t, err)
	return f
}

func fullFile(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/full.yaml")
	require.NoError(t, err)
	return string(data)
}

// These make a file that is right but for its fifth line.

const head = "version: 1\nname: f\ntargets:\n"

func withTarget(fields string) string {
	return head + "  - {provider: ibm, select: {names: [a]}, addons: {base: present}}\n  - {" + fields + "}\n"
}

func withSelect(selector string) string {
	return withTarget("provider: ibm, addons: {a: latest}, select: " + selector)
}

func withAddons(provider, addons string) string {
	return withTarget("provider: " + provider + ", select: {names: [a]}, addons: {" + addons + "}")
}

func withPool(fields string) string {
	return withTarget("provider: ibm, select: {names: [a]}, pools: {p: {" + fields + "}}")
}

func withTop(line string) string {
	return head + "  - {provider: ibm, select: {names: [a]}, addons: {a: latest}}\n" + line + "\n"
}

func withRollout(fields string) string { return withTop("rollout: {" + fields + "}") }
func withWaves(waves string) string    { return withRollout("waves: [" + waves + "]") }
func withWindow(fields string) string  { return withRollout("windows: [{" + fields + "}]") }
func withCron(line string) string      { return withTop(`schedule: {cron: "` + line + `"}`) }

func TestReadTheFullExample(t *testing.T) {
	const berlin = "Europe/Berlin"
	assert.Equal(t, fleet.Fleet{
		Version: 1, Name: "platform",
		Targets: []fleet.Target{{
			Provider: "ibm",
			Select:   fleet.Selector{Names: []string{"shop-*"}, Regions: []string{"eu-de"}, Tags: []string{"team:web"}, Exclude: []string{"shop-old"}},
			Addons: []fleet.Addon{
				{Name: "vpc-block-csi-driver", Version: "5.2"},
				{Name: "istio", Version: fleet.Latest},
				{Name: "static-route", Version: fleet.Present},
				{Name: "debug-tool", Version: fleet.Absent},
				{Name: "istio-extras", Version: "1.23", After: []string{"istio"}, IfInstalled: true},
				{Name: "vpc-file-csi-driver", Version: "2.0", Reinstall: fleet.Allow, Timeout: fleet.Duration(45 * time.Minute)},
				{Name: "openshift-data-foundation", Version: "4.16.0", Settings: map[string]json.RawMessage{"osdSize": []byte(`"512Gi"`)}},
			},
			Pools: []fleet.Pool{{
				Name: "edge", Labels: map[string]string{"tier": "edge"}, Keep: []string{"team.example.com/*"},
				Taints: []fleet.Taint{{Key: "dedicated", Value: "edge", Effect: "NoSchedule"}},
			}},
		}, {
			Provider: "civo",
			Select:   fleet.Selector{Names: []string{"shop"}},
			Addons:   []fleet.Addon{{Name: "cert-manager", Version: fleet.Present}, {Name: "mariadb", Version: fleet.Present, Plan: "5GB"}},
		}, {
			Provider: "rancher",
			Select:   fleet.Selector{Tags: []string{"team:web"}},
			Addons: []fleet.Addon{{
				Name: "rancher-logging", Version: "105.1.0+up4.10.0", Repo: "rancher-charts",
				Settings: map[string]json.RawMessage{"debug": []byte("true")},
			}},
		}},
		Rollout: fleet.Rollout{
			Concurrency: fleet.Amount{Value: 20},
			Waves: []fleet.Wave{
				{Name: "canary", Count: fleet.Amount{Value: 1}, Select: fleet.Selector{Tags: []string{"env:dev"}}, Soak: fleet.Duration(10 * time.Minute)},
				{Name: "staging", Select: fleet.Selector{Tags: []string{"env:staging"}}},
				{Name: "prod", Approval: true, Concurrency: fleet.Amount{Value: 10, Percent: true}},
			},
			Windows: []fleet.Window{{Days: []string{"sat", "sun"}, From: "22:00", To: "05:00", Timezone: berlin}},
			Freezes: []fleet.Freeze{{From: "2026-12-20", To: "2027-01-04", Timezone: berlin}},
		},
		Schedule: fleet.Schedule{Cron: "0 22 * * sat", Timezone: berlin},
	}, mustRead(t, fullFile(t)))
}

var sameFiles = map[string]struct{ typed, clean string }{
	"an unquoted version": {withAddons("ibm", "a: 1.10"), withAddons("ibm", `a: "1.10"`)},
	"no version":          {withAddons("ibm", `a: , b: null, c: "", d: {}`), withAddons("ibm", "a: present, b: present, c: present, d: present")},
	"letter case":         {withAddons("IBM", "a: {version: Latest, reinstall: ALLOW, timeout: 45M}"), withAddons("ibm", "a: {version: latest, reinstall: allow, timeout: 45m}")},
	"the default account": {withSelect("{names: [a]}, account: Default"), withSelect("{names: [a]}")},
	"a lone name":         {withSelect("{names: a}"), withSelect("{names: [a]}")},
	"label values":        {withPool("labels: {a: true, b: 1.10, c: 010}"), withPool(`labels: {a: "true", b: "1.10", c: "010"}`)},
	"a taint's effect":    {withPool("taints: [a=:noschedule]"), withPool(`taints: ["a:NoSchedule"]`)},
	"days and times":      {withWindow("days: [Sat, Sunday], from: 5:00, to: 22:00:00, timezone: utc"), withWindow(`days: [sat, sun], from: "05:00", to: "22:00", timezone: UTC`)},
	"a cron line":         {withCron(" 0  22 * * SAT"), withCron("0 22 * * sat")},
	"merge keys":          {withAddons("ibm", "a: &slow {timeout: 1h}, b: {<<: *slow, version: latest}"), withAddons("ibm", "a: {timeout: 1h}, b: {timeout: 60m, version: latest}")},
	"JSON": {
		`{"$schema": "schema.json", "version": 1, "name": "f", "targets": [{"provider": "ibm", "select": {"names": ["a"]}, "addons": {"a": "latest"}}]}`,
		withTop("rollout:"),
	},
}

func TestFilesAsPeopleTypeThem(t *testing.T) {
	for name, c := range sameFiles {
		t.Run(name, func(t *testing.T) { assert.Equal(t, mustRead(t, c.clean), mustRead(t, c.typed)) })
	}
	full := fullFile(t)
	assert.Equal(t, mustRead(t, full), mustRead(t, "\ufeff"+strings.ReplaceAll(full, "\n", "\r\n")))
}

func TestOmittedEmptyAndRemovedStayApart(t *testing.T) {
	for fields, want := range map[string]fleet.Pool{
		"":                       {Name: "p"},
		"labels: {}, taints: []": {Name: "p", Labels: map[string]string{}, Taints: []fleet.Taint{}},
		`labels: {old: null, blank: ""}, taints: [old-]`: {
			Name: "p", Labels: map[string]string{"blank": ""}, RemoveLabels: []string{"old"},
			Taints: []fleet.Taint{}, RemoveTaints: []fleet.Taint{{Key: "old"}},
		},
	} {
		assert.Equal(t, want, mustRead(t, withPool(fields)).Targets[1].Pools[0], fields)
	}
	assert.Nil(t, mustRead(t, withRollout("waves: null")).Rollout.Waves)
	assert.Equal(t, []fleet.Wave{}, mustRead(t, withWaves("")).Rollout.Waves)
}

func TestSettingsKeepTheirTypesAndDigits(t *testing.T) {
	f := mustRead(t, withAddons("rancher", `a: {settings: {n: 1.10, s: "3", gone: null, deep: {z: [1, True], a: 2026-01-01}}}`))
	assert.Equal(t, map[string]json.RawMessage{
		"n": []byte("1.10"), "s": []byte(`"3"`), "gone": []byte("null"), "deep": []byte(`{"a":"2026-01-01","z":[1,true]}`),
	}, f.Targets[1].Addons[0].Settings)
}

func TestAllProblemsComeAtOnce(t *testing.T) {
	_, err := read(`version: 1
name: my fleet
targets:
  - provider: ibm
    select:
      names: [a]
    addons:
      istio:
        verzion: latest
        plan: 5GB
      istio: latest
    pools:
      edge:
        labels:
          tier: edge
          bad key: x
rollout:
  waves:
    - name: one
    - soak: 5
      name: One
`)
	require.Error(t, err)
	want := []string{
		`f.yaml:2: the name "my fleet"`, `f.yaml:9: unknown key "verzion"; did you mean "version"?`, `f.yaml:10: ibm cannot honour "plan"`,
		`f.yaml:11: "istio" is repeated`, `f.yaml:16: label "bad key"`, `f.yaml:20: "soak" must be a duration`, `f.yaml:21: the wave name "one" is repeated`,
	}
	got := strings.Split(err.Error(), "\n")
	require.Len(t, got, len(want), err)
	for i := range want {
		assert.Contains(t, got[i], want[i])
	}
}

func TestFilesOfAnotherKind(t *testing.T) {
	for text, want := range map[string]string{
		"version: 2\nname: f\nnewKey: x\n": "f.yaml:1: this release of Refit reads fleet files of version 1, not 2",
		"- a\n":                            "f.yaml:1: the file must be keys with values, not a list",
		"{}":                               "f.yaml:1: \"version\" is required\nf.yaml:1: \"name\" is required\nf.yaml:1: \"targets\" is required",
		"version: 1\nname: f\ntargets: []": `f.yaml:3: "targets" must list at least one target`,
	} {
		_, err := read(text)
		assert.EqualError(t, err, want)
	}
}

func FuzzWhatReadAcceptsCanBeWritten(f *testing.F) {
	for _, c := range sameFiles {
		f.Add(c.typed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if parsed, err := read(text); err == nil {
			_, err := fleet.Marshal(parsed)
			assert.NoError(t, err)
		}
	})
}

func TestAnUnquotedRangeIsReadOrRefused(t *testing.T) {
	const start = head + "  - provider: ibm\n    select: {names: [a]}\n    addons:\n      a: "
	for _, span := range []string{"~1.23", "^1.2", "5.x", "<6", "5.1 - 5.3"} {
		assert.Equal(t, span, mustRead(t, start+span+"\n").Targets[0].Addons[0].Version)
	}
	for _, span := range []string{">5", ">0.9", "> 5", ">=5.1 <6", "!=5.1", "{version: >=5.1}"} {
		_, err := read(start + span + "\n")
		assert.ErrorContains(t, err, "in quotes", span)
	}
}
