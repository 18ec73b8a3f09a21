package plan

import (
	"regexp"
	"slices"
)

var (
	onlyNumbers   = regexp.MustCompile(`^\d+(\.\d+)*$`)
	trailingZeros = regexp.MustCompile(`(\.0)+$`)
)

// SameVersion reports whether two texts name one version. A cloud may list as
// 1.0.0 what its catalog calls 1.0.
func SameVersion(a, b string) bool {
	return a == b || onlyNumbers.MatchString(a) && trailingZeros.ReplaceAllString(a, "") == trailingZeros.ReplaceAllString(b, "")
}

// respell returns the one of spellings that names the version, or else the version itself.
func respell(version string, spellings ...string) string {
	if at := slices.IndexFunc(spellings, func(s string) bool { return SameVersion(s, version) }); at >= 0 && !slices.Contains(spellings, version) {
		return spellings[at]
	}
	return version
}
