package ibm

import (
	"context"
	"net/url"
	"regexp"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
)

var _ provider.Gateway = (*client)(nil)

// Access never asks for a kubeconfig: that syncs RBAC, which is a write, or with admin hands out a lasting key.
func (c *client) Access(ctx context.Context, known model.Cluster, refused string) (provider.Access, error) {
	var live struct {
		cluster
		MasterURL string `json:"masterURL"`
	}
	if err := c.call(ctx, c.containers, readOf(known, "/v2/getCluster"), &live); err != nil {
		return provider.Access{}, err
	}
	if live.ID != known.ID {
		return provider.Access{}, c.containers.unreadable()
	}
	if live.MasterURL == "" {
		return provider.Access{}, &provider.Error{Kind: provider.Busy, Message: "IBM Cloud names no API server for the cluster yet"}
	}
	server, err := provider.CheckServer(live.MasterURL, c.containers.url)
	if err != nil {
		return provider.Access{}, err
	}

	var access provider.Access
	if live.observed().Platform == openshift {
		access, err = c.signInToOpenShift(ctx, signed(server))
	} else {
		access, err = c.signInToKubernetes(ctx, known, server, refused)
	}
	access.IfForbidden = "give the account's identity the service role Reader (nodes need a ClusterRole of their own), " +
		"then copy its roles into the cluster by running `ibmcloud ks cluster config --cluster " + known.ID + "` once as that identity"
	return access, err
}

func (c *client) signInToKubernetes(ctx context.Context, cluster model.Cluster, server *url.URL, refused string) (provider.Access, error) {
	var reply struct {
		CA []byte `json:"caCert"`
	}
	if err := c.call(ctx, c.containers, readOf(cluster, "/v2/getCACert"), &reply); err != nil {
		return provider.Access{}, err
	}
	if len(reply.CA) == 0 {
		return provider.Access{}, c.containers.unreadable()
	}
	token, expires, err := c.identity.get(ctx, refused)
	return provider.Access{Server: server.String(), CA: reply.CA, Token: token, Expires: expires}, err
}

var privateHost = regexp.MustCompile(`^(c\d+)(\.private\.)`)

// signed gives a private OpenShift endpoint the name under which it has a publicly signed certificate.
func signed(address *url.URL) *url.URL {
	renamed := *address
	renamed.Host = privateHost.ReplaceAllString(address.Host, "$1-e$2")
	return &renamed
}

func (*client) PoolLabel() string { return poolIDLabel }
