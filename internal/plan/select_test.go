package plan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func listing(clusters ...model.Cluster) Listing {
	return Listing{Provider: "cloud", Account: fleet.DefaultAccount, Clusters: clusters}
}

var someClusters = listing(
	model.Cluster{ID: "1", Name: "shop-eu", Region: "eu-de", Tags: []string{"team:web", "env:prod"}},
	model.Cluster{ID: "2", Name: "shop-us", Region: "us-south", Tags: []string{"team:web"}},
	model.Cluster{ID: "3", Name: "data/lake", Region: "eu-de"},
	model.Cluster{ID: "4", Name: "local", NamedOnly: true},
)

func selecting(selectors ...fleet.Selector) fleet.Fleet {
	var f fleet.Fleet
	for _, selector := range selectors {
		f.Targets = append(f.Targets, fleet.Target{Provider: "cloud", Select: selector})
	}
	return f
}

func TestSelect(t *testing.T) {
	for name, tc := range map[string]struct {
		selector         fleet.Selector
		names            []string
		warning, problem string
	}{
		"everything":    {selector: fleet.Selector{Names: []string{"*"}}, names: []string{"data/lake", "shop-eu", "shop-us"}},
		"named or ID":   {selector: fleet.Selector{Names: []string{"local", "2"}}, names: []string{"local", "shop-us"}},
		"AND, any case": {selector: fleet.Selector{Regions: []string{"EU-DE", "jp"}, Tags: []string{"Team:Web", "env:prod"}}, names: []string{"shop-eu"}},
		"exclude":       {selector: fleet.Selector{Names: []string{"shop-*"}, Exclude: []string{"*-us", "old"}}, names: []string{"shop-eu"}, warning: "exclude old matches no cluster"},
		"missing name":  {selector: fleet.Selector{Names: []string{"*", "shop-ue"}}, problem: "no cluster has the name or ID shop-ue; did you mean shop-"},
		"no match":      {selector: fleet.Selector{Tags: []string{"team:none"}}, problem: "matches none of 4 clusters"},
	} {
		t.Run(name, func(t *testing.T) {
			selection, err := Select(selecting(tc.selector), []Listing{someClusters})
			if tc.problem != "" {
				assert.ErrorContains(t, err, tc.problem)
				return
			}
			require.NoError(t, err)
			var names []string
			for _, selected := range selection.Clusters {
				names = append(names, selected.Cluster.Name)
			}
			assert.Equal(t, tc.names, names)
			assert.Equal(t, tc.warning, append(selection.Warnings, "")[0])
		})
	}
}

func TestAnUnreadableAccountIsNotAnEmptyOne(t *testing.T) {
	down := listing()
	down.Unreadable = true
	_, err := Select(selecting(fleet.Selector{Names: []string{"shop"}}), []Listing{down})
	assert.NoError(t, err, "its outage is the news, not a missing cluster")
}

func TestTheLaterTargetWins(t *testing.T) {
	f := selecting(fleet.Selector{Names: []string{"shop-*"}}, fleet.Selector{Names: []string{"shop-us"}})
	f.Targets[0].Addons = []fleet.Addon{{Name: "mesh", Version: "1.12", IfInstalled: true}, {Name: "driver", Version: "4.0"}}
	f.Targets[1].Addons = []fleet.Addon{{Name: "mesh", Version: "1.11"}}
	selection, err := Select(f, []Listing{someClusters})
	require.NoError(t, err)
	assert.Equal(t, f.Targets[0].Addons, selection.Wishes[selection.Clusters[0].Wishes].Addons)
	assert.Equal(t, []fleet.Addon{{Name: "driver", Version: "4.0"}, {Name: "mesh", Version: "1.11"}}, selection.Wishes[selection.Clusters[1].Wishes].Addons)
	assert.ErrorContains(t, One(selection), "2 clusters have that name")
}

func TestTooManyClusters(t *testing.T) {
	many := listing()
	for i := range MaxClusters + 1 {
		many.Clusters = append(many.Clusters, model.Cluster{ID: fmt.Sprint(i)})
	}
	_, err := Select(selecting(fleet.Selector{Names: []string{"*"}}), []Listing{many})
	assert.ErrorContains(t, err, "at most 10,000")
}
