package rancher

import (
	"maps"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// marks is the labels and taints of a pool or a node.
type marks struct {
	labels map[string]string
	taints []fleet.Taint
}

// An edit returns new marks, and leaves those it is given as they are.
type edit func(marks) marks

func (e edit) alters(m marks) bool { return !e(m).equal(m) }

func (m marks) clone() marks {
	cloned := marks{map[string]string{}, slices.Clone(m.taints)}
	maps.Copy(cloned.labels, m.labels)
	return cloned
}

func (m marks) equal(other marks) bool {
	return maps.Equal(m.labels, other.labels) && m.sameTaints(other)
}

func (m marks) sameTaints(other marks) bool {
	missing := func(t fleet.Taint) bool { return !slices.Contains(other.taints, t) }
	return len(m.taints) == len(other.taints) && !slices.ContainsFunc(m.taints, missing)
}

// indexTaint finds a taint by key and effect, as Kubernetes tells them apart.
func indexTaint(taints []fleet.Taint, taint fleet.Taint) int {
	return slices.IndexFunc(taints, func(t fleet.Taint) bool { return t.Key == taint.Key && t.Effect == taint.Effect })
}

// removals spares a key that only gets a new value, so that a node is never without it.
func removals(write model.PoolWrite) edit {
	return func(m marks) marks {
		m = m.clone()
		for _, key := range write.DropLabels {
			if _, wanted := write.Labels[key]; !wanted {
				delete(m.labels, key)
			}
		}
		m.taints = slices.DeleteFunc(m.taints, func(t fleet.Taint) bool {
			return indexTaint(write.DropTaints, t) >= 0 && indexTaint(write.Taints, t) < 0
		})
		return m
	}
}

func additions(write model.PoolWrite) edit {
	return func(m marks) marks {
		m = m.clone()
		maps.Copy(m.labels, write.Labels)
		for _, taint := range write.Taints {
			if at := indexTaint(m.taints, taint); at >= 0 {
				m.taints[at] = taint
			} else {
				m.taints = append(m.taints, taint)
			}
		}
		return m
	}
}

// replacement swaps the custom sets that the write gives, and keeps Rancher's own keys.
func replacement(write model.PoolWrite) edit {
	return func(m marks) marks {
		m = m.clone()
		if write.Labels != nil {
			maps.DeleteFunc(m.labels, func(key, _ string) bool { return !poolTraits.Owns(key) })
		}
		if write.Taints != nil {
			m.taints = slices.DeleteFunc(m.taints, func(t fleet.Taint) bool { return !poolTraits.Owns(t.Key) })
		}
		return additions(write)(m)
	}
}

// store writes the sets that differ from before into the objects that hold
// them. A taint that stays keeps its other fields, such as timeAdded.
func (m marks) store(before marks, labelsHolder, taintsHolder document) {
	if !maps.Equal(m.labels, before.labels) {
		labelsHolder["labels"] = m.labels
	}
	if m.sameTaints(before) {
		return
	}
	stored, _ := taintsHolder["taints"].([]any)
	taints := make([]any, len(m.taints))
	for i, taint := range m.taints {
		taints[i] = taint
		if at := slices.Index(before.taints, taint); at >= 0 && at < len(stored) {
			taints[i] = stored[at]
		}
	}
	taintsHolder["taints"] = taints
}
