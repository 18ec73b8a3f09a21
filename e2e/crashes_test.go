package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const shopWorld = ibmWorld + "\n    - {name: shop, addons: [" + oldDriver + ", " + oldIstio + "]}"

var upgradeDriver = []string{"upgrade", driver, "--cluster", "shop", "--version", "3.0.1", "--yes"}

func (s *story) reinstalledOnce(cluster string) {
	s.t.Helper()
	s.wrote(cluster, "disable "+driver, "enable "+driver+" 3.0.1")
	s.driverIs(cluster, "3.0.1")
	s.judged(judge.Evidence{})
}

// Each cluster is held at another step by a slow request, so that one kill hits them all.
func TestTheWorkerIsKilledAtEachStepOfAReinstall(t *testing.T) {
	t.Parallel()
	steps := map[string]simulator.Fault{
		"check":           {Kind: simulator.Delay, Operation: simulator.OpAddons, Skip: 1},
		"before-disable":  {Kind: simulator.Delay, Operation: simulator.OpDisable},
		"after-disable":   {Kind: simulator.SlowReply, Operation: simulator.OpDisable},
		"wait-until-gone": {Kind: simulator.Delay, Operation: simulator.OpAddons, Skip: 3},
		"before-enable":   {Kind: simulator.Delay, Operation: simulator.OpEnable},
		"after-enable":    {Kind: simulator.SlowReply, Operation: simulator.OpEnable},
		"poll":            {Kind: simulator.SlowChange, Operation: simulator.OpEnable},
	}
	world := ibmWorld
	for name := range steps {
		world += "\n    - {name: " + name + ", addons: [" + oldDriver + "]}"
	}
	s := newStory(t, world)
	for name, fault := range steps {
		fault.Cluster, fault.Times, fault.Delay = name, 1, 20*time.Second
		s.sim.MustInject(fault)
	}
	s.standalone("--no-worker")
	worker := s.worker()
	apply := s.begin("apply", "--yes", "-f", s.fleet("all", `targets: [{provider: ibm, select: {names: ["*"]}, addons: {`+driver+`: 3.0.1}}]
rollout: {waves: []}`))
	s.until("every cluster is at its step", func() bool {
		struck := 0
		for _, times := range s.sim.Counts().ByFault {
			struck += times
		}
		return struck == len(steps)
	})
	worker.Kill()
	s.worker()
	s.exits(0, apply)
	for name := range steps {
		s.reinstalledOnce(name)
	}
}

func TestStandaloneIsKilledWithTheDriverDisabled(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	server := s.standalone()
	upgrade := s.begin(upgradeDriver...)
	s.awaitWrite("shop", "disable "+driver)
	server.Kill()
	s.awaitOutput(upgrade, "does not answer")
	s.standalone()
	s.exits(0, upgrade)
	s.reinstalledOnce("shop")
}

func TestTheSameCommandAttachesAndAnotherIsRefused(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	s.standalone()
	held := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Code: "E7b85"})
	s.says(s.starter(3, append(upgradeDriver, "--timeout", "1s")...), "starter watch")
	first := s.status("shop." + driver)

	s.says(s.starter(1, "upgrade", driver, "--cluster", "shop", "--version", "4.0", "--yes"), "different change", first.RunID)
	again := s.begin(append(upgradeDriver, "--output", "json")...)
	s.awaitOutput(again, "Attached")
	s.sim.Clear(held)
	assert.Equal(t, first.RunID, s.rolloutIn(s.exits(0, again)).RunID)

	writes := len(s.sim.Log())
	assert.Equal(t, 1, s.rolloutIn(s.starter(0, append(upgradeDriver, "--output", "json")...)).Counts.Unchanged)
	assert.Len(t, s.sim.Log(), writes)
	s.reinstalledOnce("shop")
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	server := s.standalone("--no-worker")
	s.says(s.starter(1, upgradeDriver...), "no worker", "start `worker` or `standalone`")
	s.worker()
	s.says(s.starter(1, "upgrade", "istio", "--cluster", "shop"), "--yes")
	s.says(s.starter(1, "upgrade", "istio", "--cluster", "shpo", "--yes"), "shpo")
	s.says(s.starter(1, "status", "nothing"), "no rollout is named")

	second, err := s.Start(s.Command("standalone", "--data", s.DataDir(), "--port", "0", "--ui-port", "0"))
	s.must(err)
	s.says(s.exits(1, second), "in use by another standalone")

	server.Kill()
	s.says(s.starter(1, upgradeDriver...), "cannot reach Temporal", "TEMPORAL_ADDRESS")
	s.Setenv("IBMCLOUD_API_KEY=wrong")
	s.says(s.starter(1, "list"), "API key")
	assert.Empty(t, s.sim.Log())
}
