package terraform

import (
	"slices"

	"github.com/refit/refit/fleet"
)

// holding is the add-ons that one instance of a resource manages. Terraform may
// let go of it only if the fleet file has them all, or they would have no owner.
type holding struct {
	cluster *cluster
	addons  []addonIdentity
	// partial says that some of its add-ons could not be read.
	partial bool
}

func identityOf(addon fleet.Addon) addonIdentity {
	return addonIdentity{addon.Name, addon.Version, addon.Namespace, addon.Release}
}

func (im *importer) holdingOf(r resource) *holding {
	if im.holdings[r.String()] == nil {
		im.holdings[r.String()] = &holding{}
	}
	return im.holdings[r.String()]
}

// hold imports an add-on that passes to Refit with its resource.
func (im *importer) hold(r resource, c *cluster, addon fleet.Addon) {
	held := im.holdingOf(r)
	held.cluster, held.addons = c, append(held.addons, identityOf(addon))
	c.addAddon(addon)
}

func (im *importer) skipAddon(r resource, what string, why error) {
	im.holdingOf(r).partial = true
	im.skip(r, what, why)
}

// markSkipped notes, on each block, the instances with an add-on that the fleet lacks.
func (im *importer) markSkipped(blocks []*block, written targets) {
	for _, b := range blocks {
		for _, instance := range b.instances {
			held := im.holdings[instance]
			lacks := func(identity addonIdentity) bool {
				return !slices.ContainsFunc(written.of(held.cluster).Addons, func(addon fleet.Addon) bool { return identityOf(addon) == identity })
			}
			if held != nil && (held.partial || slices.ContainsFunc(held.addons, lacks)) {
				b.skipped = append(b.skipped, instance)
			}
		}
	}
}
