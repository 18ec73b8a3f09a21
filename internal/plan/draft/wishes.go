package draft

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/text/glob"
)

// target holds the cluster's wishes in a fixed order, and selects nothing yet.
func (c Cluster) target() (fleet.Target, []string) {
	addons, skippedAddons := c.addons()
	pools, skippedPools := c.pools()
	target := fleet.Target{Provider: c.Provider, Addons: addons, Pools: pools}
	if c.Account != fleet.DefaultAccount {
		target.Account = c.Account
	}
	return target, append(skippedAddons, skippedPools...)
}

func (c Cluster) addons() (kept []fleet.Addon, skipped []string) {
	addons := slices.SortedFunc(slices.Values(c.Addons), func(a, b fleet.Addon) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Release, b.Release), cmp.Compare(a.Version, b.Version))
	})
	seen := map[string]bool{}
	for _, addon := range addons {
		what := fmt.Sprintf("add-on %q", addon.Name)
		if addon.Release != "" {
			what += fmt.Sprintf(" (release %q)", addon.Namespace+"/"+addon.Release)
		}
		switch err := c.checkItem(addon.Name, fleet.Target{Addons: []fleet.Addon{addon}}); {
		case err != nil:
			skipped = append(skipped, c.skipped(what, err.Error()))
		case seen[strings.ToLower(addon.Name)]:
			skipped = append(skipped, c.skipped(what, "a fleet file lists an add-on once for each cluster"))
		default:
			seen[strings.ToLower(addon.Name)] = true
			kept = append(kept, addon)
		}
	}
	return kept, skipped
}

func (c Cluster) pools() (kept []fleet.Pool, skipped []string) {
	pools := slices.SortedStableFunc(slices.Values(c.Pools), func(a, b fleet.Pool) int { return cmp.Compare(a.Name, b.Name) })
	for i, pool := range pools {
		if len(pool.Labels)+len(pool.Taints) == 0 {
			continue
		}
		if i > 0 && pools[i-1].Name == pool.Name || i+1 < len(pools) && pools[i+1].Name == pool.Name {
			skipped = append(skipped, c.skipped(fmt.Sprintf("pool %q", pool.Name), "another pool has the same name"))
			continue
		}
		// A set is kept whole or not at all: part of one would remove the rest.
		usable := func(what string, part fleet.Pool) bool {
			err := c.checkItem(pool.Name, fleet.Target{Pools: []fleet.Pool{part}})
			if err != nil {
				skipped = append(skipped, c.skipped(fmt.Sprintf("the %s of pool %q", what, pool.Name), err.Error()))
			}
			return err == nil
		}
		wish := fleet.Pool{Name: pool.Name}
		if len(pool.Labels) > 0 && usable("labels", fleet.Pool{Name: pool.Name, Labels: pool.Labels}) {
			wish.Labels = pool.Labels
		}
		if len(pool.Taints) > 0 && usable("taints", fleet.Pool{Name: pool.Name, Taints: pool.Taints}) {
			wish.Taints = slices.SortedFunc(slices.Values(pool.Taints), func(a, b fleet.Taint) int { return cmp.Compare(a.String(), b.String()) })
		}
		if wish.Labels != nil || wish.Taints != nil {
			kept = append(kept, wish)
		}
	}
	return kept, skipped
}

// checkItem tries one add-on or pool by itself, so that a bad one costs no other.
func (c Cluster) checkItem(name string, target fleet.Target) error {
	if glob.IsPattern(name) {
		return errors.New("its name would be read as a glob")
	}
	target.Provider, target.Select.Names = c.Provider, []string{fleet.Every}
	return check(target)
}

// check returns the first rule that the target breaks, without its place in
// the made-up fleet.
func check(target fleet.Target) error {
	err := fleet.Fleet{Version: 1, Name: "draft", Targets: []fleet.Target{target}}.Validate()
	if err == nil {
		return nil
	}
	first, _, _ := strings.Cut(err.Error(), "\n")
	_, cause, _ := strings.Cut(first, ": ")
	return errors.New(cause)
}
