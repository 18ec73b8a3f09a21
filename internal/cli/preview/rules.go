package preview

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
)

// SharedRules is the bans and the freezes that are not over, or why they were not read.
type SharedRules struct {
	model.Guardrails
	Unread string
}

// PlannedRules is the shared rules that bear on a plan.
type PlannedRules struct {
	Bans    []model.Ban
	Freezes []PlannedFreeze
	Unread  string
	// Emergency is the run's reason for passing windows and freezes, if it has one.
	Emergency string
}

// PlannedFreeze is a shared freeze, and what it does to a plan.
type PlannedFreeze struct {
	model.Freeze
	// Covered are the clusters with changes that it covers, and Unknown those whose tags could not be read. It holds both.
	Covered, Unknown []model.Cluster
	// Passed says that the run's emergency passes it.
	Passed bool
}

// RulesFor picks the rules that bear on a plan. It reads tags only if a freeze has them.
func (r *Reader) RulesFor(ctx context.Context, p Plan, input model.RolloutInput) PlannedRules {
	rules := PlannedRules{Bans: p.bansOn(input.Fleet, r.Rules.Bans), Unread: r.Rules.Unread, Emergency: input.Request.Emergency}
	changing, sources := p.changingClusters()
	var tags observe.Tags
	if slices.ContainsFunc(r.Rules.Freezes, func(f model.Freeze) bool { return len(f.Tags) > 0 }) {
		tags = observe.ReadAllTags(ctx, r.Accounts, sources)
	}
	for _, freeze := range r.Rules.Freezes {
		planned := PlannedFreeze{Freeze: freeze, Passed: slices.Contains(input.Passes, freeze.Key())}
		for _, cluster := range changing {
			if held, known := tags[cluster.Key()]; freeze.Covers(held) {
				planned.Covered = append(planned.Covered, cluster)
			} else if !known {
				planned.Unknown = append(planned.Unknown, cluster)
			}
		}
		if len(freeze.Tags) == 0 || len(planned.Covered)+len(planned.Unknown) > 0 {
			rules.Freezes = append(rules.Freezes, planned)
		}
	}
	return rules
}

// changingClusters also names their accounts.
func (p Plan) changingClusters() (clusters []model.Cluster, sources []model.Source) {
	for _, group := range p.Groups {
		if !group.Plan.HasChanges() {
			continue
		}
		for _, member := range group.Members {
			c := member.Cluster
			if clusters = append(clusters, c); !slices.ContainsFunc(sources, func(s model.Source) bool { return s.Provider == c.Provider && s.Account == c.Account }) {
				sources = append(sources, model.Source{Provider: c.Provider, Account: c.Account})
			}
		}
	}
	return clusters, sources
}

// bansOn keeps the bans on the add-ons that the file names, or that the plan speaks of.
func (p Plan) bansOn(f fleet.Fleet, bans []model.Ban) []model.Ban {
	named, byProvider := map[string]bool{}, map[string]map[string]bool{}
	for _, target := range f.Targets {
		for _, addon := range target.Addons {
			named[strings.ToLower(addon.Name)] = true
		}
	}
	for _, group := range p.Groups {
		provider := group.Members[0].Cluster.Provider
		if byProvider[provider] == nil {
			byProvider[provider] = maps.Clone(named)
		}
		for _, change := range group.Plan.Addons {
			byProvider[provider][strings.ToLower(change.Wish.Name)] = true
		}
		for _, remark := range slices.Concat(group.Plan.Refusals, group.Plan.Notes) {
			byProvider[provider][strings.ToLower(remark.Subject)] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(bans), func(ban model.Ban) bool {
		for provider, names := range byProvider {
			if (ban.Provider == "" || ban.Provider == provider) && names[strings.ToLower(ban.Addon)] {
				return false
			}
		}
		return true
	})
}

// RulesOn keeps the bans on the add-ons that the clusters have, and no freeze.
func (r *Reader) RulesOn(readings []Reading) SharedRules {
	bans := slices.DeleteFunc(slices.Clone(r.Rules.Bans), func(ban model.Ban) bool {
		return !slices.ContainsFunc(readings, func(reading Reading) bool {
			return slices.ContainsFunc(reading.Addons, func(addon model.Addon) bool {
				return addon.Installed() && (ban.Provider == "" || ban.Provider == reading.Cluster.Provider) && strings.EqualFold(addon.Name, ban.Addon)
			})
		})
	})
	return SharedRules{Guardrails: model.Guardrails{Bans: bans}, Unread: r.Rules.Unread}
}
