// Package versionrange reads the ranges that stand for an add-on's version, such as "~1.23", "5.x" and ">=5.1 <6".
package versionrange

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const longest = 128

var (
	rangeMarks = regexp.MustCompile(`^[~^<>=!*]|^[vV]?\d.*[ ,|*]|^[vV]?\d+(\.\d+)?(\.[xX])+$`)
	numbers    = regexp.MustCompile(`\d+(\.\d+){0,2}`)
)

// Is reports whether the text is meant as a range, and not as one version or a word. It need not be a valid one.
func Is(text string) bool { return rangeMarks.MatchString(text) }

// Range is a set of versions. Only their three numbers count: not a pre-release, a build, or what follows "+up".
type Range struct {
	text        string
	constraints *semver.Constraints
	// starts holds the lowest version of each unbroken part of the range, among others in it.
	starts []*semver.Version
}

// Parse refuses a range that no version can be in. Its error completes a sentence that starts with the text.
func Parse(text string) (*Range, error) {
	if len(text) > longest {
		return nil, errors.New("is too long for a range")
	}
	constraints, err := semver.NewConstraint(text)
	if err != nil {
		return nil, errors.New(`is not a range; write one like "~1.23", "5.x" or ">=5.1 <6"`)
	}
	// The library does not show a range's bounds, but each part starts at zero, at a number in the text, or just after one.
	starts := []*semver.Version{semver.New(0, 0, 0, "", "")}
	for _, number := range numbers.FindAllString(text, -1) {
		if bound := core(number); bound != nil {
			starts = append(starts, bound, new(bound.IncPatch()), new(bound.IncMinor()), new(bound.IncMajor()))
		}
	}
	starts = slices.DeleteFunc(starts, func(v *semver.Version) bool { return !constraints.Check(v) })
	if len(starts) == 0 {
		return nil, errors.New(`is a range that no version is in; a space or a comma means "and", and || means "or"`)
	}
	return &Range{text, constraints, starts}, nil
}

func (r *Range) String() string { return r.text }

// Has reports whether the version is in the range.
func (r *Range) Has(version string) bool {
	v := core(version)
	return v != nil && r.constraints.Check(v)
}

// EndsBelow reports whether the version is above all of the range.
func (r *Range) EndsBelow(version string) bool {
	v := core(version)
	return v != nil && !r.constraints.Check(v) && !slices.ContainsFunc(r.starts, v.LessThan)
}

// OneMinor reports whether all of the range has the same first two numbers.
func (r *Range) OneMinor() bool {
	first := r.starts[0]
	return !slices.ContainsFunc(r.starts, func(v *semver.Version) bool {
		return v.Major() != first.Major() || v.Minor() != first.Minor() || r.constraints.Check(new(v.IncMinor()))
	})
}

// core is nil for text that does not start with a version's numbers.
func core(version string) *semver.Version {
	if at := strings.IndexAny(version, "-+_"); at >= 0 {
		version = version[:at]
	}
	parsed, err := semver.NewVersion(strings.ToLower(version))
	if err != nil {
		return nil
	}
	return parsed
}
