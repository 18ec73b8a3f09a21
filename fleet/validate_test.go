package fleet_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
)

// badFile has one problem, on its fifth line.
type badFile struct{ text, want string }

// badShapes are wrong in ways that the JSON Schema sees too.
var badShapes = []badFile{
	{withTop("rolout: {}"), `unknown key "rolout"; did you mean "rollout"?`},
	{withTarget("select: {names: [a]}, addons: {a: latest}"), `"provider" is required`},
	{withAddons("aws", "a: latest"), `provider cannot be "aws"; use civo, ibm or rancher`},
	{withTarget("provider: ibm, addons: {a: latest}"), `needs a "select"`},
	{withTarget("provider: ibm, select: {names: [a]}"), "asks for nothing"},
	{withSelect("{exclude: [a]}"), `needs a "select"`},
	{withSelect("{names: [], regions: [eu-de]}"), `"names" is empty`},
	{withSelect(`{names: [""]}`), `an entry of "names" is empty`},
	{withSelect("{tags: [team: web]}"), "must be a single value"},
	{withSelect(`{names: [a]}, account: "*"`), "write a target for each account"},
	{withTarget("provider: ibm, select: {names: [a]}, addons: [a]"), `"addons" must be keys with values, not a list`},
	{withAddons("ibm", "a: lastest"), `did you mean "latest"?`},
	{withAddons("ibm", "a: true"), "use latest, present or absent"},
	{withAddons("ibm", `a: ">=one"`), "is not a range"},
	{withAddons("ibm", "a: {reinstall: true}"), "use allow or never"},
	{withAddons("ibm", "a: {timeout: 45}"), "must be a duration"},
	{withAddons("ibm", "a: {timeout: -1m}"), "cannot be negative"},
	{withAddons("ibm", "a: {namespace: x}"), `ibm cannot honour "namespace"`},
	{withAddons("civo", "a: {settings: {a: b}}"), `civo cannot honour "settings"`},
	{withAddons("civo", "a: {downgrade: allow}"), `civo cannot honour "downgrade"`},
	{withAddons("rancher", "a: {reinstall: allow}"), `rancher cannot honour "reinstall"`},
	{withAddons("rancher", "a: {plan: 5GB}"), `rancher cannot honour "plan"`},
	{withPool("labels: "), "write labels: {} to remove them all, or leave the key out"},
	{withPool("taints: "), "write taints: [] to remove them all"},
	{withPool("labels: {a: b c}"), `the value "b c"`},
	{withPool("labels: {-a: null}"), "a key must be"},
	{withPool("taints: [a=b]"), "needs an effect"},
	{withPool("taints: [{key: a}]"), "write a taint as text"},
	{withRollout("concurrency: 0"), "must be at least 1"},
	{withRollout("concurrency: 0%"), "from 1% to 100%"},
	{withRollout("concurrency: 1001"), "the limit is 1000"},
	{withRollout("concurrency: 2.5%"), "whole number or percentage"},
	{withRollout("maxFailures: 101%"), "from 0% to 100%"},
	{withRollout("maxFailures: -1"), "must be at least 0"},
	{withRollout("retryFor: 1d"), "such as 45m, 1h30m or 48h"},
	{withWaves("{count: 1}"), `"name" is required`},
	{withWaves("{name: a b}"), "must start with a letter or digit"},
	{withWaves("{name: " + strings.Repeat("a", 129) + "}"), "128 at most"},
	{withWaves("{name: a, count: 0}"), "must be at least 1"},
	{withWaves("{name: a, select: {}}"), `"select" is empty`},
	{withWaves("{name: a, approval: }"), "must be true or false"},
	{withWaves("{name: a, windows: []}"), `"windows" is empty`},
	{withWaves(manyWaves(51)), "there are 51 waves; the limit is 50"},
	{withWindow("days: [], from: 1:00, to: 2:00"), "never opens"},
	{withWindow("days: [mon-fri], from: 1:00, to: 2:00"), `a day cannot be "mon-fri"`},
	{withWindow("from: 10pm, to: 2:00"), "24-hour clock"},
	{withWindow("from: 24:00, to: 2:00"), "24-hour clock"},
	{withWindow("from: 1:00"), `"to" is required`},
	{withWindow("from: 1:00, to: 2:00, timezone: Local"), "differs from one machine to the next"},
	{withRollout("freezes: [{from: 01/02/2027, to: 2027-03-01}]"), "such as 2026-12-20"},
	{withTop("schedule: {timezone: UTC}"), `"cron" is required`},
	{withCron("0 0 22 * * sat"), "it needs 5 fields"},
	{withCron("@every 1h"), "unknown shortcut"},
	{withCron("CRON_TZ=UTC 0 22 * * sat"), `under "timezone"`},
}

