package civo

import (
	"context"
	"encoding/base64"
	"errors"

	"go.yaml.in/yaml/v3"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

var _ provider.Gateway = (*client)(nil)

// kubeconfig leaves out what would let a reply run a program, read a file or skip TLS.
type kubeconfig struct {
	Clusters []struct {
		Cluster struct {
			Server string `yaml:"server"`
			CA     string `yaml:"certificate-authority-data"`
		} `yaml:"cluster"`
	} `yaml:"clusters"`
	Users []struct {
		User struct {
			Token       string `yaml:"token"`
			Certificate string `yaml:"client-certificate-data"`
			Key         string `yaml:"client-key-data"`
		} `yaml:"user"`
	} `yaml:"users"`
}

// Access takes the kubeconfig in the cluster's own record. It may do everything: Civo has no other.
func (c *client) Access(ctx context.Context, cluster model.Cluster, _ string) (provider.Access, error) {
	var live struct {
		ID         string `json:"id"`
		Ready      bool   `json:"ready"`
		Kubeconfig string `json:"kubeconfig"`
	}
	if err := c.api.Get(ctx, clusterPath(cluster), inRegion(cluster.Region), &live); err != nil {
		return provider.Access{}, err
	}
	if live.ID != cluster.ID {
		return provider.Access{}, c.api.Unreadable("the cluster")
	}
	if !live.Ready || live.Kubeconfig == "" {
		return provider.Access{}, rest.Errorf(provider.Busy, "Civo has no kubeconfig for the cluster until it is ready")
	}
	access, ok := readKubeconfig(live.Kubeconfig)
	if !ok {
		return provider.Access{}, rest.Errorf(provider.Rejected, "Civo's kubeconfig does not hold one cluster and one credential; give the account a kubeconfig in the accounts file")
	}
	_, err := provider.CheckServer(access.Server, c.api.URL)
	return access, err
}

// readKubeconfig gives no error, since a parser's would quote the credential.
func readKubeconfig(text string) (provider.Access, bool) {
	var config kubeconfig
	if yaml.Unmarshal([]byte(text), &config) != nil || len(config.Clusters) != 1 || len(config.Users) != 1 {
		return provider.Access{}, false
	}
	var failed error
	decode := func(encoded string) []byte {
		decoded, err := base64.StdEncoding.DecodeString(encoded)
		failed = errors.Join(failed, err)
		return decoded
	}
	server, user := config.Clusters[0].Cluster, config.Users[0].User
	access := provider.Access{
		Server: server.Server, CA: decode(server.CA),
		Token: user.Token, Certificate: decode(user.Certificate), Key: decode(user.Key),
	}
	return access, failed == nil && (access.Token != "" || len(access.Key) > 0)
}

func (*client) PoolLabel() string { return "kubernetes.civo.com/civo-node-pool" }
