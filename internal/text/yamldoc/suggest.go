package yamldoc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/agext/levenshtein"
)

// Quote makes text from a file fit for a message: escaped, and cut short if it is long.
func Quote(text string) string { return strconv.Quote(clip(text)) }

func clip(text string) string {
	const longest = 80
	if len(text) > longest {
		return strings.ToValidUTF8(text[:longest], "") + "..."
	}
	return text
}

// Suggest ends a message about a wrong word: with the nearest valid one if it
// looks like a slip, and else with them all.
func Suggest(wrong string, valid []string) string {
	const alike = 0.5
	wrong = strings.ToLower(clip(wrong))
	nearest, best := "", 0.0
	for _, word := range valid {
		if score := levenshtein.Match(wrong, strings.ToLower(word), nil); score > best {
			nearest, best = word, score
		}
	}
	if best >= alike {
		return "did you mean " + Quote(nearest) + "?"
	}
	if last := len(valid) - 1; last > 0 {
		valid = slices.Concat(valid[:last-1], []string{valid[last-1] + " or " + valid[last]})
	}
	return "use " + strings.Join(valid, ", ")
}
