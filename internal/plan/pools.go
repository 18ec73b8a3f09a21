package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/glob"
)

// PoolChange is the change to one worker pool.
type PoolChange struct {
	// Wish names exactly one pool. It lists by name all that the change
	// removes, so that a retry still looks for those on the nodes.
	Wish  fleet.Pool `json:"wish"`
	Edits []Edit     `json:"edits,omitempty"`
	// Nodes names the nodes that differ from the wish.
	Nodes    string   `json:"nodes,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Subject names the pool in a remark or a result.
func (c PoolChange) Subject() string { return poolSubject(c.Wish.Name) }

// Summary says what the change does, without naming the pool.
func (c PoolChange) Summary() string {
	var parts []string
	for _, edit := range c.Edits {
		parts = append(parts, edit.String())
	}
	switch {
	case len(parts) > 0:
		return strings.Join(parts, ", ")
	case c.Nodes != "":
		return "bring nodes in line with the pool: " + c.Nodes
	}
	return "wait for an earlier change to be applied"
}

func poolSubject(name string) string { return "pool " + name }

func (p *Plan) addPools(wishes []fleet.Pool, facts Facts) {
	matched := map[string]fleet.Pool{}
	var names []string
	for _, pool := range facts.Pools {
		names = append(names, pool.Name)
	}
	slices.Sort(names)
	for _, wish := range wishes {
		found := false
		for _, pool := range facts.Pools {
			if glob.Match(wish.Name, pool.Name) || wish.Name == pool.ID {
				matched[pool.Name], found = wish, true
			}
		}
		switch {
		case facts.NoPools != "":
			p.refuse(poolSubject(wish.Name), facts.NoPools)
		case !found && glob.IsPattern(wish.Name):
			p.note(poolSubject(wish.Name), "matches no pool")
		case !found:
			p.refuse(poolSubject(wish.Name), "the cluster has no such pool; it has "+text.List(names, 10))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(matched)) {
		pool, _ := FindPool(facts.Pools, name)
		p.addPool(matched[name], pool, facts.Traits.Pools)
	}
}

// FindPool picks one pool from a listing.
func FindPool(pools []provider.Pool, name string) (provider.Pool, bool) {
	at := slices.IndexFunc(pools, func(pool provider.Pool) bool { return pool.Name == name })
	if at < 0 {
		return provider.Pool{}, false
	}
	return pools[at], true
}

func (p *Plan) addPool(wish fleet.Pool, pool provider.Pool, traits provider.PoolTraits) {
	wish.Name = pool.Name
	if err := checkPoolWish(wish, traits); err != nil {
		p.refuse(poolSubject(pool.Name), err.Error())
		return
	}
	diff := DiffPool(wish, pool, traits)
	if diff.Empty() && pool.Applying == "" {
		return
	}
	change := PoolChange{Wish: diff.Remember(wish), Edits: diff.Edits, Nodes: diff.NodeList()}
	if traits.Disruption != "" && len(diff.Edits) > 0 {
		change.Warnings = append(change.Warnings, traits.Disruption)
	}
	if slices.ContainsFunc(diff.Edits, Edit.evicts) {
		change.Warnings = append(change.Warnings, "NoExecute evicts the running pods that do not tolerate it")
	}
	p.Pools = append(p.Pools, change)
}

func checkPoolWish(wish fleet.Pool, traits provider.PoolTraits) error {
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(wish.Labels)), wish.RemoveLabels) {
		if traits.Owns(key) {
			return fmt.Errorf("the label %s is the cloud's own and cannot be changed; leave it out", key)
		}
	}
	for i, taint := range wish.Taints {
		if traits.OneEffectPerKey && slices.ContainsFunc(wish.Taints[:i], func(t fleet.Taint) bool { return t.Key == taint.Key }) {
			return fmt.Errorf("this cloud takes one effect for each taint key, and %s has two", taint.Key)
		}
	}
	return nil
}
