package workflows

import (
	"context"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

const reinstallDriver = "addons: {" + driver + ": 3.0.1}"

func (s *stage) changeToShop(wishes string) model.ChangeResult {
	s.t.Helper()
	changes := s.applyToShop(wishes).Clusters[0].Changes
	require.NotEmpty(s.t, changes)
	return changes[0]
}

func (s *stage) disables() int {
	return len(slices.DeleteFunc(s.sim.Writes(""), func(w simulator.Write) bool { return w.Operation != simulator.OpDisable }))
}

func TestNoDisableIsSentAfterAnAbort(t *testing.T) {
	for name, fault := range map[string]simulator.Fault{
		"always 500": {Kind: simulator.Error, Operation: simulator.OpDisable},
		"always 429": {Kind: simulator.Error, Operation: simulator.OpDisable, Status: http.StatusTooManyRequests},
	} {
		t.Run(name, func(t *testing.T) {
			s, sent := newStage(t, shopWorld()), 0
			s.sim.MustInject(fault)
			s.at(25500*time.Millisecond, func() {
				s.sends(model.Abort, "", "aborted")()
				sent = s.disables()
				s.sim.Clear()
			})
			change := s.changeToShop(reinstallDriver)
			assert.Equal(t, model.CodeAborted, change.Code, change.Reason)
			assert.Positive(t, sent)
			assert.Equal(t, sent, s.disables())
			assert.Less(t, s.elapsed(), 6*time.Minute)
			s.assertDriver("3.0.0")
		})
	}
}

func TestADisableThatNeverTakesEffectFails(t *testing.T) {
	s := newStage(t, shopWorld())
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Operation: simulator.OpDisable})
	change := s.changeToShop(reinstallDriver)
	assert.Equal(t, []any{model.Failed, model.CodeStillListed, 8}, []any{change.State, change.Code, s.disables()}, change.Reason)
	s.assertDriver("3.0.0")
}

func TestADisableWithALostReplyIsFinishedAfterAnAbort(t *testing.T) {
	s := newStage(t, shopWorld())
	s.sim.MustInject(simulator.Fault{Kind: simulator.LostReply, Operation: simulator.OpDisable})
	s.at(5*time.Second, s.sends(model.Abort, "", "aborted"))
	s.applyToShop(reinstallDriver)
	assert.Equal(t, []string{"disable", "enable 3.0.1"}, s.writes())
	s.assertDriver("3.0.1")
}

func TestADisableThatLandsLateIsUndone(t *testing.T) {
	for _, removal := range []time.Duration{2 * time.Second, 40 * time.Second} {
		for _, late := range []time.Duration{45 * time.Second, 115 * time.Second} {
			world := shopWorld()
			world.Timings.Removal, world.Timings.Upgrade = removal, 5*time.Second
			s := newStage(t, world)
			s.sim.MustInject(simulator.Fault{Kind: simulator.LateWrite, Operation: simulator.OpDisable, Times: 1, Delay: late})
			assert.Equal(t, model.Changed, s.changeToShop(reinstallDriver).State)
			s.syncSimulator()
			s.sim.Advance(time.Hour)
			s.assertDriver("3.0.1")
		}
	}
}

func TestADisableThatWasAcceptedTwiceMayLandTwice(t *testing.T) {
	s := newStage(t, shopWorld())
	s.sim.MustInject(simulator.Fault{Kind: simulator.Dropped, Operation: simulator.OpDisable, Times: 1})
	s.at(8*time.Minute, func() {
		s.assertDriver("3.0.1")
		assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
	})
	assert.Equal(t, model.Changed, s.changeToShop(reinstallDriver).State)
	s.assertDriver("3.0.1")
}

func TestAChangeKeepsItsLockWhileAWriteMayStillLand(t *testing.T) {
	for _, wishes := range []string{"addons: {istio: absent}", "addons: {istio: '1.11'}", "pools: {edge: {labels: {}}}"} {
		world := shopWorld()
		world.Timings = simulator.Timings{}
		s := newStage(t, world)
		s.sim.MustInject(simulator.Fault{Kind: simulator.LateWrite, Times: 1, Delay: 100 * time.Second})
		assert.Equal(t, model.Changed, s.changeToShop(wishes).State, wishes)
		assert.GreaterOrEqual(t, s.elapsed(), 2*time.Minute, wishes)
	}
}