var badMeanings = []badFile{
	{withPool(`taints: [], keepTaints: ["spot:NoSchedule"]`), "matches no key"},
	{withPool(`labels: {}, keepLabels: [“team/*”]`), "curly quotes"},
	{withSelect(`{names: ["shop\u00a0"]}`), "invisible character"},
	{withSelect(`{names: [a], exclude: "b, c"}`), "must be a list"},
	{withAddons("ibm", "a: latest, A: absent"), `add-on "a" is repeated`},
	{withAddons("ibm", `"vpc-*": latest`), "not an add-on's name"},
	{withAddons("ibm", `"*": absent`), "can only be latest"},
	{withAddons("ibm", `a: ">=6 <5"`), "no version is in"},
	{withAddons("ibm", `"*": "5.x"`), "can only be latest"},
	{withAddons("ibm", `"*": {version: latest, settings: {a: b}}`), `"settings" cannot apply to "*"`},
	{withAddons("ibm", "a: {version: absent, reinstall: allow}"), "means nothing for an add-on that is absent"},
	{withAddons("ibm", "a: {timeout: 0s}"), "longer than zero"},
	{withAddons("ibm", "a: {settings: {a: [b]}}"), "ibm keeps settings as text"},
	{withAddons("rancher", "a: {settings: {a: {b: no}}}"), "write false, or put it in quotes"},
	{withAddons("rancher", "a: {namespace: My_Apps}"), "not a Kubernetes name"},
	{withAddons("civo", `a: {plan: "5GB,redis"}`), "cannot hold a comma"},
	{withAddons("ibm", "a: {after: [b]}"), `"after" names "b", which no target lists`},
	{withAddons("ibm", "a: {after: [a]}"), `a cycle: "a" after "a"`},
	{withAddons("ibm", "a: {after: [b]}, b: {after: [c]}, c: {after: [b]}"), `a cycle: "b" after "c" after "b"`},
	{strings.Replace(withAddons("ibm", "z: {after: [base]}"), "base: present", "base: {after: [z]}", 1), `a cycle: "base" after "z" after "base"`},
	{withPool("labels: {a: }"), `write "" for an empty one, or null to remove`},
	{withPool("taints: [a=1:NoSchedule, a=2:NoSchedule]"), `taint "a:NoSchedule" is repeated`},
	{withPool("taints: [a:NoSchedule, a-]"), "both set and removed"},
	{withWaves("{name: a, count: 1}, {name: a}"), `the wave name "a" is repeated`},
	{withWaves("{name: rest}, {name: a}"), "reserved for a last wave"},
	{withWaves("{name: rest, count: 1}"), "reserved for a last wave"},
	{withWindow(`from: 5:00, to: "05:00"`), "never opens"},
	{withWindow("from: 1:00, to: 2:00, timezone: Europe/Berlim"), "unknown time zone"},
	{withWindow("from: 1:00, to: 2:00, timezone: localtime"), "unknown time zone"},
	{withRollout("freezes: [{from: 2027-01-04, to: 2026-12-20}]"), "before it starts"},
	{withRollout(`freezes: [{from: "2027-02-30", to: 2027-03-01}]`), "a date that exists"},
	{withCron("60 * * * *"), `the minute: "60" is not from 0 to 59`},
	{withCron("*/0 * * * *"), "the step"},
	{withCron("0 22 ? * sat"), "the day of the month"},
	{withCron("0 22 * * sat-sun"), "runs backwards"},
	{withCron("0 22 * * 1-7"), "leaves Sunday out"},
	{withCron("0 22 1-7 * sat"), "cron fires when either matches"},
	{withCron("0 0 31 feb,apr *"), "never fires"},
}

