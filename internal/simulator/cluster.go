package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

const localCluster = "local"

type cluster struct {
	Cluster // without Addons and Pools
	index   int
	readyAt time.Time
	addons  []*addon
	pools   []*pool

	// Rancher only.
	operations []*helmOperation
	generation int
	observes   time.Time // when the controller catches up with generation
}

var clusterDefaults = map[string]struct {
	kinds         []string
	region, state string
	idFormat      string
}{
	CloudIBM:     {[]string{"vpc-gen2", "classic", "satellite"}, "eu-de", "normal", "c0sim%015d"},
	CloudCivo:    {[]string{"k3s", "talos"}, "LON1", "ACTIVE", "c1f0c1f0-0000-4000-8000-%012d"},
	CloudRancher: {[]string{"rke2", "k3s", "imported", "harvester"}, "", "active", "c-m-%08d"},
}

// AddCluster adds a cluster, or Count of them, to a cloud.
func (s *Simulator) AddCluster(cloud string, spec Cluster) error {
	s.lock()
	defer s.mu.Unlock()
	if err := s.checkCloud(cloud); err != nil {
		return err
	}
	spec = spec.withDefaults(cloud)
	if err := s.checkCluster(spec); err != nil {
		return fmt.Errorf("%s cluster %q: %w", cloud, spec.Name, err)
	}
	if spec.Count == 0 {
		s.build(spec)
	}
	for i := range spec.Count {
		one := spec
		one.Name, one.Count = fmt.Sprintf("%s-%05d", spec.Name, i+1), 0
		s.build(one)
	}
	return nil
}

func (s *Simulator) checkCloud(name string) error {
	if s.clouds[name] == nil {
		return fmt.Errorf("unknown cloud %q: use ibm, civo or rancher", name)
	}
	return nil
}

func (c Cluster) withDefaults(cloud string) Cluster {
	defaults := clusterDefaults[cloud]
	if cloud == CloudRancher && c.Name == localCluster {
		c.ID, c.Kind = localCluster, "imported"
	}
	if cloud == CloudIBM {
		c.ResourceGroup = cmp.Or(c.ResourceGroup, "0a1b2c3d")
	}
	if c.OpenShift {
		c.KubeVersion = cmp.Or(c.KubeVersion, "4.16.20")
	}
	c.Cloud = cloud
	c.Kind = cmp.Or(c.Kind, defaults.kinds[0])
	c.Region = cmp.Or(c.Region, defaults.region)
	c.State = cmp.Or(c.State, defaults.state)
	c.KubeVersion = cmp.Or(c.KubeVersion, "1.31.4")
	return c
}

func (s *Simulator) checkCluster(c Cluster) error {
	kinds := clusterDefaults[c.Cloud].kinds
	switch {
	case c.Name == "":
		return errors.New("it needs a name")
	case c.Count < 0 || c.Count > MaxClusters || len(s.byID)+max(c.Count, 1) > MaxClusters:
		return fmt.Errorf("count must be positive, and a world holds at most %d clusters", MaxClusters)
	case c.ID != "" && (c.Count > 0 || s.byID[c.ID] != nil):
		return fmt.Errorf("the ID %q would be used twice", c.ID)
	case !slices.Contains(kinds, c.Kind):
		return fmt.Errorf("kind %q is not one of %s", c.Kind, strings.Join(kinds, ", "))
	}
	errs := []error{c.checkInside()}
	for _, a := range c.Addons {
		errs = append(errs, a.check())
	}
	for _, p := range c.Pools {
		errs = append(errs, p.check())
	}
	return errors.Join(errs...)
}

func (s *Simulator) build(spec Cluster) {
	now, home := s.now(), s.clouds[spec.Cloud]
	cl := &cluster{Cluster: spec, index: len(home.clusters), readyAt: now.Add(spec.NewFor), generation: 1}
	cl.Addons, cl.Pools = nil, nil
	for n := cl.index + 1; cl.ID == ""; n++ {
		if id := fmt.Sprintf(clusterDefaults[spec.Cloud].idFormat, n); s.byID[id] == nil {
			cl.ID = id
		}
	}
	for _, a := range spec.Addons {
		s.place(cl, a, now)
	}
	for _, p := range spec.Pools {
		s.addPool(cl, p)
	}
	group := cl.Kind
	if cl.Cloud == CloudCivo {
		group = strings.ToUpper(cl.Region)
	}
	home.clusters = append(home.clusters, cl)
	home.groups[group] = append(home.groups[group], cl)
	s.byID[cl.ID] = cl
	s.byName[cl.Name] = append(s.byName[cl.Name], cl)
}

// find takes an ID, or a name that only one cluster has. An empty cloud means any.
func (s *Simulator) find(cloud, ref string) *cluster {
	matches := func(cl *cluster) bool { return cl != nil && (cloud == "" || cl.Cloud == cloud) }
	if cl := s.byID[ref]; matches(cl) {
		return cl
	}
	var found *cluster
	for _, cl := range s.byName[ref] {
		if !matches(cl) {
			continue
		}
		if found != nil {
			return nil
		}
		found = cl
	}
	return found
}

func (s *Simulator) findByID(cloud, id string) *cluster {
	if cl := s.byID[id]; cl != nil && cl.Cloud == cloud {
		return cl
	}
	return nil
}

func (cl *cluster) snapshot(now time.Time) Cluster {
	state := cl.Cluster
	for _, a := range cl.listed(now) {
		state.Addons = append(state.Addons, a.at(now))
	}
	for _, p := range cl.pools {
		state.Pools = append(state.Pools, p.at(now))
	}
	return state
}

// State returns what is true of every cluster, whatever stale answer its cloud would give.
func (s *Simulator) State() []Cluster {
	s.lock()
	defer s.mu.Unlock()
	now := s.now()
	var state []Cluster
	for _, name := range []string{CloudIBM, CloudCivo, CloudRancher} {
		for _, cl := range s.clouds[name].clusters {
			state = append(state, cl.snapshot(now))
		}
	}
	return state
}

// Cluster returns what is true of the cluster with that ID or unique name, or the zero Cluster.
func (s *Simulator) Cluster(ref string) Cluster {
	s.lock()
	defer s.mu.Unlock()
	if cl := s.find("", ref); cl != nil {
		return cl.snapshot(s.now())
	}
	return Cluster{}
}

// Addon returns the named add-on; its Health is Absent if the cluster lacks it.
func (c Cluster) Addon(name string) Addon {
	if i := slices.IndexFunc(c.Addons, func(a Addon) bool { return a.Name == name }); i >= 0 {
		return c.Addons[i]
	}
	return Addon{Name: name, Health: Absent}
}

// Pool returns the named pool, or the zero Pool.
func (c Cluster) Pool(name string) Pool {
	if i := slices.IndexFunc(c.Pools, func(p Pool) bool { return p.Name == name }); i >= 0 {
		return c.Pools[i]
	}
	return Pool{}
}
