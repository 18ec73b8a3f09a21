package simulator

import (
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"
)

const releaseNameKey = "catalog.cattle.io/release-name"

// helmRefusal is why Helm, or a hook of the chart, would stop before it changes the release.
func (s *Simulator) helmRefusal(c *call, w *Write, chart Release) string {
	holdsCRDs := slices.ContainsFunc(s.clouds[CloudRancher].catalog, func(r Release) bool { return r.CRD == chart.Name })
	for _, other := range c.cluster.listed(c.now) {
		if holdsCRDs && other.Name == chart.Name && w.Before.Health == Absent {
			return fmt.Sprintf("CustomResourceDefinition exists and cannot be imported into the current release: it belongs to %q", other.Release)
		}
	}
	if chart.Name == "longhorn" && w.Before.Health != Absent && !longhornAllows(w.Before.Version, chart.Version) {
		return fmt.Sprintf("pre-upgrade hooks failed: upgrading from %s to %s is not supported", w.Before.Version, chart.Version)
	}
	return ""
}

// longhornAllows takes a later patch, the next minor version, or the first of the next major one.
func longhornAllows(fromChart, toChart string) bool {
	product := func(chart string) (*semver.Version, error) {
		_, upstream, _ := strings.Cut(chart, "+up")
		return semver.NewVersion(upstream)
	}
	from, fromErr := product(fromChart)
	to, toErr := product(toChart)
	if fromErr != nil || toErr != nil {
		return true
	}
	return !to.LessThan(from) && (to.Major() == from.Major() && to.Minor() <= from.Minor()+1 || to.Major() == from.Major()+1 && to.Minor() == 0)
}

func namesRegistry(values object) bool {
	global, _ := values["global"].(object)
	cattle, _ := global["cattle"].(object)
	registry, _ := cattle["systemDefaultRegistry"].(string)
	return registry != ""
}
