package plan

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

var chartVersions = []string{"1.0", "1.1", "1.2"}

// chartFacts offers the charts a and b, which share the CRD chart crd. Each installed one is "name version", or "name version health".
func chartFacts(installed ...string) Facts {
	facts := Facts{Traits: model.Traits{Updates: model.AnyUpdates, Settings: model.SettingsOnAnyWrite, Operations: true, CRDSetting: "global"}}
	for _, version := range chartVersions {
		crds := []model.CRDChart{{Name: "crd", Version: version, Release: "crd"}}
		facts.Catalog = append(facts.Catalog, model.Offer{Name: "crd", Version: version, Namespace: "ns"},
			model.Offer{Name: "a", Version: version, Namespace: "ns", CRDs: crds}, model.Offer{Name: "b", Version: version, Namespace: "ns", CRDs: crds})
	}
	for _, text := range installed {
		words := append(strings.Fields(text), string(model.Healthy))
		addon := model.Addon{Name: words[0], Version: words[1], Health: model.Health(words[2]), Namespace: "ns", Release: words[0]}
		if addon.Name == "a" || addon.Name == "b" {
			addon.CRDCharts = []string{"crd"}
		}
		facts.Addons = append(facts.Addons, addon)
	}
	return facts
}

// planCharts takes wishes such as "a 1.1 global back": a name, a version, then unmet settings or "back" to allow a downgrade.
func planCharts(facts Facts, wishes ...string) model.Plan {
	var wished model.Wishes
	for _, text := range wishes {
		words := strings.Fields(text)
		wish := fleet.Addon{Name: words[0], Version: words[1]}
		for _, word := range words[2:] {
			if word == "back" {
				wish.Downgrade = fleet.Allow
				continue
			}
			wish.Settings = map[string]json.RawMessage{word: []byte("1")}
			if at := slices.IndexFunc(facts.Addons, func(a model.Addon) bool { return a.Name == wish.Name }); at >= 0 {
				facts.Addons[at].UnmetSettings = []string{word}
			}
		}
		wished.Addons = append(wished.Addons, wish)
	}
	return For(wished, facts)
}

