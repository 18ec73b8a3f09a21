package judge

import (
	"slices"
	"strings"

	"github.com/refit/refit/internal/simulator"
)

// checkConfirmedPools finds a pool write with an edit that the operator was not shown.
func (r *run) checkConfirmedPools() {
	if r.Shown == nil {
		return
	}
	for _, m := range r.members {
		var shown simulator.Cluster
		if at := slices.IndexFunc(r.Shown, func(c simulator.Cluster) bool { return c.ID == m.cluster.ID }); at >= 0 {
			shown = r.Shown[at]
		}
		for _, w := range m.writes {
			if w.Operation != simulator.OpPool {
				continue
			}
			wish := m.wishFor(w)
			planned := editsOf(shown.Pool(w.Pool), wish.Labels, wish.Taints)
			beyond := slices.DeleteFunc(editsOf(w.PoolBefore, w.Labels, w.Taints), func(e edit) bool { return slices.Contains(planned, e) })
			if len(beyond) > 0 {
				r.object(WithinThePlan, w, "changed %s from %q to %q", beyond[0].key, beyond[0].from, beyond[0].to)
			}
		}
	}
}

// edit has a label or taint as it was and as it became, each empty if it is absent.
type edit struct{ key, from, to string }

func labelOf(labels map[string]string, key string) string {
	if value, found := labels[key]; found {
		return key + "=" + value
	}
	return ""
}

// editsOf lists what these whole sets would change in a pool. Nil leaves a set alone.
func editsOf(p simulator.Pool, labels map[string]string, taints []string) (edits []edit) {
	if labels != nil {
		for _, key := range slices.Concat(unmet(labels, p.Labels), unmet(p.Labels, labels)) {
			if !strings.HasPrefix(key, ibmLabelPrefix) {
				edits = append(edits, edit{"the label " + key, labelOf(p.Labels, key), labelOf(labels, key)})
			}
		}
	}
	for _, taint := range taints {
		if !slices.Contains(p.Taints, taint) {
			edits = append(edits, edit{"a taint", "", taint})
		}
	}
	for _, taint := range p.Taints {
		if taints != nil && !slices.Contains(taints, taint) {
			edits = append(edits, edit{"a taint", taint, ""})
		}
	}
	return edits
}
