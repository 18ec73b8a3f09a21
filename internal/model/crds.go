package model

import "strings"

// CRDChart is a chart that holds another's custom resource definitions, and is installed before it.
type CRDChart struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	// Release is the name that a first install gets.
	Release string `json:"release"`
	// Missing says that the repository does not offer this version.
	Missing bool `json:"missing,omitempty"`
}

// CRDWrite is a write to a CRD chart. It goes in the same operation as the chart
// that needs it, so that no abort or crash comes between the two.
type CRDWrite struct {
	Chart   string `json:"chart"`
	Release string `json:"release"`
	// From is empty for a first install.
	From string `json:"from,omitempty"`
	To   string `json:"to"`
	// Level says that it takes the chart's own version at each step on the way.
	Level bool `json:"level,omitempty"`
	// Settings are the file's for the CRD chart itself, and Sets the keys among them that differ now.
	Settings Settings `json:"settings,omitempty"`
	Sets     []string `json:"sets,omitempty"`
}

func (w CRDWrite) String() string {
	summary := "update " + w.From + " → " + w.To
	switch w.From {
	case "":
		summary = "install " + w.To
	case w.To:
		summary = "apply " + w.To + " again"
	}
	if len(w.Sets) > 0 {
		summary += ", set " + strings.Join(w.Sets, ", ")
	}
	parts := []string{"CRD chart", w.Chart}
	if w.Release != w.Chart {
		parts = append(parts, "(release "+w.Release+")")
	}
	return strings.Join(parts, " ") + ": " + summary
}
