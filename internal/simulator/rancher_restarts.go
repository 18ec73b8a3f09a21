package simulator

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"time"
)

const never = 100 * 365 * 24 * time.Hour

var (
	kubernetesLabel = regexp.MustCompile(`(^|\.)(kubernetes|k8s)\.io/`)
	kubeletLabel    = regexp.MustCompile(`(^|\.)(kubelet|node)\.kubernetes\.io/|^(kubernetes\.io/(hostname|os|arch)|` +
		`beta\.kubernetes\.io/(os|arch|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io/(zone|region))$`)
)

// restart is a node's last turn to restart with its pool's labels and taints.
type restart struct {
	before, after Pool
	// The cluster shows as updating from noticed, and the node is down from begins to ends.
	noticed, begins, ends time.Time
}

// restartNodes gives the pool's nodes their turns, one at a time and after those of other pools.
func (s *Simulator) restartNodes(c *call, w *Write, p *pool) {
	if !w.Applied {
		return
	}
	server := s.world.Rancher
	noticed := p.settles.Add(server.RestartAfter)
	turn, took := noticed, server.RestartTime
	for _, m := range c.cluster.machines(c.now) {
		if m.pool != p && m.node.ends.After(turn) {
			turn = m.node.ends
		}
	}
	for key := range p.Labels {
		if key == server.HangsOn || kubernetesLabel.MatchString(key) && !kubeletLabel.MatchString(key) {
			took = never
		}
	}
	for _, n := range p.nodes {
		n.version = n.versionAt(c.now)
		n.restart = restart{before: n.startedWith(c.now), after: p.Pool, noticed: noticed, begins: turn, ends: turn.Add(took)}
		turn = n.ends
	}
}

// versionAt counts the end of a restart, at which the node rewrites its annotation.
func (n *node) versionAt(now time.Time) int {
	if now.Before(n.ends) {
		return n.version
	}
	return n.version + 1
}

func (r restart) startedWith(now time.Time) Pool {
	if now.Before(r.ends) {
		return r.before
	}
	return r.after
}

// args is what the node wrote into its annotation when it last started.
func (r restart) args(now time.Time) string {
	config := r.startedWith(now)
	args := []string{"agent", "--node-label", "cattle.io/os=linux"}
	for _, key := range slices.Sorted(maps.Keys(config.Labels)) {
		args = append(args, "--node-label", key+"="+config.Labels[key])
	}
	for _, taint := range config.Taints {
		args = append(args, "--node-taint", taint)
	}
	text, _ := json.Marshal(args) // strings always encode
	return string(text)
}

// reconciled stays true for a machine that waits its turn.
func (r restart) reconciled(now time.Time) object {
	if !now.Before(r.begins) && now.Before(r.ends) {
		return object{"type": "Reconciled", "status": "Unknown", "reason": "Waiting", "message": "waiting for probes: kubelet"}
	}
	return condition("Reconciled", true)
}

// restarting names a node that holds the cluster's update back, if there is one.
func (cl *cluster) restarting(now time.Time) string {
	for _, p := range cl.pools {
		for _, n := range p.nodes {
			if !now.Before(n.noticed) && now.Before(n.ends) {
				return n.Name
			}
		}
	}
	return ""
}

func (cl *cluster) updated(now time.Time) object {
	if name := cl.restarting(now); name != "" {
		return object{"type": "Updated", "status": "Unknown", "reason": "Waiting", "message": "configuring worker node(s) " + name}
	}
	return condition("Updated", cl.State == "active")
}
