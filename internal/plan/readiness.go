package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// Readiness says whether something stands in the way of a cluster's next version.
type Readiness string

// The verdicts.
const (
	Ready        Readiness = "ready"
	Unknown      Readiness = "unknown" // the vendor states no range
	UpgradeFirst Readiness = "upgradeFirst"
	Blocked      Readiness = "blocked"
)

// Verdicts lists them from best to worst. A cluster has the worst of its add-ons'.
var Verdicts = []Readiness{Ready, Unknown, UpgradeFirst, Blocked}

// ClusterReadiness is how one cluster stands to a version of its platform.
type ClusterReadiness struct {
	To      string
	Verdict Readiness
	// Reason is set where the verdict does not come of the add-ons.
	Reason string
	Addons []AddonReadiness
}

// AddonReadiness is the verdict on one installed add-on.
type AddonReadiness struct {
	Addon   model.Addon
	Verdict Readiness
	// Range is what the vendor states for the installed version.
	Range  string
	Reason string
	// Change is the upgrade to make first, and Wishes ask for it and for what it needs.
	Change model.AddonChange
	Wishes []fleet.Addon
}

// SamePlatform reports whether a version could be the cluster's. Platforms differ in their major version.
func SamePlatform(cluster model.Cluster, version string) bool {
	return Minor(cluster.Version) == "" || minorOf(cluster.Version).major == minorOf(version).major
}

// NextMinor is the version that follows the cluster's, or "" if that is not known.
func NextMinor(cluster model.Cluster) string {
	if Minor(cluster.Version) == "" {
		return ""
	}
	now := minorOf(cluster.Version)
	return minorVersion{now.major, now.minor + 1}.String()
}

// Beyond reports whether the cluster is at a later minor version.
func Beyond(cluster model.Cluster, version string) bool {
	return Minor(cluster.Version) != "" && minorOf(version).before(minorOf(cluster.Version))
}

// MayHoldBack reports whether the catalog has to be read to judge the add-on's readiness.
func MayHoldBack(addon model.Addon, to string) bool {
	covered, known := cover(addon.Support.Ranges, to)
	return !covered && addon.Manager == "" && (known || !addon.Support.Bundled)
}

// ReadinessFor judges the add-ons that chosen picks against a later version of the cluster.
func ReadinessFor(facts Facts, to string, chosen func(model.Addon) bool) ClusterReadiness {
	switch {
	case Minor(facts.Cluster.Version) == "":
		return ClusterReadiness{To: to, Verdict: Unknown, Reason: "the cloud does not say which version the cluster has"}
	case compareNumbers(parseVersion(facts.Cluster.Version), parseVersion(to)) >= 0:
		return ClusterReadiness{To: to, Verdict: Ready, Reason: "it is already at " + facts.Cluster.Version}
	}
	facts.Cluster.Busy, facts.Cluster.Unfit = "", "" // its state of the moment is no obstacle to a version
	result := ClusterReadiness{To: to, Verdict: Ready}
	for _, addon := range facts.Addons {
		if !addon.Installed() || !chosen(addon) {
			continue
		}
		one := judgeAddon(addon, facts, to)
		if addon.Support.Bundled && one.Verdict == Unknown || movesWithItsChart(addon, facts) {
			continue
		}
		result.Addons = append(result.Addons, one)
		if slices.Index(Verdicts, one.Verdict) > slices.Index(Verdicts, result.Verdict) {
			result.Verdict = one.Verdict
		}
	}
	slices.SortFunc(result.Addons, func(a, b AddonReadiness) int { return strings.Compare(a.Addon.Name, b.Addon.Name) })
	return result
}

// Wishes are the changes that leave no add-on known to be in the way. A blocked cluster has none, as none would do.
func (r ClusterReadiness) Wishes() (wishes []fleet.Addon) {
	for _, addon := range r.Addons {
		for _, wish := range addon.Wishes {
			if _, listed := findWish(wishes, wish.Name); !listed && r.Verdict == UpgradeFirst {
				wishes = append(wishes, wish)
			}
		}
	}
	return wishes
}

func movesWithItsChart(addon model.Addon, facts Facts) bool {
	return slices.ContainsFunc(facts.Addons, func(chart model.Addon) bool { return chart.Installed() && slices.Contains(chart.CRDCharts, addon.Name) })
}

