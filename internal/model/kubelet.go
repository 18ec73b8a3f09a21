package model

import (
	"slices"
	"strings"
)

// kubeletLabels are the single keys of Kubernetes' own that a kubelet may register with.
var kubeletLabels = []string{
	"kubernetes.io/hostname", "kubernetes.io/os", "kubernetes.io/arch",
	"beta.kubernetes.io/os", "beta.kubernetes.io/arch", "beta.kubernetes.io/instance-type",
	"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
	"failure-domain.beta.kubernetes.io/zone", "failure-domain.beta.kubernetes.io/region",
}

// StopsKubelet reports whether a kubelet of the pool would exit rather than start with this label.
func (t PoolTraits) StopsKubelet(key string) bool {
	prefix, _, prefixed := strings.Cut(key, "/")
	under := func(domains ...string) bool {
		return slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+prefix, "."+domain) })
	}
	return t.KubeletLabels && prefixed && under("kubernetes.io", "k8s.io") &&
		!under("kubelet.kubernetes.io", "node.kubernetes.io") && !slices.Contains(kubeletLabels, key)
}
