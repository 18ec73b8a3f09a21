// Package rancher translates between Refit and a Rancher server. Add-ons are
// Helm apps, named after their chart, and pools are machine pools.
package rancher

import (
	_ "embed"
	"net/http"
	"net/url"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

var poolTraits = model.PoolTraits{
	// Refit edits nodes here, so what Kubernetes and Rancher put on them is out of bounds.
	OwnPrefixes: []string{
		"cattle.io/", "rke.cattle.io/", "kubernetes.io/", "beta.kubernetes.io/", "node.kubernetes.io/",
		"node-role.kubernetes.io/control-plane", "node-role.kubernetes.io/etcd",
		"node-role.kubernetes.io/master", "node-role.kubernetes.io/worker",
	},
	KubeletLabels: true,
	Borrowed:      []string{"node.kubernetes.io/exclude-from-external-load-balancers"},
	Disruption:    "the pool's nodes restart RKE2 or K3s, and are drained first if the cluster's upgrade strategy says so",
}

//go:embed addons.yaml
var chartTable string

var knownCharts = provider.MustReadTable(chartTable)

// Config is one account on one Rancher server.
type Config struct {
	// URL is the server's address. Its path, such as /v3, is dropped.
	URL   string
	Token string
	HTTP  *http.Client
}

type client struct {
	api   rest.Client
	realm string
}

// New returns the provider for an account. It makes no request.
func New(config Config) provider.Provider {
	_, secretKey, _ := strings.Cut(config.Token, ":")
	c := &client{api: rest.Client{
		Cloud:         "Rancher",
		URL:           config.URL,
		Authorization: "Bearer " + config.Token,
		Secrets:       []string{config.Token, secretKey},
		HTTP:          config.HTTP,
		Explain:       explain,
	}}
	// An address that does not parse is reported by the first request.
	if server, err := url.Parse(config.URL); err == nil {
		c.api.URL = server.Scheme + "://" + server.Host
		// The realm is part of a cluster's lock, so one server has one spelling.
		c.realm = strings.TrimSuffix(strings.ToLower(server.Host), ":443")
	}
	return c
}

func (*client) Traits() model.Traits {
	return model.Traits{
		Updates:           model.AnyUpdates,
		Settings:          model.SettingsOnAnyWrite,
		Operations:        true,
		CatalogPerCluster: true,
		CRDSetting:        globalKey,
		Options:           []string{"repo", "namespace", "release"},
		Addons:            knownCharts,
		OtherAddons: model.AddonTraits{
			Removal: "Helm deletes the release with its values and all that it created, be it volume claims or CRDs with their objects; other releases stay",
		},
		Pools: poolTraits,
	}
}

// inCluster addresses an object of a managed cluster, through Rancher's proxy.
func inCluster(cluster model.Cluster, below ...string) rest.Path {
	return append(rest.Path{"k8s", "clusters", cluster.ID, "v1"}, below...)
}

// checkRealm keeps a run from reaching another server's management cluster after
// its account's URL has changed. Only that cluster has the same ID everywhere.
func (c *client) checkRealm(cluster model.Cluster) error {
	if cluster.ID != managementCluster || cluster.Realm == "" || cluster.Realm == c.realm {
		return nil
	}
	return rest.Errorf(provider.Rejected, "the account now points at %s, and this run listed the management cluster of %s; run the change again", c.realm, cluster.Realm)
}
