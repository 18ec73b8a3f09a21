package render

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// joined leaves out the parts that are empty.
func joined(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == "" }), separator)
}

// labelled is empty where there are no values.
func labelled(label string, values ...string) string {
	if list := text.List(values, namesShown); list != "" {
		return label + " " + list
	}
	return ""
}

func onlyIf(condition bool, words string) string {
	if condition {
		return words
	}
	return ""
}

func clusterNames(names []string) string {
	if len(names) == 1 {
		return names[0]
	}
	return text.Count(len(names), "cluster") + ": " + text.List(names, namesShown)
}

func namesOfClusters(clusters []model.Cluster) string {
	return text.List(each(clusters, func(c model.Cluster) string { return c.Name }), namesShown)
}

// span writes a duration in its two largest units.
func span(d time.Duration) string {
	seconds := int(max(d, 0).Round(time.Second).Seconds())
	two := func(large int, largeUnit string, small int, smallUnit string) string {
		if small == 0 {
			return fmt.Sprintf("%d%s", large, largeUnit)
		}
		return fmt.Sprintf("%d%s%d%s", large, largeUnit, small, smallUnit)
	}
	switch {
	case seconds < 60:
		return fmt.Sprintf("%ds", seconds)
	case seconds < 3600:
		return two(seconds/60, "m", seconds%60, "s")
	case seconds < 86400:
		return two(seconds/3600, "h", seconds%3600/60, "m")
	}
	return two(seconds/86400, "d", seconds%86400/3600, "h")
}

func inUTC(t time.Time, otherwise string) string {
	if t.IsZero() {
		return otherwise
	}
	return text.UTC(t)
}
