package terraform

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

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
// not at all, because applying part of one would remove the rest.
func (im *importer) pool(r resource, c *cluster, name string, from attributes, labelsKey, taintsKey string) {
	labels, err := from.textMap(labelsKey)
	if err != nil {
		im.skip(r, fmt.Sprintf("the labels of pool %q", name), err)
	}
	taints, err := readTaints(from, taintsKey)
	if err != nil {
		im.skip(r, fmt.Sprintf("the taints of pool %q", name), err)
	}
	traits := poolTraits[c.Provider]
	maps.DeleteFunc(labels, func(key, _ string) bool { return traits.Owns(key) })
	taints = slices.DeleteFunc(taints, func(taint fleet.Taint) bool { return traits.Owns(taint.Key) })
	c.pools[name] = fleet.Pool{Name: name, Labels: labels, Taints: taints}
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
