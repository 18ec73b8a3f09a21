package workflows

import (
	"context"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/workflows/internal/flow"
)

const (
	driver  = "vpc-block-csi-driver"
	options = "apiVersion: v1\nkind: ConfigMap\ndata:\n  size: \"7\"\n"
)

func shopWorld() simulator.World {
	return simulator.World{
		Timings: simulator.Timings{Upgrade: 90 * time.Second, Removal: time.Minute, StaleHealth: 8 * time.Second},
		IBM: simulator.IBM{
			Catalog: []simulator.Release{
				{Name: driver, Version: "3.0.0"}, {Name: driver, Version: "3.0.1"}, {Name: driver, Version: "4.0"},
				{Name: "istio", Version: "1.10"}, {Name: "istio", Version: "1.11", From: []string{"1.10"}},
				{Name: "istio", Version: "1.12", From: []string{"1.11"}}, {Name: "istio", Version: "1.13"},
				{Name: "base", Version: "1.0"}, {Name: "annex", Version: "1.0", Needs: []string{"base"}},
			},
			Clusters: []simulator.Cluster{{
				Name:   "shop",
				Addons: []simulator.Addon{{Name: driver, Version: "3.0.0", Options: options}, {Name: "istio", Version: "1.10"}},
				Pools:  []simulator.Pool{{Name: "edge", Labels: map[string]string{"old": "1"}}},
			}},
		},
	}
}

func (s *stage) applyToShop(wishes string) model.Report {
	return s.applyFile("targets: [{provider: ibm, select: {names: [shop]}, " + wishes + "}]")
}

// writes lists what reached the cloud, with a ! on what took no effect.
func (s *stage) writes() (lines []string) {
	for _, w := range s.sim.Writes("") {
		line := strings.Join(strings.Fields(w.Operation+" "+w.Pool+" "+w.Version), " ")
		if w.Operation == simulator.OpDisable {
			line = w.Operation
		}
		if !w.Applied {
			line += "!"
		}
		lines = append(lines, line)
	}
	return lines
}

func (s *stage) assertDriver(version string) {
	s.t.Helper()
	s.syncSimulator()
	addon := s.sim.Cluster("shop").Addon(driver)
	assert.Equal(s.t, []string{version, simulator.Normal, options}, []string{addon.Version, addon.Health, addon.Options})
}

