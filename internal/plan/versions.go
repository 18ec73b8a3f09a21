package plan

import (
	"cmp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/refit/refit/internal/provider"
)

// CompareVersions orders versions numerically by part, so 1.9 precedes 1.10.
// Text that is no version at all precedes every version.
func CompareVersions(a, b string) int {
	left, leftErr := semver.NewVersion(a)
	right, rightErr := semver.NewVersion(b)
	switch {
	case leftErr != nil && rightErr != nil:
		return strings.Compare(a, b)
	case leftErr != nil:
		return -1
	case rightErr != nil:
		return 1
	}
	return cmp.Or(left.Compare(right), strings.Compare(a, b))
}

// Releases lists the add-on's releases that support the cluster, oldest first.
func Releases(catalog provider.Catalog, cluster provider.Cluster, name string) []provider.Release {
	var releases []provider.Release
	for _, release := range catalog {
		if release.Name == name && supports(release, cluster) {
			releases = append(releases, release)
		}
	}
	slices.SortStableFunc(releases, func(a, b provider.Release) int { return CompareVersions(a.Version, b.Version) })
	return releases
}

// Newest picks the last of Releases that is no pre-release, or "" if there is none.
func Newest(releases []provider.Release) string {
	for _, release := range slices.Backward(releases) {
		if version, err := semver.NewVersion(release.Version); err != nil || version.Prerelease() == "" {
			return release.Version
		}
	}
	if len(releases) == 1 {
		return releases[0].Version
	}
	return ""
}

// FindRelease picks one version from Releases.
func FindRelease(releases []provider.Release, version string) (provider.Release, bool) {
	at := slices.IndexFunc(releases, func(r provider.Release) bool { return r.Version == version })
	if at < 0 {
		return provider.Release{}, false
	}
	return releases[at], true
}

func supports(release provider.Release, cluster provider.Cluster) bool {
	if release.Ranges == nil {
		return true
	}
	span := release.Ranges[cluster.Platform]
	if span == "" {
		return false
	}
	constraint, err := semver.NewConstraint(span)
	if err != nil {
		return false
	}
	version, err := semver.NewVersion(cluster.Version)
	return err == nil && constraint.Check(version)
}

func versionsOf(releases []provider.Release) []string {
	versions := make([]string, len(releases))
	for i, release := range releases {
		versions[i] = release.Version
	}
	return versions
}

func between(low, version, high string) bool {
	return CompareVersions(low, version) < 0 && CompareVersions(version, high) < 0
}

// Raise returns ceilings, which holds one release for each add-on, lifted to the newest in catalog.
func Raise(ceilings, catalog provider.Catalog) provider.Catalog {
	for _, release := range catalog {
		at := slices.IndexFunc(ceilings, func(c provider.Release) bool { return c.Name == release.Name })
		if at < 0 {
			ceilings = append(ceilings, provider.Release{Name: release.Name, Version: release.Version})
		} else if CompareVersions(release.Version, ceilings[at].Version) > 0 {
			ceilings[at].Version = release.Version
		}
	}
	return ceilings
}
