package workflows

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/temporal/codec"
	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/workflows/internal/drift"
)

const checkHourly = "\nschedule: {cron: '@hourly', mode: check}"

// activitiesStarted counts the attempts of each activity from now on.
func (s *stage) activitiesStarted() map[string]int {
	var mu sync.Mutex
	started, prepare := map[string]int{}, s.prepare
	s.prepare = func() {
		prepare()
		s.env.SetOnActivityStartedListener(func(info *activity.Info, _ context.Context, _ converter.EncodedValues) {
			s.syncSimulator()
			mu.Lock()
			defer mu.Unlock()
			started[info.ActivityType.Name]++
		})
	}
	return started
}

// checkDrift fires a check, and follows it through any continue-as-new.
func (s *stage) checkDrift(body string) (found model.Drift) {
	next := drift.Input{RolloutInput: model.RolloutInput{Fleet: readFleet(s.t, body+checkHourly), Scheduled: true}}
	for {
		s.open(friday, model.ScheduleID("test"))
		s.env.ExecuteWorkflow(model.DriftWorkflow, next)
		err := s.env.GetWorkflowError()
		if err == nil {
			require.NoError(s.t, s.env.GetWorkflowResult(&found))
			return found
		}
		continued, ok := errors.AsType[*workflow.ContinueAsNewError](err)
		if !ok {
			found, ok = store.ResultOf[model.Drift](err)
			require.True(s.t, ok, "%v", err)
			return found
		}
		next = drift.Input{}
		require.NoError(s.t, converter.GetDefaultDataConverter().FromPayloads(continued.Input, &next))
		stored, err := new(codec.Codec).DataConverter().ToPayload(next)
		require.NoError(s.t, err)
		require.Less(s.t, stored.Size(), 2<<20)
	}
}

func TestADriftCheckAgreesWithPlan(t *testing.T) {
	for name, c := range map[string]struct {
		clusters, wishes string
		fault            simulator.Fault
		verdict          model.DriftVerdict
		event, summary   string
	}{
		"as asked":     {"new", "istio: '1.11'}", simulator.Fault{}, model.VerdictClean, "", "no drift in 1 cluster"},
		"behind":       {"new, old", "istio: '1.11'}", simulator.Fault{}, model.VerdictDrift, model.EventDrift, "of 2 clusters, 1 drifted"},
		"refused":      {"new", "istio: '1.10'}", simulator.Fault{}, model.VerdictDrift, model.EventDrift, "of 1 cluster, 1 with refusals"},
		"held back":    {"old", "'*': latest}", simulator.Fault{}, model.VerdictClean, "", "no drift in 1 cluster"},
		"unreadable":   {"new, old", "istio: '1.11'}", simulator.Fault{Cluster: "old"}, model.VerdictUnknown, "", "of 2 clusters, 1 unreadable"},
		"both":         {"new, old", "istio: '1.11'}", simulator.Fault{Cluster: "new"}, model.VerdictDrift, model.EventDrift, "of 2 clusters, 1 drifted, 1 unreadable"},
		"not listable": {"new", "istio: '1.11'}", simulator.Fault{Operation: simulator.OpClusters}, model.VerdictUnknown, "", "drift is unknown, as not everything could be read"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newStage(t, worldOf(withIstio("new", "1.11"), withIstio("old", "1.10")))
			if c.fault.Cluster+c.fault.Operation != "" {
				c.fault.Kind, c.fault.Status = simulator.Error, http.StatusForbidden
				s.sim.MustInject(c.fault)
			}
			heard, file := s.webhook(), "targets: [{provider: ibm, select: {names: ["+c.clusters+"]}, addons: {"+c.wishes+"}]"
			found := s.checkDrift(file)
			assert.Equal(t, []string{string(c.verdict), c.summary}, []string{string(found.Verdict()), found.Summary()})
			assert.Empty(t, s.sim.Log(), "writes")

			events := ""
			for _, message := range heard() {
				events += message.Event
			}
			assert.Equal(t, c.event, events)

			planned := s.planFile(file + checkHourly)
			assert.Equal(t, planned.Drifted, found.Counts[model.DriftChanges] > 0)
			assert.Equal(t, planned.Clean(), found.Counts[model.DriftRefused]+found.Counts[model.DriftUnreadable]+len(found.Outages) == 0)
		})
	}
}

