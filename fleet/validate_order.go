package fleet

import (
	"maps"
	"slices"
	"strings"
)

// order checks each "after". A name may be listed in any target, because
// targets can overlap.
func (v *validator) order(targets []Target) {
	listed := map[string]bool{}
	for _, target := range targets {
		for _, addon := range target.Addons {
			listed[addon.Name] = addon.Name != Every
		}
	}
	// Two targets may order their own add-ons in opposite ways, so only the
	// waits that reach outside a target are put together.
	across := map[string]waits{}
	for i, target := range targets {
		own, within := map[string]bool{}, waits{}
		for _, addon := range target.Addons {
			own[addon.Name] = true
		}
		if across[target.Provider] == nil {
			across[target.Provider] = waits{}
		}
		for _, addon := range target.Addons {
			for j, name := range addon.After {
				at := path{"targets"}.index(i).key("addons").key(addon.Name).key("after").index(j)
				switch {
				case !listed[name]:
					v.fail(at, `"after" names %s, which no target lists by name; list it under "addons", or take it out of "after"`, quote(name))
				case own[name]:
					within.add(addon.Name, name, at)
				default:
					across[target.Provider].add(addon.Name, name, at)
				}
			}
		}
		v.cycle(within)
	}
	for _, provider := range slices.Sorted(maps.Keys(across)) {
		v.cycle(across[provider])
	}
}

// waits holds, for each add-on, those that it comes after.
type waits map[string][]wait

type wait struct {
	on string
	at path
}

func (w waits) add(addon, on string, at path) { w[addon] = append(w[addon], wait{on, at}) }

// cycle reports the first cycle that a depth-first walk meets.
func (v *validator) cycle(graph waits) {
	var trail []string
	onTrail, cleared := map[string]bool{}, map[string]bool{}
	var walk func(addon string) bool
	walk = func(addon string) (found bool) {
		if cleared[addon] {
			return false
		}
		trail, onTrail[addon] = append(trail, quote(addon)), true
		for _, next := range graph[addon] {
			if onTrail[next.on] {
				loop := trail[slices.Index(trail, quote(next.on)):]
				v.fail(next.at, `"after" makes a cycle: %s after %s`, strings.Join(loop, " after "), loop[0])
				return true
			}
			if walk(next.on) {
				return true
			}
		}
		trail, onTrail[addon], cleared[addon] = trail[:len(trail)-1], false, true
		return false
	}
	for _, addon := range slices.Sorted(maps.Keys(graph)) {
		if walk(addon) {
			return
		}
	}
}
