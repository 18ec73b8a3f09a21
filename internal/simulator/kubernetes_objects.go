package simulator

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// identity is what tells one object from another.
type identity struct{ apiVersion, kind, namespace, name string }

// resident is an object of a cluster. It is rendered only if it is on the page asked for.
type resident struct {
	identity
	labels  map[string]string
	healthy bool
	// stale says that its status is of an earlier generation.
	stale  bool
	render func() object
}

// fieldsOf takes both types, as YAML gives an Object's inner mappings its own.
func fieldsOf(value any) object {
	if fields, ok := value.(Object); ok {
		return fields
	}
	fields, _ := value.(object)
	return fields
}

func (o Object) identity() identity {
	metadata := fieldsOf(o["metadata"])
	text := func(value any) string {
		s, _ := value.(string)
		return s
	}
	return identity{text(o["apiVersion"]), text(o["kind"]), text(metadata["namespace"]), text(metadata["name"])}
}

func (o Object) resident() resident {
	labels := map[string]string{}
	for key, value := range fieldsOf(fieldsOf(o["metadata"])["labels"]) {
		labels[key] = fmt.Sprint(value)
	}
	return resident{identity: o.identity(), labels: labels, healthy: true, render: func() object { return o }}
}

// residents lists the objects of one kind, as the faults show them to this call.
func (s *Simulator) residents(c *call, of resource) []resident {
	all := mapped(c.cluster.Objects, Object.resident)
	switch of.kind {
	case "Node":
		all = append(all, s.nodeResidents(c)...)
	case "Pod", "Deployment", "DaemonSet":
		unready, stale := s.looksUnready(c), of.kind != "Pod" && s.strikeRead(c, StaleStatus)
		for _, w := range mapped(c.cluster.Workloads, Workload.withDefaults) {
			switch health := c.cluster.healthOf(w, c.now); {
			case health == Absent:
			case of.kind == "Pod":
				all = append(all, w.pods(health == Normal && !unready)...)
			default:
				all = append(all, w.resident(health == Normal && !unready, stale))
			}
		}
	}
	return slices.DeleteFunc(all, func(r resident) bool { return r.apiVersion != of.apiVersion || r.kind != of.kind })
}

// made builds an object of the simulator's own, at its second generation.
func made(id identity, labels map[string]string, healthy bool, parts func() (spec, status object)) resident {
	return resident{identity: id, labels: labels, healthy: healthy, render: func() object {
		spec, status := parts()
		metadata := sparse(object{"name": id.name, "namespace": id.namespace, "labels": labels, "generation": 2, "resourceVersion": "1"})
		return object{"apiVersion": id.apiVersion, "kind": id.kind, "metadata": metadata, "spec": spec, "status": status}
	}}
}

func (w Workload) labels() map[string]string { return map[string]string{"app": w.Name} }

func (w Workload) resident(ready, stale bool) resident {
	workload := made(identity{"apps/v1", w.Kind, w.Namespace, w.Name}, w.labels(), ready, func() (spec, status object) {
		n := w.Replicas
		spec = object{"selector": object{"matchLabels": w.labels()}}
		whenReady := object{"numberReady": n, "numberAvailable": n}
		status = object{"desiredNumberScheduled": n, "currentNumberScheduled": n, "updatedNumberScheduled": n, "numberReady": 0}
		if w.Kind == "Deployment" {
			spec["replicas"], whenReady = n, object{"readyReplicas": n, "availableReplicas": n}
			status = object{"replicas": n, "updatedReplicas": n, "conditions": []object{condition("Available", ready)}}
		}
		if ready {
			maps.Copy(status, whenReady) // Kubernetes leaves out a count of zero
		}
		if status["observedGeneration"] = 2; stale {
			status["observedGeneration"] = 1
		}
		return spec, status
	})
	workload.stale = stale
	return workload
}

// podEnvironment brings a pod to about 5 KB, which is what real ones weigh.
var podEnvironment = func() (variables []object) {
	for i := range 60 {
		variables = append(variables, object{"name": fmt.Sprintf("SETTING_%02d", i), "valueFrom": object{"fieldRef": object{"fieldPath": "metadata.name"}}})
	}
	return variables
}()

func (w Workload) pods(ready bool) []resident {
	parts := func() (spec, status object) {
		container := object{"name": w.Name, "ready": ready, "state": object{"running": object{}}}
		if !ready {
			container["state"] = object{"waiting": object{"reason": "CrashLoopBackOff"}}
		}
		return object{"containers": []object{{"name": w.Name, "image": w.Name, "env": podEnvironment}}},
			object{"phase": "Running", "conditions": []object{condition("Ready", ready)}, "containerStatuses": []object{container}}
	}
	pods, labels := make([]resident, w.Replicas), w.labels()
	for i := range pods {
		pods[i] = made(identity{"v1", "Pod", w.Namespace, w.Name + "-" + strconv.Itoa(i+1)}, labels, ready, parts)
	}
	return pods
}

var poolLabels = map[string]string{CloudIBM: "ibm-cloud.kubernetes.io/worker-pool-id", CloudCivo: civoLabelPrefix + "civo-node-pool"}

// nodeResidents follow their pool when its cloud's reads do, except on Rancher, whose nodes have a state of their own.
func (s *Simulator) nodeResidents(c *call) []resident {
	var nodes []resident
	for _, m := range c.cluster.machines(c.now) {
		labels := withLabels(m.node.Labels, m.systemLabels())
		nodes = append(nodes, resident{identity: identity{"v1", "Node", "", m.node.Name}, labels: labels, healthy: true, render: func() object { return c.nodeObject(m) }})
	}
	if c.cluster.Cloud == CloudRancher {
		return nodes
	}
	stale := s.strikeRead(c, StaleNode)
	for _, p := range c.cluster.pools {
		for i := range p.Size {
			shown := p.lagging(c.now)
			if stale && i == 0 && p.previous.Name != "" {
				shown = p.previous
			}
			name := fmt.Sprintf("%s-%s-%d", c.cluster.Name, p.Name, i+1)
			labels := withLabels(shown.Labels, map[string]string{"kubernetes.io/hostname": name, poolLabels[c.cluster.Cloud]: p.id})
			follows := maps.Equal(shown.Labels, p.Labels) && slices.Equal(shown.Taints, p.Taints)
			nodes = append(nodes, made(identity{"v1", "Node", "", name}, labels, follows, func() (spec, status object) {
				return sparse(object{"taints": parseTaints(shown.Taints)}), object{"conditions": []object{condition("Ready", true)}}
			}))
		}
	}
	return nodes
}
