package civo

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
	"github.com/refit/refit/internal/provider/transport"
)

var kubernetesVersion = regexp.MustCompile(`^v?(\d[\d.]*)`)

type cluster struct {
	ID            string        `json:"id"`
	Name          string        `json:"name"`
	Status        string        `json:"status"`
	Ready         bool          `json:"ready"`
	Type          string        `json:"cluster_type"`
	Version       string        `json:"kubernetes_version"`
	Tags          []string      `json:"tags"`
	BuiltAt       time.Time     `json:"built_at"`
	Applications  []application `json:"installed_applications"`
	Pools         []pool        `json:"pools"`
	RequiredPools []pool        `json:"required_pools"`
}

// update lays what Civo says about the cluster over known.
func (c cluster) update(known model.Cluster) model.Cluster {
	known.ID, known.Name, known.Platform, known.Tags = c.ID, c.Name, c.Type, c.Tags
	// A Talos cluster may give its image's name, which is kept whole.
	known.Version = c.Version
	if match := kubernetesVersion.FindStringSubmatch(c.Version); match != nil {
		known.Version = match[1]
	}
	known.State, known.Busy, known.Unfit = transport.Text(c.Status), "", ""
	known.OutOfService = slices.Contains([]string{"BUILDING", "DELETING"}, strings.ToUpper(c.Status))
	switch state := "its status is " + known.State; strings.ToUpper(c.Status) {
	case "ACTIVE", "":
	case "DELETING":
		known.Unfit = state
	default:
		known.Busy = state
	}
	return known
}

type region struct {
	Code     string `json:"code"`
	Features struct {
		Kubernetes bool `json:"kubernetes"`
	} `json:"features"`
}

// Clusters reads the regions side by side, so that one that fails or hangs hides no other.
func (c *client) Clusters(ctx context.Context, _ bool) ([]model.Cluster, error) {
	regions, err := c.regions(ctx)
	if err != nil {
		return nil, err
	}
	var (
		lists    = make([][]model.Cluster, len(regions))
		failures = make([]error, len(regions))
		reads    sync.WaitGroup
	)
	for i, region := range regions {
		reads.Go(func() { lists[i], failures[i] = c.clustersIn(ctx, region) })
	}
	reads.Wait()

	var failed []string
	for i, failure := range failures {
		if failure != nil {
			failed, err = append(failed, regions[i]), cmp.Or(err, failure)
		}
	}
	if err != nil {
		err = rest.During("listing clusters in "+strings.Join(failed, ", "), err)
	}
	return slices.Concat(lists...), err
}

// regions returns at least one code.
func (c *client) regions(ctx context.Context) ([]string, error) {
	if c.region != "" {
		return []string{c.region}, nil
	}
	var listed []region
	if err := c.api.Get(ctx, rest.Path{"v2", "regions"}, nil, &listed); err != nil {
		return nil, err
	}
	var codes []string
	for _, region := range listed {
		if region.Features.Kubernetes {
			codes = append(codes, strings.ToUpper(region.Code))
		}
	}
	if len(codes) == 0 {
		return nil, rest.Errorf(provider.Unavailable, "Civo lists no region that offers Kubernetes; name one in CIVO_REGION, or in the account's region")
	}
	return codes, nil
}

func (c *client) clustersIn(ctx context.Context, region string) ([]model.Cluster, error) {
	var clusters []model.Cluster
	seen := map[string]bool{}
	for number := 1; ; number++ {
		query := inRegion(region)
		query.Set("page", strconv.Itoa(number))
		query.Set("per_page", "100")
		var page struct {
			Pages *int      `json:"pages"`
			Items []cluster `json:"items"`
		}
		if err := c.api.Get(ctx, rest.Path{"v2", "kubernetes", "clusters"}, query, &page); err != nil {
			return nil, err
		}
		if page.Pages == nil {
			return nil, c.api.Unreadable("a page of clusters")
		}
		before := len(clusters)
		for _, item := range page.Items {
			// A cluster created meanwhile pushes another onto the next page too.
			if !seen[item.ID] {
				seen[item.ID] = true
				clusters = append(clusters, item.update(model.Cluster{Region: region}))
			}
		}
		if len(clusters) == before && *page.Pages > 1 {
			return nil, rest.Errorf(provider.Unavailable, "Civo's list of clusters is incomplete: page %d of %d has nothing new", number, *page.Pages)
		}
		if number >= *page.Pages {
			return clusters, nil
		}
	}
}

func (c *client) Refresh(ctx context.Context, known model.Cluster) (model.Cluster, error) {
	live, err := c.read(ctx, known)
	if err != nil {
		return model.Cluster{}, err
	}
	return live.update(known), nil
}

func (c *client) read(ctx context.Context, known model.Cluster) (cluster, error) {
	var live cluster
	if err := c.api.Get(ctx, clusterPath(known), inRegion(known.Region), &live); err != nil {
		return cluster{}, err
	}
	if live.ID != known.ID {
		return cluster{}, c.api.Unreadable("the cluster")
	}
	return live, nil
}

func clusterPath(cluster model.Cluster, below ...string) rest.Path {
	return append(rest.Path{"v2", "kubernetes", "clusters", cluster.ID}, below...)
}
