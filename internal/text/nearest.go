package text

import (
	"strings"

	"github.com/agext/levenshtein"
)

// Nearest picks the name that a misspelt one most likely meant, or "" if none is like it.
func Nearest(misspelt string, names []string) string {
	const alike, longest = 0.5, 256
	misspelt = strings.ToLower(Clip(misspelt, longest))
	nearest, best := "", 0.0
	for _, name := range names {
		if score := levenshtein.Match(misspelt, strings.ToLower(name), nil); score >= alike && score > best {
			nearest, best = name, score
		}
	}
	return nearest
}
