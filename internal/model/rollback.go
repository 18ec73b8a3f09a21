package model

import "time"

// RollbackName is the name of the rollout that puts back what the named one changed.
func RollbackName(name string) string { return name + ".rollback" }

// Rollback says what a rollout is to put back. It names runs, and holds none of
// their changes, so its size does not grow with the fleet's.
type Rollback struct {
	// Of is the rollout's name, and Runs the IDs of its runs, oldest first.
	Of   string   `json:"of"`
	Runs []string `json:"runs"`
	// Since is when the first of them began.
	Since time.Time `json:"since,omitzero"`
	// Wave and Clusters, unless empty, narrow it. Clusters holds names, IDs and globs.
	Wave     string     `json:"wave,omitempty"`
	Clusters []string   `json:"clusters,omitempty"`
	Allow    Allowances `json:"allow,omitzero"`
	NoBan    bool       `json:"noBan,omitempty"`
}

// Bans reports whether it bans what it replaces. To put back a part of a run says nothing against the version.
func (r Rollback) Bans() bool { return !r.NoBan && r.Wave == "" && len(r.Clusters) == 0 }

// CodeBanning is a rollback's wait for its bans to be stored.
const CodeBanning Code = "banning"
