package rollout

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/log"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// unique is text that compresses to about half its length.
func unique(seed, length int) string {
	var text strings.Builder
	for i := 0; text.Len() < length; i++ {
		text.WriteString(model.Fingerprint([]int{seed, i}))
	}
	return text.String()
}

func inWorkflow(t *testing.T, test func(workflow.Context)) {
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(log.NewStructuredLogger(slog.New(slog.DiscardHandler)))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(time.Minute)
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	env.ExecuteWorkflow(func(ctx workflow.Context) error {
		test(ctx)
		return nil
	})
	require.NoError(t, env.GetWorkflowError())
}

func rolloutOf(clusters int, fill func(i int, m *member)) *rollout {
	r := &rollout{Roster: &Roster{Listed: true, Policy: policy{Waves: []fleet.Wave{{Name: fleet.RestWave}}}}}
	for i := range clusters {
		m := &member{State: model.Failed, Selected: model.Selected{Cluster: model.Cluster{Provider: "cloud", ID: unique(i, 20), Name: fmt.Sprint("c", i)}}}
		fill(i, m)
		r.Members = append(r.Members, m)
	}
	r.prepare()
	return r
}

func TestARosterShedsDetailToFitAPayload(t *testing.T) {
	r := rolloutOf(5000, func(i int, m *member) {
		m.Reason = unique(i, 1000)
		m.Changes = []model.ChangeResult{{Subject: "mesh", State: model.Failed, Reason: m.Reason, Version: "1.2"}}
	})
	inWorkflow(t, func(ctx workflow.Context) {
		assert.False(t, fits(ctx, r.next()))
		report := r.fittedReport(ctx)
		assert.True(t, fits(ctx, report))
		assert.Equal(t, "1.2", report.Clusters[4999].Changes[0].Version)
		assert.True(t, r.fitToCarry(ctx))
		assert.Empty(t, r.Stop)
	})
}

func TestARosterThatCannotFitHalts(t *testing.T) {
	r := rolloutOf(1, func(int, *member) {})
	r.Warnings = []string{unique(0, 5<<20)}
	inWorkflow(t, func(ctx workflow.Context) { assert.False(t, r.fitToCarry(ctx)) })
	assert.Equal(t, []string{"halted", "tooLarge"}, []string{string(r.Stop), string(r.Code)})
}

func TestSettingsThatCameInlineAreCarriedOnce(t *testing.T) {
	wish := fleet.Addon{Name: "mesh", Settings: model.Settings{"key": json.RawMessage(`"large"`)}}
	r := &Roster{Wishes: []model.Wishes{{Addons: []fleet.Addon{wish}}}, Plans: map[string]model.Plan{
		"a": {Addons: []model.AddonChange{{Wish: wish}}}, "b": {Addons: []model.AddonChange{{Wish: wish}}},
	}}
	for range 2 {
		r.prepare()
		stored, err := json.Marshal(r)
		require.NoError(t, err)
		assert.Equal(t, 1, strings.Count(string(stored), "large"))
		r = &Roster{}
		require.NoError(t, json.Unmarshal(stored, r))
	}
	assert.Equal(t, wish, r.Settings.AttachChanges(r.Plans["b"].Addons)[0].Wish)
	assert.Equal(t, wish, r.Settings.AttachWishes(r.Wishes[0]).Addons[0])
}

func TestOneWorkflowTaskSendsABoundedAmount(t *testing.T) {
	inWorkflow(t, func(ctx workflow.Context) {
		l, sent := loop{}, 0
		for ; l.maySend(ctx, 150<<10) && sent < 50; sent++ {
			l.errands++
		}
		assert.Equal(t, 6, sent)
		l.errands = 0
		assert.True(t, l.maySend(ctx, 2*mostSent), "one always goes, or nothing would")
	})
}
