// Package glob matches names against patterns in which * is any text, slashes
// included, and ? is any one character.
package glob

import (
	"slices"
	"strings"
)

// IsPattern reports whether text can match anything but itself.
func IsPattern(text string) bool { return strings.ContainsAny(text, "*?") }

// Match reports whether the whole of name fits pattern.
func Match(pattern, name string) bool {
	if !IsPattern(pattern) {
		return pattern == name
	}
	want, have := []rune(pattern), []rune(name)
	// Only the newest star is ever widened, which keeps this free of blow-ups.
	star, resume := -1, 0
	w, h := 0, 0
	for h < len(have) {
		switch {
		case w < len(want) && want[w] == '*':
			star, resume = w, h
			w++
		case w < len(want) && (want[w] == '?' || want[w] == have[h]):
			w++
			h++
		case star >= 0:
			resume++
			w, h = star+1, resume
		default:
			return false
		}
	}
	return strings.Trim(string(want[w:]), "*") == ""
}

// MatchAny reports whether name fits one of the patterns.
func MatchAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return Match(pattern, name) })
}
