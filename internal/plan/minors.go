package plan

import (
	"cmp"
	"fmt"

	"github.com/refit/refit/internal/model"
)

// minorVersion is the first two numbers of a product's version.
type minorVersion struct{ major, minor uint64 }

// minorOf is zero for text that is no version, so every step from there counts as a skip.
func minorOf(version string) minorVersion {
	parsed := parseVersion(Upstream(version))
	if parsed == nil {
		return minorVersion{}
	}
	return minorVersion{parsed.Major(), parsed.Minor()}
}

func (m minorVersion) before(other minorVersion) bool {
	return cmp.Or(cmp.Compare(m.major, other.major), cmp.Compare(m.minor, other.minor)) < 0
}

// towards is the minor version that follows m on the way through versions: the
// next major version, if they hold no later minor of this one.
func (m minorVersion) towards(versions []string) minorVersion {
	for _, version := range versions {
		if other := minorOf(version); other.major == m.major && m.before(other) {
			return minorVersion{m.major, m.minor + 1}
		}
	}
	return minorVersion{m.major + 1, 0}
}

func (m minorVersion) String() string { return fmt.Sprintf("%d.%d", m.major, m.minor) }

// skipsMinor reports whether one step between two of the versions leaves out a minor version.
func skipsMinor(from, to string, versions []string) bool {
	return minorOf(from).towards(versions).before(minorOf(to))
}

// reaches reports whether the version is the milestone's or a later one.
func reaches(version string, milestone model.Milestone) bool {
	product := Upstream(version)
	return SameVersion(product, milestone.Version) || CompareVersions(product, milestone.Version) > 0
}