func TestChanges(t *testing.T) {
	const reinstall, upgrade = "addons: {" + driver + ": 3.0.1}", "addons: {istio: '1.11'}"
	for name, tc := range map[string]struct {
		wishes string
		faults []simulator.Fault
		writes []string
		state  model.State
		reason string
		driver string
	}{
		"reinstall":    {wishes: reinstall, writes: []string{"disable", "enable 3.0.1"}, state: model.Changed, driver: "3.0.1"},
		"step by step": {wishes: "addons: {istio: '1.12'}", writes: []string{"update 1.11", "update 1.12"}, state: model.Changed},
		"removal":      {wishes: "addons: {istio: absent}", writes: []string{"disable"}, state: model.Changed},
		"pools follow": {wishes: upgrade + ", pools: {edge: {labels: {}}}", writes: []string{"update 1.11", "pool edge"}, state: model.Changed},
		"a dead end stops at the healthy version": {
			wishes: "addons: {istio: '1.13'}", writes: []string{"update 1.11", "update 1.12"}, state: model.Failed, reason: "stopped at 1.12"},
		"a refusal holds back nothing else": {
			wishes: "addons: {istio: '9'}, pools: {edge: {labels: {}}}", writes: []string{"pool edge"}, state: model.Blocked, reason: "9 is not offered"},
		"stale health is not believed": {
			wishes: upgrade + ", pools: {edge: {labels: {}}}", faults: []simulator.Fault{{Kind: simulator.BadVersion}},
			writes: []string{"update 1.11"}, state: model.Failed, reason: "H150"},
		"slow is not undone": {
			wishes: reinstall, faults: []simulator.Fault{{Kind: simulator.SlowChange, Operation: simulator.OpEnable, Delay: 2 * time.Hour}},
			writes: []string{"disable", "enable 3.0.1"}, state: model.Failed, reason: "a rerun resumes the wait"},
		"a refused enable brings the old version back": {
			wishes: reinstall, faults: []simulator.Fault{{Kind: simulator.Refuse, Version: "3.0.1"}},
			writes: []string{"disable", "enable 3.0.1!", "enable 3.0.0"}, state: model.Failed, reason: "3.0.0 is back", driver: "3.0.0"},
		"so does one that is dropped": {
			wishes: reinstall, faults: []simulator.Fault{{Kind: simulator.Dropped, Operation: simulator.OpEnable, Version: "3.0.1"}},
			writes: []string{"disable", "enable 3.0.1!", "enable 3.0.0"}, state: model.Failed, reason: "not listed", driver: "3.0.0"},
		"a dropped disable is sent again": {
			wishes: reinstall, faults: []simulator.Fault{{Kind: simulator.Dropped, Operation: simulator.OpDisable, Times: 1}},
			writes: []string{"disable!", "disable", "enable 3.0.1"}, state: model.Changed, driver: "3.0.1"},
		"a disable that is denied changes nothing": {
			wishes: reinstall, faults: []simulator.Fault{{Kind: simulator.Error, Operation: simulator.OpDisable, Status: http.StatusForbidden}},
			writes: []string{"disable!"}, state: model.Blocked, driver: "3.0.0"},
		"a lost reply is not sent twice": {
			wishes: upgrade, faults: []simulator.Fault{{Kind: simulator.LostReply, Format: simulator.HTML}}, writes: []string{"update 1.11"}, state: model.Changed},
		"a 500 that did nothing is": {
			wishes: upgrade, faults: []simulator.Fault{{Kind: simulator.Error, Operation: simulator.OpUpdate, Times: 1}},
			writes: []string{"update 1.11!", "update 1.11"}, state: model.Changed},
		"a failed read is not gone": {
			wishes: reinstall, faults: []simulator.Fault{{Kind: simulator.Error, Operation: simulator.OpAddons, Skip: 3, Times: 4}},
			writes: []string{"disable", "enable 3.0.1"}, state: model.Changed, driver: "3.0.1"},
		"a dropped pool write": {
			wishes: "pools: {edge: {labels: {new: x}}}", faults: []simulator.Fault{{Kind: simulator.Dropped}},
			writes: []string{"pool edge!"}, state: model.Failed, reason: "add label new=x"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, shopWorld())
			for _, fault := range tc.faults {
				s.sim.MustInject(fault)
			}
			shop := s.applyToShop(tc.wishes).Clusters[0]
			assert.Equal(t, tc.state, shop.State, shop.Reason)
			assert.Contains(t, shop.Reason, tc.reason)
			assert.Equal(t, tc.writes, s.writes())
			if tc.driver != "" {
				s.assertDriver(tc.driver)
			}
		})
	}
}

func TestADependencyThatOnlyTheCloudKnowsGoesFirst(t *testing.T) {
	s := newStage(t, shopWorld())
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Addon: "base", Status: http.StatusTooManyRequests, Times: 1})
	assert.Equal(t, model.Succeeded, s.applyToShop("addons: {annex: present, base: present}").Progress.Phase)
	assert.Equal(t, []string{"enable 1.0!", "enable 1.0!", "enable 1.0", "enable 1.0"}, s.writes())
}

func TestARerunResumesTheWait(t *testing.T) {
	s := newStage(t, shopWorld())
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Delay: 40 * time.Minute})
	assert.Equal(t, model.Halted, s.applyToShop("addons: {istio: '1.11'}").Progress.Phase)
	assert.Equal(t, model.Succeeded, s.applyToShop("addons: {istio: '1.11'}").Progress.Phase)
	assert.Equal(t, []string{"update 1.11"}, s.writes())
}

func TestAnAbortLetsAReinstallFinish(t *testing.T) {
	s := newStage(t, shopWorld())
	s.at(30*time.Second, s.sends(model.Abort, "", "aborted by sre"))
	report := s.applyToShop("addons: {" + driver + ": 3.0.1}, pools: {edge: {labels: {}}}")
	assert.Equal(t, model.Aborted, report.Progress.Phase)
	assert.Equal(t, []string{"disable", "enable 3.0.1"}, s.writes())
	s.assertDriver("3.0.1")
}

func TestACancellationDoesNotWaitForAnUpdateInPlace(t *testing.T) {
	s := newStage(t, shopWorld())
	s.at(30*time.Second, func() { s.env.CancelWorkflow() })
	report := s.applyToShop("addons: {istio: '1.12'}")
	assert.Equal(t, model.Aborted, report.Progress.Phase)
	assert.Equal(t, model.Stopped, report.Clusters[0].State)
	assert.Equal(t, []string{"update 1.11"}, s.writes())
}