func outlineCharts(p model.Plan) string {
	var lines []string
	for _, c := range p.Addons {
		line := c.Wish.Name + " " + c.Wish.Version
		for _, write := range c.CRDs {
			line += fmt.Sprintf(" with %s %s>%s", write.Release, write.From, write.To)
		}
		if len(c.After) > 0 {
			line += " after " + strings.Join(c.After, ",")
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "; ")
}

func TestCRDChartsInThePlan(t *testing.T) {
	for name, test := range map[string]struct{ installed, wishes, want, says string }{
		"a first install":            {"", "a 1.1", "a 1.1 with crd >1.1", ""},
		"an upgrade":                 {"a 1.0,crd 1.0", "a 1.1", "a 1.1 with crd 1.0>1.1", ""},
		"in place already":           {"a 1.0,crd 1.1", "a 1.1", "a 1.1", ""},
		"both listed":                {"a 1.0,crd 1.0", "a latest,crd latest", "a 1.2 with crd 1.0>1.2", ""},
		"listed as present":          {"", "a 1.1,crd present", "a 1.1 with crd >1.1", ""},
		"listed with settings":       {"a 1.0,crd 1.0", "a 1.1,crd 1.1 job", "a 1.1 with crd 1.0>1.1", "update 1.0 → 1.1, set job"},
		"listed at a newer version":  {"a 1.0,crd 1.0", "a 1.1,crd 1.2", "a 1.1 with crd 1.0>1.2", "will be at 1.2"},
		"listed at an older one":     {"a 1.0,crd 1.0", "a 1.1,crd 1.0", "", "the file holds that at 1.0"},
		"listed as absent":           {"a 1.0", "a 1.1,crd absent", "", "lists as absent"},
		"listed and refused":         {"a 1.0,crd 1.1", "a 1.1,crd 9", "", "after crd, which is refused"},
		"shared":                     {"a 1.0,b 1.0,crd 1.0", "a 1.1,b 1.2", "a 1.1 with crd 1.0>1.2; b 1.2 after a", ""},
		"shared and listed":          {"a 1.0,b 1.0,crd 1.0", "a 1.2,b 1.2,crd 1.2", "a 1.2 with crd 1.0>1.2; b 1.2 after a", ""},
		"a setting":                  {"a 1.0,crd 1.0", "a 1.0 debug", "a 1.0", ""},
		"a shared setting":           {"a 1.0,crd 1.0", "a 1.0 global", "a 1.0 with crd 1.0>1.0", ""},
		"newer than its chart":       {"a 1.0,crd 1.2", "a 1.0 global", "a 1.0", "stays at 1.2"},
		"its chart goes back":        {"a 1.1,crd 1.1", "a 1.0 back", "a 1.0", "stays at 1.1"},
		"both go back":               {"a 1.1,crd 1.1", "a 1.0 back,crd 1.0 back", "a 1.0 with crd 1.1>1.0", "may delete the CRDs"},
		"failed, newer and present":  {"a 1.0,crd 1.1 failed", "a 1.0 debug,crd present back", "a 1.0 with crd 1.1>1.1", "will be at 1.1"},
		"removed from under a chart": {"a 1.0,crd 1.0", "crd absent", "", "a needs it"},
		"or from under one of two":   {"a 1.0,b 1.0,crd 1.0", "a absent,crd absent", "a absent", "b needs it"},
		"removed after its charts":   {"a 1.0,b 1.0,crd 1.0", "a absent,b absent,crd absent", "a absent; b absent; crd absent after a,b", ""},
	} {
		t.Run(name, func(t *testing.T) {
			p := planCharts(chartFacts(strings.FieldsFunc(test.installed, func(r rune) bool { return r == ',' })...), strings.Split(test.wishes, ",")...)
			assert.Equal(t, test.want, outlineCharts(p))
			assert.Contains(t, fmt.Sprint(p), test.says)
		})
	}
}

func TestWhereACRDChartIsInstalledCounts(t *testing.T) {
	renamed := chartFacts("a 1.0", "former 1.0")
	renamed.Addons[1].Release = "crd"
	assert.Equal(t, "a 1.1 with crd 1.0>1.1", outlineCharts(planCharts(renamed, "a 1.1")))

	elsewhere := chartFacts("a 1.0", "crd 1.0")
	elsewhere.Addons[1].Namespace = "other"
	assert.Contains(t, fmt.Sprint(planCharts(elsewhere, "a 1.1").Refusals), "another namespace")
	assert.Equal(t, "crd 1.1; a 1.1 after crd", outlineCharts(planCharts(elsewhere, "a 1.1", "crd 1.1")))

	apart := chartFacts("a 1.0", "b 1.0", "crd 1.0")
	apart.Addons[0].Namespace = "other"
	assert.Equal(t, "b 1.1 with crd 1.0>1.2; a 1.2 after b", outlineCharts(planCharts(apart, "a 1.2", "b 1.1")))
	assert.Equal(t, "b 1.1 with crd 1.0>1.1; a 1.1 after b", outlineCharts(planCharts(apart, "a 1.1", "b 1.1", "crd 1.1")))
}

func TestACRDChartThatGoesFirstGetsItsChartsSharedSetting(t *testing.T) {
	large := `"` + strings.Repeat("x", largestFoldedSettings) + `"`
	for name, tc := range map[string]struct{ namespace, own, want string }{
		"in another namespace":    {"other", `{}`, `{"global":{"cattle":{"registry":"r","zone":"a"}}}`},
		"with a value of its own": {"other", `{"global":{"cattle":{"zone":"b"}}}`, `{"global":{"cattle":{"registry":"r","zone":"b"}}}`},
		"with large settings":     {"ns", `{"job":` + large + `}`, `{"job":` + large + `,"global":{"cattle":{"registry":"r","zone":"a"}}}`},
	} {
		facts := chartFacts("a 1.0", "crd 1.0")
		facts.Addons[0].UnmetSettings, facts.Addons[1].Namespace = []string{"global"}, tc.namespace
		chart, crds := wishFor("a", "1.1"), wishFor("crd", "1.1")
		chart.Settings = model.Settings{"global": []byte(`{"cattle":{"registry":"r","zone":"a"}}`)}
		require.NoError(t, json.Unmarshal([]byte(tc.own), &crds.Settings))
		p := For(model.Wishes{Addons: []fleet.Addon{chart, crds}}, facts)
		require.Equal(t, "crd 1.1; a 1.1 after crd", outlineCharts(p), name)
		sent, err := json.Marshal(p.Addons[0].Wish.Settings)
		require.NoError(t, err)
		assert.JSONEq(t, tc.want, string(sent), name)
	}
}

func TestAWaitThatEndsInAWriteTouchesNoCRDChart(t *testing.T) {
	change := planCharts(chartFacts("a 1.1 progressing", "crd 1.0"), "a 1.1").Addons[0]
	assert.Equal(t, model.Await, change.Route)
	assert.Equal(t, []model.CRDWrite{}, change.CRDs)
}

func TestAConfirmedPlanBindsCRDWrites(t *testing.T) {
	shown, later := planCharts(chartFacts("a 1.0", "crd 1.1"), "a 1.1"), planCharts(chartFacts("a 1.0", "crd 1.0"), "a 1.1")
	var consent model.Consent
	stored, err := json.Marshal(ConsentTo(shown, nil))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(stored, &consent))
	assert.Contains(t, fmt.Sprint(Within(later, consent).Refusals), "CRD chart crd: update 1.0 → 1.1 was not in the confirmed plan")
	assert.Equal(t, later, Within(later, ConsentTo(later, nil)))
	assert.Equal(t, later, Within(later, model.Consent{Versions: map[string]string{"a": "1.1"}}), "the first release confirmed no CRD writes")
}

