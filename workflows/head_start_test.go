package workflows

import (
	"context"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

func TestOneCanaryStartsDuringTheSurvey(t *testing.T) {
	const last, canaries = "c-00100", "waves: [{name: canary, count: 2}]"
	for name, tc := range map[string]struct {
		rollout    string
		unfinished []string
		broken     string
		want       []string
	}{
		"only one":                         {rollout: canaries, want: []string{"c-00001"}},
		"after what the last run left":     {rollout: canaries, unfinished: []string{"c-00060"}, want: []string{"c-00001"}},
		"none until that has been read":    {rollout: canaries, unfinished: []string{last}},
		"none if that is unhealthy":        {rollout: canaries, unfinished: []string{"c-00060"}, broken: "c-00060"},
		"none outside a window":            {rollout: canaries + ", windows: [{from: '13:00', to: '14:00'}]"},
		"none with no canary":              {rollout: "waves: []"},
		"none with a budget that may grow": {rollout: canaries + ", maxFailures: 10%"},
	} {
		t.Run(name, func(t *testing.T) {
			world := shopWorld()
			world.IBM.Clusters = []simulator.Cluster{{Name: "c", Count: 100, Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}}
			s := &fleetStage{stage: newStage(t, world), roles: map[string][]role{}}
			if tc.broken != "" {
				assert.NoError(t, s.sim.SetAddon(tc.broken, simulator.Addon{Name: "istio", Version: "1.11", Health: simulator.Critical}))
			}
			s.prepare = func() {
				s.cast()
				holdsLast := func(in model.Survey) bool {
					return slices.ContainsFunc(in.Clusters, func(c model.SurveyCluster) bool { return c.Cluster.Name == last })
				}
				s.env.OnActivity(s.do.PlanClusters, mock.Anything, mock.MatchedBy(holdsLast)).After(2 * time.Minute).Return(s.do.PlanClusters)
				s.env.OnActivity(s.do.PlanClusters, mock.Anything, mock.Anything).Return(s.do.PlanClusters)
				s.env.OnActivity(s.do.ListClusters, mock.Anything, mock.Anything).Return(func(ctx context.Context, in model.RolloutInput) (model.Discovered, error) {
					found, err := s.do.ListClusters(ctx, in)
					for _, selected := range found.Inventory.Selection.Clusters {
						if slices.Contains(tc.unfinished, selected.Cluster.Name) {
							found.Unfinished = append(found.Unfinished, selected.Cluster.Key())
						}
					}
					return found, err
				})
			}
			s.at(110*time.Second, func() {
				var early []string
				for _, f := range s.flights {
					early = append(early, f.cluster)
				}
				assert.Equal(t, tc.want, early)
				s.sends(model.Abort, "", "aborted")()
			})
			s.upgrade("{" + tc.rollout + "}")
		})
	}
}

func TestTheSurveyBeginsSlowlyButWaitsForNoBatch(t *testing.T) {
	s, rollout := largeCanary(t, "retryFor: 1h")
	s.prepare = func() {
		s.cast()
		s.env.OnActivity(s.do.PlanClusters, mock.Anything, mock.Anything).After(2 * time.Minute).Return(s.do.PlanClusters)
	}
	s.at(3*time.Minute, func() {
		require.Len(t, s.flights, 201)
		assert.Equal(t, 2*time.Minute+2*time.Second, s.flights[200].from)
		s.sends(model.Abort, "", "aborted")()
	})
	s.upgrade(rollout)
}