// stuckStage refuses both versions of a reinstall, and records the webhook's messages.
func stuckStage(t *testing.T) (s *stage, messages *[]string, repair func(model.Repair)) {
	s, messages = newStage(t, shopWorld()), new([]string)
	s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Version: "3.0.0"})
	s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Version: "3.0.1"})
	s.do.WebhookURL = "http://127.0.0.1:1/unused"
	s.prepare = func() {
		Register(s.env)
		s.env.OnActivity(s.do.PostEvent, mock.Anything, mock.Anything).Return(func(_ context.Context, message model.Message) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			*messages = append(*messages, message.Text)
			return nil
		})
	}
	return s, messages, func(r model.Repair) {
		assert.NoError(t, s.env.SignalWorkflowByID("addon/ibm/"+s.sim.Cluster("shop").ID+"/"+driver, model.RepairSignal, r))
	}
}

func TestAStuckAddonKeepsTrying(t *testing.T) {
	s, messages, _ := stuckStage(t)
	s.at(20*time.Minute, s.sends(model.Abort, "", "aborted"))
	s.at(time.Hour, func() { s.sim.Clear() })
	s.applyToShop("addons: {" + driver + ": 3.0.1}")
	s.assertDriver("3.0.1")
	require.Len(t, *messages, 2)
	assert.Contains(t, (*messages)[0], "is disabled and stuck")
	assert.NotContains(t, s.writes()[1:], "disable")
}

func TestRepairChoosesAVersion(t *testing.T) {
	s, _, repair := stuckStage(t)
	s.at(10*time.Minute, func() { repair(model.Repair{Version: "4.0"}) })
	assert.Contains(t, s.applyToShop("addons: {" + driver + ": 3.0.1}").Clusters[0].Reason, "4.0 is back")
	s.assertDriver("4.0")
}

func TestReleaseFreesTheCluster(t *testing.T) {
	s, _, repair := stuckStage(t)
	s.at(10*time.Minute, func() { repair(model.Repair{GiveUp: true, By: "sre"}) })
	assert.Contains(t, s.applyToShop("addons: {" + driver + ": 3.0.1}").Clusters[0].Reason, "released by sre")
}

func TestNothingIsDisabledForAVersionWithdrawnSinceTheSurvey(t *testing.T) {
	s := newStage(t, shopWorld())
	s.at(time.Hour, func() { assert.NoError(t, s.sim.Withdraw("ibm", driver, "3.0.1")) })
	s.at(2*time.Hour, s.sends(model.Approve, "all", "approved"))
	report := s.applyFile("targets: [{provider: ibm, select: {names: [shop]}, addons: {" + driver + ": 3.0.1}}]\nrollout: {waves: [{name: all, approval: true}]}")
	assert.Equal(t, model.Blocked, report.Clusters[0].State)
	assert.Empty(t, s.writes())
}

func TestAConfirmedPlanBindsTheRun(t *testing.T) {
	world := shopWorld()
	world.IBM.Clusters = []simulator.Cluster{{Name: "c", Count: 2, Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}}
	world.IBM.Catalog = world.IBM.Catalog[3:5]
	s := newStage(t, world)
	in := model.RolloutInput{Fleet: readFleet(t, "targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: latest}}]")}
	shown, err := (&preview.Reader{Accounts: s.do.Accounts}).Plan(t.Context(), in, nil)
	require.NoError(t, err)
	in.Confirmed = shown.Consents()

	require.NoError(t, s.sim.Publish("ibm", simulator.Release{Name: "istio", Version: "1.12", From: []string{"1.10", "1.11"}}))
	require.NoError(t, s.sim.AddCluster("ibm", simulator.Cluster{Name: "unseen"}))
	assert.Equal(t, map[string]model.State{"c-00001": model.Changed, "c-00002": model.Changed, "unseen": model.Blocked}, statesOf(s.apply(in)))
	assert.Equal(t, []string{"update 1.11", "update 1.11"}, s.writes())
}

func TestLatestIsFrozenAndNothingIsTakenBack(t *testing.T) {
	world := shopWorld()
	world.IBM.Catalog = world.IBM.Catalog[3:5]
	world.IBM.Clusters = []simulator.Cluster{{Name: "c", Count: 3, Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}}
	s := newStage(t, world)
	s.at(time.Hour, func() {
		assert.NoError(t, s.sim.Publish("ibm", simulator.Release{Name: "istio", Version: "1.12", From: []string{"1.10", "1.11"}}))
		assert.NoError(t, s.sim.SetAddon("c-00003", simulator.Addon{Name: "istio", Version: "1.12"}))
	})
	s.at(2*time.Hour, s.sends(model.Approve, "prod", "approved"))
	report := s.applyFile(`
targets: [{provider: ibm, select: {names: ["*"]}, addons: {istio: latest}}]
rollout: {waves: [{name: canary, count: 1}, {name: prod, approval: true}]}`)
	assert.Equal(t, model.Succeeded, report.Progress.Phase)
	assert.Equal(t, []string{"update 1.11", "update 1.11"}, s.writes())
	assert.Equal(t, "1.12", s.sim.Cluster("c-00003").Addon("istio").Version)
}

