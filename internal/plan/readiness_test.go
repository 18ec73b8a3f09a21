package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestReadiness(t *testing.T) {
	spanning := func(name, version, span string) model.Offer {
		return model.Offer{Name: name, Version: version, Ranges: map[string]string{"kubernetes": span}}
	}
	on := func(traits model.Traits, addon model.Addon) Facts {
		facts := factsOf(traits, addon)
		facts.Catalog = model.Catalog{
			spanning("mesh", "1.8", "<1.40"), spanning("mesh", "1.9", "<1.32"), spanning("mesh", "1.10", "<1.32"),
			spanning("mesh", "1.11", "<1.33"), spanning("mesh", "1.12", "<1.34"), spanning("mesh", "1.13", ">=1.32"),
			spanning("extras", "1.0", "<1.32"), spanning("extras", "2.0", "<1.33"),
			{Name: "shift", Version: "1.0", Ranges: map[string]string{"openshift": ">=1.0"}},
		}
		return facts
	}
	stating := func(span string) func(*model.Addon) {
		return func(a *model.Addon) { a.Support.Ranges = []string{span} }
	}
	unstated := on(stepwise, at("extras", "1.0", "2.0"))
	unstated.Catalog = model.Catalog{spanning("extras", "1.0", "<1.32"), spanning("extras", "2.0", "<1.33"), {Name: "mesh", Version: "1.9"}, spanning("mesh", "1.10", "<1.32")}
	updating := on(helm, at("mesh", "1.10"))
	updating.Cluster.Unfit = "its state is critical"

	for name, tc := range map[string]struct {
		facts   Facts
		to      string
		verdict Readiness
		reason  string
		wishes  []fleet.Addon
	}{
		"in range":                  {facts: on(helm, at("mesh", "1.11")), verdict: Ready},
		"the catalog has widened":   {facts: on(helm, with(at("mesh", "1.11"), stating("<1.32"))), verdict: Ready},
		"gone from the catalog":     {facts: on(helm, with(at("mesh", "1.7"), stating("<1.33"))), verdict: Ready},
		"no range":                  {facts: on(helm, at("mesh", "1.7")), verdict: Unknown, reason: "1.8 is known to support 1.32"},
		"an unreadable range":       {facts: on(helm, with(at("mesh", "1.7"), stating("recent"))), verdict: Unknown},
		"another platform's range":  {facts: on(helm, at("shift", "1.0")), verdict: Unknown},
		"the lowest, but not lower": {facts: on(helm, at("mesh", "1.9")), verdict: UpgradeFirst, wishes: []fleet.Addon{mesh("1.11")}},
		"whatever its state":        {facts: updating, verdict: UpgradeFirst, wishes: []fleet.Addon{mesh("1.11")}},
		"two versions ahead":        {facts: on(helm, at("mesh", "1.9")), to: "1.33", verdict: UpgradeFirst, wishes: []fleet.Addon{mesh("1.12")}},
		"none supports both":        {facts: on(helm, at("mesh", "1.9")), to: "1.34", verdict: Blocked, reason: "both 1.31 and 1.34"},
		"in place before a reinstall": {
			facts: on(stepwise, at("mesh", "1.10", "1.12")), verdict: UpgradeFirst, wishes: []fleet.Addon{mesh("1.12")}},
		"only a reinstall": {
			facts: on(stepwise, at("mesh", "1.10")), verdict: UpgradeFirst, wishes: []fleet.Addon{{Name: "mesh", Version: "1.11", Reinstall: fleet.Allow}}},
		"with what it needs": {
			facts: on(stepwise, at("extras", "1.0", "2.0")), verdict: UpgradeFirst, wishes: []fleet.Addon{{Name: "extras", Version: "2.0"}, mesh("1.12")}},
		"what it needs is banned at its newest": {
			facts: under(on(stepwise, at("extras", "1.0", "2.0")), "mesh", "1.12"), verdict: UpgradeFirst, wishes: []fleet.Addon{{Name: "extras", Version: "2.0"}, mesh("1.11")}},
		"what it needs states no range": {facts: unstated, verdict: UpgradeFirst, wishes: []fleet.Addon{{Name: "extras", Version: "2.0"}, mesh("1.9")}},
		"past a ban":                    {facts: under(on(helm, at("mesh", "1.10")), "mesh", "1.11"), verdict: UpgradeFirst, wishes: []fleet.Addon{mesh("1.12")}},
		"not through a ban":             {facts: under(on(stepwise, at("mesh", "1.10", "1.11")), "mesh", "1.11"), verdict: Blocked, reason: whoWhenWhy},
		"no route":                      {facts: on(installOnly, at("mesh", "1.10")), verdict: Blocked, reason: "1.11 supports 1.32, but 1.10 is installed: cannot be changed"},
		"someone else's":                {facts: on(helm, with(at("mesh", "1.10"), func(a *model.Addon) { a.Manager = "Argo" })), verdict: Blocked, reason: "Argo chooses"},
	} {
		t.Run(name, func(t *testing.T) {
			if tc.to == "" {
				tc.to = NextMinor(tc.facts.Cluster)
			}
			got := ReadinessFor(tc.facts, tc.to, func(model.Addon) bool { return true })
			assert.Equal(t, tc.verdict, got.Verdict)
			assert.Equal(t, tc.wishes, got.Wishes())
			require.Len(t, got.Addons, 1)
			assert.Contains(t, got.Addons[0].Reason, tc.reason)
		})
	}
}

func TestAClusterOfNoKnownVersionIsNeverReady(t *testing.T) {
	for _, to := range []string{"", "1.32"} {
		assert.Equal(t, Unknown, ReadinessFor(Facts{Cluster: model.Cluster{Version: "talos-v1.5.0"}}, to, nil).Verdict)
	}
}

func TestEndOfService(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	for stated, want := range map[string]string{
		"":                         "",
		"2026-09-01":               "",
		"2026-04-30T00:00:00+0000": "1.31 reaches its end of service on 2026-04-30",
		"2026-01-31":               "1.31 reached its end of service on 2026-01-31",
		"in spring":                "end of service for 1.31: in spring",
	} {
		assert.Equal(t, want, EndOfService(model.Cluster{Version: "1.31.4", EndOfService: stated}, now))
	}
}
