package render

import (
	"time"

	"github.com/refit/refit/internal/model"
)

// The JSON names in this package are documented in docs/commands.md, and kept for good.

type header struct {
	Version int    `json:"version"`
	Kind    string `json:"kind"`
}

func headed(kind string) header { return header{Version: 1, Kind: kind} }

// each never returns nil, so that an empty list is [] and not null.
func each[T, U any](items []T, convert func(T) U) []U {
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

func texts(items []string) []string { return append([]string{}, items...) }

type clusterJSON struct {
	Provider string `json:"provider"`
	Account  string `json:"account"`
	ID       string `json:"id"`
	Name     string `json:"name"`
	Region   string `json:"region,omitempty"`
}

func clusterOf(c model.Cluster) clusterJSON {
	return clusterJSON{c.Provider, c.Account, c.ID, c.Name, c.Region}
}

// MessageJSON is the result of a command that answers with a sentence.
func MessageJSON(kind, name, message string) any {
	return struct {
		header
		Name    string `json:"name"`
		Message string `json:"message"`
	}{headed(kind), name, message}
}

type disabledJSON struct {
	Cluster clusterJSON `json:"cluster"`
	Addon   string      `json:"addon"`
	State   string      `json:"state"`
	Since   time.Time   `json:"since"`
	From    string      `json:"from"`
	To      string      `json:"to"`
	Rollout string      `json:"rollout,omitempty"`
	Reason  string      `json:"reason,omitempty"`
}

func disabledOf(d model.Disabled) disabledJSON {
	s := d.Saved
	return disabledJSON{clusterOf(s.Site.Cluster), s.Change.Wish.Name, d.State, s.Since, s.Version, s.Change.Wish.Version, s.Site.Rollout, s.Stuck}
}

// DisabledJSON is the result of a bare `repair`.
func DisabledJSON(all []model.Disabled) any {
	return struct {
		header
		Disabled []disabledJSON `json:"disabled"`
	}{headed("disabled"), each(all, disabledOf)}
}

// RepairJSON is the result of a repair.
func RepairJSON(d model.Disabled, result model.ChangeResult, message string) any {
	return struct {
		header
		Cluster clusterJSON `json:"cluster"`
		Addon   string      `json:"addon"`
		State   model.State `json:"state"`
		Enabled string      `json:"enabled,omitempty"`
		Message string      `json:"message"`
	}{headed("repair"), clusterOf(d.Saved.Site.Cluster), d.Saved.Change.Wish.Name, result.State, result.Version, message}
}
