package model

// Request is who asked for a rollout, and why. None of it enters the digest.
type Request struct {
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// Emergency, unless empty, is the reason for passing windows and freezes.
	Emergency string `json:"emergency,omitempty"`
}

// Origin is where a change came from. Runs of the first two releases have none.
type Origin struct {
	Request
	// RunID is that of the first run of the rollout's chain, as `status` shows it.
	RunID      string `json:"runId,omitempty"`
	Wave       string `json:"wave,omitempty"`
	ApprovedBy string `json:"approvedBy,omitempty"`
}

// Allowances is what a way back may do beyond the harmless.
type Allowances struct {
	Reinstall bool `json:"reinstall,omitempty"`
	Removal   bool `json:"removal,omitempty"`
}