func TestRequestsForEachCluster(t *testing.T) {
	const clusters = 40
	for name, tc := range map[string]struct {
		quickest, slowest time.Duration
		most              float64
	}{"alike": {81 * time.Second, 99 * time.Second, 8}, "spread": {30 * time.Second, 180 * time.Second, 12}} {
		t.Run(name, func(t *testing.T) {
			world := shopWorld()
			world.Timings.Upgrade, world.Timings.UpgradeMax = tc.quickest, tc.slowest
			world.IBM.Clusters = []simulator.Cluster{{Name: "c", Count: clusters, Addons: []simulator.Addon{{Name: "istio", Version: "1.10"}}}}
			s := newStage(t, world)
			s.applyFile(`
targets: [{provider: ibm, select: {names: ["*"]}, addons: {istio: "1.11"}}]
rollout: {concurrency: 100%, waves: [{name: canary, count: 1}]}`)
			counts := s.sim.Counts()
			assert.LessOrEqual(t, float64(counts.Total-counts.ByCluster["c-00001"])/(clusters-1), tc.most)
			assert.Equal(t, 1, counts.ByOperation[simulator.OpCatalog])
			assert.Zero(t, counts.ByOperation[simulator.OpSearch], "no selector needs tags")
		})
	}
}

func TestAWaitThatEndsBadlyFails(t *testing.T) {
	for name, tc := range map[string]struct {
		fault  simulator.Fault
		wishes string
		want   []string
	}{
		"healthy":       {simulator.Fault{Kind: simulator.BadVersion, Addon: driver}, "addons: {istio: '1.11'}", nil},
		"unhealthy":     {simulator.Fault{Kind: simulator.BadVersion}, "addons: {istio: '1.11'}", []string{"AwaitNormal"}},
		"out of time":   {simulator.Fault{Kind: simulator.BadVersion, Addon: driver}, "addons: {istio: {version: '1.11', timeout: 30s}}", []string{"AwaitNormal"}},
		"dropped write": {simulator.Fault{Kind: simulator.Dropped}, "pools: {edge: {labels: {new: '1'}, timeout: 1m}}", []string{"AwaitPool"}},
	} {
		s := newStage(t, shopWorld())
		s.sim.MustInject(tc.fault)
		var failed []string
		s.prepare = func() {
			Register(s.env)
			s.env.SetOnActivityCompletedListener(func(info *activity.Info, _ converter.EncodedValue, err error) {
				if flow.ErrorType(err) == model.Unmet {
					failed = append(failed, info.ActivityType.Name)
				}
			})
		}
		change := s.changeToShop(tc.wishes)
		assert.Equal(t, tc.want, failed, name)
		assert.Equal(t, tc.want == nil, change.State == model.Changed, "%s: %s", name, change.Reason)
	}
}

func TestAPoolWriteThatGetsPartOfTheWayIsOnRecord(t *testing.T) {
	for name, tc := range map[string]struct {
		status, times int
		state         model.State
	}{
		"and is retried": {http.StatusTooManyRequests, 3, model.Changed},
		"and is refused": {http.StatusForbidden, 0, model.Failed},
		"and is aborted": {http.StatusTooManyRequests, 0, model.Stopped},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, shopWorld())
			s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Route: "setWorkerPoolTaints", Status: tc.status, Times: tc.times})
			if tc.state == model.Stopped {
				s.at(30500*time.Millisecond, s.sends(model.Abort, "", "aborted"))
			}
			change := s.changeToShop("pools: {edge: {labels: {old: '2'}, taints: ['spot:NoSchedule']}}")
			assert.Equal(t, []any{tc.state, true}, []any{change.State, change.Record.Wrote}, change.Reason)
			assert.Equal(t, []model.Edit{{Kind: "label", From: "old=1", To: "old=2"}, {Kind: "taint", To: "spot:NoSchedule"}}, change.Record.Edits)
		})
	}
}
