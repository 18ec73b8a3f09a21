package ibm

import (
	"context"
	"net/http"
	"regexp"
	"strings"

	"github.com/refit/refit/internal/model"
)

// The values of Cluster.Platform.
const (
	kubernetes = "kubernetes"
	openshift  = "openshift"
)

const (
	searchPageSize = "1000"
	maxSearchPages = 1000
)

type cluster struct {
	ID            string `json:"id"`
	Name          string `json:"name"`
	Region        string `json:"region"`
	ResourceGroup string `json:"resourceGroup"`
	Type          string `json:"type"`
	State         string `json:"state"`
	MasterVersion string `json:"masterKubeVersion"`
}

// leadingVersion finds 4.16.20 in "4.16.20_1545_openshift (pending)".
var leadingVersion = regexp.MustCompile(`^\d+\.\d+(\.\d+)?`)

func (c cluster) observed() model.Cluster {
	platform := kubernetes
	if c.Type == openshift || strings.Contains(c.MasterVersion, openshift) {
		platform = openshift
	}
	return model.Cluster{
		ID:        c.ID,
		Name:      c.Name,
		Region:    c.Region,
		Scope:     c.ResourceGroup,
		Platform:  platform,
		Version:   leadingVersion.FindString(c.MasterVersion),
		NamedOnly: c.State == "deleting",
	}
}

var inventories = []request{
	{method: http.MethodGet, path: "/v2/classic/getClusters"},
	{method: http.MethodGet, path: "/v2/vpc/getClusters", query: map[string]string{"provider": "vpc-gen2"}},
	{method: http.MethodGet, path: "/v2/satellite/getClusters"},
}

func (c *client) Clusters(ctx context.Context, withTags bool) ([]model.Cluster, error) {
	var clusters []model.Cluster
	seen := map[string]bool{}
	for _, inventory := range inventories {
		var listed []cluster
		if err := c.call(ctx, c.containers, inventory, &listed); err != nil {
			return nil, err
		}
		for _, one := range listed {
			if one.ID == "" {
				return nil, c.containers.unreadable()
			}
			if !seen[one.ID] && one.State != "deleted" {
				clusters = append(clusters, one.observed())
			}
			seen[one.ID] = true
		}
	}
	if !withTags || len(clusters) == 0 {
		return clusters, nil
	}
	tags, err := c.tags(ctx)
	if err != nil {
		return nil, err
	}
	for i := range clusters {
		clusters[i].Tags = tags[clusters[i].ID]
	}
	return clusters, nil
}

func (c *client) Refresh(ctx context.Context, known model.Cluster) (model.Cluster, error) {
	var read cluster
	if err := c.call(ctx, c.containers, readOf(known, "/v2/getCluster"), &read); err != nil {
		return model.Cluster{}, err
	}
	if read.ID == "" {
		return model.Cluster{}, c.containers.unreadable()
	}
	fresh := read.observed()
	fresh.Provider, fresh.Account, fresh.Tags = known.Provider, known.Account, known.Tags
	return fresh, nil
}

// readOf is a read of the v2 API, which takes the cluster in its query.
func readOf(cluster model.Cluster, path string) request {
	return request{method: http.MethodGet, path: path, cluster: cluster, query: map[string]string{"cluster": cluster.ID}}
}

type search struct {
	Query  string   `json:"query"`
	Fields []string `json:"fields"`
	Cursor string   `json:"search_cursor,omitempty"`
}

type searchPage struct {
	Items []struct {
		ClusterID string   `json:"service_instance"`
		Tags      []string `json:"tags"`
	} `json:"items"`
	Cursor string `json:"search_cursor"`
}

// tags returns the user tags of every cluster, by its ID.
func (c *client) tags(ctx context.Context) (map[string][]string, error) {
	tags := map[string][]string{}
	query := search{Query: "type:k8-cluster", Fields: []string{"tags", "service_instance"}}
	for range maxSearchPages {
		var page searchPage
		r := request{method: http.MethodPost, path: "/v3/resources/search", query: map[string]string{"limit": searchPageSize}, body: query}
		if err := c.call(ctx, c.search, r, &page); err != nil {
			return nil, err
		}
		if page.Items == nil {
			return nil, c.search.unreadable()
		}
		for _, item := range page.Items {
			if item.ClusterID == "" {
				return nil, c.search.unreadable()
			}
			tags[item.ClusterID] = item.Tags
		}
		if len(page.Items) == 0 || page.Cursor == "" {
			return tags, nil
		}
		query.Cursor = page.Cursor
	}
	return nil, rejected("%s has more results than the limit of %d pages", c.search.name, maxSearchPages)
}