func TestAnEnableByHandIsNoSuccessWithoutTheSavedSettings(t *testing.T) {
	for enabledWith, code := range map[string]model.Code{"": model.CodeOptionsLost, options: ""} {
		s, _, _ := stuckStage(t)
		s.at(10*time.Minute, func() {
			assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Version: "3.0.1", Options: enabledWith}))
		})
		change := s.changeToShop(reinstallDriver)
		assert.Equal(t, code, change.Code, change.Reason)
		assert.Equal(t, code == "", change.State == model.Changed)
	}
}

// afterTermination has the last run of the driver's workflow leave its settings saved.
func afterTermination(t *testing.T, saved model.Saved, now simulator.Addon) *stage {
	world := shopWorld()
	world.IBM.Catalog[2].From = []string{"3.0.0"}
	s := newStage(t, world)
	now.Name = driver
	require.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
	require.NoError(t, s.sim.SetAddon("shop", now))
	saved.Version, saved.Options, saved.Since = "3.0.0", options, friday.Add(-time.Minute)
	s.prepare = func() {
		Register(s.env)
		s.findsSaved(func(string) *model.Saved { return &saved })
	}
	return s
}

func TestARerunAfterATermination(t *testing.T) {
	const inPlace = "addons: {" + driver + ": '4.0'}"
	t.Run("does not inherit a repair's version", func(t *testing.T) {
		s := afterTermination(t, model.Saved{Gone: true, Chosen: "4.0"}, simulator.Addon{Health: simulator.Absent})
		assert.Equal(t, model.Changed, s.changeToShop(reinstallDriver).State)
		s.assertDriver("3.0.1")
	})
	t.Run("waits for a disable that is still at work, on the route in place too", func(t *testing.T) {
		s := afterTermination(t, model.Saved{}, simulator.Addon{Version: "3.0.0", Options: options})
		s.at(3*time.Minute, func() {
			assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
		})
		assert.Equal(t, model.Changed, s.changeToShop(inPlace).State)
		assert.Equal(t, []string{"enable 4.0"}, s.writes())
		s.assertDriver("4.0")
	})
	t.Run("updates in place once that disable has come to nothing", func(t *testing.T) {
		s := afterTermination(t, model.Saved{}, simulator.Addon{Version: "3.0.0", Options: options})
		assert.Equal(t, model.Changed, s.changeToShop(inPlace).State)
		assert.Equal(t, []string{"update 4.0"}, s.writes())
	})
	t.Run("brings back, with its settings, an add-on that goes between two reads", func(t *testing.T) {
		for _, saved := range []model.Saved{{}, {Listed: true}} {
			s := afterTermination(t, saved, simulator.Addon{Version: "3.0.0", Options: options})
			register, reads := s.prepare, 0
			s.prepare = func() {
				register()
				s.env.OnActivity(s.do.CheckAddon, mock.Anything, mock.Anything).Return(func(ctx context.Context, in model.AddonRef) (model.Addon, error) {
					if reads++; reads == 2 {
						assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
					}
					return s.do.CheckAddon(ctx, in)
				})
			}
			assert.Equal(t, model.Changed, s.changeToShop(reinstallDriver).State)
			s.assertDriver("3.0.1")
		}
	})
	t.Run("overwrites no setting that was changed since", func(t *testing.T) {
		for _, saved := range []model.Saved{{}, {Gone: true, Listed: true}} {
			s := afterTermination(t, saved, simulator.Addon{Version: "3.0.0", Options: "data: {size: '99'}"})
			assert.Equal(t, model.CodeOptionsLost, s.changeToShop(reinstallDriver).Code)
			assert.Empty(t, s.writes())
		}
	})
	t.Run("stops at an add-on that was enabled without its settings", func(t *testing.T) {
		s := afterTermination(t, model.Saved{Gone: true}, simulator.Addon{Version: "3.0.0"})
		change := s.changeToShop(inPlace)
		assert.Equal(t, model.CodeOptionsLost, change.Code)
		assert.Contains(t, change.Reason, "size")
		assert.Empty(t, s.writes())
	})
}

