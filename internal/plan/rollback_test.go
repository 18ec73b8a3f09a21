package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func touchedIn(wave, name string, failed bool) Touched {
	return Touched{Cluster: model.Cluster{Provider: "ibm", ID: wave + "-" + name, Name: name}, Wave: wave, Failed: failed}
}

func TestNarrowRollback(t *testing.T) {
	touched := []Touched{touchedIn("canary", "a", true), touchedIn("prod", "b1", false), touchedIn("prod", "b2", false), touchedIn("canary", "b2", false)}
	for _, c := range []struct {
		asked   model.Rollback
		want    []string
		refusal string
	}{
		{want: []string{"canary-a", "prod-b1", "prod-b2", "canary-b2"}},
		{asked: model.Rollback{Wave: "PROD"}, want: []string{"prod-b1", "prod-b2"}},
		{asked: model.Rollback{Clusters: []string{"a", "prod-b2"}}, want: []string{"canary-a", "prod-b2"}},
		{asked: model.Rollback{Wave: "canary", Clusters: []string{"b*"}}, want: []string{"canary-b2"}},
		{asked: model.Rollback{Wave: "dev"}, refusal: "--wave takes one that did: canary, prod"},
		{asked: model.Rollback{Clusters: []string{"a", "c*"}}, refusal: "c* is not among"},
		{asked: model.Rollback{Wave: "prod", Clusters: []string{"a"}}, refusal: "a is not among"},
		{asked: model.Rollback{Clusters: []string{"b2"}}, refusal: "give IDs"},
	} {
		narrowed, err := NarrowRollback(touched, c.asked)
		if c.refusal != "" {
			assert.ErrorContains(t, err, c.refusal)
			continue
		}
		require.NoError(t, err)
		var ids []string
		for _, one := range narrowed {
			ids = append(ids, one.Cluster.ID)
		}
		assert.Equal(t, c.want, ids)
	}
}

func TestARollbackKeepsOnlyThePaceOfTheRun(t *testing.T) {
	original := fleet.Rollout{
		Concurrency: fleet.Amount{Value: 10, Percent: true}, RetryFor: 5, OnFailure: fleet.OnFailureRollback,
		Windows: []fleet.Window{{From: "01:00", To: "02:00"}}, Freezes: []fleet.Freeze{{From: "2026-01-01", To: "2027-01-01"}},
		Waves: []fleet.Wave{
			{Name: "canary", Count: fleet.Amount{Value: 1}, Soak: 5},
			{Name: "prod", Approval: true, Concurrency: fleet.Amount{Value: 2, Percent: true}},
			{Name: "unreached", Concurrency: fleet.Amount{Value: 1}},
		},
	}
	progress := model.Progress{
		Counts: model.Counts{Changed: 2, Failed: 1, Pending: 297, Unchanged: 700},
		Waves:  []model.WaveProgress{{}, {Counts: model.Counts{Changed: 1, Failed: 1, Pending: 198}}, {}},
	}
	touched := []Touched{touchedIn("canary", "a", false), touchedIn("prod", "b", false), touchedIn("prod", "c", true)}
	policy := RollbackPolicy(original, progress, touched)
	four := fleet.Amount{Value: 4}
	assert.Equal(t, fleet.Rollout{
		Concurrency: fleet.Amount{Value: 30}, MaxFailures: fleet.Amount{Value: MaxClusters}, RetryFor: 5,
		Waves: []fleet.Wave{{Name: failedWave, Concurrency: four}, {Name: "prod", Concurrency: four}, {Name: othersWave}},
	}, policy)
	for i, wave := range []uint64{1 << 2, 1 << 1, 1 << 0} {
		assert.Equal(t, wave, RollbackWave(policy.Waves, touched[i]))
	}
	assert.Equal(t, []fleet.Wave{{Name: othersWave}}, Waves(RollbackPolicy(fleet.Rollout{}, model.Progress{}, touched[:1])), "no canary")
}

func TestRollbackBans(t *testing.T) {
	back := func(provider, addon string, route model.Route, from, to string) ProviderPlan {
		change := model.AddonChange{Wish: fleet.Addon{Name: addon, Version: to}, Route: route, Observed: model.Addon{Version: from}}
		return ProviderPlan{provider, model.Plan{Addons: []model.AddonChange{change}}}
	}
	bans, spared := RollbackBans([]ProviderPlan{
		back("ibm", "istio", model.Reinstall, "1.3", "1.2"),
		back("ibm", "istio", model.Reinstall, "1.3", "1.1"),
		back("ibm", "istio", model.Reinstall, "1.2", "1.1"),
		back("rancher", "istio", model.Update, "1.2", "1.1"),
		back("rancher", "settings-only", model.Update, "2", "2"),
		back("ibm", "installed", model.Remove, "1", fleet.Absent),
		back("ibm", "build", model.Reinstall, "5.1.21_506", "5.1"),
		back("ibm", "removed", model.Install, "", "1"),
	})
	assert.Equal(t, []model.Ban{{Provider: "ibm", Addon: "istio", Version: "1.3"}, {Provider: "rancher", Addon: "istio", Version: "1.2"}}, bans)
	assert.Equal(t, []model.Ban{{Provider: "ibm", Addon: "build", Version: "5.1.21_506"}, {Provider: "ibm", Addon: "istio", Version: "1.2"}}, spared)
}

func TestARemovalDropsTheChecksThatOnlyTheInstallMadeTrue(t *testing.T) {
	checks, removal := []fleet.Check{{Name: "always"}, {Name: "new", Before: "skip"}}, model.Allowances{Removal: true}
	both := []fleet.Check{{Name: "always", Before: "skip"}, {Name: "new", Before: "skip"}}
	assert.Equal(t, both[:1], RollbackChecks(checks, Touched{Installed: true}, removal))
	assert.Equal(t, both, RollbackChecks(checks, Touched{Installed: true}, model.Allowances{}))
	assert.Equal(t, both, RollbackChecks(checks, Touched{}, removal))
}
