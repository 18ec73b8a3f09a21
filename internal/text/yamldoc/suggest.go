package yamldoc

import (
	"slices"
	"strconv"
	"strings"

	"github.com/refit/refit/internal/text"
)

// Quote makes text from a file fit for a message: escaped, and cut short if it is long.
func Quote(s string) string { return strconv.Quote(clip(s)) }

func clip(s string) string {
	const longest = 80
	if len(s) > longest {
		return strings.ToValidUTF8(s[:longest], "") + "..."
	}
	return s
}

// Suggest ends a message about a wrong word: with the nearest valid one if it
// looks like a slip, and else with them all.
func Suggest(wrong string, valid []string) string {
	if nearest := text.Nearest(wrong, valid); nearest != "" {
		return "did you mean " + Quote(nearest) + "?"
	}
	if last := len(valid) - 1; last > 0 {
		valid = slices.Concat(valid[:last-1], []string{valid[last-1] + " or " + valid[last]})
	}
	return "use " + strings.Join(valid, ", ")
}
