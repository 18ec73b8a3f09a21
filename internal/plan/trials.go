package plan

import (
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// ailing reports whether an add-on already has its wanted version but is not healthy.
func ailing(c model.AddonChange) bool {
	return c.Route != "" && SameVersion(c.Observed.Version, c.Wish.Version) && c.Observed.Health != model.Healthy
}

// WithTrials names each change by what makes it distinct: an add-on with its
// target and route, or a pool with its wanted set. What was there before is no part of it.
func WithTrials(p model.Plan, providerName string) model.Plan {
	p.Addons, p.Pools = slices.Clone(p.Addons), slices.Clone(p.Pools)
	for i, change := range p.Addons {
		wish := change.Wish
		parts := []string{providerName, wish.Name, wish.Version, wish.Plan, model.Fingerprint(wish.Settings), string(change.Route)}
		for _, write := range change.CRDs {
			if len(write.Sets) > 0 {
				parts = append(parts, write.Chart, model.Fingerprint(write.Settings))
			}
		}
		p.Addons[i].Trial = model.Fingerprint(parts)
	}
	for i, change := range p.Pools {
		// The wish's removals are left out, as the planner lists them from what the pool has.
		wish := change.Wish
		wanted := fleet.Pool{Name: wish.Name, Labels: wish.Labels, Taints: wish.Taints, Keep: wish.Keep, KeepLabels: wish.KeepLabels, KeepTaints: wish.KeepTaints}
		p.Pools[i].Trial = model.Fingerprint([]string{providerName, model.Fingerprint(wanted)})
	}
	return p
}
