package model

import "github.com/refit/refit/fleet"

// KeepsApart reports whether the wish uses keepLabels or keepTaints.
func KeepsApart(wish fleet.Pool) bool { return len(wish.KeepLabels)+len(wish.KeepTaints) > 0 }
