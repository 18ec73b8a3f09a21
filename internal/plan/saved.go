package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

const beyondSavedPlan = " is not in the saved plan; plan again"

// Bind records a cluster's plan for saving. A cluster with any refusal is left out whole.
func Bind(p model.Plan) model.Binding {
	var b model.Binding
	if len(p.Refusals) > 0 {
		reasons := make([]string, len(p.Refusals))
		for i, refusal := range p.Refusals {
			reasons[i] = refusal.String()
		}
		return model.Binding{LeftOut: strings.Join(reasons, "; ")}
	}
	for _, c := range p.Addons {
		planned := model.PlannedAddon{
			Name: c.Wish.Name, Route: c.Route, From: c.CatalogSpelling(c.Observed.Version), Via: c.Via, To: c.Wish.Version, Size: c.Wish.Plan,
			Settings: c.Observed.UnmetSettings, CRDs: slices.Clone(c.CRDs), Warnings: c.Warnings, FollowUp: c.FollowUp,
		}
		if c.Route == model.Await {
			planned.Health = c.Observed.Health
		}
		for i := range planned.CRDs {
			planned.CRDs[i].Settings = nil // the fleet holds them
		}
		b.Addons = append(b.Addons, planned)
	}
	for _, c := range p.Pools {
		b.Pools = append(b.Pools, model.PlannedPool{Name: c.Wish.Name, Edits: c.Edits, Nodes: c.Nodes != "", Warnings: c.Warnings})
	}
	return b
}

// AsOffered drops the versions that were published after a plan was saved, so that `latest`
// and each route mean what they meant then. An add-on that the plan never met keeps all of its versions.
func AsOffered(catalog model.Catalog, then model.OfferedVersions) model.Catalog {
	return slices.DeleteFunc(slices.Clone(catalog), func(offer model.Offer) bool {
		versions, met := then[offer.Name]
		return met && !slices.Contains(versions, offer.Version)
	})
}

// WithinSaved returns a fresh plan if it is the saved one, or what is left of that.
// Otherwise nothing is done to the cluster, and the refusals say what it would need.
func WithinSaved(p model.Plan, saved model.Binding, facts Facts) model.Plan {
	then := saved.Plan()
	refused := builder{model.Plan{Refusals: slices.Clone(p.Refusals), Notes: p.Notes, Suspect: p.Suspect}}
	if saved.LeftOut != "" {
		refused.Refusals = then.Refusals
		return refused.Plan
	}
	p.Addons = slices.Clone(p.Addons)
	for i, change := range p.Addons {
		planned := plannedAddon(saved, change.Wish.Name)
		if change.Route != model.Await && !follows(change, planned, facts) {
			refused.refuse(change.Wish.Name, change.Summary()+beyondSavedPlan)
		}
		// A run picks each step from Stops, by what the cloud offers at the time.
		p.Addons[i].Stops = slices.DeleteFunc(slices.Clone(change.Stops), func(stop string) bool { return !slices.Contains(planned.Via, stop) })
	}
	for _, change := range p.Pools {
		at := slices.IndexFunc(saved.Pools, func(pool model.PlannedPool) bool { return pool.Name == change.Wish.Name })
		if at < 0 && (len(change.Edits) > 0 || change.Nodes != "") || at >= 0 && !subset(change.Edits, saved.Pools[at].Edits) {
			refused.refuse(change.Subject(), change.Summary()+beyondSavedPlan)
		}
	}
	for i, planned := range saved.Addons {
		if passedOver(p, planned, facts) {
			refused.refuse(planned.Name, fmt.Sprintf("the saved plan's step (%s) can no longer be taken%s; plan again", then.Addons[i].Summary(), noteOn(p, planned.Name)))
		}
	}
	if len(refused.Refusals) > 0 {
		return refused.Plan
	}
	return p
}

func plannedAddon(saved model.Binding, name string) model.PlannedAddon {
	if at := slices.IndexFunc(saved.Addons, func(a model.PlannedAddon) bool { return a.Name == name }); at >= 0 {
		return saved.Addons[at]
	}
	return model.PlannedAddon{}
}

// follows reports whether a change is the planned one, or the rest of it after a run that did not finish.
func follows(c model.AddonChange, planned model.PlannedAddon, facts Facts) bool {
	if c.Wish.Version != planned.To || !subset(c.Via, planned.Via) || !crdsFollow(c.CRDs, planned.CRDs) {
		return false
	}
	name, at := c.Wish.Name, c.Observed.Version
	if planned.Route == model.Reinstall && (c.Route == model.Install || c.Route == model.Restore) {
		return facts.leftDisabled(name)
	}
	retriesInstall := planned.Route == model.Install && c.Route == model.Update
	return (c.Route == planned.Route || retriesInstall) && (onTheWay(at, planned) || SameVersion(at, planned.To)) &&
		(c.Route == model.Remove || subset(c.Observed.UnmetSettings, planned.Settings))
}

// onTheWay reports whether a version is the planned route's start, or one of its stops.
func onTheWay(version string, planned model.PlannedAddon) bool {
	return SameVersion(version, planned.From) || slices.ContainsFunc(planned.Via, func(stop string) bool { return SameVersion(version, stop) })
}

func crdsFollow(writes, planned []model.CRDWrite) bool {
	for _, write := range writes {
		same := func(w model.CRDWrite) bool {
			return w.Chart == write.Chart && w.To == write.To && subset(write.Sets, w.Sets)
		}
		if !slices.ContainsFunc(planned, same) {
			return false
		}
	}
	return true
}

// passedOver reports whether a planned step is still to be taken, and the fresh plan neither takes nor refuses it,
// as when "*" holds an add-on back. Without this the cluster would pass for done.
func passedOver(p model.Plan, planned model.PlannedAddon, facts Facts) bool {
	now := model.FindAddon(facts.Addons, planned.Name)
	taken := slices.ContainsFunc(p.Addons, func(c model.AddonChange) bool { return c.Wish.Name == planned.Name && c.Route != model.Await })
	return !taken && len(p.Refusals) == 0 && planned.To != fleet.Absent &&
		now.Installed() && now.Version != "" && !SameVersion(now.Version, planned.To) && onTheWay(now.Version, planned) && !movesWithChart(p, planned)
}

// movesWithChart reports whether the add-on is a CRD chart whose write is now part of another chart's.
func movesWithChart(p model.Plan, planned model.PlannedAddon) bool {
	return slices.ContainsFunc(p.Addons, func(c model.AddonChange) bool {
		return slices.ContainsFunc(c.CRDs, func(w model.CRDWrite) bool { return w.Chart == planned.Name })
	})
}

func noteOn(p model.Plan, subject string) string {
	if at := slices.IndexFunc(p.Notes, func(note model.Remark) bool { return note.Subject == subject }); at >= 0 {
		return ": " + p.Notes[at].Text
	}
	return ""
}
