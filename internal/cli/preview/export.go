package preview

import (
	"fmt"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan/draft"
)

// Fleet asks for what the clusters have now.
func (c Census) Fleet(name string) (fleet.Fleet, []string, error) {
	read := map[string]Reading{}
	for _, reading := range c.Readings {
		if reading.Err == nil {
			read[listingKey(reading.Cluster)] = reading
		}
	}
	// The clusters that are left out still decide whether a name is ambiguous.
	clusters := make([]draft.Cluster, len(c.listed))
	for i, cluster := range c.listed {
		reading := read[listingKey(cluster)]
		clusters[i] = draft.Cluster{
			Provider: cluster.Provider, Account: cluster.Account, ID: cluster.ID, Name: cluster.Name,
			Addons: reading.addonWishes(), Pools: reading.poolWishes(),
		}
	}
	f, warnings, err := draft.Fleet(name, clusters)
	for _, reading := range c.Readings {
		for _, addon := range reading.Installed(Filter{}) {
			if addon.Health != model.Healthy && !addon.NamedOnly {
				warnings = append(warnings, fmt.Sprintf("%s on %s is not healthy (%s), so a plan will show it", addon.Name, reading.Cluster.Name, addon.Condition()))
			}
		}
	}
	return f, warnings, err
}

func (r Reading) addonWishes() []fleet.Addon {
	var wishes []fleet.Addon
	for _, addon := range r.Addons {
		if !addon.Installed() || addon.NamedOnly {
			continue
		}
		wish := fleet.Addon{Name: addon.Name, Version: addon.Version, Plan: addon.Size, Repo: addon.Repo, Namespace: addon.Namespace, Release: addon.Release}
		// A cloud that cannot change a version cannot install a chosen one either.
		if addon.Version == "" || r.Traits.Immutable != "" {
			wish.Version = fleet.Present
		}
		wishes = append(wishes, wish)
	}
	return wishes
}

func (r Reading) poolWishes() []fleet.Pool {
	var wishes []fleet.Pool
	for _, pool := range r.Pools {
		if pool.Unfit == "" {
			wishes = append(wishes, fleet.Pool{Name: pool.Name, Labels: pool.Labels, Taints: pool.Taints})
		}
	}
	return wishes
}
