package plan

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// restartLead is the time allowed for a cloud to take a change up, before any node restarts.
const restartLead = 10 * time.Minute

// awaitedRestarts names the nodes that last started with something other than
// what the pool now says of the wish's keys. It is empty if there are none.
func awaitedRestarts(wish fleet.Pool, pool model.Pool) string {
	labels := slices.AppendSeq(slices.Clone(wish.RemoveLabels), maps.Keys(wish.Labels))
	var names []string
	for _, node := range pool.Nodes {
		if node.Started == nil {
			continue
		}
		otherLabel := func(key string) bool { return labelText(node.Started.Labels, key) != labelText(pool.Labels, key) }
		otherTaint := func(t fleet.Taint) bool {
			managed := removes(wish.Taints, t) || removes(wish.RemoveTaints, t)
			return managed && taintText(node.Started.Taints, t) != taintText(pool.Taints, t)
		}
		if slices.ContainsFunc(labels, otherLabel) || slices.ContainsFunc(slices.Concat(pool.Taints, node.Started.Taints), otherTaint) {
			names = append(names, node.Name)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return fmt.Sprintf("%d of %s yet to restart with the change: %s", len(names), text.Count(len(pool.Nodes), "node"), text.List(names, 10))
}

// takesBack reports whether there are edits, and each removes something or restores what a node last started with.
func takesBack(edits []model.Edit, pool model.Pool) bool {
	started := map[model.Edit]bool{}
	for _, node := range pool.Nodes {
		if node.Started == nil {
			continue
		}
		for key := range node.Started.Labels {
			started[model.Edit{Kind: "label", To: labelText(node.Started.Labels, key)}] = true
		}
		for _, taint := range node.Started.Taints {
			started[model.Edit{Kind: "taint", To: taint.String()}] = true
		}
	}
	isNew := func(e model.Edit) bool { return e.To != "" && !started[model.Edit{Kind: e.Kind, To: e.To}] }
	return len(edits) > 0 && !slices.ContainsFunc(edits, isNew)
}

// checkRestart refuses an edit after which the pool's kubelets would not start.
// A label that is already there counts, as the edit restarts them with it.
func checkRestart(diff PoolDiff, traits model.PoolTraits) error {
	var problems []error
	labels := diff.Write.Labels
	if labels == nil {
		labels = diff.Write.Current.Labels
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if len(diff.Edits) > 0 && traits.StopsKubelet(key) {
			problems = append(problems, fmt.Errorf("the kubelet would not start with the label %s, as it refuses most keys under kubernetes.io and k8s.io; "+
				"use a prefix of your own instead", key))
		}
	}
	for _, key := range slices.Sorted(maps.Keys(diff.Write.Current.CloudLabels)) {
		if len(diff.Edits) > 0 && traits.StopsKubelet(key) {
			problems = append(problems, fmt.Errorf("the kubelet would not start again with the pool's label %s, which Refit cannot remove; take it off in the cloud's console first", key))
		}
	}
	return allOf(problems...)
}

// limitPools sets each change's time limit. A cluster's pools share its turns
// to restart, so each may wait for all the others. The limit grows by doubling,
// which lets clusters of about one size share a plan.
func (p *builder) limitPools(facts Facts) {
	needed := restartLead
	for _, change := range p.Pools {
		pool, _ := FindPool(facts.Pools, change.Wish.Name)
		needed += pool.RestartTime
	}
	var limit time.Duration
	for doubled := defaultTimeout; needed > restartLead && limit < needed; doubled *= 2 {
		limit = doubled
	}
	for i, change := range p.Pools {
		p.Pools[i].Timeout = cmp.Or(time.Duration(change.Wish.Timeout), limit)
	}
}
