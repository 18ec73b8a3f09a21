package plan

import (
	"strings"

	"github.com/agext/levenshtein"
)

// nearest picks the name that a misspelt one most likely meant, or "".
func nearest(misspelt string, names []string) string {
	best, bestDistance := "", max(len(misspelt)/3, 2)+1 // two swapped letters count twice
	for _, name := range names {
		if distance := levenshtein.Distance(strings.ToLower(misspelt), strings.ToLower(name), nil); distance < bestDistance {
			best, bestDistance = name, distance
		}
	}
	return best
}
