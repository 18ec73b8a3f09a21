package kube

import (
	"context"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
)

// namesLast is how long a listing is trusted to say which clusters share a name.
const namesLast = 10 * time.Minute

// Names knows which of one account's clusters a context's name could mean. It is safe for concurrent use.
type Names struct {
	provider, account string
	cloud             provider.Provider

	lock     *semaphore.Weighted // a mutex that a context can give up on
	bearers  map[string][]model.Cluster
	listedAt time.Time
}

// NewNames lists nothing until it is asked.
func NewNames(providerName, account string, cloud provider.Provider) *Names {
	return &Names{provider: providerName, account: account, cloud: cloud, lock: semaphore.NewWeighted(1)}
}

// contextNames is what a cluster's context may be called, the most exact first.
func contextNames(cluster model.Cluster) []string {
	names := slices.Compact([]string{cluster.Name + "/" + cluster.ID, cluster.ID, cluster.Name})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// otherThan describes a cluster of the account, besides the given one, whose context may have that name.
func (n *Names) otherThan(ctx context.Context, cluster model.Cluster, contextName string) (string, error) {
	bearers, err := n.list(ctx)
	if err != nil {
		return "", CloudError(fmt.Sprintf("cannot list the %s account %s, to rule out that the context %s is another cluster's", n.provider, n.account, contextName), err)
	}
	for _, other := range bearers[contextName] {
		if other.Key() != cluster.Key() { // two accounts may see one cluster
			return fmt.Sprintf("the cluster %s of the %s account %s", other.ID, n.provider, n.account), nil
		}
	}
	return "", nil
}

func (n *Names) list(ctx context.Context) (map[string][]model.Cluster, error) {
	if err := n.lock.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer n.lock.Release(1)
	if time.Since(n.listedAt) <= namesLast {
		return n.bearers, nil
	}
	all, err := n.cloud.Clusters(ctx, false)
	if err != nil {
		return nil, err
	}
	n.bearers, n.listedAt = map[string][]model.Cluster{}, time.Now()
	for _, cluster := range all {
		cluster.Provider = n.provider
		for _, name := range contextNames(cluster) {
			n.bearers[name] = append(n.bearers[name], cluster)
		}
	}
	return n.bearers, nil
}
