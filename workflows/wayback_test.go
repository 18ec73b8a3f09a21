package workflows

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	historypb "go.temporal.io/api/history/v1"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/simulator"
)

const (
	oldTier     = "tier-before-9c1e"
	newTier     = "tier-after-77ab"
	tierOptions = "apiVersion: v1\nkind: ConfigMap\ndata:\n  tier: " + oldTier + "\n"
	template    = "apiVersion: v1\nkind: ConfigMap\ndata:\n  tier: basic\n  zone: any\n"
)

var anything = model.Allowances{Reinstall: true, Removal: true}

func worldToPutBack(cloud string) simulator.World {
	world := simulator.World{Timings: simulator.Timings{Upgrade: 90 * time.Second, Removal: time.Minute, StaleHealth: 8 * time.Second}}
	shop := simulator.Cluster{Name: "shop", Pools: []simulator.Pool{{Name: "edge", Labels: map[string]string{"old": "1", "team": "web"}}}}
	if cloud == "rancher" {
		shop.Addons = []simulator.Addon{{Name: "logging-crd", Version: "1.0.0"}, {Name: "logging", Version: "1.0.0", Values: map[string]any{"tier": oldTier}}}
		world.Rancher = simulator.Rancher{Clusters: []simulator.Cluster{shop}, Catalog: []simulator.Release{
			{Name: "logging", Version: "1.0.0", Namespace: "logs", CRD: "logging-crd"}, {Name: "logging", Version: "2.0.0", Namespace: "logs", CRD: "logging-crd"},
		}}
		return world
	}
	shop.Addons = []simulator.Addon{{Name: driver, Version: "5.0", Options: tierOptions}}
	world.IBM = simulator.IBM{Clusters: []simulator.Cluster{shop}, UpdateResetsOptions: true, Catalog: []simulator.Release{
		{Name: driver, Version: "5.0", Options: template}, {Name: driver, Version: "5.1", From: []string{"5.0"}, Options: template},
		{Name: driver, Version: "6.0", Options: template},
		{Name: "base", Version: "1.0"}, {Name: "annex", Version: "1.0", Needs: []string{"base"}},
	}}
	return world
}

// shop is all that a rollback has to restore.
func (a *archived) shop() (lines []string) {
	a.syncSimulator()
	cluster := a.sim.Cluster("shop")
	for _, addon := range cluster.Addons {
		if addon.Name != "logging-crd" {
			lines = append(lines, fmt.Sprintln(addon.Name, addon.Version, addon.Health, addon.Options, addon.Values))
		}
	}
	for _, pool := range cluster.Pools {
		lines = append(lines, fmt.Sprintln(pool.Name, pool.Labels, pool.Taints))
	}
	return lines
}

func (a *archived) forward(cloud string, wishes ...string) []model.Change {
	for _, wish := range wishes {
		a.applyFile("targets: [{provider: " + cloud + ", select: {names: [shop]}, " + wish + "}]")
	}
	return slices.Clone(a.changes)
}

