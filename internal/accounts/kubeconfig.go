package accounts

import (
	"os"
	"strings"

	"github.com/refit/refit/internal/provider/kube"
	"github.com/refit/refit/internal/text/yamldoc"
)

// isPasted tells a file's content, plain or in base64, from its path.
func isPasted(text string) bool {
	const longestPath = 300
	return strings.ContainsAny(strings.TrimPrefix(text, "${"), "\n{") || len(text) > longestPath && !strings.Contains(text, ".")
}

// kubeconfig only looks for the file. It is parsed when a check first needs it.
func (f *file) kubeconfig(v *yamldoc.Value) string {
	if !v.Written() {
		return ""
	}
	if v.Text() == "" || isPasted(v.Text()) {
		v.Errorf("kubeconfig must be the path of a file, and never its content")
		return ""
	}
	if info, err := os.Stat(f.path(v)); err != nil {
		v.Errorf("cannot read the kubeconfig: %v%s", err, unexpanded(v))
	} else if info.IsDir() {
		v.Errorf("the kubeconfig %s is a folder; name one file", f.path(v))
	}
	return f.path(v)
}

// kubeconfigsOf gives each account's kubeconfig, or nil. Accounts that name one file, by whatever path, learn of each other.
func kubeconfigsOf(configs []config, set Set) []*kube.Kubeconfig {
	names, files := make([]*kube.Names, len(set)), make([]os.FileInfo, len(set))
	for i, account := range set {
		names[i] = kube.NewNames(account.Provider, account.Name, account.Client)
		files[i], _ = os.Stat(configs[i].kubeconfig) // nil for an account without one
	}
	kubeconfigs := make([]*kube.Kubeconfig, len(set))
	for i, c := range configs {
		if c.kubeconfig == "" {
			continue
		}
		var others []*kube.Names
		for j, other := range configs {
			// Equal paths count even if the file is being replaced just now.
			if j != i && (other.kubeconfig == c.kubeconfig || os.SameFile(files[i], files[j])) {
				others = append(others, names[j])
			}
		}
		kubeconfigs[i] = kube.NewKubeconfig(c.kubeconfig, names[i], others)
	}
	return kubeconfigs
}
