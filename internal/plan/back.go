package plan

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/refit/refit/internal/model"
)

// WayBack plans how to put one cluster's recorded changes back. Of request it
// reads what is allowed and banned. facts was read for net's Wishes.
func WayBack(net Net, facts Facts, request model.WayBack) model.Plan {
	var p builder
	facts.Bans = request.Bans
	for _, addon := range net.Addons {
		p.putAddonBack(addon, facts, request)
	}
	p.orderWayBack(net.Addons, facts)
	for _, pool := range net.Pools {
		p.putPoolBack(pool, facts)
	}
	p.limitPools(facts)
	p.putPoolsFirst(net.Pools, facts.Cluster)
	p.Suspect = false // an add-on that the run left unhealthy must not hold up its own rollback
	underway := p.Wait
	p.heedState(facts.Cluster)
	if p.Wait == "" && facts.Cluster.Unfit == "" {
		p.Wait = underway
	}
	return p.Plan
}

func (p *builder) putAddonBack(net AddonNet, facts Facts, request model.WayBack) {
	r := newRetreat(net, facts, request)
	if r.stillMoving() {
		p.Wait = fmt.Sprintf("the change to %s is still under way: %s", net.Wish.Name, r.now.Condition())
		return
	}
	change, err := r.change, r.choose()
	if err == nil {
		change, err = p.checkOrigin(r.change.Wish, r.change, nil, facts)
	}
	switch {
	case err != nil:
		p.refuse(net.Wish.Name, err.Error())
	case change.Route != "":
		p.Addons = append(p.Addons, change)
	case (request.Automatic || r.holdsCRDs()) && r.now.Installed() && r.now.Health != model.Healthy:
		// With no change to verify, only a refusal shows that the add-on is still unhealthy.
		p.refuse(net.Wish.Name, fmt.Sprintf("it is not healthy (%s), and %s", r.now.Condition(), cmp.Or(r.note, "it is already as the run found it")))
	case r.note != "":
		p.note(net.Wish.Name, r.note)
	}
}

// putPoolsFirst leaves the add-ons for later where a pool's change keeps the cluster from being ready.
// They wait for a ready cluster, so with them in the plan that pool would never go back.
func (p *builder) putPoolsFirst(nets []PoolNet, cluster model.Cluster) {
	suspect := slices.ContainsFunc(p.Pools, func(change model.PoolChange) bool {
		failed := slices.ContainsFunc(nets, func(net PoolNet) bool { return net.Name == change.Wish.Name && net.failed })
		return change.TakesBack && (failed || cluster.Faltering)
	})
	if !suspect || !TakesPools(cluster, p.Pools) {
		return
	}
	for _, change := range p.Addons {
		p.refuse(change.Wish.Name, fmt.Sprintf("the cluster is not ready (%s), so its pools go back first; run `starter rollback` after that", cmp.Or(cluster.Unfit, cluster.Busy)))
	}
	p.Addons, p.Wait = nil, ""
}

// orderWayBack turns round the order in which the changes were made. What an
// old version needs comes first all the same, which orderAddons sees to.
func (p *builder) orderWayBack(nets []AddonNet, facts Facts) {
	after := facts
	after.Addons = slices.Clone(facts.Addons)
	for i, addon := range after.Addons {
		if change := p.addon(addon.Name); change.Route != "" && change.Route != model.Remove {
			after.Addons[i].Version = change.Wish.Version
		}
	}
	for i, change := range p.Addons {
		for _, other := range nets {
			name := other.Wish.Name
			followed := slices.Contains(other.After, change.Wish.Name) || slices.Contains(dependents(change.Wish.Name, facts), name)
			stillNeeds := p.addon(name).Route != "" && slices.Contains(needs(p.addon(name), facts), change.Wish.Name)
			if followed && !stillNeeds {
				p.Addons[i].Wish.After = append(p.Addons[i].Wish.After, name)
			}
		}
	}
	p.refuseNeeded(after)
	p.checkCRDs(nil, facts)
	p.orderAddons(after)
	p.placeCRDs(facts)
}

// refuseNeeded refuses to disable what an add-on needs that is to stay.
func (p *builder) refuseNeeded(facts Facts) {
	all := builder{model.Plan{Addons: slices.Clone(p.Addons)}}
	p.Addons = slices.DeleteFunc(p.Addons, func(change model.AddonChange) bool {
		staying := slices.DeleteFunc(dependents(change.Wish.Name, facts), func(name string) bool { return all.addon(name).Route == model.Remove })
		needed := len(staying) > 0 && (change.Route == model.Remove || change.Route == model.Reinstall)
		if needed {
			p.refuse(change.Wish.Name, fmt.Sprintf("going back takes a disable, and %s, which stays, needs it", staying[0]))
		}
		return needed
	})
}

// movedSince refuses a way back for an add-on that someone has changed since that was planned.
func movedSince(c model.AddonChange, now model.Addon) (step model.Step, moved bool) {
	if c.Back == nil || !now.Installed() {
		return step, false
	}
	known := append([]string{"", c.Observed.Version, c.Wish.Version}, c.Stops...)
	if c.Observed.Installed() && c.Observed.Version == "" {
		return step, false // a first install had yet to show its version
	}
	if !slices.ContainsFunc(known, func(version string) bool { return SameVersion(version, now.Version) }) {
		return model.Step{Action: model.Refuse, Reason: "someone moved it to " + now.Version + " after the plan was made, where it is left"}, true
	}
	for _, key := range now.UnmetSettings {
		if !slices.Contains(c.Observed.UnmetSettings, key) {
			return model.Step{Action: model.Refuse, Reason: "its setting " + key + " has changed since the plan was made, so it is left as it is"}, true
		}
	}
	return step, false
}
