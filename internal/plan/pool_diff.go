package plan

import (
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
	"github.com/refit/refit/internal/text/glob"
)

func evicts(e model.Edit) bool { return e.Kind == "taint" && strings.HasSuffix(e.To, ":NoExecute") }

// PoolDiff is how a pool differs from a wish, and the write that ends it.
type PoolDiff struct {
	Edits []model.Edit
	Nodes []string
	Write model.PoolWrite
}

// DiffPool compares a pool, and its nodes where they are known, with a wish.
// Until the nodes have restarted as wished, the pool in the result is Applying.
func DiffPool(wish fleet.Pool, pool model.Pool, traits model.PoolTraits) PoolDiff {
	diff := PoolDiff{Write: model.PoolWrite{Current: pool}}
	if wish.Labels != nil || len(wish.RemoveLabels) > 0 {
		diff.compareLabels(wish, pool, traits)
	}
	if wish.Taints != nil || len(wish.RemoveTaints) > 0 {
		diff.compareTaints(wish, pool, traits)
	}
	slices.Sort(diff.Nodes)
	diff.Nodes = slices.Compact(diff.Nodes)
	if restarts := awaitedRestarts(wish, pool); restarts != "" {
		diff.Write.Current.Applying = strings.TrimSuffix(restarts+"; "+pool.Applying, "; ")
	}
	return diff
}

// Empty reports whether the pool and its nodes are as wished.
func (d PoolDiff) Empty() bool { return len(d.Edits)+len(d.Nodes) == 0 }

// NodeList names the nodes that differ, for an operator.
func (d PoolDiff) NodeList() string { return text.List(d.Nodes, 10) }

// Remember returns the wish with this diff's removals listed by name.
func (d PoolDiff) Remember(wish fleet.Pool) fleet.Pool {
	if d.Write.Labels != nil {
		wish.RemoveLabels = d.Write.DropLabels
	}
	if d.Write.Taints != nil {
		wish.RemoveTaints = d.Write.DropTaints
	}
	return wish
}

func (d *PoolDiff) compareLabels(wish fleet.Pool, pool model.Pool, traits model.PoolTraits) {
	wanted := map[string]string{}
	drop := slices.Clone(wish.RemoveLabels)
	for key, value := range pool.Labels {
		kept := wish.Labels == nil || glob.MatchAny(slices.Concat(wish.Keep, wish.KeepLabels), key) || traits.Lends(key)
		if kept && !slices.Contains(wish.RemoveLabels, key) {
			wanted[key] = value
		} else if _, listed := wish.Labels[key]; !listed {
			drop = append(drop, key)
		}
	}
	maps.Copy(wanted, wish.Labels)
	slices.Sort(drop)
	drop = slices.Compact(drop)

	before := len(d.Edits) + len(d.Nodes)
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(wanted)), drop) {
		if from, to := labelText(pool.Labels, key), labelText(wanted, key); from != to {
			d.Edits = append(d.Edits, model.Edit{Kind: "label", From: from, To: to})
		}
	}
	managed := slices.AppendSeq(slices.Clone(drop), maps.Keys(wish.Labels))
	for _, node := range pool.Nodes {
		if slices.ContainsFunc(managed, func(key string) bool { return labelText(node.Labels, key) != labelText(wanted, key) }) {
			d.Nodes = append(d.Nodes, node.Name)
		}
	}
	if len(d.Edits)+len(d.Nodes) > before {
		d.Write.Labels, d.Write.DropLabels = wanted, drop
	}
}

func labelText(labels map[string]string, key string) string {
	if value, ok := labels[key]; ok {
		return key + "=" + value
	}
	return ""
}

func (d *PoolDiff) compareTaints(wish fleet.Pool, pool model.Pool, traits model.PoolTraits) {
	wanted := append([]fleet.Taint{}, wish.Taints...)
	drop := slices.Clone(wish.RemoveTaints)
	for _, taint := range pool.Taints {
		listed := slices.ContainsFunc(wish.Taints, func(t fleet.Taint) bool { return t.Key == taint.Key })
		kept := wish.Taints == nil || glob.MatchAny(slices.Concat(wish.Keep, wish.KeepTaints), taint.Key) || traits.Owns(taint.Key)
		if kept && !listed && !removes(wish.RemoveTaints, taint) {
			wanted = append(wanted, taint)
		} else if taintText(wish.Taints, taint) == "" {
			drop = append(drop, taint)
		}
	}
	drop = spellOut(drop, wanted, pool)

	before := len(d.Edits) + len(d.Nodes)
	for _, taint := range slices.Concat(wanted, drop) {
		if from, to := taintText(pool.Taints, taint), taintText(wanted, taint); from != to {
			d.Edits = append(d.Edits, model.Edit{Kind: "taint", From: from, To: to})
		}
	}
	managed := slices.Concat(wish.Taints, drop)
	for _, node := range pool.Nodes {
		if slices.ContainsFunc(managed, func(t fleet.Taint) bool { return taintText(node.Taints, t) != taintText(wanted, t) }) {
			d.Nodes = append(d.Nodes, node.Name)
		}
	}
	if len(d.Edits)+len(d.Nodes) > before {
		d.Write.Taints, d.Write.DropTaints = wanted, drop
	}
}

// spellOut lists, by key and effect, the taints of a pool and its nodes that removals cover.
func spellOut(removals, wanted []fleet.Taint, pool model.Pool) []fleet.Taint {
	candidates := slices.Concat(removals, pool.Taints)
	for _, node := range pool.Nodes {
		candidates = append(candidates, node.Taints...)
	}
	var drop []fleet.Taint
	for _, taint := range candidates {
		if taint.Effect != "" && removes(removals, taint) && taintText(wanted, taint) == "" && taintText(drop, taint) == "" {
			drop = append(drop, fleet.Taint{Key: taint.Key, Effect: taint.Effect})
		}
	}
	slices.SortFunc(drop, func(a, b fleet.Taint) int { return strings.Compare(a.String(), b.String()) })
	return drop
}

func removes(removals []fleet.Taint, taint fleet.Taint) bool {
	return slices.ContainsFunc(removals, func(r fleet.Taint) bool {
		return r.Key == taint.Key && (r.Effect == "" || r.Effect == taint.Effect)
	})
}

// taintText writes the one of taints that has like's key and effect, or "".
func taintText(taints []fleet.Taint, like fleet.Taint) string {
	for _, taint := range taints {
		if taint.Key == like.Key && taint.Effect == like.Effect {
			return taint.String()
		}
	}
	return ""
}
