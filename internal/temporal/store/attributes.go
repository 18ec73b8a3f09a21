// Package store finds and reads what Refit keeps in Temporal, with no worker.
package store

import "go.temporal.io/sdk/temporal"

// Search attributes.
var (
	RolloutAttribute  = temporal.NewSearchAttributeKeyKeyword("RefitRollout")
	ProviderAttribute = temporal.NewSearchAttributeKeyKeyword("RefitProvider")
	ClusterAttribute  = temporal.NewSearchAttributeKeyKeyword("RefitCluster")
	AddonAttribute    = temporal.NewSearchAttributeKeyKeyword("RefitAddon")

	SearchAttributes = []temporal.SearchAttributeKeyKeyword{RolloutAttribute, ProviderAttribute, ClusterAttribute, AddonAttribute}
)
