package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"charm.land/lipgloss/v2"

	"github.com/refit/refit/internal/cli/console"
	"github.com/refit/refit/internal/cli/preview"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// Plan shows every group whole: what is confirmed must have been on the screen.
func Plan(planned preview.Plan) console.Page {
	return paged(func(p *page) {
		for _, group := range planned.Groups {
			p.group(group)
			p.gap()
		}
		p.planContext(planned)
		p.planSummary(planned)
	})
}

// planContext is all that a plan says besides its groups and its summary.
func (p *page) planContext(planned preview.Plan) {
	if planned.Rollback != nil {
		p.plannedRollback(planned.Rollback, planned.Rechecks)
	} else if len(planned.Rechecks) > 0 {
		p.line(0, caution, "These go first and alone, as an earlier run changed them and their checks have not passed since: %s", text.List(planned.Rechecks, 10))
	}
	p.plannedWaves(planned)
	p.gap()
	p.plannedRules(planned.Rules)
	p.gap()
	p.warnings(planned.Warnings)
	p.outages(planned.Outages)
}

func (p *page) group(group preview.Group) {
	p.line(0, strong, "%s (%s)", clusterNames(namesOf(group)), group.Members[0].Cluster.Provider)
	switch {
	case group.Unreadable != "":
		p.line(2, bad, "! could not be read: %s", group.Unreadable)
	case !group.Plan.HasChanges() && len(group.Plan.Refusals) == 0:
		p.line(2, plain, "= nothing to change")
	}
	if group.Plan.Wait != "" {
		p.line(2, caution, "not ready yet: %s; a rollout will try it again later", group.Plan.Wait)
	}
	for _, change := range group.Plan.Addons {
		p.addonChange(change)
	}
	for _, change := range group.Plan.Pools {
		p.poolChange(change, group.Members)
	}
	p.plannedChecks(group)
	for _, refusal := range group.Plan.Refusals {
		p.line(2, bad, "! %s: refused: %s", refusal.Subject, refusal.Text)
	}
	for _, note := range group.Plan.Notes {
		p.line(2, caution, "note: %s", note)
	}
	p.unmanaged(group.Members)
}

func (p *page) addonChange(change model.AddonChange) {
	sign, style := routeSign(change.Route)
	p.line(2, style, "%s %s: %s", sign, change.Wish.Name, change.Summary())
	for _, write := range change.CRDs {
		p.line(6, plain, "first the %s", write)
	}
	if len(change.After) > 0 {
		p.line(6, plain, "after %s", strings.Join(change.After, ", "))
	}
	for _, warning := range change.Warnings {
		p.line(6, caution, "warning: %s", warning)
	}
	if change.FollowUp != "" {
		p.line(6, caution, "follow up: %s", change.FollowUp)
	}
	p.wayBack(change.WayBack)
}

func routeSign(route model.Route) (string, lipgloss.Style) {
	switch route {
	case model.Install, model.Restore:
		return "+", good
	case model.Remove:
		return "-", bad
	case model.Reinstall:
		return "±", caution
	}
	return "~", active
}

func (p *page) poolChange(change model.PoolChange, members []preview.Member) {
	const clustersShown = 3
	switch {
	case len(change.Edits) > 0:
		p.line(2, active, "~ %s", change.Subject())
	case change.Nodes != "":
		p.line(2, active, "~ %s: update the nodes that differ from the pool", change.Subject())
	default:
		p.line(2, active, "~ %s: %s", change.Subject(), change.Summary())
	}
	for _, edit := range change.Edits {
		p.line(6, plain, "%s", edit)
	}
	if change.Nodes != "" {
		for _, member := range members[:min(len(members), clustersShown)] {
			p.line(6, plain, "nodes that differ in %s: %s", member.Cluster.Name, member.Nodes[change.Wish.Name])
		}
		if more := len(members) - clustersShown; more > 0 {
			p.line(6, plain, "and nodes in %s", text.Count(more, "more cluster"))
		}
	}
	if change.Timeout > 0 {
		p.line(6, plain, "time limit: %s", span(change.Timeout))
	}
	for _, warning := range change.Warnings {
		p.line(6, caution, "warning: %s", warning)
	}
	p.wayBack(change.WayBack)
}

func (p *page) unmanaged(members []preview.Member) {
	clusters := map[string]int{}
	for _, member := range members {
		for _, name := range member.Unmanaged {
			clusters[name]++
		}
	}
	names := slices.Sorted(maps.Keys(clusters))
	for i, name := range names {
		if clusters[name] < len(members) {
			names[i] = fmt.Sprintf("%s (on %d)", name, clusters[name])
		}
	}
	if len(names) > 0 {
		p.line(2, faint, "unmanaged: %s", text.List(names, 20))
	}
}

func (p *page) planSummary(planned preview.Plan) {
	tally := planned.Tally()
	switch {
	case tally.Total == 0:
		p.line(0, strong, "No plan for %s: no cluster could be read.", planned.Name)
	case tally.Changing == 0 && len(planned.Rechecks) > 0:
		p.line(0, strong, "No changes, and %s to check.", text.Count(len(planned.Rechecks), "cluster"))
	case tally.Changing == 0 && planned.Clean():
		p.line(0, strong, "No changes: %s already as asked.", text.Count(tally.Total, "cluster"))
	default:
		p.line(0, strong, "Plan for %s, of %s: %s.", planned.Name, text.Count(tally.Total, "cluster"), counted(
			count{tally.Changing, "to change"}, count{tally.Unchanged, "already as asked"},
			count{tally.Refused, "with refusals"}, count{tally.Unreadable, "unreadable"}, count{tally.Waiting, "not ready yet"}))
	}
}
