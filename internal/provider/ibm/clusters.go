package ibm

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/rest"
	"github.com/refit/refit/internal/provider/transport"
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
	ID             string `json:"id"`
	Name           string `json:"name"`
	Region         string `json:"region"`
	ResourceGroup  string `json:"resourceGroup"`
	Type           string `json:"type"`
	State          string `json:"state"`
	MasterVersion  string `json:"masterKubeVersion"`
	EndOfService   string `json:"versionEOS"`
	Infrastructure string `json:"provider"`
	// Lifecycle comes only with a single cluster, not in a list.
	Lifecycle struct {
		MasterHealth string `json:"masterHealth"`
	} `json:"lifecycle"`
}

// leadingVersion finds 4.16.20 in "4.16.20_1545_openshift (pending)".
var leadingVersion = regexp.MustCompile(`^\d+\.\d+(\.\d+)?`)

func (c cluster) observed() model.Cluster {
	platform := kubernetes
	if c.Type == openshift || strings.Contains(c.MasterVersion, openshift) {
		platform = openshift
	}
	busy, unfit := c.readiness()
	return model.Cluster{
		ID:             c.ID,
		Name:           c.Name,
		OutOfService:   slices.Contains(outOfServiceStates, c.State),
		Region:         c.Region,
		Scope:          c.ResourceGroup,
		Platform:       platform,
		Version:        leadingVersion.FindString(c.MasterVersion),
		NamedOnly:      c.State == "deleting",
		Infrastructure: transport.Text(c.Infrastructure),
		Busy:           busy,
		Unfit:          unfit,
		State:          transport.Text(c.State),
		EndOfService:   transport.Text(c.EndOfService),
	}
}

// inventories are the lists that together hold every cluster.
var inventories = []struct {
	name string
	request
}{
	{"classic", request{method: http.MethodGet, path: "/v2/classic/getClusters"}},
	{"VPC", request{method: http.MethodGet, path: "/v2/vpc/getClusters", query: map[string]string{"provider": "vpc-gen2"}}},
	{"Satellite", request{method: http.MethodGet, path: "/v2/satellite/getClusters"}},
}

// Clusters reads the lists and the tags side by side, so that a list that hangs uses up no other's time.
func (c *client) Clusters(ctx context.Context, withTags bool) ([]model.Cluster, error) {
	var (
		lists    = make([][]cluster, len(inventories))
		failures = make([]error, len(inventories))
		tags     map[string][]string
		tagsErr  error
		reads    sync.WaitGroup
	)
	for i, inventory := range inventories {
		reads.Go(func() { lists[i], failures[i] = c.listClusters(ctx, inventory.request) })
	}
	if withTags {
		reads.Go(func() { tags, tagsErr = c.tags(ctx) })
	}
	reads.Wait()

	var clusters []model.Cluster
	seen := map[string]bool{}
	for _, one := range slices.Concat(lists...) {
		if !seen[one.ID] && one.State != "deleted" {
			observed := one.observed()
			observed.Tags = tags[one.ID]
			clusters = append(clusters, observed)
		}
		seen[one.ID] = true
	}
	if tagsErr != nil && len(clusters) > 0 {
		return nil, tagsErr // without its tags, a cluster could land in the wrong wave
	}
	return clusters, missingLists(failures)
}

func (c *client) listClusters(ctx context.Context, r request) ([]cluster, error) {
	var listed []cluster
	if err := c.call(ctx, c.containers, r, &listed); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(listed, func(one cluster) bool { return one.ID == "" }) {
		return nil, c.containers.unreadable()
	}
	return listed, nil
}

// missingLists is the first of the inventories' failures. Unless all failed, it says which did.
func missingLists(failures []error) error {
	var missing []string
	for i, err := range failures {
		if err != nil {
			missing = append(missing, inventories[i].name)
		}
	}
	if len(missing) == 0 || len(missing) == len(inventories) {
		return failures[0]
	}
	return rest.During("its "+strings.Join(missing, " and ")+" clusters could not be listed", cmp.Or(failures...))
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
