package rancher

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
)

var _ provider.Gateway = (*client)(nil)

// Access needs no request: Rancher's proxy takes the account's own token.
func (c *client) Access(_ context.Context, cluster model.Cluster, _ string) (provider.Access, error) {
	return provider.Access{
		Server:      c.api.URL + "/k8s/clusters/" + url.PathEscape(cluster.ID),
		Token:       strings.TrimPrefix(c.api.Authorization, "Bearer "),
		Via:         cmp.Or(c.api.HTTP.Transport, http.DefaultTransport),
		IfForbidden: "give the token's user a cluster or project role in Rancher that may get and list it",
	}, nil
}

// PoolLabel is empty because only a node's machine names its pool.
func (*client) PoolLabel() string { return "" }