func TestForwardAndBackRestoresTheStart(t *testing.T) {
	const (
		update    = "addons: {" + driver + ": '5.1'}"
		retier    = "addons: {" + driver + ": {version: '5.0', reinstall: allow, settings: {tier: " + newTier + ", zone: a}}}"
		revalue   = "addons: {logging: {version: 2.0.0, settings: {tier: " + newTier + ", extra: 1}}}"
		reinstall = "disable,enable 5.0"
	)
	for name, c := range map[string]struct {
		cloud  string
		wishes []string
		fault  simulator.Fault
		writes string
	}{
		"an update that reset the options": {cloud: "ibm", wishes: []string{update}, writes: reinstall},
		"an update with a lost reply":      {"ibm", []string{update}, simulator.Fault{Kind: simulator.LostReply, Operation: simulator.AnyWrite, Times: 1}, reinstall},
		"an update that turned critical":   {"ibm", []string{update}, simulator.Fault{Kind: simulator.BadVersion, Version: "5.1"}, reinstall},
		"a reinstall":                      {cloud: "ibm", wishes: []string{"addons: {" + driver + ": '6.0'}"}, writes: reinstall},
		"settings alone":                   {cloud: "ibm", wishes: []string{retier}, writes: reinstall},
		"three runs":                       {cloud: "ibm", wishes: []string{retier, update, "addons: {" + driver + ": '6.0'}"}, writes: reinstall},
		"a removal":                        {cloud: "ibm", wishes: []string{"addons: {" + driver + ": absent}"}, writes: "enable 5.0"},
		"a removal with a lost reply":      {"ibm", []string{"addons: {" + driver + ": absent}"}, simulator.Fault{Kind: simulator.LostReply, Operation: simulator.AnyWrite, Times: 1}, "enable 5.0"},
		"installs that need each other":    {cloud: "ibm", wishes: []string{"addons: {base: present, annex: {version: present, after: [base]}}"}, writes: "disable,disable"},
		"a pool":                           {cloud: "ibm", wishes: []string{"pools: {edge: {labels: {team: api, new: x}, taints: ['gpu=yes:NoSchedule']}}"}, writes: "pool edge,pool edge"},
		"a chart":                          {cloud: "rancher", wishes: []string{"addons: {logging: 2.0.0}"}, writes: "update 1.0.0"},
		"a chart and its values":           {cloud: "rancher", wishes: []string{revalue}, writes: "update 1.0.0"},
		"a chart that failed":              {"rancher", []string{revalue}, simulator.Fault{Kind: simulator.BadVersion, Addon: "logging", Version: "2.0.0"}, "update 1.0.0"},
		"a chart, listed with its CRDs":    {cloud: "rancher", wishes: []string{"addons: {logging-crd: 2.0.0}", revalue}, writes: "update 1.0.0"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newArchived(t, worldToPutBack(c.cloud))
			if c.fault.Kind != "" {
				a.sim.MustInject(c.fault)
			}
			a.open(friday, "start")
			start := a.shop()
			changes := a.forward(c.cloud, c.wishes...)
			require.NotEqual(t, start, a.shop())
			written := len(a.writes())

			planned := a.wayBack(changes, anything)
			require.Empty(t, planned.Refusals)
			if c.cloud == "rancher" {
				assert.Equal(t, []string{"the CRD chart logging-crd stays at 2.0.0, as taking CRDs back can delete them"}, planned.Addons[0].Warnings)
			}
			result := a.carryOut(planned)
			require.Equal(t, model.Changed, result.State, result.Reason)
			assert.Equal(t, start, a.shop())
			assert.Equal(t, c.writes, strings.Join(a.writes()[written:], ","))
			stored, err := json.Marshal([]any{planned, result, a.changes})
			require.NoError(t, err)
			assert.NotRegexp(t, oldTier+"|"+newTier, string(stored))

			for _, again := range []model.Plan{a.wayBack(changes, anything), a.wayBack(a.changes, anything)} {
				assert.False(t, again.HasChanges())
				assert.Empty(t, again.Refusals)
			}
		})
	}
}

func TestWhatSomeoneChangedSinceIsLeftAlone(t *testing.T) {
	for cloud, c := range map[string]struct {
		wish  string
		since simulator.Addon
	}{
		"ibm":     {"addons: {" + driver + ": '5.1'}", simulator.Addon{Name: driver, Version: "5.1", Options: template + "  theirs: x\n"}},
		"rancher": {"addons: {logging: 2.0.0}", simulator.Addon{Name: "logging", Version: "2.0.0", Values: map[string]any{"tier": oldTier, "theirs": "x"}}},
	} {
		t.Run(cloud, func(t *testing.T) {
			a := newArchived(t, worldToPutBack(cloud))
			changes := a.forward(cloud, c.wish)
			require.NoError(t, a.sim.SetAddon("shop", c.since))
			planned := a.wayBack(changes, anything)
			assert.False(t, planned.HasChanges())
			assert.Equal(t, []model.Remark{{Subject: c.since.Name, Text: "someone has changed its settings since, so it is left alone: theirs"}}, planned.Refusals)
		})
	}
}

