package rancher

import (
	"context"
	"net/url"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/rest"
	"github.com/refit/refit/internal/provider/transport"
)

// managementCluster is the ID of the cluster that Rancher itself runs on.
const managementCluster = "local"

const harvester = "harvester"

type cluster struct {
	ID        string            `json:"id"`
	Name      string            `json:"name"`
	Provider  string            `json:"provider"`
	Workspace string            `json:"fleetWorkspaceName"`
	Labels    map[string]string `json:"labels"`
	Version   struct {
		Git string `json:"gitVersion"`
	} `json:"version"`
	State          string      `json:"state"`
	Conditions     []condition `json:"conditions"`
	WindowsWorkers int         `json:"windowsWorkerCount"`
}

// update lays what Rancher says about the cluster over known.
func (c cluster) update(known model.Cluster) model.Cluster {
	known.ID, known.Name, known.Platform, known.Scope = c.ID, c.Name, c.Provider, c.Workspace
	// A Harvester host runs virtual machines, and its charts are Harvester's to upgrade.
	known.NamedOnly = c.ID == managementCluster || c.Provider == harvester || c.Labels["provider.cattle.io"] == harvester
	known.Busy, known.Unfit, known.Updating = "", "", false
	known.OutOfService = slices.Contains([]string{"pending", "provisioning", "removing"}, c.State)
	known.Faltering = c.State == "error" || c.State == "unavailable"
	known.State = transport.Text(c.State)
	state := "its state is " + known.State
	switch updated, reported := findCondition(c.Conditions, "Updated"); c.State {
	case "active", "":
		if reported && updated.Status != "True" {
			known.Busy, known.Updating = "Rancher is updating it", true
		}
	case "updating":
		known.Busy, known.Updating = state, true
	case "error", "removing":
		known.Unfit = state
	default:
		known.Busy = state
	}
	known.Version = strings.TrimPrefix(c.Version.Git, "v")
	if end := strings.IndexAny(known.Version, "+-"); end >= 0 {
		known.Version = known.Version[:end]
	}
	known.Tags = nil
	for key, value := range c.Labels {
		known.Tags = append(known.Tags, key+":"+value)
	}
	slices.Sort(known.Tags)
	return known
}

func (c *client) Clusters(ctx context.Context, _ bool) ([]model.Cluster, error) {
	var clusters []model.Cluster
	seen := map[string]bool{}
	query := url.Values{"limit": {"100"}}
	for {
		var page struct {
			Type       string    `json:"type"`
			Data       []cluster `json:"data"`
			Pagination struct {
				Next string `json:"next"`
			} `json:"pagination"`
		}
		if err := c.api.Get(ctx, rest.Path{"v3", "clusters"}, query, &page); err != nil {
			return nil, err
		}
		next, err := url.Parse(page.Pagination.Next)
		if err != nil || page.Type != "collection" {
			return nil, c.api.Unreadable("a page of clusters")
		}
		before := len(clusters)
		for _, item := range page.Data {
			if !seen[item.ID] {
				seen[item.ID] = true
				clusters = append(clusters, item.update(model.Cluster{Realm: c.realm}))
			}
		}
		if page.Pagination.Next == "" {
			return clusters, nil
		}
		if len(clusters) == before {
			return nil, errStalled()
		}
		// Only the link's query is used: the token goes to no other host, and
		// a proxy that hides Rancher's own address does no harm.
		query = next.Query()
	}
}

func (c *client) Refresh(ctx context.Context, known model.Cluster) (model.Cluster, error) {
	if err := c.checkRealm(known); err != nil {
		return model.Cluster{}, err
	}
	live, err := c.readCluster(ctx, known.ID)
	if err != nil {
		return model.Cluster{}, err
	}
	return live.update(known), nil
}

func (c *client) readCluster(ctx context.Context, id string) (cluster, error) {
	var live cluster
	if err := c.api.Get(ctx, rest.Path{"v3", "clusters", id}, nil, &live); err != nil {
		return cluster{}, err
	}
	if live.ID != id {
		return cluster{}, c.api.Unreadable("the cluster")
	}
	return live, nil
}
