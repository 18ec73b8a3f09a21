package ibm

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

type pool struct {
	ID     string            `json:"id"`
	Name   string            `json:"poolName"`
	Labels map[string]string `json:"labels"`
	// Taints maps a key to "value:Effect". IBM documents none of its own, and
	// a write replaces them all, so every one counts as custom.
	Taints    map[string]string `json:"taints"`
	Lifecycle struct {
		ActualState  string `json:"actualState"`
		DesiredState string `json:"desiredState"`
	} `json:"lifecycle"`
}

func (p pool) observed() model.Pool {
	observed := model.Pool{ID: p.ID, Name: p.Name, Labels: maps.Clone(p.Labels), CloudLabels: maps.Clone(p.Labels)}
	maps.DeleteFunc(observed.Labels, func(key, _ string) bool { return poolTraits.Owns(key) })
	// A write replaces the labels, and IBM is known to put back only the pool's ID.
	maps.DeleteFunc(observed.CloudLabels, func(key, _ string) bool { return !poolTraits.Owns(key) || key == poolIDLabel })
	if state := p.Lifecycle; state.ActualState == "deleting" || state.DesiredState == "deleting" || state.DesiredState == "deleted" {
		observed.Unfit = "it is being deleted"
	}
	for _, key := range slices.Sorted(maps.Keys(p.Taints)) {
		value, effect, both := strings.Cut(p.Taints[key], ":")
		if !both {
			value, effect = "", value
		}
		observed.Taints = append(observed.Taints, fleet.Taint{Key: key, Value: value, Effect: effect})
	}
	return observed
}

func (c *client) Pools(ctx context.Context, cluster model.Cluster) ([]model.Pool, error) {
	var listed []pool
	if err := c.call(ctx, c.containers, readOf(cluster, "/v2/getWorkerPools"), &listed); err != nil {
		return nil, err
	}
	var pools []model.Pool
	for _, p := range listed {
		if p.ID == "" {
			return nil, c.containers.unreadable()
		}
		if p.Lifecycle.ActualState != "deleted" {
			pools = append(pools, p.observed())
		}
	}
	return pools, nil
}

// poolChange sets labels or taints. An empty map clears them, so it is sent.
type poolChange struct {
	Cluster string            `json:"cluster"`
	Pool    string            `json:"workerpool"`
	Labels  map[string]string `json:"labels,omitzero"`
	Taints  map[string]string `json:"taints,omitzero"`
}

func (c *client) SetPool(ctx context.Context, cluster model.Cluster, write model.PoolWrite) error {
	taints := make(map[string]string, len(write.Taints))
	for _, taint := range write.Taints {
		if _, twice := taints[taint.Key]; twice {
			return rejected("IBM Cloud allows one effect for each taint key, and %q has two", taint.Key)
		}
		taints[taint.Key] = taint.Value + ":" + taint.Effect
	}
	set := func(path string, change poolChange) error {
		change.Cluster, change.Pool = cluster.ID, write.Current.ID
		return c.call(ctx, c.containers, request{method: http.MethodPost, path: path, cluster: cluster, body: change}, &struct{}{})
	}

	if write.Labels != nil {
		labels := maps.Clone(write.Labels)
		maps.Copy(labels, write.Current.CloudLabels)
		if err := set("/v2/setWorkerPoolLabels", poolChange{Labels: labels}); err != nil {
			return err
		}
	}
	if write.Taints == nil {
		return nil
	}
	err := set("/v2/setWorkerPoolTaints", poolChange{Taints: taints})
	if err != nil && write.Labels != nil {
		return provider.Partial(rest.During("the labels were set, but setting the taints failed", err))
	}
	return err
}
