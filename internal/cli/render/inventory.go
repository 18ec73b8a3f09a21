package render

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
)

// Forms is one result in each of the formats of `list` and `readiness`. Only the one asked for is built.
type Forms struct {
	Text  console.Page
	Sheet func() Sheet
	JSON  func() any
}

// Inventory is the result of `list`: one row for each add-on of each cluster.
func Inventory(inventory preview.Inventory, now time.Time) Forms {
	return Forms{
		Text:  paged(func(p *page) { p.inventory(inventory, now) }),
		Sheet: func() Sheet { return inventorySheet(inventory, now) },
		JSON:  func() any { return inventoryJSON(inventory, now) },
	}
}

func (p *page) inventory(inventory preview.Inventory, now time.Time) {
	rows := Sheet{{"CLUSTER", "ACCOUNT", "ADD-ON", "VERSION", "NEWEST", "HEALTH", "KUBE", "STATE", "NOTE"}}
	for _, reading := range inventory.Readings {
		if reading.Err != nil {
			continue
		}
		c := reading.Cluster
		for _, addon := range rowsOf(reading, inventory.Filter) {
			row := []string{c.Name, accountOf(c), addon.Name, addon.Version, addon.Newest, string(addon.Health), c.Version, c.State}
			notes := flagsOf(addon, func(b model.Ban) string { return b.Version + " is banned" })
			if addon.Health != model.Healthy {
				notes = append(notes, addon.Status)
			}
			rows = append(rows, append(each(row, orNone), joined("; ", notes...)))
		}
	}
	if len(rows) == 1 {
		p.nothingListed(inventory)
		return
	}
	p.table(p.narrowed(rows.withoutEmptyEnd(), slices.Index(rows[0], "ACCOUNT")))
	p.footnotes(inventory, now)
}

// rowsOf gives a cluster with no add-on to show one empty row.
func rowsOf(reading preview.Reading, filter preview.Filter) []preview.Installed {
	if addons := reading.Installed(filter); len(addons) > 0 {
		return addons
	}
	return []preview.Installed{{}}
}

func orNone(cell string) string { return cmp.Or(cell, none) }

func flagsOf(addon preview.Installed, describe func(model.Ban) string) []string {
	flags := each(addon.Bans, describe)
	if addon.Deprecated {
		return append([]string{"deprecated"}, flags...)
	}
	return flags
}

// nothingListed keeps quiet about an inventory with gaps, which may hide what was looked for.
func (p *page) nothingListed(inventory preview.Inventory) {
	filter, clusters := inventory.Filter, text.Count(inventory.Read, "cluster")
	switch {
	case !inventory.Complete():
	case inventory.Read == 0 && len(filter.Tags)+len(filter.Regions) > 0:
		p.line(0, plain, "No cluster has the tags and region asked for. A tag is written as env:prod, and a cluster needs all that are given.")
	case inventory.Read == 0:
		p.line(0, plain, "No clusters.")
	case filter.Outdated && !filter.Unhealthy && len(filter.Addons) == 0:
		p.line(0, plain, "No add-on is outdated on %s.", clusters)
	case filter.PicksAddons():
		p.line(0, plain, "No add-on matches on %s.", clusters)
	default:
		p.line(0, plain, "No add-on is installed on %s.", clusters)
	}
}

func (p *page) footnotes(inventory preview.Inventory, now time.Time) {
	p.listedRules(inventory.Rules)
	notes := endsOfService(inventory, now)
	if len(notes) > 0 {
		p.gap()
	}
	for _, note := range notes {
		p.line(0, caution, "%s", note)
	}
}

// endsOfService has one line for each version that is near its end, with its clusters.
func endsOfService(inventory preview.Inventory, now time.Time) (lines []string) {
	names := map[string][]string{}
	for _, reading := range inventory.Readings {
		if warning := plan.EndOfService(reading.Cluster, now); warning != "" {
			names[warning] = append(names[warning], reading.Cluster.Name)
		}
	}
	for warning, clusters := range names {
		lines = append(lines, fmt.Sprintf("%s (%s)", warning, clusterNames(clusters)))
	}
	slices.Sort(lines)
	return lines
}

var clusterHeading = []string{"cluster", "provider", "account", "id", "region", "kubeVersion", "state"}

func clusterCells(c model.Cluster) []string {
	return []string{c.Name, c.Provider, c.Account, c.ID, c.Region, c.Version, c.State}
}

func errorOf(reading preview.Reading) string {
	if reading.Err == nil {
		return ""
	}
	return reading.Err.Error()
}

func inventorySheet(inventory preview.Inventory, now time.Time) Sheet {
	rows := Sheet{slices.Concat(clusterHeading, []string{"addon", "version", "newest", "outdated", "health", "status", "notes", "error"})}
	for _, reading := range inventory.Readings {
		for _, a := range rowsOf(reading, inventory.Filter) {
			outdated, notes := "", joined("; ", append(flagsOf(a, model.Ban.String), plan.EndOfService(reading.Cluster, now))...)
			if a.Name != "" {
				outdated = strconv.FormatBool(a.Outdated())
			}
			rows = append(rows, append(clusterCells(reading.Cluster), a.Name, a.Version, a.Newest, outdated, string(a.Health), a.Status, notes, errorOf(reading)))
		}
	}
	return rows
}

// Summary is the result of `list --summary`: one row for each version of each add-on.
func Summary(inventory preview.Inventory, now time.Time) Forms {
	spreads := inventory.Summary()
	sheet := func(heading ...string) Sheet {
		rows := Sheet{heading}
		for _, s := range spreads {
			note := onlyIf(s.Deprecated, "deprecated")
			rows = append(rows, []string{s.Name, s.Version, strconv.Itoa(s.Clusters), strconv.Itoa(s.Outdated), strconv.Itoa(s.Unhealthy), note})
		}
		return rows
	}
	return Forms{
		Text: paged(func(p *page) {
			if len(spreads) == 0 {
				p.nothingListed(inventory)
				return
			}
			p.table(sheet("ADD-ON", "VERSION", "CLUSTERS", "OUTDATED", "UNHEALTHY", "NOTE").withoutEmptyEnd())
			p.footnotes(inventory, now)
		}),
		Sheet: func() Sheet { return sheet("addon", "version", "clusters", "outdated", "unhealthy", "notes") },
		JSON:  func() any { return spreadsJSON(inventory, spreads) },
	}
}
