// Package plan turns what is wanted and what was observed into steps or a
// refusal. It does no I/O and reads no clock, and its results come out in a
// stable order. Their JSON is stored in workflow histories.
package plan

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// Facts is what is known of one cluster.
type Facts struct {
	Cluster model.Cluster
	Traits  model.Traits
	Catalog model.Catalog
	Addons  []model.Addon
	Pools   []model.Pool
	// NoPools says why the cluster's pools cannot be managed, if so.
	NoPools string
	// Abandoned names the add-ons that a terminated run left disabled.
	Abandoned []string
	// Disabled names the other add-ons that, if they are missing, are so by an earlier run's disable.
	Disabled []string
	// Scheduled says that nobody reads the plan before it runs.
	Scheduled bool
	// Pins holds, by add-on, the version that a confirmed plan chose.
	Pins map[string]string
	// Aimed holds, by add-on, the version that this rollout has already set out
	// for on this cluster, in this run or in unfinished ones before it.
	Aimed map[string]string
	// Bans may hold those of other providers and add-ons.
	Bans []model.Ban

	oneOff bool
}

// leftDisabled reports whether an earlier run's disable explains the add-on's absence.
func (f Facts) leftDisabled(name string) bool {
	return slices.Contains(f.Abandoned, name) || slices.Contains(f.Disabled, name)
}

// For plans one cluster.
func For(wishes model.Wishes, facts Facts) model.Plan {
	var p builder
	facts.oneOff = wishes.OneOff
	p.addAddons(wishes.Addons, facts)
	p.addPools(wishes.Pools, facts)
	p.heedState(facts.Cluster)
	p.heedWindows(wishes)
	return p.Plan
}

// builder collects a plan.
type builder struct{ model.Plan }

func (p *builder) refuse(subject, reason string) {
	p.Refusals = append(p.Refusals, model.Remark{Subject: subject, Text: reason})
}

func (p *builder) refuses(subject string) bool {
	return slices.ContainsFunc(p.Refusals, func(r model.Remark) bool { return r.Subject == subject })
}

func (p *builder) note(subject, text string) {
	p.Notes = append(p.Notes, model.Remark{Subject: subject, Text: text})
}

// addon finds a change by name. One that is not there has no route.
func (p *builder) addon(name string) model.AddonChange {
	for _, change := range p.Addons {
		if change.Wish.Name == name {
			return change
		}
	}
	return model.AddonChange{}
}

// turnDown refuses a change, or only notes the reason if nothing but "*" asked for it.
func (p *builder) turnDown(change model.AddonChange, reason string) {
	if change.Optional {
		p.note(change.Wish.Name, "held back: "+reason)
	} else {
		p.refuse(change.Wish.Name, reason)
	}
}

func sortedSet(lists ...[]string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(lists...))))
}

func subset[T comparable](some, all []T) bool {
	return !slices.ContainsFunc(some, func(item T) bool { return !slices.Contains(all, item) })
}
