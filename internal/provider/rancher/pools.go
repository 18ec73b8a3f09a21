package rancher

import (
	"cmp"
	"context"
	"encoding/json"
	"maps"
	"net/http"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

const provisioningType = "provisioning.cattle.io.clusters"

// provisioning is the object in which Rancher keeps a cluster's machine pools.
type provisioning struct {
	object
	Spec struct {
		RKEConfig struct {
			Pools    []machinePool   `json:"machinePools"`
			Strategy upgradeStrategy `json:"upgradeStrategy"`
			Global   machineConfig   `json:"machineGlobalConfig"`
			Selected []struct {
				Config   machineConfig `json:"config"`
				Selector document      `json:"machineLabelSelector"`
			} `json:"machineSelectorConfig"`
		} `json:"rkeConfig"`
	} `json:"spec"`
	Status struct {
		ClusterID          string      `json:"clusterName"`
		ObservedGeneration int64       `json:"observedGeneration"`
		Conditions         []condition `json:"conditions"`
	} `json:"status"`
}

type machineConfig struct {
	Registry string `json:"system-default-registry"`
}

type machinePool struct {
	Etcd         bool              `json:"etcdRole"`
	ControlPlane bool              `json:"controlPlaneRole"`
	Name         string            `json:"name"`
	Quantity     int               `json:"quantity"`
	Labels       map[string]string `json:"labels"`
	Taints       []fleet.Taint     `json:"taints"`
}

func (p provisioning) path() rest.Path {
	return rest.Path{"v1", provisioningType, p.Metadata.Namespace, p.Metadata.Name}
}

// readProvisioning returns the object twice: parsed, and whole for an edit.
func (c *client) readProvisioning(ctx context.Context, cluster model.Cluster) (provisioning, document, error) {
	// A cluster that Rancher built is named after this object, which spares a listing of the whole fleet.
	var found provisioning
	if cluster.Scope != "" {
		whole, err := c.readWhole(ctx, rest.Path{"v1", provisioningType, cluster.Scope, cluster.Name}, &found)
		if err == nil && found.Status.ClusterID == cluster.ID {
			return found, whole, nil
		}
		if isTransient(err) {
			return provisioning{}, nil, err
		}
	}
	all, err := list[provisioning](ctx, c.api, rest.Path{"v1", provisioningType}, nil)
	if err != nil {
		return provisioning{}, nil, err
	}
	at := slices.IndexFunc(all, func(p provisioning) bool { return p.Status.ClusterID == cluster.ID })
	if at < 0 {
		_, err := c.Refresh(ctx, cluster)
		return provisioning{}, nil, cmp.Or(err, errNoPools())
	}
	// A listing comes from a cache.
	found = provisioning{}
	whole, err := c.readWhole(ctx, all[at].path(), &found)
	return found, whole, err
}

// readWhole fills parsed from an object, and returns all of it too.
func (c *client) readWhole(ctx context.Context, path rest.Path, parsed interface{ id() string }) (document, error) {
	var raw json.RawMessage
	if err := c.api.Get(ctx, path, nil, &raw); err != nil {
		return nil, err
	}
	var whole document
	if rest.Decode(raw, parsed) != nil || rest.Decode(raw, &whole) != nil || whole["metadata"] == nil {
		return nil, c.api.Unreadable("a Kubernetes object")
	}
	return whole, nil
}

func errNoPools() error {
	return rest.Errorf(provider.Unsupported, "the cluster has no machine pools: Rancher has them only where it creates the machines, "+
		"not for imported, hosted or custom clusters; set labels and taints where this cluster's nodes are made")
}

func (c *client) Pools(ctx context.Context, cluster model.Cluster) ([]model.Pool, error) {
	if err := c.checkRealm(cluster); err != nil {
		return nil, err
	}
	live, _, err := c.readProvisioning(ctx, cluster)
	if err != nil {
		return nil, err
	}
	if len(live.Spec.RKEConfig.Pools) == 0 {
		return nil, errNoPools()
	}
	machines, err := c.machines(ctx, live)
	if err != nil {
		return nil, rest.During("listing the cluster's machines", err)
	}
	nodes, err := c.nodesByPool(ctx, cluster, machines)
	if err != nil {
		return nil, err
	}
	var pools []model.Pool
	for _, spec := range live.Spec.RKEConfig.Pools {
		pool := model.Pool{
			ID:          spec.Name,
			Name:        spec.Name,
			Taints:      slices.DeleteFunc(spec.Taints, func(t fleet.Taint) bool { return poolTraits.Owns(t.Key) }),
			Revision:    live.Metadata.ResourceVersion,
			Applying:    cmp.Or(c.applying(live), c.reconciling(machines, spec.Name)),
			RestartTime: live.restartTime(spec, len(nodes[spec.Name])),
			Nodes:       nodes[spec.Name],
		}
		pool.Labels, pool.CloudLabels = splitLabels(spec.Labels)
		// Rancher filters listings by permission, and nodes unseen must not pass for nodes that agree.
		if pool.Applying == "" && spec.Quantity > 0 && len(pool.Nodes) == 0 {
			pool.Applying = "none of the pool's nodes can be seen: they have yet to join, or the token may not list machines and nodes"
		}
		pools = append(pools, pool)
	}
	return pools, nil
}

// splitLabels sets Rancher's own apart. Without any of those, own is nil.
func splitLabels(labels map[string]string) (custom, own map[string]string) {
	custom, own = maps.Clone(labels), maps.Clone(labels)
	maps.DeleteFunc(custom, func(key, _ string) bool { return poolTraits.Owns(key) })
	maps.DeleteFunc(own, func(key, _ string) bool { return !poolTraits.Owns(key) })
	if len(own) == 0 {
		return custom, nil
	}
	return custom, own
}

func (c *client) applying(live provisioning) string {
	// Just after a write, the Updated condition still describes the write before it.
	if live.Status.ObservedGeneration < live.Metadata.Generation {
		return "Rancher has not started to apply the change"
	}
	const updating = "Rancher is updating the cluster"
	switch updated, _ := findCondition(live.Status.Conditions, "Updated"); {
	case updated.Status == "True":
		return ""
	case updated.Message != "":
		return updating + ": " + c.api.Quote(updated.Message)
	}
	return updating
}

func (c *client) SetPool(ctx context.Context, cluster model.Cluster, write model.PoolWrite) error {
	if err := cmp.Or(c.checkRealm(cluster), checkLabels(write)); err != nil {
		return err
	}
	w := &poolWriter{client: c}
	err := w.run(ctx, cluster, write)
	if err != nil && w.accepted {
		return provider.Partial(err)
	}
	return err
}

// poolWriter sends the requests of one pool's write, and notes whether any was accepted.
type poolWriter struct {
	*client
	accepted bool
}

// run takes keys off the nodes before it takes them out of the pool. The
// other way round, a crash would leave nothing to show that they were the pool's.
func (w *poolWriter) run(ctx context.Context, cluster model.Cluster, write model.PoolWrite) error {
	if err := w.editNodes(ctx, cluster, write.Current.Nodes, removals(write)); err != nil {
		return err
	}
	if err := w.confirmRemovals(ctx, cluster, write); err != nil {
		return err
	}
	if err := w.editPool(ctx, cluster, write); err != nil {
		return err
	}
	return w.editNodes(ctx, cluster, write.Current.Nodes, additions(write))
}

func (w *poolWriter) put(ctx context.Context, path rest.Path, whole document) error {
	err := w.api.Send(ctx, http.MethodPut, path, nil, whole)
	w.accepted = w.accepted || err == nil
	return err
}

// checkLabels guards a change that an earlier release planned. Rancher itself takes any label.
func checkLabels(write model.PoolWrite) error {
	for _, key := range slices.Sorted(maps.Keys(write.Labels)) {
		if _, had := write.Current.Labels[key]; !had && poolTraits.StopsKubelet(key) {
			return rest.Errorf(provider.Rejected, "the kubelet would not start with the label %s; use a key outside kubernetes.io and k8s.io", key)
		}
	}
	return nil
}

func (w *poolWriter) editPool(ctx context.Context, cluster model.Cluster, write model.PoolWrite) error {
	live, whole, err := w.readProvisioning(ctx, cluster)
	if err != nil {
		return err
	}
	pools := live.Spec.RKEConfig.Pools
	if len(pools) == 0 {
		return errNoPools()
	}
	at := slices.IndexFunc(pools, func(p machinePool) bool { return p.Name == write.Current.ID })
	if at < 0 {
		return rest.Errorf(provider.NotFound, "the cluster has no machine pool %q", write.Current.ID)
	}
	before := marks{pools[at].Labels, pools[at].Taints}
	after := replacement(write)(before)
	// Even a new order of the same taints would restart the nodes.
	if after.equal(before) {
		return nil
	}
	if revision := write.Current.Revision; revision != "" && revision != live.Metadata.ResourceVersion {
		return rest.Errorf(provider.Conflict, "the cluster was changed in Rancher since its pools were read")
	}
	entries, _ := child(child(whole, "spec"), "rkeConfig")["machinePools"].([]any)
	if len(entries) != len(pools) {
		return w.api.Unreadable("a cluster with machine pools")
	}
	entry, ok := entries[at].(document)
	if !ok {
		return w.api.Unreadable("a machine pool")
	}
	after.store(before, entry, entry)
	return w.put(ctx, live.path(), whole)
}
