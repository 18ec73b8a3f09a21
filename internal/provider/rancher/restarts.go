package rancher

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// What to allow for one node to restart RKE2 or K3s, and to be drained before that.
const (
	nodeRestart = 10 * time.Minute
	nodeDrain   = 10 * time.Minute
)

// upgradeStrategy says how many nodes of a cluster restart at once.
type upgradeStrategy struct {
	ControlPlanes     string       `json:"controlPlaneConcurrency"`
	ControlPlaneDrain drainOptions `json:"controlPlaneDrainOptions"`
	Workers           string       `json:"workerConcurrency"`
	WorkerDrain       drainOptions `json:"workerDrainOptions"`
}

type drainOptions struct {
	Enabled bool `json:"enabled"`
}

// restartTime is what to allow for all of a pool's nodes.
func (p provisioning) restartTime(pool machinePool, nodesSeen int) time.Duration {
	strategy, nodes := p.Spec.RKEConfig.Strategy, max(pool.Quantity, nodesSeen)
	concurrency, drain := strategy.Workers, strategy.WorkerDrain
	switch {
	case pool.Etcd:
		concurrency, drain = "1", strategy.ControlPlaneDrain
	case pool.ControlPlane:
		concurrency, drain = strategy.ControlPlanes, strategy.ControlPlaneDrain
	}
	turn := nodeRestart
	if drain.Enabled {
		turn += nodeDrain
	}
	return time.Duration(turns(nodes, concurrency)) * turn
}

// turns takes a percentage of this pool alone. Rancher takes it of all pools, which is no slower.
func turns(nodes int, concurrency string) int {
	number, isShare := strings.CutSuffix(concurrency, "%")
	atOnce, err := strconv.Atoi(number)
	switch {
	case err != nil:
		atOnce = 1
	case isShare:
		atOnce = (nodes*atOnce + 99) / 100
	case atOnce == 0:
		atOnce = nodes
	}
	atOnce = max(atOnce, 1)
	return (nodes + atOnce - 1) / atOnce
}

// reconciling names a machine of the pool that Rancher is at work on, if there is one.
func (c *client) reconciling(machines []machine, pool string) string {
	for _, m := range machines {
		if state, reported := findCondition(m.Status.Conditions, "Reconciled"); reported && state.Status != "True" && m.Metadata.Labels[poolLabel] == pool {
			return c.api.Quote("Rancher is updating the machine " + m.Metadata.Name + ": " + cmp.Or(state.Message, "not reconciled yet"))
		}
	}
	return ""
}
