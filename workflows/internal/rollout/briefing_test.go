package rollout

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestABriefingStaysSmallAndShowsTheWorstFirst(t *testing.T) {
	r := &rollout{Roster: &Roster{Policy: policy{Waves: []fleet.Wave{{Name: "first"}, {Name: "prod", Approval: true}}}, Plans: map[string]model.Plan{}}}
	long := strings.Repeat("x", 1000)
	for i := range 10_000 {
		own := fmt.Sprint(i, long)
		m := &member{Selected: model.Selected{Cluster: model.Cluster{Name: own}}, Wave: i % 2, State: model.Pending, Plan: own}
		r.Plans[own] = model.Plan{Pools: []model.PoolChange{{Wish: fleet.Pool{Name: own}, Nodes: own, Warnings: []string{own}}}}
		if m.Wave == 0 {
			m.State, m.Changes = model.Changed, []model.ChangeResult{{Subject: own, Summary: own, State: model.Changed}}
			m.Checks = []model.Reading{{Subject: fmt.Sprint("check ", i%20), Verdict: model.CheckPass, Reason: own}}
		}
		r.Members = append(r.Members, m)
	}
	bad := r.Members[9998]
	bad.Cluster.Name, bad.State, bad.Reason = "bad", model.Failed, "check errors failed"
	bad.Checks = []model.Reading{{Subject: "check errors", Verdict: model.CheckFail, Reason: "0.9 is above 0.5"}}

	b := r.briefing(1)
	assert.Contains(t, b.Lines(), "Problem: cluster: failed, on bad (bad: check errors failed)")
	assert.Equal(t, "check errors: fail, on bad (bad: 0.9 is above 0.5)", b.Checks.Items[0].String())
	assert.Equal(t, 500, b.Checks.Items[1].Clusters)
	assert.Equal(t, 5000-talliesKept, b.Planned.More)
	encoded, err := json.Marshal(b)
	require.NoError(t, err)
	assert.Less(t, len(encoded), 20<<10)
	assert.Less(t, len(strings.Join(b.Lines(), "\n")), 20<<10)
}
