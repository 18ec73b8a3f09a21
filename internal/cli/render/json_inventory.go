package render

import (
	"time"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
)

// listedJSON is a cluster in `list` and `readiness`.
type listedJSON struct {
	clusterJSON
	KubeVersion      string `json:"kubeVersion"`
	State            string `json:"state"`
	EndOfService     string `json:"endOfService,omitempty"`
	NearEndOfService bool   `json:"nearEndOfService,omitempty"`
	Error            string `json:"error,omitempty"`
}

func listedOf(reading preview.Reading, now time.Time) listedJSON {
	c := reading.Cluster
	return listedJSON{clusterOf(c), c.Version, c.State, c.EndOfService, plan.EndOfService(c, now) != "", errorOf(reading)}
}

func inventoryJSON(inventory preview.Inventory, now time.Time) any {
	type addon struct {
		Name       string    `json:"name"`
		Version    string    `json:"version"`
		Newest     string    `json:"newest,omitempty"`
		Outdated   bool      `json:"outdated"`
		Health     string    `json:"health"`
		Status     string    `json:"status,omitempty"`
		Deprecated bool      `json:"deprecated,omitempty"`
		Bans       []banJSON `json:"bans,omitempty"`
	}
	type cluster struct {
		listedJSON
		Addons []addon `json:"addons"`
	}
	clusters := each(inventory.Readings, func(reading preview.Reading) cluster {
		return cluster{listedOf(reading, now), each(reading.Installed(inventory.Filter), func(a preview.Installed) addon {
			return addon{a.Name, a.Version, a.Newest, a.Outdated(), string(a.Health), a.Status, a.Deprecated, each(a.Bans, banOf)}
		})}
	})
	return struct {
		header
		Clusters []cluster `json:"clusters"`
		Outages  []string  `json:"outages"`
		Warnings []string  `json:"warnings,omitempty"`
		rulesJSON
	}{headed("list"), clusters, texts(inventory.Outages), inventory.Warnings, listedRulesOf(inventory.Rules)}
}

func spreadsJSON(inventory preview.Inventory, spreads []preview.Spread) any {
	type spread struct {
		Name       string `json:"name"`
		Version    string `json:"version"`
		Clusters   int    `json:"clusters"`
		Outdated   int    `json:"outdated"`
		Unhealthy  int    `json:"unhealthy"`
		Deprecated bool   `json:"deprecated,omitempty"`
	}
	return struct {
		header
		Addons     []spread `json:"addons"`
		Unreadable int      `json:"unreadable"`
		Outages    []string `json:"outages"`
	}{headed("summary"), each(spreads, func(s preview.Spread) spread { return spread(s) }), inventory.Unreadable(), texts(inventory.Outages)}
}

type addonReadinessJSON struct {
	Name       string         `json:"name"`
	Version    string         `json:"version"`
	Verdict    plan.Readiness `json:"verdict"`
	Range      string         `json:"range,omitempty"`
	Deprecated bool           `json:"deprecated,omitempty"`
	Reason     string         `json:"reason,omitempty"`
	To         string         `json:"to,omitempty"`
	Route      model.Route    `json:"route,omitempty"`
	Via        []string       `json:"via,omitempty"`
	Summary    string         `json:"summary,omitempty"`
	Warnings   []string       `json:"warnings,omitempty"`
}

func readinessJSON(readiness preview.Readiness, now time.Time) any {
	type cluster struct {
		listedJSON
		To      string               `json:"to,omitempty"`
		Verdict plan.Readiness       `json:"verdict"`
		Reason  string               `json:"reason,omitempty"`
		Addons  []addonReadinessJSON `json:"addons"`
	}
	clusters := make([]cluster, len(readiness.Readings))
	for i, reading := range readiness.Readings {
		verdict := readiness.Verdicts[i]
		clusters[i] = cluster{listedOf(reading, now), verdict.To, verdict.Verdict, verdict.Reason, each(verdict.Addons, func(a plan.AddonReadiness) addonReadinessJSON {
			return addonReadinessJSON{
				Name: a.Addon.Name, Version: a.Addon.Version, Verdict: a.Verdict, Range: a.Range, Deprecated: plan.Deprecated(a.Addon, reading.Traits), Reason: a.Reason,
				To: a.Change.Wish.Version, Route: a.Change.Route, Via: a.Change.Via, Summary: upgradeOf(a), Warnings: a.Change.Warnings,
			}
		})}
	}
	return struct {
		header
		Clusters []cluster `json:"clusters"`
		Outages  []string  `json:"outages"`
		Warnings []string  `json:"warnings"`
		rulesJSON
	}{headed("readiness"), clusters, texts(readiness.Outages), texts(readiness.Warnings), listedRulesOf(readiness.Rules)}
}
