package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/refit/refit/internal/model"
)

var (
	digitsOrText = regexp.MustCompile(`\d+|\D+`)
	// trialBuild tells "1.2.0-rc.3" from a packager's own stable suffix, such as "4.10.0-vendor.1".
	trialBuild = regexp.MustCompile(`(?i)(^|[.-])(alpha|beta|rc|pre|preview|dev|snapshot)(\d|[.-]|$)`)
)

// CompareVersions is a total order, in which only equal texts tie. It follows
// semantic versioning, except that build metadata counts and that digits always
// compare as numbers: 1.9 precedes 1.10, rc9 precedes rc10, and +v9 precedes +v10.
// Text that is no version at all precedes every version.
func CompareVersions(a, b string) int {
	return cmp.Or(compareMeanings(a, b), strings.Compare(a, b))
}

// Downgrades reports whether going from one version to the other goes back. A
// newer package of an older product does: 103.4.0+up1.7.1 to 104.1.1+up1.6.3.
func Downgrades(from, to string) bool {
	before, after := packaged(from), packaged(to)
	return CompareVersions(to, from) < 0 || before != nil && after != nil && compareNumbers(after, before) < 0
}

// goesBack is Downgrades for one add-on. Where its vendor has rules about the product's versions,
// a bare version is the product's own, so 1.7.1 to 103.3.0+up1.6.2 goes back, and the reverse does not.
func goesBack(rules model.Rules, from, to string) bool {
	before, after := parseVersion(Upstream(from)), parseVersion(Upstream(to))
	oneIsBare := (packaged(from) == nil) != (packaged(to) == nil)
	if (rules.EveryMinor || rules.OneWay) && oneIsBare && before != nil && after != nil {
		return compareNumbers(after, before) < 0
	}
	return Downgrades(from, to)
}

// Upstream is the version of the product inside a package: what follows "+up",
// or else the version itself.
func Upstream(version string) string {
	if product := packaged(version); product != nil {
		return product.Original()
	}
	return version
}

// packaged parses what follows "+up". It is nil if no version does.
func packaged(version string) *semver.Version {
	_, suffix, _ := strings.Cut(version, "+up")
	return parseVersion(suffix)
}

// parseVersion is nil for text that is no version.
func parseVersion(text string) *semver.Version {
	version, err := semver.NewVersion(text)
	if err != nil {
		return nil
	}
	return version
}

// stable reports whether the version is neither a pre-release nor a build of one.
func stable(text string) bool {
	version := parseVersion(text)
	return version == nil || version.Prerelease() == "" && !trialBuild.MatchString(version.Metadata())
}

func compareMeanings(a, b string) int {
	left, right := parseVersion(a), parseVersion(b)
	if left == nil || right == nil {
		return cmp.Or(compareBools(left != nil, right != nil), compareNaturally(a, b))
	}
	return cmp.Or(compareReleases(left, right), compareBuilds(left.Metadata(), right.Metadata()))
}

func compareNumbers(a, b *semver.Version) int {
	return cmp.Or(cmp.Compare(a.Major(), b.Major()), cmp.Compare(a.Minor(), b.Minor()), cmp.Compare(a.Patch(), b.Patch()))
}

func compareReleases(a, b *semver.Version) int {
	return cmp.Or(compareNumbers(a, b), compareBools(a.Prerelease() == "", b.Prerelease() == ""), compareNaturally(a.Prerelease(), b.Prerelease()))
}

// compareBuilds puts no metadata first, and a packaged product's version last.
func compareBuilds(a, b string) int {
	if a == b {
		return 0
	}
	left, right := packaged("+"+a), packaged("+"+b)
	if left != nil && right != nil {
		return compareReleases(left, right)
	}
	// A build's release candidate precedes the build itself.
	leftStem, leftTrial := cutTrial(a)
	rightStem, rightTrial := cutTrial(b)
	return cmp.Or(compareBools(left != nil, right != nil), compareNaturally(leftStem, rightStem),
		compareBools(leftTrial == "", rightTrial == ""), compareNaturally(leftTrial, rightTrial))
}

func cutTrial(build string) (stem, trial string) {
	if at := trialBuild.FindStringIndex(build); at != nil {
		return build[:at[0]], build[at[0]:]
	}
	return build, ""
}

// compareNaturally compares runs of digits as numbers of any length, and puts them before text.
func compareNaturally(a, b string) int {
	return slices.CompareFunc(digitsOrText.FindAllString(a, -1), digitsOrText.FindAllString(b, -1), func(x, y string) int {
		xText, yText := x[0] < '0' || x[0] > '9', y[0] < '0' || y[0] > '9'
		if xText || yText {
			return cmp.Or(compareBools(xText, yText), strings.Compare(x, y))
		}
		x, y = strings.TrimLeft(x, "0"), strings.TrimLeft(y, "0")
		return cmp.Or(cmp.Compare(len(x), len(y)), strings.Compare(x, y))
	})
}

// compareBools puts false before true.
func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}