func judgeAddon(addon model.Addon, facts Facts, to string) AddonReadiness {
	ranges := installedRanges(addon, facts)
	result := AddonReadiness{Addon: addon, Verdict: Blocked, Range: strings.Join(ranges, " and ")}
	covered, known := cover(ranges, to)
	if covered {
		result.Verdict = Ready
		return result
	}
	bridges := bridgesTo(to, addon, facts)
	switch {
	case !known:
		result.Verdict, result.Reason = Unknown, "its vendor states no range for this version"
		if len(bridges) > 0 {
			result.Reason += fmt.Sprintf("; %s is known to support %s", bridges[0], to)
		}
	case addon.Manager != "":
		result.Reason = fmt.Sprintf("it does not support %s, and %s chooses its version; upgrade it there", to, addon.Manager)
	case addon.UnknownOrigin:
		result.Reason = fmt.Sprintf("it does not support %s, and there is no record of the repository that it came from; name that with --repo in `starter upgrade`", to)
	case len(bridges) == 0:
		result.Reason = fmt.Sprintf("no newer version on offer is stated to support both %s and %s", Minor(facts.Cluster.Version), to)
	default:
		result.chooseUpgrade(bridges, facts, to)
	}
	return result
}

// bridgesTo lists the newer versions that support the cluster both now and at its next version, lowest first.
func bridgesTo(to string, addon model.Addon, facts Facts) []string {
	return versionsOf(slices.DeleteFunc(Offers(facts.Catalog, facts.Cluster, addon.Name), func(offer model.Offer) bool {
		covered, _ := cover(rangesOf(offer, facts.Cluster), to)
		return !covered || !stable(offer.Version) || SameVersion(offer.Version, addon.Version) || Downgrades(addon.Version, offer.Version)
	}))
}

// chooseUpgrade takes the lowest version that has a gentle route, and a harmful reinstall only if none has.
func (r *AddonReadiness) chooseUpgrade(bridges []string, facts Facts, to string) {
	permissions := []fleet.Permission{""}
	if facts.Traits.Reinstalls {
		permissions = append(permissions, fleet.Allow)
	}
	for _, reinstall := range permissions {
		r.Reason = ""
		for _, version := range bridges {
			wishes := upgradeWishes(r.Addon, version, facts, to)
			wishes[0].Reinstall = reinstall
			change, err := planUpgrade(wishes, facts)
			if err == nil {
				r.Verdict, r.Reason, r.Change, r.Wishes = UpgradeFirst, "", change, wishes
				return
			}
			if r.Reason == "" {
				r.Reason = fmt.Sprintf("%s supports %s, but %v", version, to, err)
			}
		}
	}
}

// upgradeWishes asks for the version first, and then for the missing add-ons that it needs.
func upgradeWishes(addon model.Addon, version string, facts Facts, to string) []fleet.Addon {
	wishes := []fleet.Addon{{Name: addon.Name, Version: version}}
	if addon.NamedOnly {
		wishes[0].Namespace, wishes[0].Release = addon.Namespace, addon.Release // it may be one release of several
	}
	for _, name := range needs(model.AddonChange{Wish: wishes[0]}, facts) {
		if _, listed := findWish(wishes, name); !listed && !facts.has(name) {
			if version := versionToInstall(name, facts, to); version != "" {
				wishes = append(wishes, fleet.Addon{Name: name, Version: version})
			}
		}
	}
	return wishes
}

// versionToInstall is the newest with no ban that supports the cluster's next version, or else that states no range.
func versionToInstall(name string, facts Facts, to string) (unstated string) {
	for _, offer := range slices.Backward(Offers(facts.Catalog, facts.Cluster, name)) {
		_, banned := FindBan(facts.Bans, facts.Cluster.Provider, name, offer.Version)
		switch covered, known := cover(rangesOf(offer, facts.Cluster), to); {
		case banned || !stable(offer.Version):
		case covered:
			return offer.Version
		case !known && unstated == "":
			unstated = offer.Version
		}
	}
	return unstated
}

// planUpgrade refuses a way through a banned version, which a file that names a later one would otherwise take.
func planUpgrade(wishes []fleet.Addon, facts Facts) (model.AddonChange, error) {
	p := builder{For(model.Wishes{Addons: wishes}, facts)}
	change := p.addon(wishes[0].Name)
	if len(p.Refusals) > 0 {
		return change, errors.New(p.Refusals[0].Text)
	}
	for _, version := range change.Via {
		if ban, banned := FindBan(facts.Bans, facts.Cluster.Provider, change.Wish.Name, version); banned {
			return change, fmt.Errorf("the way there leads through %s, and %s", version, ban)
		}
	}
	return change, nil
}
