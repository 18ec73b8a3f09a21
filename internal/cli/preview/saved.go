package preview

import (
	"fmt"
	"slices"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/text"
)

// offeredIn gathers, by provider, every version that the clusters' catalogs hold.
func offeredIn(readings []Reading) map[string]model.OfferedVersions {
	offered := map[string]model.OfferedVersions{}
	seen := map[[3]string]bool{}
	for _, reading := range readings {
		provider := reading.Cluster.Provider
		for _, offer := range reading.Catalog {
			if key := [3]string{provider, offer.Name, offer.Version}; !seen[key] {
				if seen[key] = true; offered[provider] == nil {
					offered[provider] = model.OfferedVersions{}
				}
				offered[provider][offer.Name] = append(offered[provider][offer.Name], offer.Version)
			}
		}
	}
	return offered
}

// Saved binds a run to this plan, cluster by cluster.
func (p Plan) Saved() model.SavedPlan {
	saved := model.SavedPlan{Offered: p.offered, Outages: p.Outages}
	selected := map[string]model.Selected{}
	for _, s := range p.selection.Clusters {
		selected[s.Cluster.Key()] = s
	}
	digests, known := plan.WishesDigests(p.selection), map[string]int{}
	for _, group := range p.Groups {
		binding := plan.Bind(group.Plan)
		if group.Unreadable != "" {
			binding.LeftOut = "it could not be read: " + group.Unreadable
		}
		bound := model.Fingerprint(binding)
		for _, member := range group.Members {
			s := selected[member.Cluster.Key()]
			key := fmt.Sprintf("%s %s %d", bound, digests[s.Wishes], s.Waves)
			if _, found := known[key]; !found {
				known[key] = len(saved.Groups)
				saved.Groups = append(saved.Groups, model.PlannedGroup{Binding: binding, Wishes: digests[s.Wishes], Waves: s.Waves})
			}
			clusters := &saved.Groups[known[key]].Clusters
			*clusters = append(*clusters, model.Identify(member.Cluster))
		}
	}
	return saved
}

// MarkLeftOut tells a reviewer which clusters the saved plan will not touch, whatever changes are shown for them.
func (p *Plan) MarkLeftOut() {
	var names []string
	for i, group := range p.Groups {
		if group.Unreadable == "" && len(group.Plan.Refusals) == 0 {
			continue
		}
		for _, member := range group.Members {
			names = append(names, member.Cluster.Name)
		}
		if group.Plan.HasChanges() {
			note := model.Remark{Subject: "cluster", Text: "the saved plan leaves this cluster out, and makes none of these changes"}
			p.Groups[i].Plan.Notes = append(slices.Clip(group.Plan.Notes), note)
		}
	}
	if len(names) > 0 {
		p.Warnings = append(slices.Clip(p.Warnings), fmt.Sprintf("the saved plan leaves out %s, so its run will end incomplete: %s",
			text.Count(len(names), "refused or unreadable cluster"), text.List(names, 10)))
	}
}

// OfSaved is as much of a plan as its file holds, under the shared rules of today.
func OfSaved(input model.RolloutInput, rules SharedRules) Plan {
	p := Plan{Name: input.Fleet.Name, Outages: input.Saved.Outages}
	known := map[string]int{}
	for _, group := range input.Saved.Groups {
		planned, bound := group.Plan(), model.Fingerprint(group.Binding)
		for _, cluster := range group.Clusters {
			key := cluster.Provider + bound
			if _, found := known[key]; !found {
				known[key] = len(p.Groups)
				p.Groups = append(p.Groups, Group{Plan: unlessBanned(planned, cluster.Provider, rules.Bans)})
			}
			members := &p.Groups[known[key]].Members
			*members = append(*members, memberOf(cluster.Cluster(), "", planned))
		}
	}
	p.Rules = PlannedRules{Bans: p.bansOn(input.Fleet, rules.Bans), Unread: rules.Unread, Emergency: input.Request.Emergency}
	changing, _ := p.changingClusters()
	for _, freeze := range rules.Freezes {
		planned := PlannedFreeze{Freeze: freeze, Passed: input.Request.Emergency != ""}
		if len(freeze.Tags) == 0 { // no cloud is read, so no cluster's tags are known
			planned.Covered = changing
		}
		p.Rules.Freezes = append(p.Rules.Freezes, planned)
	}
	return p
}

// unlessBanned refuses a cluster's whole plan, as its run will, if a part leads to a version that was banned since.
func unlessBanned(planned model.Plan, provider string, bans []model.Ban) model.Plan {
	if refusals := plan.BannedChanges(planned, provider, bans); len(refusals) > 0 {
		return model.Plan{Refusals: refusals}
	}
	return planned
}
