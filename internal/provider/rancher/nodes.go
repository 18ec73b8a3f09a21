package rancher

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
	"github.com/refit/refit/internal/text"
)

const (
	clusterLabel = "cluster.x-k8s.io/cluster-name"
	poolLabel    = "rke.cattle.io/rke-machine-pool-name"
)

type node struct {
	object
	Spec struct {
		Taints []fleet.Taint `json:"taints"`
	} `json:"spec"`
}

// machine ties a node to its pool, which the node itself does not name.
type machine struct {
	object
	Status struct {
		Node struct {
			Name string `json:"name"`
		} `json:"nodeRef"`
		Conditions []condition `json:"conditions"`
	} `json:"status"`
}

func (c *client) nodesByPool(ctx context.Context, cluster model.Cluster, machines []machine) (map[string][]model.Node, error) {
	poolOf := map[string]string{}
	for _, m := range machines {
		poolOf[m.Status.Node.Name] = m.Metadata.Labels[poolLabel]
	}
	nodes, err := list[node](ctx, c.api, inCluster(cluster, "nodes"), nil)
	if err != nil {
		return nil, rest.During("listing the cluster's nodes", err)
	}
	slices.SortFunc(nodes, func(a, b node) int { return strings.Compare(a.id(), b.id()) })
	byPool := map[string][]model.Node{}
	for _, n := range nodes {
		pool := poolOf[n.Metadata.Name]
		byPool[pool] = append(byPool[pool], model.Node{Name: n.Metadata.Name, Labels: n.Metadata.Labels, Taints: n.Spec.Taints, Started: n.started()})
	}
	return byPool, nil
}

// machines narrows a listing that would cover the whole fleet. Rancher's SQL
// cache heeds only the filter, which older servers refuse or match with nothing.
func (c *client) machines(ctx context.Context, owner provisioning) ([]machine, error) {
	path := rest.Path{"v1", "cluster.x-k8s.io.machines", owner.Metadata.Namespace}
	query := url.Values{
		"labelSelector": {clusterLabel + "=" + owner.Metadata.Name},
		"filter":        {"metadata.labels[" + clusterLabel + "]=" + owner.Metadata.Name},
	}
	machines, err := list[machine](ctx, c.api, path, query)
	if len(machines) == 0 && (err == nil || is(err, provider.Rejected)) {
		query.Del("filter")
		machines, err = list[machine](ctx, c.api, path, query)
	}
	// Not every Rancher narrows the listing.
	return slices.DeleteFunc(machines, func(m machine) bool { return m.Metadata.Labels[clusterLabel] != owner.Metadata.Name }), err
}

// editNodes spends requests only on nodes that the edit changes, so each call
// that is cut short leaves less for the next.
func (w *poolWriter) editNodes(ctx context.Context, cluster model.Cluster, nodes []model.Node, change edit) error {
	for _, n := range nodes {
		if !change.alters(marks{n.Labels, n.Taints}) {
			continue
		}
		// A node that has left the cluster needs no edit.
		if err := w.editNode(ctx, inCluster(cluster, "nodes", n.Name), change); err != nil && !isNotFound(err) {
			return rest.During("changing the node "+n.Name, err)
		}
	}
	return nil
}

// confirmRemovals reads the nodes back while the pool still has the keys, so that a rerun still knows of them.
func (c *client) confirmRemovals(ctx context.Context, cluster model.Cluster, write model.PoolWrite) error {
	var unchanged []string
	remove := removals(write)
	for _, n := range write.Current.Nodes {
		if !remove.alters(marks{n.Labels, n.Taints}) {
			continue
		}
		var live node
		if _, err := c.readWhole(ctx, inCluster(cluster, "nodes", n.Name), &live); err != nil && !isNotFound(err) {
			return rest.During("reading back the node "+n.Name, err)
		}
		if remove.alters(marks{live.Metadata.Labels, live.Spec.Taints}) {
			unchanged = append(unchanged, n.Name)
		}
	}
	if len(unchanged) > 0 {
		return rest.Errorf(provider.Rejected, "the pool was not changed, because labels or taints that Refit removed are still on the nodes %s; check whether a controller or webhook puts them back", text.List(unchanged, 10))
	}
	return nil
}

func (w *poolWriter) editNode(ctx context.Context, path rest.Path, change edit) error {
	var live node
	whole, err := w.readWhole(ctx, path, &live)
	if err != nil {
		return err
	}
	before := marks{live.Metadata.Labels, live.Spec.Taints}
	after := change(before)
	if after.equal(before) {
		return nil
	}
	after.store(before, child(whole, "metadata"), child(whole, "spec"))
	return w.put(ctx, path, whole)
}

// started reads the arguments that a node records at each start. It is nil if there are none.
func (n node) started() *model.NodeConfig {
	var args []string
	if json.Unmarshal([]byte(cmp.Or(n.Metadata.Annotations["rke2.io/node-args"], n.Metadata.Annotations["k3s.io/node-args"])), &args) != nil {
		return nil
	}
	config := &model.NodeConfig{Labels: map[string]string{}}
	for i := 1; i < len(args); i++ {
		for item := range strings.SplitSeq(args[i], ",") {
			pair, effect, _ := strings.Cut(item, ":")
			key, value, _ := strings.Cut(pair, "=")
			switch args[i-1] {
			case "--node-label":
				config.Labels[key] = value
			case "--node-taint":
				config.Taints = append(config.Taints, fleet.Taint{Key: key, Value: value, Effect: effect})
			}
		}
	}
	return config
}
