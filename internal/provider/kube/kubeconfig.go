package kube

import (
	"context"
	"os"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
)

// namesLast is how long one listing vouches that a name is one cluster's alone.
const namesLast = 10 * time.Minute

// kubeconfig is an account's file of contexts. It is read again when it changes, and never written.
type kubeconfig struct {
	path  string
	cloud provider.Provider
	lock  chan struct{} // a mutex that a context can give up on

	parsed   *clientcmdapi.Config
	parsedAs os.FileInfo
	// bearers holds the IDs of the account's clusters that each name or ID stands for.
	bearers  map[string][]string
	listedAt time.Time
}

func newKubeconfig(path string, cloud provider.Provider) *kubeconfig {
	return &kubeconfig{path: path, cloud: cloud, lock: make(chan struct{}, 1)}
}

func (k *kubeconfig) configOf(ctx context.Context, cluster model.Cluster) (*rest.Config, error) {
	select {
	case k.lock <- struct{}{}:
		defer func() { <-k.lock }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if err := k.load(); err != nil {
		return nil, err
	}
	name, err := k.contextOf(ctx, cluster)
	if err != nil {
		return nil, err
	}
	config, err := clientcmd.NewNonInteractiveClientConfig(*k.parsed, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, noAccess("the context %s in %s lacks a server or a file that it names; try it with kubectl", name, k.path)
	}
	if config.AuthProvider != nil {
		// Renewing this token would mean writing to the file.
		config.BearerToken, config.AuthProvider = config.AuthProvider.Config["id-token"], nil
	}
	if config.ExecProvider != nil {
		config.ExecProvider.StdinUnavailable = true
	}
	return config, nil
}

// load does not repeat the parser's error, which can quote a credential.
func (k *kubeconfig) load() error {
	info, err := os.Stat(k.path)
	if err != nil {
		return noAccess("cannot read the account's kubeconfig: %v", err)
	}
	if k.parsed != nil && info.ModTime().Equal(k.parsedAs.ModTime()) && info.Size() == k.parsedAs.Size() {
		return nil
	}
	parsed, err := clientcmd.LoadFromFile(k.path)
	if err != nil || clientcmd.ResolveLocalPaths(parsed) != nil {
		return noAccess("%s cannot be read as a kubeconfig, or repeats a name; try it with kubectl", k.path)
	}
	k.parsed, k.parsedAs = parsed, info
	return nil
}

// contextOf never falls back to the current context, nor chooses between two servers.
func (k *kubeconfig) contextOf(ctx context.Context, cluster model.Cluster) (string, error) {
	wanted := slices.Compact([]string{cluster.Name + "/" + cluster.ID, cluster.ID, cluster.Name})
	found := slices.DeleteFunc(slices.Clone(wanted), func(name string) bool { return name == "" || k.parsed.Contexts[name] == nil })
	switch {
	case len(found) == 0:
		return "", noAccess("%s has no context for the cluster; name one %s", k.path, strings.Join(wanted, " or "))
	case slices.ContainsFunc(found, func(name string) bool { return k.serverOf(name) != k.serverOf(found[0]) }):
		return "", noAccess("the contexts %s in %s all name the cluster, but lead to different servers; keep one", strings.Join(found, " and "), k.path)
	case found[0] == wanted[0] || found[0] == cluster.ID:
		return found[0], nil
	}
	shared, err := k.sharesName(ctx, cluster)
	if err == nil && shared {
		err = noAccess("the context %s in %s could mean several of the account's clusters; name this one's %s", cluster.Name, k.path, wanted[0])
	}
	return cluster.Name, err
}

func (k *kubeconfig) serverOf(contextName string) string {
	if cluster := k.parsed.Clusters[k.parsed.Contexts[contextName].Cluster]; cluster != nil {
		return cluster.Server
	}
	return ""
}

func (k *kubeconfig) sharesName(ctx context.Context, cluster model.Cluster) (bool, error) {
	if time.Since(k.listedAt) > namesLast {
		all, err := k.cloud.Clusters(ctx, false)
		if err != nil {
			return false, err
		}
		k.bearers, k.listedAt = map[string][]string{}, time.Now()
		for _, one := range all {
			k.bearers[one.Name] = append(k.bearers[one.Name], one.ID)
			k.bearers[one.ID] = append(k.bearers[one.ID], one.ID)
		}
	}
	return slices.ContainsFunc(k.bearers[cluster.Name], func(id string) bool { return id != cluster.ID }), nil
}
