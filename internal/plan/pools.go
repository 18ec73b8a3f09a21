package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/glob"
)

func (p *builder) addPools(wishes []fleet.Pool, facts Facts) {
	matched := map[string]fleet.Pool{}
	var names []string
	for _, pool := range facts.Pools {
		names = append(names, pool.Name)
	}
	slices.Sort(names)
	for _, wish := range wishes {
		found := false
		for _, pool := range facts.Pools {
			if NamesPool(wish, pool) {
				matched[pool.Name], found = wish, true
			}
		}
		switch {
		case facts.NoPools != "":
			p.refuse(model.PoolSubject(wish.Name), facts.NoPools)
		case !found && glob.IsPattern(wish.Name):
			p.note(model.PoolSubject(wish.Name), "matches no pool")
		case !found:
			p.refuse(model.PoolSubject(wish.Name), "the cluster has no such pool; it has "+cmp.Or(text.List(names, 10), "none"))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(matched)) {
		pool, _ := FindPool(facts.Pools, name)
		switch {
		case pool.Unfit == "":
			p.addPool(matched[name], pool, facts)
		case glob.IsPattern(matched[name].Name):
			p.note(model.PoolSubject(name), "left out: "+pool.Unfit)
		default:
			p.refuse(model.PoolSubject(name), pool.Unfit)
		}
	}
	p.limitPools(facts)
}

// NamesPool reports whether the wish is for the pool: by name, glob or ID.
func NamesPool(wish fleet.Pool, pool model.Pool) bool {
	return glob.Match(wish.Name, pool.Name) || wish.Name == pool.ID
}

// FindPool picks one pool from a listing.
func FindPool(pools []model.Pool, name string) (model.Pool, bool) {
	at := slices.IndexFunc(pools, func(pool model.Pool) bool { return pool.Name == name })
	if at < 0 {
		return model.Pool{}, false
	}
	return pools[at], true
}

func (p *builder) addPool(wish fleet.Pool, pool model.Pool, facts Facts) {
	wish.Name = pool.Name
	traits := facts.Traits.Pools
	diff := DiffPool(wish, pool, traits)
	if err := allOf(checkPoolWish(wish, traits), checkRestart(diff, traits), checkEitherLabel(diff, facts)); err != nil {
		p.refuse(model.PoolSubject(pool.Name), err.Error())
		return
	}
	if diff.Empty() && diff.Write.Current.Applying == "" {
		return
	}
	p.Suspect = p.Suspect || len(diff.Edits) == 0 && diff.Write.Current.Applying != ""
	change := model.PoolChange{Wish: diff.Remember(wish), Edits: diff.Edits, Nodes: diff.NodeList(), TakesBack: takesBack(diff.Edits, pool)}
	if traits.Disruption != "" && len(diff.Edits) > 0 {
		change.Warnings = append(change.Warnings, traits.Disruption)
	}
	if slices.ContainsFunc(diff.Edits, evicts) {
		change.Warnings = append(change.Warnings, "NoExecute evicts the running pods that do not tolerate it")
	}
	p.Pools = append(p.Pools, change)
}

func checkEitherLabel(diff PoolDiff, facts Facts) error {
	has := func(key string) bool { _, set := diff.Write.Labels[key]; return set }
	if either := facts.Traits.Pools.EitherLabel; len(either) == 2 && has(either[0]) && has(either[1]) {
		return fmt.Errorf("a pool may have the label %s or %s, but not both; %s", either[0], either[1], facts.advice("set one to null", "remove one by its key and a dash, as in "+either[0]+"-"))
	}
	return nil
}

func checkPoolWish(wish fleet.Pool, traits model.PoolTraits) error {
	var problems []error
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(wish.Labels)), wish.RemoveLabels) {
		if traits.Owns(key) {
			problems = append(problems, fmt.Errorf("the label %s is the cloud's own and cannot be changed; leave it out", key))
		}
	}
	for i, taint := range wish.Taints {
		if traits.OneEffectPerKey && slices.ContainsFunc(wish.Taints[:i], func(t fleet.Taint) bool { return t.Key == taint.Key }) {
			problems = append(problems, fmt.Errorf("this cloud takes one effect for each taint key, and %s has two; keep one", taint.Key))
		}
	}
	return allOf(problems...)
}
