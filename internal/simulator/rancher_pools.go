package simulator

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
)

func (s *Simulator) listProvisioning(c *call) reply {
	clusters := inNamespace(c, s.clouds[CloudRancher].clusters, (*cluster).namespace)
	return collection(c, s.world.Rancher, "provisioning.cattle.io.cluster", clusters, c.provisioningObject)
}

func (cl *cluster) resourceVersion() string { return strconv.Itoa(9000 + cl.generation) }

// provisioningObject holds fields that no client has a use for, to reveal one that drops them.
// One is a number too large for a float64.
func (c *call) provisioningObject(cl *cluster) object {
	observed := cl.generation
	if c.now.Before(cl.observes) {
		observed--
	}
	spec := object{"kubernetesVersion": "v" + cl.KubeVersion + "+rke2r1", "localClusterAuthEndpoint": object{"enabled": false}}
	if cl.Kind != "imported" && cl.Kind != "harvester" {
		spec["rkeConfig"] = object{
			"machinePools":          mapped(cl.pools, machinePoolObject),
			"machineGlobalConfig":   object{"cni": "calico", "etcd-quota-bytes": int64(1<<53 + 1)},
			"machineSelectorConfig": []object{{"config": sparse(object{"system-default-registry": cl.Registry})}},
			"upgradeStrategy":       object{"workerConcurrency": "1", "workerDrainOptions": object{"enabled": false}},
		}
	}
	return object{
		"id": cl.namespace() + "/" + cl.Name, "type": "provisioning.cattle.io.cluster",
		"apiVersion": "provisioning.cattle.io/v1", "kind": "Cluster", "spec": spec,
		"metadata": object{
			"name": cl.Name, "namespace": cl.namespace(), "resourceVersion": cl.resourceVersion(), "generation": cl.generation,
			"labels": cl.labels(), "annotations": object{"field.cattle.io/creatorId": "user-sim01"},
			"finalizers": []string{"wrangler.cattle.io/provisioning-cluster-remove"},
		},
		"status": object{
			"clusterName": cl.ID, "ready": cl.State == "active", "observedGeneration": observed,
			"conditions": []object{cl.updated(c.now)},
		},
	}
}

func machinePoolObject(p *pool) object {
	return sparse(object{
		"name": p.Name, "quantity": p.Size, "workerRole": true, "labels": p.Labels, "taints": parseTaints(p.Taints),
		"machineConfigRef":        object{"kind": "Amazonec2Config", "name": "nc-" + p.Name},
		"machineDeploymentLabels": object{"cost-centre": "platform"},
		"dynamicSchemaSpec":       `{"resourceFields":{"zone":{"type":"string"}}}`,
	})
}

func (s *Simulator) putProvisioning(c *call) handler {
	var body struct {
		Metadata struct {
			ResourceVersion string `json:"resourceVersion"`
		} `json:"metadata"`
		Spec struct {
			RKEConfig struct {
				MachinePools []struct {
					Name   string            `json:"name"`
					Labels map[string]string `json:"labels"`
					Taints []taint           `json:"taints"`
				} `json:"machinePools"`
			} `json:"rkeConfig"`
		} `json:"spec"`
	}
	c.decode(&body)
	for _, sent := range body.Spec.RKEConfig.MachinePools {
		labels, taints := copyLabels(sent.Labels), sortTaints(taintTexts(sent.Taints))
		if c.cluster == nil {
			break
		}
		if p := c.cluster.pool(sent.Name); p != nil && (!maps.Equal(p.Labels, labels) || !slices.Equal(p.Taints, taints)) {
			c.writePool(sent.Name, labels, taints)
		}
	}
	if len(c.writes) == 0 {
		c.write(Write{Operation: OpPool})
	}
	return withCluster(func(c *call) reply {
		if refusal := c.checkReplacement(body.Metadata.ResourceVersion, c.cluster.resourceVersion()); refusal != nil {
			return *refusal
		}
		c.writes[0].Clobbered = c.clobbered(c.provisioningObject(c.cluster), func(spec object) {
			config, _ := spec["rkeConfig"].(object)
			pools, _ := config["machinePools"].([]any)
			for _, entry := range pools {
				machinePool, _ := entry.(object)
				delete(machinePool, "labels")
				delete(machinePool, "taints")
			}
		})
		for _, w := range c.writes {
			if p := c.cluster.pool(w.Pool); p != nil {
				s.changePool(c, w, p, w.Labels, w.Taints)
				s.restartNodes(c, w, p)
			}
		}
		c.cluster.generation++
		c.cluster.observes = c.now.Add(s.world.Timings.PoolLag)
		return ok(c.provisioningObject(c.cluster))
	})
}

// checkReplacement is what Kubernetes asks of any PUT.
func (c *call) checkReplacement(sentVersion, version string) *reply {
	switch {
	case c.malformed != nil:
		return new(rancherError(http.StatusUnprocessableEntity, "", c.malformed.Error()))
	case sentVersion == "":
		return new(rancherError(http.StatusInternalServerError, "", "metadata.resourceVersion is required for update"))
	case sentVersion != version:
		return new(rancherError(http.StatusConflict, "", "the object has been modified; please apply your changes to the latest version and try again"))
	}
	for _, w := range c.writes {
		if err := checkMarks(w.Labels, w.Taints); err != nil {
			return new(rancherError(http.StatusUnprocessableEntity, "Invalid", err.Error()))
		}
	}
	return nil
}

// clobbered lists where a PUT's body differs from the stored object, leaving aside what the server
// owns and what editable removes from the spec.
func (c *call) clobbered(stored object, editable func(spec object)) []string {
	essentials := func(text []byte) object {
		var whole object
		decoder := json.NewDecoder(bytes.NewReader(text))
		decoder.UseNumber()
		_ = decoder.Decode(&whole) // both are known to be JSON
		spec, _ := whole["spec"].(object)
		editable(spec)
		metadata, _ := whole["metadata"].(object)
		maps.DeleteFunc(metadata, func(key string, _ any) bool {
			return !slices.Contains([]string{"name", "labels", "annotations", "finalizers"}, key) || (key == "labels" && c.operation == OpNode)
		})
		return object{"metadata": metadata, "spec": spec}
	}
	return differences("", essentials(ok(stored).body), essentials(c.body))
}

func differences(path string, stored, sent any) []string {
	var found []string
	storedFields, isObject := stored.(object)
	sentFields, sentObject := sent.(object)
	storedItems, isList := stored.([]any)
	sentItems, _ := sent.([]any)
	switch {
	case isObject && sentObject:
		keys := slices.AppendSeq(slices.Collect(maps.Keys(storedFields)), maps.Keys(sentFields))
		slices.Sort(keys)
		for _, key := range slices.Compact(keys) {
			found = append(found, differences(path+"."+key, storedFields[key], sentFields[key])...)
		}
	case isList && len(storedItems) == len(sentItems):
		for i := range storedItems {
			found = append(found, differences(fmt.Sprintf("%s[%d]", path, i), storedItems[i], sentItems[i])...)
		}
	case !reflect.DeepEqual(stored, sent):
		found = []string{path[1:]}
	}
	return found
}
