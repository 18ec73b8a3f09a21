package civo

import (
	"context"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider/rest"
)

type marketplace []offer

type offer struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Default marks an application that new clusters come with.
	Default      bool     `json:"default"`
	Dependencies []string `json:"dependencies"`
	Plans        []plan   `json:"plans"`
}

type plan struct {
	Label string `json:"label"`
}

func (o offer) hasPlan(label string) bool {
	return slices.ContainsFunc(o.Plans, func(p plan) bool { return strings.EqualFold(p.Label, label) })
}

func (c *client) Catalog(ctx context.Context, cluster model.Cluster, _ []fleet.Addon) (model.Catalog, error) {
	// The marketplace is the same everywhere, but the call needs a region. A listed cluster's is one that answers.
	region := cluster.Region
	if region == "" {
		regions, err := c.regions(ctx)
		if err != nil {
			return nil, err
		}
		region = regions[0]
	}
	offers, err := c.readMarketplace(ctx, region)
	if err != nil {
		return nil, err
	}
	catalog := make(model.Catalog, 0, len(offers))
	for _, offer := range offers {
		release := model.Offer{Name: offer.Name, Version: offer.Version, Default: true}
		for _, plan := range offer.Plans {
			release.Sizes = append(release.Sizes, plan.Label)
		}
		for _, dependency := range offer.Dependencies {
			release.Needs = append(release.Needs, offers.resolve(dependency))
		}
		catalog = append(catalog, release)
	}
	return catalog, nil
}

func (c *client) readMarketplace(ctx context.Context, region string) (marketplace, error) {
	var offers marketplace
	if err := c.api.Get(ctx, rest.Path{"v2", "kubernetes", "applications"}, inRegion(region), &offers); err != nil {
		return nil, err
	}
	if offers == nil {
		return nil, c.api.Unreadable("the marketplace")
	}
	c.marketplace.Store(&offers)
	return offers, nil
}

// resolve returns the name that a dependency stands for. Manifests may add a
// plan, use a former name or another letter case, or give only part of the name.
func (m marketplace) resolve(dependency string) string {
	name, _, _ := strings.Cut(dependency, ":")
	name = presentName(name)
	var partial []string
	for _, offer := range m {
		if strings.EqualFold(offer.Name, name) {
			return offer.Name
		}
		if strings.Contains(strings.ToLower(offer.Name), strings.ToLower(name)) {
			partial = append(partial, offer.Name)
		}
	}
	if len(partial) == 1 {
		return partial[0]
	}
	return name
}

// lookUp returns the zero offer for an application that the marketplace has dropped.
func (c *client) lookUp(ctx context.Context, region, name string) (offer, error) {
	offers := c.marketplace.Load()
	if offers == nil {
		read, err := c.readMarketplace(ctx, region)
		if err != nil {
			return offer{}, err
		}
		offers = &read
	}
	for _, listed := range *offers {
		if strings.EqualFold(listed.Name, presentName(name)) {
			return listed, nil
		}
	}
	return offer{}, nil
}
