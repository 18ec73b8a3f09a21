package rollout

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
)

// They outlive a run that is terminated.
func TestDetailsAreDatedAndNeverSayThatTheRolloutRuns(t *testing.T) {
	progress := model.Progress{Name: "mesh", Phase: model.Rolling, UpdatedAt: time.Date(2026, 3, 6, 22, 0, 0, 0, time.UTC), Counts: model.Counts{Total: 2, Pending: 1, Running: 1}}
	open := details(progress)
	assert.Contains(t, open, "As of 2026-03-06 22:00:00 UTC")
	assert.NotContains(t, strings.ToLower(open), "running")
	assert.NotContains(t, open, "Ended")

	progress.Phase = model.Halted
	assert.Contains(t, details(progress), "**Ended as:** halted")
}