func TestAWayBackThatCannotBeTaken(t *testing.T) {
	for name, c := range map[string]struct {
		afterPlan func(*archived)
		state     model.State
		code      model.Code
	}{
		"the old version is refused": {func(a *archived) { require.NoError(t, a.sim.Withdraw("ibm", driver, "5.0")) }, model.Failed, model.CodeFellBack},
		"the history has gone":       {func(a *archived) { clear(a.events) }, model.Blocked, model.CodeRefused},
		"someone moves it": {func(a *archived) {
			require.NoError(t, a.sim.SetAddon("shop", simulator.Addon{Name: driver, Version: "5.0.5", Options: template}))
		}, model.Blocked, model.CodeRefused},
	} {
		t.Run(name, func(t *testing.T) {
			a := newArchived(t, worldToPutBack("ibm"))
			planned := a.wayBack(a.forward("ibm", "addons: {"+driver+": '5.1'}"), model.Allowances{})
			c.afterPlan(a)
			before := a.shop()
			result := a.carryOut(planned)
			assert.Equal(t, c.state, result.State, result.Reason)
			assert.Equal(t, c.code, result.Changes[0].Code)
			assert.Equal(t, before, a.shop())
		})
	}
}

func TestOnlyAFaultThatWasSeenIsAnObservedFailure(t *testing.T) {
	for name, c := range map[string]struct {
		fault    simulator.Fault
		observed bool
	}{
		"not ready":           {simulator.Fault{Kind: simulator.BadVersion, Code: "H1502"}, true},
		"unsupported":         {simulator.Fault{Kind: simulator.BadVersion, Code: "H1509"}, true},
		"health undetermined": {simulator.Fault{Kind: simulator.BadVersion, Code: "H1504"}, false},
		"slow":                {simulator.Fault{Kind: simulator.SlowChange, Delay: 2 * time.Hour}, false},
	} {
		t.Run(name, func(t *testing.T) {
			a := newArchived(t, worldToPutBack("ibm"))
			a.sim.MustInject(c.fault)
			result := a.forward("ibm", "addons: {"+driver+": '5.1'}")[0].Result
			assert.Equal(t, model.Failed, result.State)
			assert.Equal(t, c.observed, result.ObservedFailure())
		})
	}
}

func TestAWayBackTakesOverWhatARunLeftSaved(t *testing.T) {
	for name, c := range map[string]struct {
		left   simulator.Addon
		writes string
	}{
		"disabled":            {simulator.Addon{Name: driver, Health: simulator.Absent}, "enable 5.0"},
		"without its options": {simulator.Addon{Name: driver, Version: "5.1", Options: template}, "disable,enable 5.0"},
	} {
		t.Run(name, func(t *testing.T) {
			a := newArchived(t, worldToPutBack("ibm"))
			planned := a.wayBack(a.forward("ibm", "addons: {"+driver+": '5.1'}"), anything)
			require.NoError(t, a.sim.SetAddon("shop", c.left))
			written := len(a.writes())

			saved := &model.Saved{Version: "5.1", Options: "data: {tier: " + newTier + "}", Since: friday, Gone: true}
			a.open(a.now(), "takes over")
			a.env.ExecuteWorkflow(model.AddonWorkflow, model.AddonInput{Site: a.site, Change: planned.Addons[0], PlannedAt: a.now(), Saved: saved})
			require.NoError(t, a.env.GetWorkflowError())
			assert.Equal(t, c.writes, strings.Join(a.writes()[written:], ","))
			assert.Equal(t, tierOptions, a.sim.Cluster("shop").Addon(driver).Options)
		})
	}
}

func TestARemovalReadsTheOptionsBeforeItsWrite(t *testing.T) {
	a := newArchived(t, worldToPutBack("ibm"))
	changes := a.forward("ibm", "addons: {"+driver+": absent}")
	// A termination during the disable leaves a history that ends there.
	run := changes[0].Run.RunID
	a.events[run] = a.events[run][:1+slices.IndexFunc(a.events[run], func(e *historypb.HistoryEvent) bool {
		return e.GetActivityTaskScheduledEventAttributes().GetActivityType().GetName() == "DisableAddon"
	})]
	changes[0].Result = model.ChangeResult{Subject: driver, State: model.Failed, Code: model.CodeTerminated}

	result := a.carryOut(a.wayBack(changes, model.Allowances{}))
	require.Equal(t, model.Changed, result.State, result.Reason)
	assert.Equal(t, tierOptions, a.sim.Cluster("shop").Addon(driver).Options)
}