func TestACRDChartIsWrittenOnceFirstAndNeverDownUnasked(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var installed, wishes []string
		for _, name := range []string{"a", "b", "crd"} {
			if version := rapid.SampledFrom(append([]string{""}, chartVersions...)).Draw(t, "installed"); version != "" {
				installed = append(installed, name+" "+version+rapid.SampledFrom([]string{"", "", " failed"}).Draw(t, "health"))
			}
			if version := rapid.SampledFrom(append([]string{"", fleet.Latest, fleet.Present}, chartVersions...)).Draw(t, "wished"); version != "" {
				wishes = append(wishes, name+" "+version+rapid.SampledFrom([]string{"", "", " back", " job", " global"}).Draw(t, "option"))
			}
		}
		facts := chartFacts(installed...)
		p := planCharts(facts, wishes...)
		before := model.FindAddon(facts.Addons, "crd").Version
		crd, writer := before, ""
		for _, c := range p.Addons {
			if c.Wish.Name == "crd" || len(c.CRDs) > 0 {
				require.Empty(t, writer, "written twice: %s", outlineCharts(p))
				require.True(t, len(c.CRDs) > 0 || len(p.Addons) == 1, "an abort can come between them: %s", outlineCharts(p))
				crd, writer = c.Wish.Version, c.Wish.Name
				for _, write := range c.CRDs {
					crd = write.To
				}
			}
			require.GreaterOrEqual(t, crd, c.Wish.Version, "a chart precedes its CRDs: %s", outlineCharts(p))
			require.True(t, writer == "" || writer == c.Wish.Name || slices.Contains(c.After, writer), "not ordered: %s", outlineCharts(p))
		}
		require.True(t, crd >= before || slices.Contains(wishes, "crd "+crd+" back"), "taken back unasked: %s", outlineCharts(p))
	})
}

func TestWhereAnAddonComesFromCounts(t *testing.T) {
	with := func(edit func(*Facts)) Facts {
		facts := chartFacts("a 1.0", "crd 1.0")
		facts.Traits.Options = []string{"repo"}
		edit(&facts)
		return facts
	}
	unknown := with(func(f *Facts) { f.Addons[0].UnknownOrigin = true })
	assert.Contains(t, fmt.Sprint(planCharts(unknown, "a latest").Refusals), "no record of the repository")
	assert.Empty(t, planCharts(unknown, "a 1.0").Refusals)
	assert.Empty(t, planCharts(unknown, "a absent").Refusals)
	assert.Len(t, For(model.Wishes{Addons: []fleet.Addon{{Name: "a", Version: "1.1", Repo: "r"}}}, unknown).Addons, 1)

	managed := with(func(f *Facts) { f.Addons[0].Manager = "Keeper" })
	assert.Equal(t, []string{"Keeper manages it, and will undo this change"}, planCharts(managed, "a 1.1").Addons[0].Warnings)

	stuck := with(func(f *Facts) { f.Addons[0].Health, f.Addons[0].Unfit = model.Progressing, "its Helm has died" })
	assert.Equal(t, []model.Remark{{Subject: "a", Text: "its Helm has died"}}, planCharts(stuck, "a 1.0").Refusals)

	renamed := with(func(f *Facts) { f.Traits.Addons = map[string]model.AddonTraits{"b": {Formerly: []string{"old"}}} })
	assert.Contains(t, fmt.Sprint(planCharts(renamed, "old present").Refusals), "list it as b")
}

func TestASteppingChartAndItsCRDsStayLevel(t *testing.T) {
	stepping := func(installed ...string) Facts {
		facts, row := chartFacts(installed...), model.AddonTraits{Steps: model.StepRules{EveryMinor: true, Attended: true}}
		facts.Traits.Addons = map[string]model.AddonTraits{"a": row, "crd": row}
		return facts
	}
	assert.Equal(t, "a 1.1 with crd 1.0>1.1", outlineCharts(planCharts(stepping("a 1.0", "crd 1.0"), "a latest", "crd latest")))
	assert.Equal(t, "a 1.1", outlineCharts(planCharts(stepping("a 1.0", "crd 1.1"), "a latest", "crd latest")))

	held := stepping("a 1.1", "crd 1.1")
	held.Aimed = map[string]string{"a": "1.1"}
	assert.Empty(t, outlineCharts(planCharts(held, "a latest", "crd latest")))

	far := planCharts(stepping("a 1.0", "crd 1.0"), "a 1.2", "crd 1.2")
	assert.Equal(t, []model.CRDWrite{{Chart: "crd", Release: "crd", From: "1.0", To: "1.2", Level: true}}, far.Addons[0].CRDs)
	assert.Len(t, far.Addons, 1)
	assert.True(t, planCharts(stepping("a 1.0", "crd 1.0"), "a 1.2", "crd 1.2 job").Addons[0].CRDs[0].Level)
	apart := stepping("a 1.0", "crd 1.0")
	apart.Addons[1].Namespace = "other"
	assert.Contains(t, fmt.Sprint(planCharts(apart, "a 1.2", "crd 1.2").Refusals), "has to move with it")
}
