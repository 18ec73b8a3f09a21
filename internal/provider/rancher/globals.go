package rancher

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/rest"
)

// globalKey holds the values that a chart shares with its subcharts and its CRD charts.
const globalKey = "global"

// globals returns what Rancher's dashboard adds to a first install. Its charts
// rely on these to find their images, and the server that they report to.
func (c *client) globals(ctx context.Context, cluster model.Cluster) (document, error) {
	live, err := c.readCluster(ctx, cluster.ID)
	if err != nil {
		return nil, err
	}
	registry, err := c.registry(ctx, cluster)
	if err != nil {
		return nil, err
	}
	server, err := c.setting(ctx, "server-url")
	if err != nil {
		return nil, err
	}
	project, err := c.systemProject(ctx, cluster)
	if err != nil {
		return nil, err
	}
	cattle := document{"clusterId": live.ID, "clusterName": live.Name, "url": server, "systemProjectId": project, "systemDefaultRegistry": registry}
	global := document{"cattle": cattle, "systemDefaultRegistry": registry}
	// An empty value would override the chart's default.
	for _, values := range []document{cattle, global} {
		maps.DeleteFunc(values, func(_ string, value any) bool { text, isText := value.(string); return isText && text == "" })
	}
	if live.WindowsWorkers > 0 {
		cattle["windows"] = document{"enabled": true}
	}
	return document{globalKey: global}, nil
}

// registry is the cluster's own, if it has one and the token may see that, and else the server's.
func (c *client) registry(ctx context.Context, cluster model.Cluster) (string, error) {
	live, _, err := c.readProvisioning(ctx, cluster)
	if isTransient(err) {
		return "", rest.During("reading the cluster's registry", err)
	}
	own := live.Spec.RKEConfig.Global.Registry
	for _, selected := range live.Spec.RKEConfig.Selected {
		if selected.Selector == nil {
			own = cmp.Or(selected.Config.Registry, own)
		}
	}
	if own != "" {
		return own, nil
	}
	return c.setting(ctx, "system-default-registry")
}

func (c *client) setting(ctx context.Context, name string) (string, error) {
	var setting struct {
		Value   string `json:"value"`
		Default string `json:"default"`
	}
	if err := c.api.Get(ctx, rest.Path{"v3", "settings", name}, nil, &setting); err != nil && !isNotFound(err) {
		return "", rest.During("reading the setting "+name, err)
	}
	return cmp.Or(setting.Value, setting.Default), nil
}

// systemProject is empty if the token may not see it, as it is in the dashboard.
func (c *client) systemProject(ctx context.Context, cluster model.Cluster) (string, error) {
	projects, err := list[object](ctx, c.api, rest.Path{"v1", "management.cattle.io.projects", cluster.ID}, nil)
	if isTransient(err) {
		return "", rest.During("finding the cluster's System project", err)
	}
	at := slices.IndexFunc(projects, func(p object) bool { return p.Metadata.Labels["authz.management.cattle.io/system-project"] == "true" })
	if at < 0 {
		return "", nil
	}
	return projects[at].Metadata.Name, nil
}
