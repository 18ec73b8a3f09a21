package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"
)

const maxReplicas = 20_000

// Workload is a Deployment or a DaemonSet, with its pods. All have the label app=NAME.
type Workload struct {
	Name      string `yaml:"name" json:"name"`
	Namespace string `yaml:"namespace" json:"namespace"` // default "default"
	Kind      string `yaml:"kind" json:"kind"`           // default Deployment
	Replicas  int    `yaml:"replicas" json:"replicas"`   // default 2
	// Addon ties it to an add-on: it is missing without it, and not ready while that changes or is critical.
	Addon string `yaml:"addon" json:"addon,omitempty"`
	// BrokenBy lists versions of that add-on under which no pod is ready, though the cloud calls them normal.
	BrokenBy []string `yaml:"brokenBy" json:"brokenBy,omitempty"`
	// BreaksAfter is how long such a version works at first.
	BreaksAfter time.Duration `yaml:"breaksAfter" json:"-"`
	// Broken keeps every pod from being ready, whatever the version.
	Broken bool `yaml:"broken" json:"broken,omitempty"`
}

// Metric is one series. It also has the labels cluster and cluster_id.
type Metric struct {
	Name   string            `yaml:"name"`
	Labels map[string]string `yaml:"labels"`
	Value  float64           `yaml:"value"`
	// Broken is the value while the cluster's workload of this name is not ready, or a fault says so.
	Workload string  `yaml:"workload"`
	Broken   float64 `yaml:"broken"`
}

// Object is any Kubernetes object, served as it is written.
type Object map[string]any

func (w Workload) withDefaults() Workload {
	w.Namespace, w.Kind, w.Replicas = cmp.Or(w.Namespace, "default"), cmp.Or(w.Kind, "Deployment"), cmp.Or(w.Replicas, 2)
	return w
}

func (w Workload) check() error {
	w = w.withDefaults()
	switch {
	case w.Name == "" || w.Replicas < 0 || w.Replicas > maxReplicas:
		return fmt.Errorf("a workload needs a name, and at most %d replicas", maxReplicas)
	case w.Kind != "Deployment" && w.Kind != "DaemonSet":
		return fmt.Errorf("workload %q: kind %q is not Deployment or DaemonSet", w.Name, w.Kind)
	case w.Addon == "" && len(w.BrokenBy) > 0:
		return fmt.Errorf("workload %q: brokenBy needs an addon", w.Name)
	}
	return nil
}

func (m Metric) check() error {
	if m.Name == "" {
		return errors.New("a metric needs a name")
	}
	return nil
}

func (o Object) check() error {
	if id := o.identity(); id.apiVersion == "" || id.kind == "" || id.name == "" {
		return errors.New("an object needs an apiVersion, a kind and a metadata.name")
	}
	return nil
}

func (c Cluster) checkInside() error {
	return errors.Join(slices.Concat(mapped(c.Workloads, Workload.check), mapped(c.Metrics, Metric.check), mapped(c.Objects, Object.check))...)
}

// healthOf is Normal, Critical or Absent.
func (cl *cluster) healthOf(w Workload, now time.Time) string {
	broken := w.Broken
	if w.Addon != "" {
		listed := cl.listed(now)
		i := slices.IndexFunc(listed, func(a *addon) bool { return a.Name == w.Addon })
		if i < 0 {
			return Absent
		}
		state := listed[i].at(now)
		broken = broken || state.Busy() || state.Health == Critical ||
			slices.Contains(w.BrokenBy, state.Version) && !now.Before(listed[i].settles.Add(w.BreaksAfter))
	}
	if broken {
		return Critical
	}
	return Normal
}

// Works reports whether each workload of the cluster is there and ready now, whatever a fault would show.
func (s *Simulator) Works(clusterRef string) bool {
	s.lock()
	defer s.mu.Unlock()
	cl := s.find("", clusterRef)
	return cl != nil && !slices.ContainsFunc(cl.Workloads, func(w Workload) bool { return cl.healthOf(w, s.now()) != Normal })
}

// SetWorkload adds a workload, or replaces the one of its name and namespace.
func (s *Simulator) SetWorkload(clusterRef string, spec Workload) error {
	if err := spec.check(); err != nil {
		return err
	}
	return s.drift(clusterRef, func(cl *cluster, _ *Write) {
		cl.Workloads = replaced(cl.Workloads, spec, func(w Workload) string { return w.withDefaults().Namespace + "/" + w.Name })
	})
}

// SetMetric adds a series, or replaces the one of its name and labels.
func (s *Simulator) SetMetric(clusterRef string, spec Metric) error {
	if err := spec.check(); err != nil {
		return err
	}
	return s.drift(clusterRef, func(cl *cluster, _ *Write) {
		cl.Metrics = replaced(cl.Metrics, spec, func(m Metric) string { return fmt.Sprint(m.Name, m.Labels) })
	})
}

// SetObject adds an object, or replaces the one of its kind and name.
func (s *Simulator) SetObject(clusterRef string, spec Object) error {
	if err := spec.check(); err != nil {
		return err
	}
	return s.drift(clusterRef, func(cl *cluster, _ *Write) { cl.Objects = replaced(cl.Objects, spec, Object.identity) })
}

// replaced makes a copy, since clusters of one Count share their lists.
func replaced[T any, K comparable](items []T, item T, key func(T) K) []T {
	wanted := key(item)
	return append(slices.DeleteFunc(slices.Clone(items), func(old T) bool { return key(old) == wanted }), item)
}
