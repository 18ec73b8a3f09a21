package plan

import (
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// WithProspects says, for each change, whether a rollback could put it back. It
// asks WayBack about the cluster as the plan would leave it, so the two cannot disagree.
func WithProspects(p model.Plan, facts Facts) model.Plan {
	var net Net
	after := Facts{Cluster: facts.Cluster, Traits: facts.Traits, Catalog: facts.Catalog, Addons: slices.Clone(facts.Addons)}
	after.Cluster.Busy = ""
	for _, change := range p.Addons {
		if change.Route != model.Await && change.Route != model.Restore {
			net.Addons = append(net.Addons, netOf(change, facts.Traits))
			after.Addons = afterChange(after.Addons, change)
		}
	}
	back := WayBack(net, after, model.WayBack{Allow: model.Allowances{Reinstall: true, Removal: true}, Bans: facts.Bans})
	p.Addons = slices.Clone(p.Addons)
	for _, addon := range net.Addons {
		at := slices.IndexFunc(p.Addons, func(c model.AddonChange) bool { return c.Wish.Name == addon.Wish.Name })
		p.Addons[at].WayBack = prospectOf(p.Addons[at], back, newRetreat(addon, after, model.WayBack{}))
	}
	p.Pools = slices.Clone(p.Pools)
	for i, change := range p.Pools {
		if len(change.Edits) > 0 {
			p.Pools[i].WayBack = &model.Prospect{Possible: true, Text: "put these keys back as they are now"}
		}
	}
	return p
}

func netOf(change model.AddonChange, traits model.Traits) AddonNet {
	found, wish := change.Observed, change.Wish
	if found.Installed() {
		found.Health = model.Healthy
	}
	net := AddonNet{
		Wish:  fleet.Addon{Name: wish.Name, Version: found.VersionOrAbsent(), Reinstall: wish.Reinstall, Repo: wish.Repo},
		Found: found, Versions: []string{wish.Version}, After: change.After,
		SinceFound: Difference{Known: true, Keys: found.UnmetSettings}, SinceLeft: Difference{Known: true},
	}
	// Only a cloud that shows an add-on's options lets a removal save them.
	if change.Route == model.Remove {
		net.SinceFound = Difference{Known: traits.Reinstalls}
	}
	return net
}

func afterChange(addons []model.Addon, change model.AddonChange) []model.Addon {
	addons = slices.DeleteFunc(addons, func(a model.Addon) bool { return a.Name == change.Wish.Name })
	if change.Route == model.Remove {
		return addons
	}
	left := change.Observed
	left.Version, left.Health, left.Upgrades, left.UnmetSettings, left.UnknownOrigin = change.Wish.Version, model.Healthy, nil, nil, false
	return append(addons, left)
}

func prospectOf(change model.AddonChange, back model.Plan, r *retreat) *model.Prospect {
	name, old := change.Wish.Name, r.change.Wish.Version
	if len(change.Observed.UnmetSettings) > 0 || change.Route == model.Remove {
		old += " with its old settings"
	}
	if r.Traits.Immutable != "" {
		return &model.Prospect{Text: r.Traits.Immutable}
	}
	switch (&builder{back}).addon(name).Route {
	case model.Remove:
		return &model.Prospect{Possible: true, Needs: model.Allowances{Removal: true}, Text: "remove it"}
	case model.Install:
		return &model.Prospect{Possible: true, Text: "install " + old}
	case model.Update:
		return &model.Prospect{Possible: true, Text: "update in place to " + old}
	case model.Reinstall:
		return &model.Prospect{Possible: true, Needs: model.Allowances{Reinstall: r.harm() != ""}, Text: "reinstall " + old}
	default:
	}
	for _, remark := range slices.Concat(back.Refusals, back.Notes) {
		if remark.Subject == name {
			return &model.Prospect{Text: remark.Text}
		}
	}
	return nil // it changes nothing that could be put back
}
