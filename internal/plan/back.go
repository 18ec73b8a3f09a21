package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
)

// WayBack plans how to put one cluster's recorded changes back. Of request it
// reads what is allowed and banned. facts was read for net's Wishes.
func WayBack(net Net, facts Facts, request model.WayBack) model.Plan {
	p := wayBack(net, facts, request)
	if all := (model.Allowances{Reinstall: true, Removal: true}); len(p.Refusals) > 0 && request.Allow != all {
		// A refusal that a flag lifts may hide one that no flag does.
		request.Allow = all
		addObjections(p.Refusals, wayBack(net, facts, request).Refusals)
	}
	return p
}

// addObjections adds to each subject's refusal what more says of that subject, and it does not.
func addObjections(refusals, more []model.Remark) {
	for _, other := range more {
		at := slices.IndexFunc(refusals, func(r model.Remark) bool { return r.Subject == other.Subject })
		for text := range strings.SplitSeq(other.Text, also) {
			said := func(r model.Remark) bool { return r.Subject == other.Subject && strings.Contains(r.Text, text) }
			if at >= 0 && !slices.ContainsFunc(refusals, said) {
				refusals[at].Text += also + text
			}
		}
	}
}

func wayBack(net Net, facts Facts, request model.WayBack) model.Plan {
	var p builder
	facts.Bans, facts.oneOff = request.Bans, true // a rollback has no file to edit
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
		p.refuse(change.Wish.Name, fmt.Sprintf("the cluster is not ready (%s), so its pools go back first; run `starter rollback` again after that", cmp.Or(cluster.Unfit, cluster.Busy)))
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
		staying := all.stayingDependents(change, facts)
		if len(staying) > 0 {
			p.refuse(change.Wish.Name, "going back takes a disable, and "+facts.neededBy(staying).Error())
		}
		return len(staying) > 0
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
		return model.Step{Action: model.Refuse, Reason: "someone moved it to " + now.Version + " after the plan was made, so it is left as it is"}, true
	}
	for _, key := range now.UnmetSettings {
		if !slices.Contains(c.Observed.UnmetSettings, key) {
			return model.Step{Action: model.Refuse, Reason: "its setting " + key + " has changed since the plan was made, so it is left as it is"}, true
		}
	}
	return step, false
}
