package fleet

import (
	"cmp"
	"slices"
)

// Check is evidence from inside a cluster that it works. It has Kubernetes or Prometheus, never both.
type Check struct {
	Name       string           `json:"name"`
	Kubernetes *KubernetesCheck `json:"kubernetes,omitempty"`
	Prometheus *PrometheusCheck `json:"prometheus,omitempty"`
	// Passes is how many reads in a row, Interval apart, have to pass.
	Interval Duration `json:"interval,omitempty"`
	Passes   int      `json:"passes,omitempty"`
	// Delay is the wait before the first read, and Timeout how long the check then has to pass.
	Delay   Duration `json:"delay,omitempty"`
	Timeout Duration `json:"timeout,omitempty"`
	// Before is "require" or "skip": whether it has to pass before the cluster's first write.
	Before string `json:"before,omitempty"`
	// IfEmpty is "pass", "fail" or "unknown": what no object or no series means.
	IfEmpty string `json:"ifEmpty,omitempty"`
}

// KubernetesCheck asks that some objects of one kind be ready.
type KubernetesCheck struct {
	APIVersion string `json:"apiVersion,omitempty"`
	Kind       string `json:"kind"`
	Namespace  string `json:"namespace,omitempty"`
	// Names or Labels, a selector, picks the objects. With neither, it is all of them.
	Names  []string `json:"names,omitempty"`
	Labels string   `json:"labels,omitempty"`
	// Expect is a CEL expression about self, which takes the place of readiness.
	Expect string `json:"expect,omitempty"`
}

// PrometheusCheck asks that every series of an instant query be within bounds.
type PrometheusCheck struct {
	// Source names a server in the accounts file.
	Source string `json:"source"`
	Query  string `json:"query"`
	// Min and Max are inclusive. Nil is no bound.
	Min *float64 `json:"min,omitempty"`
	Max *float64 `json:"max,omitempty"`
}

// VerifyNodes is the Verify that holds a pool's change until each of its nodes shows it.
const VerifyNodes = "nodes"

func canonicalChecks(checks []Check) []Check {
	checks = mapped(checks, func(c Check) Check {
		if c.Kubernetes != nil {
			c.Kubernetes = new(*c.Kubernetes)
			c.Kubernetes.Names = asSet(c.Kubernetes.Names)
		}
		return c
	})
	slices.SortStableFunc(checks, func(a, b Check) int { return cmp.Compare(a.Name, b.Name) })
	return checks
}
