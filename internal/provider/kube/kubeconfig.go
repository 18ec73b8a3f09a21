package kube

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/refit/refit/internal/model"
)

// Kubeconfig is an account's file of contexts. It is read again when it changes, and never written.
type Kubeconfig struct {
	path string
	// own is the account's clusters, and others those of the other accounts that name the same file.
	own    *Names
	others []*Names

	mu       sync.Mutex
	parsed   *clientcmdapi.Config
	parsedAs os.FileInfo
}

// NewKubeconfig reads nothing yet. others is for the other accounts that name the same file.
func NewKubeconfig(path string, own *Names, others []*Names) *Kubeconfig {
	return &Kubeconfig{path: path, own: own, others: others}
}

func (k *Kubeconfig) configOf(ctx context.Context, cluster model.Cluster) (*rest.Config, error) {
	file, err := k.load()
	if err != nil {
		return nil, err
	}
	// No lock is held here, so an account that is slow to list delays only the clusters that need it.
	name, err := k.contextOf(ctx, file, cluster)
	if err != nil {
		return nil, err
	}
	k.mu.Lock() // the config can share memory with the file
	defer k.mu.Unlock()
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return nil, noAccess("the context %s in %s lacks a server, or names a certificate or token file that cannot be read; try it with kubectl", name, k.path)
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
func (k *Kubeconfig) load() (*clientcmdapi.Config, error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	info, err := os.Stat(k.path)
	if err != nil {
		return nil, noAccess("cannot read the account's kubeconfig: %v", err)
	}
	if k.parsed != nil && info.ModTime().Equal(k.parsedAs.ModTime()) && info.Size() == k.parsedAs.Size() {
		return k.parsed, nil
	}
	parsed, err := clientcmd.LoadFromFile(k.path)
	if _, unread := errors.AsType[*fs.PathError](err); unread {
		return nil, noAccess("cannot read the account's kubeconfig: %v", err)
	}
	if err != nil || clientcmd.ResolveLocalPaths(parsed) != nil {
		return nil, noAccess("%s cannot be read as a kubeconfig, or repeats a name; for the cause, run `kubectl config view --kubeconfig %[1]s`", k.path)
	}
	k.parsed, k.parsedAs = parsed, info
	return parsed, nil
}

// contextOf passes over a context that could be another cluster's. It never falls back
// to the current context, nor chooses between two servers.
func (k *Kubeconfig) contextOf(ctx context.Context, file *clientcmdapi.Config, cluster model.Cluster) (string, error) {
	wanted := contextNames(cluster)
	var chosen string
	var doubt error
	for _, name := range wanted {
		if file.Contexts[name] == nil || chosen != "" && serverOf(file, name) == serverOf(file, chosen) {
			continue
		}
		rival, err := k.rivalFor(ctx, cluster, name)
		switch {
		case err != nil:
			return "", err
		case rival != "":
			doubt = cmp.Or(doubt, k.ambiguous(cluster, name, rival))
		case chosen != "":
			return "", noAccess("the contexts %s and %s in %s both name the cluster, but lead to different servers; keep one", chosen, name, k.path)
		default:
			chosen = name
		}
	}
	if chosen != "" {
		return chosen, nil
	}
	return "", cmp.Or[error](doubt, noAccess("%s has no context for the cluster; add one named %s", k.path, strings.Join(wanted, " or ")))
}

func (k *Kubeconfig) ambiguous(cluster model.Cluster, contextName, rival string) error {
	advice := "give the account a kubeconfig of its own"
	if contextName == cluster.Name && cluster.Name != cluster.ID {
		advice = "rename this cluster's context to " + contextNames(cluster)[0]
	}
	return noAccess("the context %s in %s could also mean %s; %s", contextName, k.path, rival, advice)
}

// rivalFor describes another cluster that the context could mean, if there is one.
func (k *Kubeconfig) rivalFor(ctx context.Context, cluster model.Cluster, contextName string) (string, error) {
	for _, account := range k.mayShare(cluster, contextName) {
		if rival, err := account.otherThan(ctx, cluster, contextName); rival != "" || err != nil {
			return rival, err
		}
	}
	return "", nil
}

// mayShare is the accounts whose clusters could have a context of this name.
// It lists as few as it can, because one account that is down makes the check unknown.
func (k *Kubeconfig) mayShare(cluster model.Cluster, contextName string) []*Names {
	switch {
	case contextName == cluster.Name && cluster.Name != cluster.ID:
		return append([]*Names{k.own}, k.others...)
	case cluster.Realm == "": // its ID is unique anywhere
		return nil
	case contextName == cluster.ID:
		return k.others
	}
	return slices.DeleteFunc(slices.Clone(k.others), func(other *Names) bool { return other.provider != k.own.provider })
}

func serverOf(file *clientcmdapi.Config, contextName string) string {
	if cluster := file.Clusters[file.Contexts[contextName].Cluster]; cluster != nil {
		return cluster.Server
	}
	return ""
}
