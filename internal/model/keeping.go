package model

import (
	"slices"

	"github.com/refit/refit/fleet"
)

// KeepsApart reports whether the wish uses keepLabels or keepTaints.
func KeepsApart(wish fleet.Pool) bool { return len(wish.KeepLabels)+len(wish.KeepTaints) > 0 }

// KeepsApart reports whether a wish for one of the clusters' pools does.
func (s Survey) KeepsApart() bool {
	return slices.ContainsFunc(s.Clusters, func(c SurveyCluster) bool { return slices.ContainsFunc(s.Wishes[c.Wishes].Pools, KeepsApart) })
}
