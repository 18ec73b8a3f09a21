package simulator

import (
	"slices"
	"strconv"
	"strings"
	"time"
)

const clusterNameLabel = "cluster.x-k8s.io/cluster-name"

func (cl *cluster) machines(now time.Time) []machine {
	var machines []machine
	for _, p := range cl.pools {
		p.reachNodes(now)
		for _, n := range p.nodes {
			machines = append(machines, machine{cl, p, n})
		}
	}
	return machines
}

func (c *call) machine() (machine, bool) {
	if c.cluster != nil {
		for _, m := range c.cluster.machines(c.now) {
			if m.node.Name == c.PathValue("node") {
				return m, true
			}
		}
	}
	return machine{}, false
}

// listMachines can narrow to one cluster by label: with labelSelector, or from the SQL cache with filter.
func (s *Simulator) listMachines(c *call) reply {
	name, narrowed := strings.CutPrefix(c.query("labelSelector"), clusterNameLabel+"=")
	if s.world.Rancher.SQLCache {
		name, narrowed = strings.CutPrefix(c.query("filter"), "metadata.labels["+clusterNameLabel+"]=")
	}
	clusters := s.clouds[CloudRancher].clusters
	if narrowed {
		clusters = s.byName[strings.Trim(name, `"'`)]
	}
	var machines []machine
	for _, cl := range inNamespace(c, clusters, (*cluster).namespace) {
		machines = append(machines, cl.machines(c.now)...)
	}
	return collection(c, s.world.Rancher, "cluster.x-k8s.io.machine", machines, c.machineObject)
}

func (s *Simulator) getMachine(c *call) reply {
	if m, found := s.machines[c.PathValue("machine")]; found && m.cluster.namespace() == c.PathValue("namespace") {
		return ok(c.machineObject(m))
	}
	return notFound("machine " + c.PathValue("machine"))
}

func (c *call) machineObject(m machine) object {
	return object{
		"id": m.cluster.namespace() + "/" + m.name(), "type": "cluster.x-k8s.io.machine",
		"metadata": object{
			"name": m.name(), "namespace": m.cluster.namespace(),
			"labels": object{"rke.cattle.io/rke-machine-pool-name": m.pool.Name, clusterNameLabel: m.cluster.Name},
		},
		"spec":   object{"clusterName": m.cluster.Name},
		"status": object{"phase": "Running", "nodeRef": object{"kind": "Node", "name": m.node.Name}, "conditions": []object{m.node.reconciled(c.now)}},
	}
}

func (s *Simulator) listNodes(c *call) reply {
	return collection(c, s.world.Rancher, "node", c.cluster.machines(c.now), c.nodeObject)
}

func getNode(c *call) reply {
	if m, found := c.machine(); found {
		return ok(c.nodeObject(m))
	}
	return notFound("node " + c.PathValue("node"))
}

func (m machine) systemLabels() map[string]string {
	return map[string]string{"kubernetes.io/hostname": m.node.Name, "kubernetes.io/os": "linux", "node-role.kubernetes.io/worker": "true"}
}

func (c *call) nodeObject(m machine) object {
	return object{
		"id": m.node.Name, "type": "node", "apiVersion": "v1", "kind": "Node",
		"metadata": object{
			"name": m.node.Name, "resourceVersion": strconv.Itoa(m.node.versionAt(c.now)), "labels": withLabels(m.node.Labels, m.systemLabels()),
			"annotations": object{
				"cluster.x-k8s.io/machine": m.name(), clusterNameLabel: m.cluster.Name,
				"cluster.x-k8s.io/cluster-namespace": m.cluster.namespace(),
				m.cluster.Kind + ".io/node-args":     m.node.args(c.now),
			},
		},
		"spec":   sparse(object{"podCIDR": "10.42.0.0/24", "providerID": "rke2://" + m.node.Name, "taints": parseTaints(m.node.Taints)}),
		"status": object{"conditions": []object{condition("Ready", true)}},
	}
}

func (s *Simulator) putNode(c *call) handler {
	var body struct {
		Metadata struct {
			ResourceVersion string            `json:"resourceVersion"`
			Labels          map[string]string `json:"labels"`
		} `json:"metadata"`
		Spec struct {
			Taints []taint `json:"taints"`
		} `json:"spec"`
	}
	c.decode(&body)
	w := c.write(Write{Operation: OpNode, Node: c.PathValue("node"), Labels: copyLabels(body.Metadata.Labels), Taints: sortTaints(taintTexts(body.Spec.Taints))})
	m, found := c.machine()
	if !found {
		return getNode
	}
	system := m.systemLabels()
	w.Pool, w.Labels = m.pool.Name, withoutLabels(w.Labels, func(key string) bool { return system[key] != "" })
	return func(c *call) reply {
		if refusal := c.checkReplacement(body.Metadata.ResourceVersion, strconv.Itoa(m.node.versionAt(c.now))); refusal != nil {
			return *refusal
		}
		if s.dropped(c, w) {
			return ok(c.nodeObject(m))
		}
		w.Clobbered = c.clobbered(c.nodeObject(m), func(spec object) { delete(spec, "taints") })
		for key, value := range system {
			if body.Metadata.Labels[key] != value {
				w.Clobbered = append(w.Clobbered, "metadata.labels."+key)
			}
		}
		slices.Sort(w.Clobbered)
		m.node.Labels, m.node.Taints, w.Applied, w.Settles = w.Labels, w.Taints, true, c.now
		m.node.version++
		return ok(c.nodeObject(m))
	}
}
