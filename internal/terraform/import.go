// Package terraform reads add-ons, labels and taints out of Terraform or
// OpenTofu state, and writes what Terraform needs to let go of them.
//
// State holds secrets. Only the attributes named in this package are read, and
// never one that is marked sensitive.
package terraform

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/plan/draft"
	"github.com/refit/refit/internal/text"
)

// DefaultName is the name of an imported fleet.
const DefaultName = "imported"

// Result is an imported state.
type Result struct {
	Fleet fleet.Fleet
	// Warnings say what was skipped and why, one printable line each.
	Warnings []string

	blocks []*block
}

// Import reads a version 4 state file, or the output of `terraform show -json`.
// Warnings are set even if it fails for want of anything to import.
func Import(r io.Reader) (Result, error) {
	state, err := readState(r)
	if err != nil {
		return Result{}, err
	}
	im := importer{clusters: map[clusterKey]*cluster{}, named: map[clusterKey][]*cluster{}, holdings: map[string]*holding{}}
	blocks := im.read(state.resources)
	f, unsaid, err := draft.Fleet(DefaultName, im.drafts())
	written := targetsOf(f)
	im.markSkipped(blocks, written)
	im.markSkippedSets(blocks, written)

	result := Result{Fleet: f, blocks: blocks}
	for _, warning := range slices.Concat(im.warnings, unsaid, state.warnings()) {
		result.Warnings = append(result.Warnings, text.Line(warning))
	}
	if errors.Is(err, draft.ErrNothing) {
		err = errors.New("the state has nothing to import: no add-ons, pool labels or pool taints of IBM Cloud, Civo or Rancher clusters; " +
			"is it the right workspace?")
	}
	return result, err
}

// kind is how one type of resource is imported and handed over.
type kind struct {
	read func(*importer, resource)
	// cluster says that the resource is a cluster, which others may refer to.
	cluster bool
	// forget says that the whole resource passes to Refit.
	forget bool
	// ignore lists the attributes that pass to Refit, while the resource stays.
	ignore func(resource) []string
}

var kinds = map[string]kind{
	"ibm_container_cluster":         {read: (*importer).ibmClassicCluster, cluster: true, ignore: always("labels", "taints")},
	"ibm_container_vpc_cluster":     {read: (*importer).ibmVPCCluster, cluster: true, ignore: always("worker_labels", "taints")},
	"ibm_container_worker_pool":     {read: (*importer).ibmPool, ignore: always("labels", "taints")},
	"ibm_container_vpc_worker_pool": {read: (*importer).ibmPool, ignore: always("labels", "taints")},
	ibmAddonsType:                   {read: (*importer).ibmAddons, forget: true},
	"civo_kubernetes_cluster":       {read: (*importer).civoCluster, cluster: true, ignore: always("pools[0].labels", "pools[0].taint")},
	"civo_kubernetes_node_pool":     {read: (*importer).civoPool, ignore: always("labels", "taint")},
	"rancher2_cluster_v2":           {read: (*importer).rancherCluster, cluster: true, ignore: rancherPoolAttributes},
	"rancher2_app_v2":               {read: (*importer).rancherApp, forget: true},
}

func always(attributes ...string) func(resource) []string {
	return func(resource) []string { return attributes }
}

// importer gathers each cluster's wishes from the resources that hold them.
type importer struct {
	clusters map[clusterKey]*cluster   // by ID, or by whatever else is known
	named    map[clusterKey][]*cluster // those whose own resource is in the state
	holdings map[string]*holding       // by the resource's address
	poolSets []poolSet
	warnings []string
}

type clusterKey struct{ provider, reference string }

type addonIdentity struct{ name, version, namespace, release string }

type cluster struct {
	draft.Cluster
	pools  map[string]fleet.Pool
	listed map[addonIdentity]bool
}

// read takes clusters first, so that other resources can find them, and so
// that a pool's own resource wins over its cluster's copy.
func (im *importer) read(resources []encodedResource) []*block {
	slices.SortStableFunc(resources, func(a, b encodedResource) int { return cmp.Compare(a.String(), b.String()) })
	blocks := blockSet{}
	for _, clusters := range []bool{true, false} {
		for _, encoded := range resources {
			if kind := kinds[encoded.typeName]; kind.cluster == clusters {
				r := encoded.decode()
				kind.read(im, r)
				blocks.add(r, kind)
			}
		}
	}
	return blocks.sorted()
}

func (im *importer) skip(r resource, what string, why error) {
	im.warnings = append(im.warnings, fmt.Sprintf("%s: skipped %s: %v", r, what, why))
}

// declare records the cluster that the resource is. It is nil if the resource
// has neither an ID nor a name.
func (im *importer) declare(r resource, provider, idAttribute string) *cluster {
	id, idErr := r.attributes.text(idAttribute)
	name, nameErr := r.attributes.text("name")
	if idErr != nil && nameErr != nil {
		im.skipPool(r, "", "the cluster", fmt.Errorf("%w, and %w", nameErr, idErr))
		return nil
	}
	c := im.cluster(provider, cmp.Or(id, name))
	if key := (clusterKey{provider, name}); !slices.Contains(im.named[key], c) {
		im.named[key] = append(im.named[key], c)
	}
	c.ID, c.Name = id, name
	return c
}

// owner finds the cluster that an attribute refers to by ID or name. It need
// not be in this state.
func (im *importer) owner(r resource, provider, attribute string) (*cluster, error) {
	reference, err := r.attributes.text(attribute)
	if err != nil {
		return nil, err
	}
	key := clusterKey{provider, reference}
	switch named := im.named[key]; {
	case im.clusters[key] != nil || len(named) == 0:
		return im.cluster(provider, reference), nil
	case len(named) > 1:
		return nil, fmt.Errorf("%d clusters are named %q", len(named), reference)
	default:
		return named[0], nil
	}
}

func (im *importer) cluster(provider, reference string) *cluster {
	key := clusterKey{provider, reference}
	if im.clusters[key] == nil {
		im.clusters[key] = &cluster{
			Cluster: draft.Cluster{Provider: provider, ID: reference},
			pools:   map[string]fleet.Pool{},
			listed:  map[addonIdentity]bool{},
		}
	}
	return im.clusters[key]
}

func (im *importer) drafts() []draft.Cluster {
	var drafts []draft.Cluster
	for _, c := range im.clusters {
		c.Pools = slices.Collect(maps.Values(c.pools))
		drafts = append(drafts, c.Cluster)
	}
	return drafts
}

// targets is the imported fleet, by the name or ID that selects each cluster.
type targets map[clusterKey]fleet.Target

func targetsOf(f fleet.Fleet) targets {
	written := targets{}
	for _, target := range f.Targets {
		for _, name := range target.Select.Names {
			written[clusterKey{target.Provider, name}] = target
		}
	}
	return written
}

// of gives the add-ons and pools that the fleet has for a cluster.
func (t targets) of(c *cluster) fleet.Target {
	byName, byID := t[clusterKey{c.Provider, c.Name}], t[clusterKey{c.Provider, c.ID}]
	return fleet.Target{Addons: slices.Concat(byName.Addons, byID.Addons), Pools: slices.Concat(byName.Pools, byID.Pools)}
}
