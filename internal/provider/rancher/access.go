package rancher

import (
	"context"
	"net/url"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/transport"
)

var _ provider.Gateway = (*client)(nil)

// Access needs no request: Rancher's proxy takes the account's own token.
func (c *client) Access(_ context.Context, cluster model.Cluster, _ string) (provider.Access, error) {
	if err := c.checkRealm(cluster); err != nil {
		return provider.Access{}, err
	}
	return provider.Access{
		Server:      c.api.URL + "/k8s/clusters/" + url.PathEscape(cluster.ID),
		Token:       strings.TrimPrefix(c.api.Authorization, "Bearer "),
		Via:         transport.ToCluster(c.api.HTTP),
		IfForbidden: "give the token's user a cluster or project role in Rancher that may get and list it",
	}, nil
}

// PoolLabel is empty because only a node's machine names its pool.
func (*client) PoolLabel() string { return "" }
