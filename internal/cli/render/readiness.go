package render

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"charm.land/lipgloss/v2"

	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
)

var readinessLooks = map[plan.Readiness]struct {
	word  string
	style lipgloss.Style
}{
	plan.Ready:        {"ready", good},
	plan.Unknown:      {"unknown", plain},
	plan.UpgradeFirst: {"upgrade first", caution},
	plan.Blocked:      {"blocked", bad},
}

// Readiness is the result of `readiness`. Its text puts together the clusters that read the same, and trouble last.
func Readiness(readiness preview.Readiness, now time.Time) Forms {
	return Forms{
		Text:  paged(func(p *page) { p.readiness(readiness, now) }),
		Sheet: func() Sheet { return readinessSheet(readiness, now) },
		JSON:  func() any { return readinessJSON(readiness, now) },
	}
}

type readinessGroup struct {
	verdict  plan.Readiness
	heading  string
	findings []string
	names    []string
}

func (p *page) readiness(readiness preview.Readiness, now time.Time) {
	for _, group := range readinessGroups(readiness) {
		p.gap()
		p.line(0, readinessLooks[group.verdict].style, "%s: %s", group.heading, clusterNames(group.names))
		for _, finding := range group.findings {
			p.line(2, plain, "%s", finding)
		}
	}
	p.footnotes(readiness.Inventory, now)
	counts := each(plan.Verdicts, func(v plan.Readiness) count { return count{readiness.Count(v), readinessLooks[v].word} })
	if len(readiness.Readings) > 0 {
		p.gap()
		p.line(0, strong, "%s: %s.", text.Count(len(readiness.Readings), "cluster"), counted(append(counts, count{readiness.Unreadable(), "unreadable"})...))
	}
}

func readinessGroups(readiness preview.Readiness) (groups []readinessGroup) {
	places := map[string]int{}
	for i, reading := range readiness.Readings {
		if reading.Err != nil {
			continue
		}
		verdict := readiness.Verdicts[i]
		group := readinessGroup{verdict: verdict.Verdict, findings: findingsOf(verdict, reading)}
		group.heading = fmt.Sprintf("%s → %s, %s", cmp.Or(plan.Minor(reading.Cluster.Version), "?"), cmp.Or(verdict.To, "?"), readinessLooks[verdict.Verdict].word)
		key := fmt.Sprintf("%q%q", group.heading, group.findings)
		at, known := places[key]
		if !known {
			at, places[key], groups = len(groups), len(groups), append(groups, group)
		}
		groups[at].names = append(groups[at].names, reading.Cluster.Name)
	}
	slices.SortStableFunc(groups, func(a, b readinessGroup) int {
		return cmp.Or(slices.Index(plan.Verdicts, a.verdict)-slices.Index(plan.Verdicts, b.verdict), len(b.names)-len(a.names))
	})
	return groups
}

// findingsOf passes over the add-ons of which there is nothing to say.
func findingsOf(verdict plan.ClusterReadiness, reading preview.Reading) (lines []string) {
	if verdict.Reason != "" {
		lines = append(lines, verdict.Reason)
	}
	for _, addon := range verdict.Addons {
		if remark := remarkOnReadiness(addon, reading); remark != "" {
			lines = append(lines, fmt.Sprintf("%s %s: %s", addon.Addon.Name, addon.Addon.Version, remark))
		}
	}
	return lines
}

func remarkOnReadiness(addon plan.AddonReadiness, reading preview.Reading) string {
	parts := append([]string{addon.Reason, upgradeOf(addon)}, addon.Change.Warnings...)
	if plan.Deprecated(addon.Addon, reading.Traits) {
		parts = append(parts, "deprecated")
	}
	return joined("; ", parts...)
}

// upgradeOf is empty unless the add-on has to be upgraded first.
func upgradeOf(addon plan.AddonReadiness) string {
	if len(addon.Wishes) == 0 {
		return ""
	}
	summary := addon.Change.Summary()
	for _, needed := range addon.Wishes[1:] {
		summary += fmt.Sprintf(", after installing %s %s", needed.Name, needed.Version)
	}
	return summary
}

func readinessSheet(readiness preview.Readiness, now time.Time) Sheet {
	rows := Sheet{slices.Concat(clusterHeading, []string{"to", "verdict", "addon", "version", "addonVerdict", "range", "upgradeTo", "notes", "error"})}
	for i, reading := range readiness.Readings {
		verdict := readiness.Verdicts[i]
		addons := verdict.Addons
		if len(addons) == 0 {
			addons = []plan.AddonReadiness{{}}
		}
		for _, a := range addons {
			notes := joined("; ", verdict.Reason, remarkOnReadiness(a, reading), plan.EndOfService(reading.Cluster, now))
			rows = append(rows, append(clusterCells(reading.Cluster),
				verdict.To, string(verdict.Verdict), a.Addon.Name, a.Addon.Version, string(a.Verdict), a.Range, a.Change.Wish.Version, notes, errorOf(reading)))
		}
	}
	return rows
}
