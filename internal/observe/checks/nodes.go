package checks

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/kube"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/glob"
)

// Nodes reads whether each node of a pool shows a wish. The pool must be fresh from Provider.Pools.
// The wish should be a PoolChange's, which names the removals that the pool itself no longer tells of.
func Nodes(ctx context.Context, account accounts.Account, cluster model.Cluster, pool model.Pool, wish fleet.Pool) model.Reading {
	ctx, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	subject := model.PoolSubject(pool.Name)
	if gateway, ok := account.Client.(provider.Gateway); ok && gateway.PoolLabel() != "" {
		var err error
		if pool.Nodes, err = listNodes(ctx, account.Clusters, cluster, labels.Set{gateway.PoolLabel(): pool.ID}); err != nil {
			return finished(subject, unanswered(err))
		}
	}
	differ := plan.DiffPool(wish, pool, account.Client.Traits().Pools).Nodes
	switch {
	case len(pool.Nodes) == 0:
		return finished(subject, unknown(model.CodeEmpty, "the cluster has no node of this pool"))
	case len(differ) == 0:
		return finished(subject, pass("its labels and taints are on its %s", text.Count(len(pool.Nodes), "node")))
	}
	reading := fail(model.CodeNodesDiffer, "the labels or taints differ on %d of %s: %s", len(differ), text.Count(len(pool.Nodes), "node"), text.List(differ, objectsNamed))
	reading.Objects = differ
	return finished(subject, reading)
}

func listNodes(ctx context.Context, clusters *kube.Clusters, cluster model.Cluster, with labels.Set) (nodes []model.Node, err error) {
	err = clusters.Read(ctx, cluster, func(client *kube.Client) error {
		nodes = nil
		return client.Each(ctx, kube.Nodes, "", with.String(), func(node *unstructured.Unstructured) {
			nodes = append(nodes, model.Node{Name: node.GetName(), Labels: node.GetLabels(), Taints: taintsOf(node)})
		})
	})
	return nodes, err
}

func taintsOf(node *unstructured.Unstructured) []fleet.Taint {
	var taints []fleet.Taint
	for _, fields := range objectsAt(node, "spec", "taints") {
		field := func(name string) string {
			value, _ := fields[name].(string)
			return value
		}
		taints = append(taints, fleet.Taint{Key: field("key"), Value: field("value"), Effect: field("effect")})
	}
	return taints
}

// Pools is Nodes for each of the cluster's pools whose wish has verify. With no such wish it makes no request.
func Pools(ctx context.Context, account accounts.Account, cluster model.Cluster, wishes []fleet.Pool) []model.Reading {
	verified := slices.DeleteFunc(slices.Clone(wishes), func(wish fleet.Pool) bool { return wish.Verify != fleet.VerifyNodes })
	if len(verified) == 0 {
		return nil
	}
	listing, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	pools, err := account.Client.Pools(listing, cluster)
	var readings []model.Reading
	for _, wish := range verified {
		if err != nil {
			readings = append(readings, finished(model.PoolSubject(wish.Name), unanswered(kube.CloudError("cannot list the pools", err))))
		} else if !glob.IsPattern(wish.Name) && !slices.ContainsFunc(pools, func(pool model.Pool) bool { return plan.NamesPool(wish, pool) }) {
			readings = append(readings, finished(model.PoolSubject(wish.Name), fail(model.CodeMissing, "the cluster has no such pool")))
		}
	}
	for _, pool := range pools {
		var last fleet.Pool
		for _, wish := range wishes {
			if plan.NamesPool(wish, pool) {
				last = wish
			}
		}
		if last.Verify == fleet.VerifyNodes {
			readings = append(readings, Nodes(ctx, account, cluster, pool, last))
		}
	}
	return readings
}

// Written is Nodes for pools that an earlier run wrote to: their nodes must have what the pool
// has now, and lack what that run took off. A pool that is gone owes nothing.
func Written(ctx context.Context, account accounts.Account, cluster model.Cluster, written []fleet.Pool) (readings []model.Reading) {
	if len(written) == 0 {
		return nil
	}
	listing, cancel := context.WithTimeout(ctx, ReadTimeout)
	defer cancel()
	pools, err := account.Client.Pools(listing, cluster)
	if err != nil {
		return []model.Reading{finished(model.PoolSubject(written[0].Name), unanswered(kube.CloudError("cannot list the pools", err)))}
	}
	for _, wish := range written {
		if pool, found := plan.FindPool(pools, wish.Name); found {
			wish.Labels, wish.Taints = pool.Labels, pool.Taints
			readings = append(readings, Nodes(ctx, account, cluster, pool, wish))
		}
	}
	return readings
}