// stuckFleet has the driver of shop get stuck, while that of west could be reinstalled.
func stuckFleet(t *testing.T) (s *stage, apply func() model.Report) {
	s = newStage(t, shopWorld())
	require.NoError(t, s.sim.AddCluster("ibm", simulator.Cluster{Name: "west", Addons: []simulator.Addon{{Name: driver, Version: "3.0.0"}}}))
	require.NoError(t, s.sim.AddCluster("ibm", simulator.Cluster{Name: "yard", Addons: []simulator.Addon{{Name: driver, Version: "3.0.0"}}}))
	s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "shop"})
	s.leavesChildren = true
	s.prepare = func() {
		Register(s.env)
		s.findsStuck("shop", func() bool { return s.sim.Cluster("shop").Addon(driver).Health == simulator.Absent })
	}
	return s, func() model.Report {
		return s.applyFile("targets: [{provider: ibm, select: {names: ['*']}, addons: {" + driver + ": 3.0.1}}]\nrollout: {concurrency: 2, retryFor: 20m, waves: []}")
	}
}

func TestAStuckAddonHoldsTheRollout(t *testing.T) {
	t.Run("until retryFor", func(t *testing.T) {
		s, apply := stuckFleet(t)
		report := apply()
		s.assertHalted(report, model.CodeStuck)
		assert.Equal(t, map[string]model.State{"shop": model.Failed, "west": model.Changed, "yard": model.Pending}, statesOf(report))
		assert.InDelta(t, 21, s.elapsed().Minutes(), 1)
	})
	t.Run("until an abort", func(t *testing.T) {
		s, apply := stuckFleet(t)
		s.at(10*time.Minute, s.sends(model.Abort, "", "aborted"))
		assert.Equal(t, map[string]model.State{"shop": model.Stopped, "west": model.Changed, "yard": model.Pending}, statesOf(apply()))
		assert.Equal(t, 10*time.Minute, s.elapsed())
	})
	t.Run("until it is skipped", func(t *testing.T) {
		s, apply := stuckFleet(t)
		s.at(9*time.Minute, func() { assert.Empty(t, s.sim.Writes("yard")) })
		s.at(10*time.Minute, s.sends(model.Skip, "shop", "keeps trying outside this rollout"))
		assert.Equal(t, map[string]model.State{"shop": model.Skipped, "west": model.Changed, "yard": model.Changed}, statesOf(apply()))
	})
	t.Run("until it is back", func(t *testing.T) {
		s, apply := stuckFleet(t)
		s.at(18*time.Minute, func() { s.sim.Clear() })
		assert.Equal(t, model.Succeeded, apply().Progress.Phase)
	})
}

func TestAnAddonThatCanBeReadAgainIsNoLongerStuck(t *testing.T) {
	world := shopWorld()
	world.Timings.Removal = 25 * time.Minute
	s := newStage(t, world)
	var alarmed, wasAlarmed bool
	s.prepare = func() {
		Register(s.env)
		s.findsStuck("shop", func() bool { return alarmed })
		s.env.OnUpsertMemo(mock.Anything).Run(func(args mock.Arguments) {
			if saved, ok := args[0].(map[string]any)[model.SavedMemo].(model.Saved); ok {
				alarmed, wasAlarmed = saved.Stuck != "", alarmed || wasAlarmed
			}
		}).Return(nil)
	}
	s.at(time.Minute, func() { s.sim.MustInject(simulator.Fault{Kind: simulator.Error}) })
	s.at(7*time.Minute, func() { s.sim.Clear() })
	report := s.applyFile("targets: [{provider: ibm, select: {names: [shop]}, " + reinstallDriver + "}]\nrollout: {retryFor: 15m}")
	assert.Equal(t, model.Succeeded, report.Progress.Phase, report.Progress.Reason)
	assert.True(t, wasAlarmed)
	s.assertDriver("3.0.1")
}