func TestADriftCheckReadsTheChecks(t *testing.T) {
	for name, c := range map[string]struct {
		gateway        simulator.Workload
		check, summary string
		messages       int
	}{
		"passing": {simulator.Workload{}, gatewayCheck, "no drift in 3 clusters", 0},
		"failing": {simulator.Workload{Broken: true}, gatewayCheck, "of 3 clusters, 3 with failing checks", 1},
		"unknown": {simulator.Workload{}, "{name: x, kubernetes: {kind: NoSuchKind}}", "of 3 clusters, 3 with unknown checks", 0},
	} {
		s := newCheckStage(t, c.gateway)
		heard := s.webhook()
		found := s.checkDrift("targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: '1.10'}, checks: [" + c.check + "]}]")
		assert.Equal(t, c.summary, found.Summary(), name)
		assert.Len(t, heard(), c.messages, name)
	}
}

func TestAnAddonLeftDisabledIsDriftUnderAStar(t *testing.T) {
	s := newStage(t, worldOf(withIstio("new", "1.13")))
	const file = "targets: [{provider: ibm, select: {names: [new]}, addons: {'*': latest}}]"
	assert.Equal(t, model.VerdictClean, s.checkDrift(file).Verdict())
	s.prepare = func() {
		Register(s.env)
		s.editsListing(func(found *model.Discovered) {
			found.Abandoned = map[string][]string{"ibm/" + s.sim.Cluster("new").ID: {driver}}
		})
	}
	assert.Equal(t, model.VerdictDrift, s.checkDrift(file).Verdict())
}

func TestAFleetThatSelectsNothingIsNotFreeOfDrift(t *testing.T) {
	found := newStage(t, shopWorld()).checkDrift("targets: [{provider: ibm, select: {names: [gone]}, addons: {istio: '1.11'}}]")
	assert.Equal(t, model.VerdictUnknown, found.Verdict())
	assert.Contains(t, found.Outages[0], "no cluster has the name or ID gone")
}

func TestADriftCheckOfTheLargestFleet(t *testing.T) {
	var inventory model.Inventory
	inventory.Selection.Wishes = []model.Wishes{{}}
	for i := range plan.MaxClusters {
		id := fmt.Sprintf("%016x%016x", rand.Uint64(), rand.Uint64())
		cluster := model.Cluster{Provider: "ibm", Account: fmt.Sprint("account-", i%2), ID: id, Name: "shop-" + id[:12]}
		inventory.Selection.Clusters = append(inventory.Selection.Clusters, model.Selected{Cluster: cluster})
	}
	s := newStage(t, shopWorld())
	s.prepare = func() {
		Register(s.env)
		s.env.SetContinueAsNewSuggested(s.runs == 0)
		s.env.OnActivity(s.do.ListClusters, mock.Anything, mock.Anything).Return(model.Discovered{Inventory: inventory}, nil).Maybe()
		s.env.OnActivity(s.do.ReadDrift, mock.Anything, mock.Anything).Return(func(_ context.Context, in model.DriftBatch) (model.Drift, error) {
			if in.Clusters[0].Cluster.Account == "account-1" {
				return model.Drift{}, store.Failure(model.Unreadable, "no answer", 0)
			}
			found := model.Drift{Total: len(in.Clusters)}
			for _, selected := range in.Clusters {
				found.Note(selected.Cluster, model.DriftChanges, "istio: install 1.11")
			}
			return found, nil
		})
	}
	found := s.checkDrift("targets: [{provider: ibm, select: {names: ['*']}, addons: {istio: '1.11'}}]")
	assert.Equal(t, "of 10000 clusters, 5000 drifted, 5000 unreadable", found.Summary())
	assert.Len(t, found.Findings, 10)
	assert.Equal(t, 2, s.runs)
}

func TestAFiringThatAppliesRefusesAFileThatOnlyChecks(t *testing.T) {
	s := newStage(t, shopWorld())
	s.open(friday, model.ScheduleID("test"))
	s.env.ExecuteWorkflow(model.ScheduledWorkflow, model.RolloutInput{
		Fleet: readFleet(t, "targets: [{provider: ibm, select: {names: [shop]}, addons: {istio: '1.11'}}]"+checkHourly),
	})
	assert.ErrorContains(t, s.env.GetWorkflowError(), "only checks")
	assert.Empty(t, s.sim.Log())
}
