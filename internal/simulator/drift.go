package simulator

import (
	"cmp"
	"fmt"
)

func noCluster(ref string) error {
	return fmt.Errorf("no cluster has the ID or unique name %q", ref)
}

// drift changes a cluster behind the clients' backs.
func (s *Simulator) drift(ref string, change func(*cluster, *Write)) error {
	s.lock()
	defer s.mu.Unlock()
	cl := s.find("", ref)
	if cl == nil {
		return noCluster(ref)
	}
	now := s.now()
	w := &Write{At: now, Settles: now, Cloud: cl.Cloud, Cluster: cl.Name, ClusterID: cl.ID, Operation: OpDrift, Applied: true}
	change(cl, w)
	if w.Addon != "" || w.Pool != "" {
		s.log = append(s.log, w)
	}
	return nil
}

// SetAddon installs, changes or (with Health Absent) removes an add-on at once.
// Fields left empty keep their value, except that Health becomes Normal.
func (s *Simulator) SetAddon(clusterRef string, spec Addon) error {
	if err := spec.check(); err != nil {
		return err
	}
	return s.drift(clusterRef, func(cl *cluster, w *Write) {
		old := cl.snapshot(w.At).Addon(spec.Name)
		spec.Version, spec.Options, spec.Plan = cmp.Or(spec.Version, old.Version), cmp.Or(spec.Options, old.Options), cmp.Or(spec.Plan, old.Plan)
		spec.Repo, spec.Namespace, spec.Release = cmp.Or(spec.Repo, old.Repo), cmp.Or(spec.Namespace, old.Namespace), cmp.Or(spec.Release, old.Release)
		if spec.Values == nil {
			spec.Values = old.Values
		}
		a := s.place(cl, spec, w.At)
		w.Addon, w.Version, w.Before, w.After, w.Settles = spec.Name, spec.Version, old, a.at(a.settles), a.settles
	})
}

// SetPool adds a pool, or replaces the labels and taints of a pool and its nodes. Nil keeps them.
func (s *Simulator) SetPool(clusterRef string, spec Pool) error {
	if err := spec.check(); err != nil {
		return err
	}
	return s.drift(clusterRef, func(cl *cluster, w *Write) {
		w.Pool, w.Labels, w.Taints = spec.Name, spec.Labels, spec.Taints
		cl.generation++
		p := cl.pool(spec.Name)
		if p == nil {
			s.addPool(cl, spec)
			return
		}
		w.PoolBefore = p.at(w.At)
		p.set(spec.Labels, spec.Taints)
		p.settles = w.At
		for _, n := range p.nodes {
			n.Labels, n.Taints = p.Labels, p.Taints
			n.restart = restart{after: p.Pool}
			n.version++
		}
	})
}

// SetClusterState sets a cluster's state, in its cloud's own words.
func (s *Simulator) SetClusterState(clusterRef, state string) error {
	return s.drift(clusterRef, func(cl *cluster, _ *Write) { cl.State = state })
}

// ExpireTokens makes IBM refuse every IAM token issued so far.
func (s *Simulator) ExpireTokens() {
	s.lock()
	defer s.mu.Unlock()
	clear(s.tokens)
}