var goodFiles = []string{
	withAddons("civo", `a: "1.0", b: absent`), // the planner has the reason to refuse these
	withAddons("ibm", `a: "~1.23", b: 5.x, c: ">=5.1 <6", d: {version: "1.2.* || ^2"}`),
	withAddons("ibm", `"*": {version: latest, reinstall: allow, timeout: 1h, after: [base]}`),
	withAddons("rancher", "a: {version: absent, namespace: apps, release: a-1}, b: v1.2.3-rc.1"),
	withPool("taints: [a=1:NoSchedule, a=1:NoExecute, a:PreferNoSchedule-]"),
	withRollout("concurrency: 1000, maxFailures: 0%"),
	withWaves("{name: a, count: 100%, soak: 0, select: {exclude: [b]}}, {name: rest, approval: true}"),
	withWaves(manyWaves(50)),
	withWindow(`from: "00:00", to: "24:00", timezone: America/Port-au-Prince`),
	withRollout("freezes: [{from: 2028-02-29, to: 2028-02-29, timezone: Etc/GMT+5}]"),
	withCron("@Weekly"),
	withCron("*/15 0-6/2,22 * jan-March 6-7"),
	withCron("0 0 29 2 *"),
}

func manyWaves(count int) string {
	var waves []string
	for i := range count {
		waves = append(waves, fmt.Sprintf("{name: w%d, count: 1}", i))
	}
	return strings.Join(waves, ", ")
}

func TestEachFaultIsReportedOnceWithItsLine(t *testing.T) {
	for _, c := range append(badShapes, badMeanings...) {
		t.Run(c.want, func(t *testing.T) {
			_, err := read(c.text)
			require.ErrorContains(t, err, c.want)
			assert.Regexp(t, `^f\.yaml:5: [^\n]*$`, err.Error())
		})
	}
}

func TestGoodFiles(t *testing.T) {
	for _, text := range goodFiles {
		assert.NoError(t, mustRead(t, text).Validate())
	}
}

func TestValidateAFleetFromElsewhere(t *testing.T) {
	f := fleet.Fleet{Version: 1, Name: "upgrade-istio", Targets: []fleet.Target{{
		Account: fleet.Every,
		Select:  fleet.Selector{Names: []string{"shop"}},
		Addons:  []fleet.Addon{{Name: "istio", Version: fleet.Latest, Reinstall: fleet.Allow, Plan: "5GB"}},
	}}}
	require.NoError(t, f.Validate())

	f.Targets[0].Addons[0].Settings = map[string]json.RawMessage{"a": []byte("{")}
	f.Targets[0].Pools = []fleet.Pool{{Name: "p", Labels: map[string]string{"a": "b"}, RemoveLabels: []string{"a"}, Taints: []fleet.Taint{{Key: "a"}}}}
	f.Rollout.Windows = []fleet.Window{{From: "5:00", To: "06:00"}}
	assert.EqualError(t, f.Validate(), `targets.0.addons.istio.settings.a: setting "a" is not valid JSON
targets.0.pools.p.labels.a: label "a" is both set and removed
targets.0.pools.p.taints: taint "a": it needs an effect, as in key=value:NoSchedule; to remove a taint, write key-
rollout.windows.0.from: "from" must be a time on the 24-hour clock, such as "22:00", not "5:00"`)
}

func TestParseTaint(t *testing.T) {
	for text, want := range map[string]struct {
		taint  fleet.Taint
		remove bool
	}{
		"a=b:NoSchedule":          {taint: fleet.Taint{Key: "a", Value: "b", Effect: "NoSchedule"}},
		"example.com/a:noexecute": {taint: fleet.Taint{Key: "example.com/a", Effect: "NoExecute"}},
		"old-key-":                {fleet.Taint{Key: "old-key"}, true},
		"a:PreferNoSchedule-":     {fleet.Taint{Key: "a", Effect: "PreferNoSchedule"}, true},
		"a=b:NoSchedule-":         {fleet.Taint{Key: "a", Effect: "NoSchedule"}, true},
	} {
		taint, remove, err := fleet.ParseTaint(text)
		require.NoError(t, err)
		assert.Equal(t, want.taint, taint, text)
		assert.Equal(t, want.remove, remove, text)
	}
	for _, text := range []string{"", "-", "a", "a=b", "a=b-", "a:-", "a--", ":NoSchedule", "a=b=c:NoSchedule", "a:b:NoSchedule", "a:NoSchedul"} {
		_, _, err := fleet.ParseTaint(text)
		assert.Error(t, err, text)
	}
}
