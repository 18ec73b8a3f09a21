package plan

import (
	"maps"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

const namesWarnedOf = 10

// WishesDigests has a digest for each of the selection's wishes. It is equal for those that ask the same, however their settings are spelled.
func WishesDigests(selection model.Selection) []string {
	const length = 24
	digests := make([]string, len(selection.Wishes))
	for i, w := range selection.Wishes {
		digests[i] = fleet.Fleet{Targets: []fleet.Target{{Addons: w.Addons, Pools: w.Pools, Checks: w.Checks}}}.Digest()[:length]
	}
	return digests
}

// SelectSaved is Select among a saved plan's clusters. One that the plan would change, and that has
// gone or that the file now treats differently, is selected and blocked. A warning names the others that came or went.
func SelectSaved(f fleet.Fleet, saved model.SavedPlan, listings []Listing) (model.Selection, error) {
	known, newcomers := splitListings(f, saved, listings)
	selection, err := Select(f, known)
	if err != nil {
		return selection, err
	}
	selected := map[string]model.Selected{}
	for _, s := range selection.Clusters {
		selected[s.Cluster.Key()] = s
	}
	digests := WishesDigests(selection)
	noWishes, listed := len(selection.Wishes), keysOf(known)
	selection.Wishes, selection.Blocked = append(selection.Wishes, model.Wishes{}), map[string]string{}

	var missing []string
	for _, group := range saved.Groups {
		for _, planned := range group.Clusters {
			cluster := planned.Cluster()
			now, found := selected[cluster.Key()]
			switch {
			case !found && !group.HasChanges() && group.LeftOut == "":
				missing = append(missing, cluster.Name)
			case !found:
				selection.Blocked[cluster.Key()] = whyMissing(cluster, listed[cluster.Key()], listings)
				selection.Clusters = append(selection.Clusters, model.Selected{Cluster: cluster, Wishes: noWishes, Waves: group.Waves})
			case !group.HasChanges(): // its survey blocks whatever it may need now
			case digests[now.Wishes] != group.Wishes:
				selection.Blocked[cluster.Key()] = "other targets of the file select it than when the plan was saved; plan again"
			case now.Waves != group.Waves:
				selection.Blocked[cluster.Key()] = "other waves select it than when the plan was saved; plan again"
			}
		}
	}
	if len(missing) > 0 {
		selection.Warnings = append(selection.Warnings, "gone or no longer selected, with nothing to change in the saved plan: "+text.List(missing, namesWarnedOf))
	}
	if len(newcomers) > 0 {
		why := "new since the plan was saved"
		if len(saved.Outages) > 0 {
			why += " or in an account that it could not list"
		}
		selection.Warnings = append(selection.Warnings, why+", and so left out: "+text.List(newcomers, namesWarnedOf))
	}
	return selection, nil
}

// splitListings keeps the saved plan's clusters, and names the others that the file selects.
// The listings are then partial, so a name that matches nothing in them is no error.
func splitListings(f fleet.Fleet, saved model.SavedPlan, listings []Listing) (known []Listing, newcomers []string) {
	planned := map[string]bool{}
	for _, group := range saved.Groups {
		for _, cluster := range group.Clusters {
			planned[cluster.Cluster().Key()] = true
		}
	}
	var others []Listing
	for _, listing := range listings {
		in := Listing{Provider: listing.Provider, Account: listing.Account, Unreadable: true}
		out := in
		for _, cluster := range listing.Clusters {
			if planned[cluster.Key()] {
				in.Clusters = append(in.Clusters, cluster)
			} else {
				out.Clusters = append(out.Clusters, cluster)
			}
		}
		known, others = append(known, in), append(others, out)
	}
	names := map[string]string{}
	for _, target := range f.Targets {
		matched, _, _ := matchTarget(target, others)
		for _, cluster := range matched {
			names[cluster.Key()] = cluster.Name
		}
	}
	return known, slices.Sorted(maps.Values(names))
}

func keysOf(listings []Listing) map[string]bool {
	keys := map[string]bool{}
	for _, listing := range listings {
		for _, cluster := range listing.Clusters {
			keys[cluster.Key()] = true
		}
	}
	return keys
}

func whyMissing(cluster model.Cluster, listed bool, listings []Listing) string {
	switch {
	case listed:
		return "the file no longer selects it, as its name or tags changed after the plan was saved; plan again"
	case slices.ContainsFunc(listings, func(l Listing) bool {
		return l.Unreadable && l.Provider == cluster.Provider && l.Account == cluster.Account
	}):
		return "its account could not be listed; apply the plan again when it can"
	}
	return "it has gone since the plan was saved; plan again"
}
