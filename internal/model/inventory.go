package model

import "time"

// Inventory is the clusters that a fleet selects, with what is read only once for all of them.
type Inventory struct {
	Selection Selection `json:"selection"`
	Sources   []Source  `json:"sources,omitempty"`
	// Outages says which accounts could not be listed, and why.
	Outages []string `json:"outages,omitempty"`
	// Transient says that some outage may pass by itself.
	Transient bool `json:"transient,omitempty"`
}

// Source is one account, with its catalog frozen.
type Source struct {
	Provider string        `json:"provider"`
	Account  string        `json:"account"`
	Endpoint string        `json:"endpoint"`
	Rate     float64       `json:"rate,omitempty"`
	Settle   time.Duration `json:"settle"`
	Grace    time.Duration `json:"grace"`
	Catalog  Catalog       `json:"catalog,omitempty"`
}

// SourceOf finds the account of one of the inventory's clusters.
func SourceOf(sources []Source, cluster Cluster) Source {
	for _, source := range sources {
		if source.Provider == cluster.Provider && source.Account == cluster.Account {
			return source
		}
	}
	return Source{}
}

// Selection is the clusters that a fleet file picks, in the order they are taken.
type Selection struct {
	Clusters []Selected `json:"clusters"`
	Wishes   []Wishes   `json:"wishes"`
	Coverage Coverage   `json:"coverage,omitempty"`
	Warnings []string   `json:"warnings,omitempty"`
	// Blocked says, by cluster key, why a saved plan no longer fits a cluster, where the listing alone shows that.
	Blocked map[string]string `json:"blocked,omitempty"`
}

// Selected is one cluster of a Selection.
type Selected struct {
	Cluster Cluster `json:"cluster"`
	// Wishes indexes Selection.Wishes.
	Wishes int `json:"wishes,omitempty"`
	// Waves has a bit set for each of Waves whose selector takes the cluster.
	Waves uint64 `json:"waves,string"`
	// Coverage indexes Selection.Coverage.
	Coverage int `json:"coverage,omitempty"`
}

// Coverage lists the distinct ways in which windows with a select take clusters. Each has, by wave,
// a bit set for each such window that does. It is empty if no window has a select.
type Coverage [][]uint64

// Of returns the bits of one cluster in one wave.
func (c Coverage) Of(cluster Selected, wave int) uint64 {
	if len(c) == 0 {
		return 0
	}
	return c[cluster.Coverage][wave]
}