func TestATimeoutHoldsUnderConstant429s(t *testing.T) {
	s := newStage(t, shopWorld())
	s.at(5*time.Second, func() { s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Status: http.StatusTooManyRequests}) })
	change := s.changeToShop("addons: {istio: {version: '1.11', timeout: 3m}}")
	assert.Equal(t, []any{model.Failed, model.CodeUnreadable}, []any{change.State, change.Code}, change.Reason)
	assert.InDelta(t, 3, s.elapsed().Minutes(), 0.5)
	assert.Zero(t, change.Record.Left, "no read followed the write")
}

func TestEachChangeRecordsWhatItFoundAndLeft(t *testing.T) {
	s := newStage(t, shopWorld())
	changes := s.applyToShop("addons: {istio: absent, " + driver + ": 3.0.1}, pools: {edge: {labels: {old: '2'}}}").Clusters[0].Changes
	require.Len(t, changes, 3)
	for i, want := range []model.Record{
		{Found: model.AddonState{Version: "1.10", Health: model.Healthy}, Left: model.AddonState{Health: model.Absent}},
		{Found: model.AddonState{Version: "3.0.0", Health: model.Healthy}, Left: model.AddonState{Version: "3.0.1", Health: model.Healthy}},
		{Edits: []model.Edit{{Kind: "label", From: "old=1", To: "old=2"}}},
	} {
		got := changes[i].Record
		assert.True(t, !got.BeganAt.Before(friday) && got.EndedAt.After(got.BeganAt), "%+v", got)
		want.Wrote, want.BeganAt, want.EndedAt = true, got.BeganAt, got.EndedAt
		assert.Equal(t, want, got)
	}
	assert.Equal(t, changes[1].Record.EndedAt, changes[2].Record.BeganAt, "the pool follows the add-ons")
}

func TestAnUnhealthyEnableByHandStillNamesTheLostSettings(t *testing.T) {
	s, _, _ := stuckStage(t)
	s.at(10*time.Minute, func() {
		assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Version: "3.0.1", Health: simulator.Critical}))
	})
	assert.Equal(t, model.CodeOptionsLost, s.changeToShop(reinstallDriver).Code)
}

func TestAVersionThatKeepsVanishingGivesWayAndThenIsStuck(t *testing.T) {
	vanishUntil := func(s *stage, until time.Duration, versions ...string) {
		for at := 90 * time.Second; at < until; at += 30 * time.Second {
			s.at(at, func() {
				if slices.Contains(versions, s.sim.Cluster("shop").Addon(driver).Version) {
					assert.NoError(t, s.sim.SetAddon("shop", simulator.Addon{Name: driver, Health: simulator.Absent}))
				}
			})
		}
	}
	s := newStage(t, shopWorld())
	vanishUntil(s, 3*time.Minute, "3.0.1")
	assert.Equal(t, model.CodeFellBack, s.changeToShop(reinstallDriver).Code)
	s.assertDriver("3.0.0")

	s = newStage(t, shopWorld())
	vanishUntil(s, 12*time.Minute, "3.0.0", "3.0.1")
	s.leavesChildren, s.prepare = true, func() {
		Register(s.env)
		s.findsStuck("shop", func() bool { return true })
	}
	report := s.applyFile("targets: [{provider: ibm, select: {names: [shop]}, " + reinstallDriver + "}]\nrollout: {retryFor: 10m}")
	s.assertHalted(report, model.CodeStuck)
	assert.True(t, report.Clusters[0].Changes[0].Record.Wrote)
	assert.Less(t, len(s.writes()), 20)
}

// findsStuck has an audit find the cluster's driver stuck for as long as still says so.
func (s *stage) findsStuck(cluster string, still func() bool) {
	s.env.OnActivity(s.do.FindStuck, mock.Anything, mock.Anything).Return(func(_ context.Context, clusters []model.Cluster) ([][]model.StuckReport, error) {
		stuck := make([][]model.StuckReport, len(clusters))
		for i, c := range clusters {
			if c.Name == cluster && still() {
				stuck[i] = []model.StuckReport{{Cluster: c.Key(), Addon: driver, Reason: "stuck"}}
			}
		}
		return stuck, nil
	})
}
