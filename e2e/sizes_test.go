package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	enumspb "go.temporal.io/api/enums/v1"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

func TestAFleetWithNothingToDoCostsOneReadEach(t *testing.T) {
	t.Parallel()
	const clusters = 200
	s := newStory(t, ibmWorld+"\n    - {name: c, count: 200, tags: [a], addons: ["+oldIstio+"]}")
	s.standalone()
	file := s.fleet("mesh", `targets: [{provider: ibm, select: {tags: [a]}, addons: {istio: "1.10"}}]`)
	for _, command := range [][]string{{"plan"}, {"apply", "--yes"}} {
		s.sim.ResetCounts()
		s.starter(0, append(command, "-f", file)...)
		counts := s.sim.Counts()
		assert.LessOrEqual(t, counts.Total, clusters+10, command)
		assert.Equal(t, 1, counts.ByOperation[simulator.OpCatalog], command)
	}
	runs, err := rig.AllRuns(s.soon(), s.temporal())
	s.must(err)
	assert.LessOrEqual(t, len(runs), 1, "a cluster that is as asked gets no workflow")
}

// The add-on is read several times, which must leave no trace in any history.
func TestHistoriesStaySmall(t *testing.T) {
	t.Parallel()
	const clusters = 20
	s := newStory(t, ibmWorld+"\n    - {name: c, count: 20, addons: ["+oldIstio+"]}")
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Delay: 6 * time.Second})
	s.standalone()
	s.apply(0, s.fleet("mesh", upgradeIstio+"rollout: {concurrency: 100%, waves: []}"))
	runs, err := rig.AllRuns(s.soon(), s.temporal())
	s.must(err)
	assert.Len(t, runs, 1+2*clusters)
	mostEvents := map[string]int64{"Addon": 30, "Cluster": 26, "Rollout": 40 + 20*clusters}
	for _, run := range runs {
		assert.LessOrEqual(t, run.GetHistoryLength(), mostEvents[run.GetType().GetName()], run.GetExecution().GetWorkflowId())
	}
}

func TestMoreThanTenThousandClustersAreRefusedUnread(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n    - {name: c, count: 10001}")
	s.says(s.starter(1, "plan", "-f", s.fleet("mesh", upgradeIstio)), "10,000")
	assert.Zero(t, s.sim.Counts().ByOperation[simulator.OpAddons])
}

func TestTheEnableOfAReinstallGoesAheadOfAllElse(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	s.standalone()
	s.starter(0, upgradeDriver...)
	priorities := map[string]int32{}
	id := "addon/ibm/" + s.sim.Cluster("shop").ID + "/" + driver
	for events := s.temporal().GetWorkflowHistory(s.soon(), id, "", false, enumspb.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT); events.HasNext(); {
		event, err := events.Next()
		s.must(err)
		if scheduled := event.GetActivityTaskScheduledEventAttributes(); scheduled != nil {
			priorities[scheduled.GetActivityType().GetName()] = scheduled.GetPriority().GetPriorityKey()
		}
	}
	assert.Equal(t, map[string]int32{"EnableAddon": 1, "AwaitGone": 2, "AwaitListed": 2, "CheckAddon": 3, "DisableAddon": 3, "AwaitNormal": 4}, priorities)
}
