package render

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"charm.land/lipgloss/v2"
	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/cli/remote"
	"github.com/refit/refit/internal/model"
)

func TestAThousandClustersFitEightyColumns(t *testing.T) {
	now, long := time.Date(2026, 10, 24, 22, 0, 0, 0, time.UTC), strings.Repeat("long-", 30)
	r := remote.Rollout{Open: true, Progress: model.Progress{
		Name: "platform", Phase: model.Rolling, StartedAt: now.Add(-time.Hour), Estimate: now.Add(20 * time.Minute),
		Counts: model.Counts{Total: 1000, Changed: 599, Failed: 1, Running: 100, Pending: 300},
	}}
	for i := range 10 {
		name := fmt.Sprint(i, long)
		r.Waves = append(r.Waves, model.WaveProgress{Name: name, Current: i == 6, Counts: model.Counts{Total: 100, Changed: 59, Failed: 1, Running: 10, Pending: 30}})
		r.Running = append(r.Running, model.ClusterReport{Name: name, WorkflowID: name})
		r.Steps = append(r.Steps, remote.Step{ClusterWorkflowID: name, Subject: "istio", Doing: "waiting until normal", Why: long})
	}
	r.Problems = []model.ClusterReport{{Name: "shop-7", State: model.Failed, Reason: long}}

	frame := Live(r, now, 80, 24)
	assert.LessOrEqual(t, lipgloss.Width(frame), 80)
	assert.Less(t, lipgloss.Height(frame), 24)
	for _, phrase := range []string{"About 20m", "> 6long", "istio: waiting until normal", "more changing", "shop-7 failed", "Ctrl-C"} {
		assert.Contains(t, frame, phrase)
	}
}

func TestAProgressLineNamesACheckOnce(t *testing.T) {
	subject := model.CheckSubject("gateway")
	for why, want := range map[string]string{
		"":                         "shop: check gateway: waiting until it passes",
		"no heartbeat":             "shop: check gateway: waiting until it passes (no heartbeat)",
		subject + " fails: 0 of 2": "shop: waiting: check gateway fails: 0 of 2",
	} {
		steps := []remote.Step{{Cluster: "shop", Subject: subject, Doing: "waiting until it passes", Why: why}}
		assert.Equal(t, []string{"00:00:00 " + want}, new(Story).Steps(steps, "", time.Time{}))
	}
}
