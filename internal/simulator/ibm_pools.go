package simulator

import (
	"cmp"
	"errors"
	"net/http"
)

func ibmPools(c *call) reply {
	return ok(mapped(c.cluster.pools, func(p *pool) object { return ibmPool(c, p) }))
}

func ibmOnePool(c *call) reply {
	if p := c.cluster.pool(c.query("workerpool")); p != nil {
		return ok(ibmPool(c, p))
	}
	return ibmNoPool()
}

func ibmNoPool() reply {
	return ibmError(http.StatusNotFound, "S0404", "The specified worker pool could not be found.")
}

func ibmPool(c *call, p *pool) object {
	shown, taints := p.lagging(c.now), map[string]string{}
	for _, t := range parseTaints(shown.Taints) {
		taints[t.Key] = t.Value + ":" + t.Effect
	}
	return sparse(object{
		"id": p.id, "poolName": p.Name, "provider": c.cluster.Kind, "flavor": "bx2.4x16", "workerCount": p.Size, "isBalanced": true,
		"labels":    withLabels(shown.Labels, map[string]string{ibmPoolID: p.id}),
		"taints":    taints,
		"lifecycle": ibmLifecycle(p),
		"zones":     []object{{"id": c.cluster.Region + "-1", "workerCount": p.Size}},
	})
}

func ibmLifecycle(p *pool) object {
	if p.goingOrGone() {
		return object{"actualState": p.State, "desiredState": "deleted"}
	}
	return object{"actualState": "active", "desiredState": "active"}
}

func (p *pool) goingOrGone() bool { return p.State == "deleting" || p.State == "deleted" }

// ibmPoolID is the one label that IBM is known to keep. A write replaces all the others, whatever their prefix.
const ibmPoolID = "ibm-cloud.kubernetes.io/worker-pool-id"

func (s *Simulator) ibmSetLabels(c *call) handler {
	var body struct {
		Cluster string            `json:"cluster"`
		Pool    string            `json:"workerpool"`
		State   string            `json:"state"`
		Labels  map[string]string `json:"labels"`
	}
	c.decode(&body)
	status := http.StatusNoContent
	if c.Method == http.MethodPatch {
		status = http.StatusAccepted
		if body.State != "labels" {
			c.malformed = errors.New(`state must be "labels"`)
		}
	}
	w := c.writePool(cmp.Or(c.PathValue("pool"), body.Pool), body.Labels, nil)
	return s.ibmSetPool(w, status)
}

func (s *Simulator) ibmSetTaints(c *call) handler {
	var body struct {
		Cluster string            `json:"cluster"`
		Pool    string            `json:"workerpool"`
		Taints  map[string]string `json:"taints"`
	}
	c.decode(&body)
	var taints []string
	if body.Taints != nil {
		for key, rest := range body.Taints {
			taints = append(taints, key+"="+rest)
		}
		taints = sortTaints(taints)
	}
	return s.ibmSetPool(c.writePool(body.Pool, nil, taints), http.StatusNoContent)
}

func (c *call) writePool(ref string, labels map[string]string, taints []string) *Write {
	if c.cluster != nil && c.cluster.pool(ref) != nil {
		ref = c.cluster.pool(ref).Name
	}
	return c.write(Write{Operation: OpPool, Pool: ref, Labels: labels, Taints: taints})
}

func (s *Simulator) ibmSetPool(w *Write, status int) handler {
	return s.inIBMCluster(func(c *call) reply {
		p := c.cluster.pool(w.Pool)
		if p == nil || p.goingOrGone() {
			return ibmNoPool()
		}
		if refusal := ibmCheckState(c); refusal != nil {
			return *refusal
		}
		custom := withoutLabels(w.Labels, func(key string) bool { return key == ibmPoolID })
		if err := checkMarks(custom, w.Taints); err != nil {
			return ibmError(http.StatusBadRequest, "", err.Error())
		}
		if w.Labels == nil && w.Taints == nil {
			return ibmError(http.StatusBadRequest, "", "The labels or taints are missing; send {} to clear them.")
		}
		if len(custom) < len(w.Labels) && s.world.IBM.RefuseSystemLabels {
			return ibmError(http.StatusBadRequest, "", "System labels cannot be set.")
		}
		s.changePool(c, w, p, custom, w.Taints)
		return reply{status: status}
	})
}
