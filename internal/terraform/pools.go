package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/civo"
	"github.com/refit/refit/internal/provider/ibm"
	"github.com/refit/refit/internal/provider/rancher"
)

// poolTraits are the planner's own, so that an imported file lists no key that
// it would refuse. These providers are never asked to make a request.
var poolTraits = map[string]model.PoolTraits{
	"ibm":     ibm.New(ibm.Config{}).Traits().Pools,
	"civo":    civo.New(civo.Config{}).Traits().Pools,
	"rancher": rancher.New(rancher.Config{}).Traits().Pools,
}

// pool records a pool's custom labels and taints. Each set is taken whole or
// not at all, because applying part of one would remove the rest. path leads from the resource to the two keys.
func (im *importer) pool(r resource, c *cluster, name string, from attributes, path, labelsKey, taintsKey string) {
	labels, err := from.textMap(labelsKey)
	if err != nil {
		im.skipPool(r, path+labelsKey, fmt.Sprintf("the labels of pool %q", name), err)
	}
	taints, err := readTaints(from, taintsKey)
	if err != nil {
		im.skipPool(r, path+taintsKey, fmt.Sprintf("the taints of pool %q", name), err)
	}
	traits := poolTraits[c.Provider]
	maps.DeleteFunc(labels, func(key, _ string) bool { return traits.Owns(key) })
	taints = slices.DeleteFunc(taints, func(taint fleet.Taint) bool { return traits.Owns(taint.Key) })
	c.pools[name] = fleet.Pool{Name: name, Labels: labels, Taints: taints}
	if len(labels) > 0 {
		im.poolSets = append(im.poolSets, poolSet{writeTraversal(r.block), path + labelsKey, c, func(p fleet.Pool) bool { return p.Name == name && len(p.Labels) > 0 }})
	}
	if len(taints) > 0 {
		im.poolSets = append(im.poolSets, poolSet{writeTraversal(r.block), path + taintsKey, c, func(p fleet.Pool) bool { return p.Name == name && len(p.Taints) > 0 }})
	}
}

// poolSet is the labels or the taints of a pool. Terraform may ignore them only
// if the fleet file has them, or they would have no owner.
type poolSet struct {
	// path starts the attributes of the block that hold it.
	block, path string
	// cluster is nil for a set that could not be read.
	cluster *cluster
	isIn    func(fleet.Pool) bool
}

func (im *importer) skipPool(r resource, path, what string, why error) {
	im.poolSets = append(im.poolSets, poolSet{block: writeTraversal(r.block), path: path})
	im.skip(r, what, why)
}

// markSkippedSets leaves with Terraform each attribute that the fleet lacks for some instance of its block.
func (im *importer) markSkippedSets(blocks []*block, written targets) {
	lacking := map[string][]string{}
	for _, set := range im.poolSets {
		if set.cluster == nil || !slices.ContainsFunc(written.of(set.cluster).Pools, set.isIn) {
			lacking[set.block] = append(lacking[set.block], set.path)
		}
	}
	for _, b := range blocks {
		var taken []string
		for _, attribute := range b.ignore {
			if slices.ContainsFunc(lacking[b.name], func(path string) bool { return strings.HasPrefix(attribute, path) }) {
				b.retained = append(b.retained, attribute)
			} else {
				taken = append(taken, attribute)
			}
		}
		b.ignore = taken
	}
}

func readTaints(from attributes, attribute string) ([]fleet.Taint, error) {
	blocks, err := from.blocks(attribute)
	if err != nil {
		return nil, err
	}
	var taints []fleet.Taint
	for _, block := range blocks {
		key, keyErr := block.text("key")
		value, valueErr := block.optionalText("value")
		effect, effectErr := block.text("effect")
		if err := cmp.Or(keyErr, valueErr, effectErr); err != nil {
			return nil, err
		}
		taints = append(taints, fleet.Taint{Key: key, Value: value, Effect: effect})
	}
	return taints, nil
}
