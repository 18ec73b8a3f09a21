package plan

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/refit/refit/internal/model"
)

// endOfServiceNotice is how long before its end of service a version is flagged.
const endOfServiceNotice = 90 * 24 * time.Hour

var isoDate = regexp.MustCompile(`^\d{4}-\d\d-\d\d`)

// Minor is a cluster version's first two numbers, or "" if it has none.
func Minor(version string) string {
	if parseVersion(version) == nil {
		return ""
	}
	return minorOf(version).String()
}

// EndOfService warns of a cluster whose version is near or past its end of service.
// The vendor's text has no set form, so one that is no date is passed on as near.
func EndOfService(cluster model.Cluster, now time.Time) string {
	day := isoDate.FindString(cluster.EndOfService)
	end, err := time.Parse(time.DateOnly, day)
	switch {
	case cluster.EndOfService == "", err == nil && end.Sub(now) > endOfServiceNotice:
		return ""
	case err != nil:
		return fmt.Sprintf("end of service for %s: %s", Minor(cluster.Version), cluster.EndOfService)
	case end.Before(now):
		return fmt.Sprintf("%s reached its end of service on %s", Minor(cluster.Version), day)
	}
	return fmt.Sprintf("%s reaches its end of service on %s", Minor(cluster.Version), day)
}

// Deprecated reports whether the vendor is withdrawing the installed version, or has retired the add-on.
func Deprecated(addon model.Addon, traits model.Traits) bool {
	return addon.Support.Deprecated || traits.Addon(addon.Name).Retired
}

// BansFrom lists the bans on an add-on's installed version, and on the newer ones that the cluster is offered.
func BansFrom(addon model.Addon, facts Facts) (bans []model.Ban) {
	if len(facts.Bans) == 0 {
		return nil
	}
	newer := slices.DeleteFunc(versionsOf(Offers(facts.Catalog, facts.Cluster, addon.Name)), func(v string) bool { return Downgrades(addon.Version, v) })
	for _, version := range append([]string{addon.Version}, newer...) {
		if ban, banned := FindBan(facts.Bans, facts.Cluster.Provider, addon.Name, version); banned && !slices.Contains(bans, ban) {
			bans = append(bans, ban)
		}
	}
	return bans
}

// rangesOf lists what the vendor states for an offer, on the cluster's own platform only.
func rangesOf(offer model.Offer, cluster model.Cluster) []string {
	if span := offer.Ranges[cluster.Platform]; span != "" {
		return []string{span}
	}
	return offer.Stated
}

// installedRanges prefers the catalog, where a vendor widens a range with no new version.
func installedRanges(addon model.Addon, facts Facts) []string {
	for _, offer := range facts.Catalog {
		if ranges := rangesOf(offer, facts.Cluster); offer.Name == addon.Name && SameVersion(offer.Version, addon.Version) && len(ranges) > 0 {
			return ranges
		}
	}
	return addon.Support.Ranges
}

// cover reports whether the ranges hold a cluster version. It is not known unless one of them can be read.
func cover(ranges []string, version string) (covered, known bool) {
	parsed := parseVersion(version)
	covered = true
	for _, span := range ranges {
		if constraint, err := semver.NewConstraint(span); err == nil && parsed != nil {
			covered, known = covered && constraint.Check(parsed), true
		}
	}
	return covered && known, known
}
