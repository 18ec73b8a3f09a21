package workflows

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

// worldOf has shopWorld's catalog, and these clusters.
func worldOf(clusters ...simulator.Cluster) simulator.World {
	world := shopWorld()
	world.IBM.Clusters = clusters
	return world
}

func withIstio(name, version string, tags ...string) simulator.Cluster {
	return simulator.Cluster{Name: name, ID: "id-" + name, Tags: tags, Addons: []simulator.Addon{{Name: "istio", Version: version}}}
}

func (s *stage) planFile(body string) preview.Plan {
	planned, err := (&preview.Reader{Accounts: s.do.Accounts}).Plan(s.t.Context(), model.RolloutInput{Fleet: readFleet(s.t, body)}, nil)
	require.NoError(s.t, err)
	return planned
}

func (s *stage) savePlan(body string) model.RolloutInput {
	saved := s.planFile(body).Saved()
	return model.RolloutInput{Fleet: readFleet(s.t, body), Saved: &saved}
}

func TestASavedPlanMeetsAFleetThatHasChanged(t *testing.T) {
	const file = `targets:
- {provider: ibm, select: {names: [gone, "c-*"]}, addons: {istio: "1.12"}}
- {provider: ibm, select: {tags: ["mesh:slow"]}, addons: {istio: {version: "1.12", timeout: 2h}}}
rollout: {waves: [{name: dev, select: {tags: ["env:dev"]}}]}`
	stays := []simulator.Cluster{withIstio("c-same", "1.10", "env:dev"), withIstio("c-done", "1.12", "mesh:slow"), withIstio("c-refused", "1.13")}
	then := newStage(t, worldOf(append(slices.Clone(stays),
		withIstio("c-half", "1.10"), withIstio("c-back", "1.12"), withIstio("c-unread", "1.10"), withIstio("c-still-unread", "1.10"),
		withIstio("c-wave", "1.10"), withIstio("c-target", "1.10"), withIstio("gone", "1.10"), withIstio("c-idle", "1.12"))...))
	forbid := func(cluster string, status int) simulator.Fault {
		return simulator.Fault{Kind: simulator.Error, Cluster: cluster, Status: status}
	}
	then.sim.MustInject(forbid("c-unread", http.StatusForbidden))
	then.sim.MustInject(forbid("c-still-unread", http.StatusForbidden))
	in := then.savePlan(file)

	s := newStage(t, worldOf(append(stays,
		withIstio("c-half", "1.11"), withIstio("c-back", "1.11"), withIstio("c-unread", "1.10"), withIstio("c-still-unread", "1.10"),
		withIstio("c-wave", "1.10", "env:dev"), withIstio("c-target", "1.10", "mesh:slow"), withIstio("c-new", "1.10"))...))
	s.sim.MustInject(forbid("c-still-unread", http.StatusServiceUnavailable))
	s.restless = true
	report := s.apply(in)

	want := map[string]string{
		"c-same": "changed", "c-half": "changed", "c-done": "unchanged",
		"c-refused":      "blocked: cluster: left out of the saved plan: istio: 1.12 is older",
		"c-unread":       "blocked: cluster: left out of the saved plan: it could not be read",
		"c-still-unread": "blocked: left out of the saved plan: it could not be read",
		"c-back":         "blocked: istio: update in place 1.11 → 1.12 is not in the saved plan",
		"c-wave":         "blocked: other waves select it",
		"c-target":       "blocked: other targets of the file select it",
		"gone":           "blocked: it has gone",
	}
	require.Len(t, report.Clusters, len(want))
	for _, cluster := range report.Clusters {
		assert.Contains(t, string(cluster.State)+": "+cluster.Reason, want[cluster.Name], cluster.Name)
		assert.Equal(t, cluster.State == model.Changed, len(s.sim.Writes(cluster.Name)) > 0, cluster.Name)
	}
	assert.Empty(t, s.sim.Writes("c-new"))
	assert.Equal(t, model.Incomplete, report.Progress.Phase)
	assert.Equal(t, []string{
		"gone or no longer selected, with nothing to change in the saved plan: c-idle", "new since the plan was saved, and so left out: c-new",
	}, report.Progress.Warnings)
	assert.Less(t, s.elapsed(), 15*time.Minute, "a cluster that is left out is not waited for")
}

func TestAnAccountThatASavedPlanCouldNotListStaysOut(t *testing.T) {
	s := newStage(t, worldOf(withIstio("shop", "1.10")))
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpClusters, Status: http.StatusForbidden})
	in := s.savePlan(`targets: [{provider: ibm, select: {names: ["*"]}, addons: {istio: "1.11"}}]`)
	s.sim.Clear()
	report := s.apply(in)
	assert.Equal(t, model.Incomplete, report.Progress.Phase)
	assert.Contains(t, report.Progress.Reason, "when the plan was saved")
	assert.Empty(t, s.sim.Log())
}

// The accounts' queues are shared with older workers, who know only the ordinary survey.
func TestASavedPlanIsNotSurveyedUnderAnOldName(t *testing.T) {
	s := newStage(t, worldOf(withIstio("shop", "1.11")))
	in := s.savePlan(`targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: "1.11"}}]`)
	started := s.activitiesStarted()
	assert.Equal(t, model.Succeeded, s.apply(in).Progress.Phase)
	assert.Equal(t, 1, started["PlanClusters"])
	assert.Zero(t, started["SurveyClusters"])
}
