package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/model"
)

func TestJudge(t *testing.T) {
	upgrade := model.Watch{Version: "1.11", Settings: true, Before: with(at("mesh", "1.10"), func(a *model.Addon) { a.Operation = "op1" })}
	rescue := model.Watch{Version: "1.11", Before: with(at("mesh", "1.10"), sick(model.Broken))}
	retry := model.Watch{Version: "1.11", Before: with(at("mesh", "1.11"), sick(model.Broken))}
	failedJob := func(id string) func(*model.Addon) {
		return func(a *model.Addon) { a.Operation, a.OperationError = id, "exit 1" }
	}
	unsupported := func(a *model.Addon) { a.Health, a.HealthLags = model.Broken, true }
	for name, tc := range map[string]struct {
		watch model.Watch
		now   model.Addon
		want  model.Verdict
	}{
		"healthy":                         {upgrade, at("mesh", "1.11"), model.Reached},
		"moved further":                   {upgrade, at("mesh", "1.12"), model.Reached},
		"healthy at the old version":      {upgrade, at("mesh", "1.10"), model.Underway},
		"a new number proves nothing":     {upgrade, with(at("mesh", "1.11"), sick(model.Progressing)), model.Underway},
		"degraded":                        {upgrade, with(at("mesh", "1.11"), sick(model.Degraded)), model.Doubtful},
		"broken before the number moved":  {upgrade, with(at("mesh", "1.10"), sick(model.Degraded)), model.Doubtful},
		"failed":                          {upgrade, with(at("mesh", "1.11"), sick(model.Broken)), model.Lost},
		"a verdict that may be stale":     {rescue, with(at("mesh", "1.11"), unsupported), model.Doubtful},
		"that verdict on the old version": {upgrade, with(at("mesh", "1.10"), unsupported), model.Underway},
		"vanished":                        {upgrade, model.FindAddon(nil, "mesh"), model.Doubtful},
		"settings dropped":                {upgrade, with(at("mesh", "1.11"), unmet), model.Doubtful},
		"our job failed":                  {upgrade, with(at("mesh", "1.10"), failedJob("op2")), model.Lost},
		"an older job failed":             {upgrade, with(at("mesh", "1.10"), failedJob("op1")), model.Underway},
		"as unhealthy as before":          {rescue, rescue.Before, model.Underway},
		"a retry that has yet to show":    {retry, retry.Before, model.Doubtful},
	} {
		got, _ := Judge(tc.watch, tc.now)
		assert.Equal(t, tc.want, got, name)
	}
}

// follow counts the reads of a change that takes so long, and how late the last one is.
func follow(takes, expected time.Duration) (reads int, late time.Duration) {
	var elapsed time.Duration
	for elapsed < takes {
		elapsed += PollDelay(elapsed, expected)
		reads++
	}
	return reads, elapsed - takes
}

func TestPollingLearns(t *testing.T) {
	var changes, allReads int
	for takes := 81 * time.Second; takes <= 99*time.Second; takes += time.Second {
		reads, late := follow(takes, 86*time.Second) // what a rollout learns from a canary of 90 s
		changes, allReads = changes+1, allReads+reads
		assert.LessOrEqual(t, takes+late, 103*time.Second, "the wave's end is seen soon after its slowest change")
	}
	assert.Less(t, 3*(allReads-changes), allReads, "under a third of the reads come too early")
	for _, odd := range []time.Duration{0, time.Second, 20 * time.Minute} {
		_, late := follow(90*time.Second, odd)
		assert.LessOrEqual(t, late, longestGap, "after a canary of %s", odd)
	}
}
