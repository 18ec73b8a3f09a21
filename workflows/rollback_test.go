package workflows

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"go.temporal.io/sdk/temporal"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
)

// rollbackStage tests a rollback's own rules. It stands in for the record, by which every cluster goes from istio 1.11 to 1.10.
type rollbackStage struct {
	*fleetStage
	asked  model.Rollback
	failed []string
	// refused clusters have no way back, and late ones cannot be planned for the first ten minutes.
	refused, late []string
	// bansFail is the answer to each try at banning, until bansFailFor has passed.
	bansFail    error
	bansFailFor time.Duration
	banned      []string
}

func forRollback(t *testing.T, test func(*testing.T, *rollbackStage)) {
	forRule(t, named("a", "b", "c", "d", "e"), func(t *testing.T, fleetStage *fleetStage) {
		test(t, &rollbackStage{fleetStage: fleetStage, asked: model.Rollback{Of: "test", Runs: []string{"run"}}})
	})
}

func (s *rollbackStage) rollBack(rollout string) model.Report {
	original := readFleet(s.t, "targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: '1.11'}}]\nrollout: "+rollout)
	inventory, err := observe.Discover(s.t.Context(), s.do.Accounts, original, false)
	assert.NoError(s.t, err)
	var touched []plan.Touched
	for _, selected := range inventory.Selection.Clusters {
		touched = append(touched, plan.Touched{Cluster: selected.Cluster, Failed: slices.Contains(s.failed, selected.Cluster.Name)})
	}
	policy := plan.RollbackPolicy(original.Rollout, model.Progress{}, touched)
	for i := range touched {
		inventory.Selection.Clusters[i].Waves = plan.RollbackWave(policy.Waves, touched[i])
	}
	s.prepare = func() {
		s.cast()
		s.env.OnActivity(s.do.ListRollback, mock.Anything, mock.Anything).Return(model.Discovered{Inventory: inventory}, nil)
		s.env.OnActivity(s.do.PlanClusters, mock.Anything, mock.Anything).Return(s.survey)
		s.env.OnActivity(s.do.AddBans, mock.Anything, mock.Anything).Return(s.addBans)
	}
	return s.apply(model.RolloutInput{
		Fleet:    fleet.Fleet{Version: 1, Name: model.RollbackName("test"), Rollout: policy},
		Rollback: &s.asked, Request: model.Request{By: "sre", Reason: "5xx"},
	})
}

func (s *rollbackStage) survey(_ context.Context, in model.Survey) (model.Surveyed, error) {
	assert.Equal(s.t, &s.asked, in.Rollback)
	from := func(version string) model.Plan {
		change := model.AddonChange{Wish: fleet.Addon{Name: "istio", Version: "1.10"}, Route: model.Update, Observed: model.Addon{Version: version}}
		return model.Plan{Addons: []model.AddonChange{change}}
	}
	plans, surveyed := map[string]model.Plan{"back": from("1.11"), "late": from("1.12"), "refused": {Refusals: []model.Remark{{Subject: "istio"}}}}, model.Surveyed{}
	for _, c := range in.Clusters {
		finding := model.Finding{PlanKey: "back"}
		switch late := slices.Contains(s.late, c.Cluster.Name); {
		case slices.Contains(s.refused, c.Cluster.Name):
			finding = model.Finding{PlanKey: "refused", Suspect: true}
		case late && s.elapsed() < 10*time.Minute:
			finding = model.Finding{Stale: "locked"}
		case late:
			finding.PlanKey = "late"
		}
		surveyed.Findings, surveyed.Plans = append(surveyed.Findings, finding), plans
	}
	return surveyed, nil
}

func (s *rollbackStage) addBans(_ context.Context, bans []model.Ban) error {
	if s.elapsed() < s.bansFailFor {
		return s.bansFail
	}
	for _, ban := range bans {
		assert.Equal(s.t, []string{"ibm", "sre", "put back by test.rollback: 5xx"}, []string{ban.Provider, ban.By, ban.Reason})
		s.banned = append(s.banned, ban.Version)
	}
	return nil
}

func TestARollbackTakesFailedClustersFirstAndNoGateOfTheFile(t *testing.T) {
	forRollback(t, func(t *testing.T, s *rollbackStage) {
		s.failed = []string{"d"}
		report := s.rollBack(`{concurrency: 2, freezes: [{from: 2026-10-01, to: 2026-11-30}], windows: [{days: [mon], from: "01:00", to: "02:00"}],
  waves: [{name: canary, count: 1, soak: 1h}, {name: prod, approval: true}]}`)
		assert.Equal(t, model.Succeeded, report.Progress.Phase)
		assert.Equal(t, map[string]int{"d": 0, "a": 1, "b": 1, "c": 2, "e": 2}, s.starts())
		assert.Equal(t, []string{"1.11"}, s.banned)
	})
}

func TestNoFailureHoldsARollback(t *testing.T) {
	forRollback(t, func(t *testing.T, s *rollbackStage) {
		s.failed, s.refused = []string{"a", "b"}, []string{"a"}
		s.roles["b"], s.roles["c"] = []role{{takes: time.Minute, state: model.Failed}}, []role{{takes: time.Minute, state: model.Failed}}
		report := s.rollBack("{}")
		assert.Equal(t, model.Incomplete, report.Progress.Phase)
		assert.Equal(t, map[string]model.State{"a": model.Blocked, "b": model.Failed, "c": model.Failed, "d": model.Changed, "e": model.Changed}, statesOf(report))
		assert.Equal(t, map[string]int{"b": 0, "c": 1, "d": 1, "e": 1}, s.starts(), "no wait for evidence, and none for a trial")
	})
}

func TestARollbackBansBeforeItChangesAnything(t *testing.T) {
	forRollback(t, func(t *testing.T, s *rollbackStage) {
		s.bansFail, s.bansFailFor, s.late = errors.New("away"), 2*time.Minute, []string{"e"}
		progress := s.rollBack("{}").Progress
		assert.Equal(t, model.Succeeded, progress.Phase)
		assert.Len(t, progress.Banned, 2)
		assert.Equal(t, 2, s.starts()["a"])
		assert.GreaterOrEqual(t, s.starts()["e"], 10)
		assert.Equal(t, []string{"1.11", "1.12"}, s.banned, "a cluster that is planned late brings its own")
	})
}

func TestARollbackThatCannotBanHalts(t *testing.T) {
	forRollback(t, func(t *testing.T, s *rollbackStage) {
		s.bansFail, s.bansFailFor = temporal.NewApplicationErrorWithOptions("away", "", temporal.ApplicationErrorOptions{NextRetryDelay: time.Minute}), 24*time.Hour
		s.late = []string{"a", "b", "c", "d", "e"}
		progress := s.rollBack("{retryFor: 20m}").Progress
		assert.Equal(t, model.Halted, progress.Phase)
		assert.Equal(t, model.CodeBanning, progress.Code)
		assert.Empty(t, s.flights)
	})
}

func TestARollbackOfAPartBansNothing(t *testing.T) {
	for _, asked := range []model.Rollback{{NoBan: true}, {Wave: "canary"}, {Clusters: []string{"*"}}} {
		forRollback(t, func(t *testing.T, s *rollbackStage) {
			s.asked = asked
			assert.Equal(t, model.Succeeded, s.rollBack("{}").Progress.Phase)
			assert.Empty(t, s.banned)
		})
	}
}
