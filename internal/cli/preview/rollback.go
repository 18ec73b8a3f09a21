package preview

import (
	"context"
	"slices"
	"sync"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe/rollback"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/temporal/store"
)

// Rollback is what a rollback's plan says besides its changes.
type Rollback struct {
	model.Rollback
	// Banned and Spared are as plan.RollbackBans gives them, if it bans at all.
	Banned, Spared []model.Ban
}

// Rollback is Plan for a rollback.
func (r *Reader) Rollback(ctx context.Context, planner rollback.Planner, input model.RolloutInput) (Plan, error) {
	inventory, err := planner.Inventory(ctx, r.Accounts, input)
	if err != nil {
		return Plan{}, err
	}
	var unverified model.Unverified
	if slices.ContainsFunc(inventory.Selection.Wishes, model.Wishes.Checked) {
		if unverified, err = store.ReadUnverified(ctx, planner.Client, input.Fleet.Name); err != nil {
			return Plan{}, err
		}
	}
	var mu sync.Mutex
	plans := map[string]*model.Plan{}
	readings, err := r.readAll(ctx, inventory, func(ctx context.Context, _ provider.Provider, _ model.Wishes, known plan.Facts) (plan.Facts, error) {
		account, _ := r.Accounts.Get(known.Cluster.Provider, known.Cluster.Account) // it has just listed the cluster
		planned, err := planner.Plan(ctx, account, known.Cluster, known.Catalog)
		mu.Lock()
		defer mu.Unlock()
		plans[known.Cluster.Key()] = new(unlessUnknown(planned))
		return known, err
	})
	if err != nil {
		return Plan{}, err
	}
	for i, reading := range readings {
		readings[i].wayBack = plans[reading.Cluster.Key()]
		_, readings[i].Unverified = unverified[reading.Cluster.Key()]
	}
	p := Assemble(input.Fleet, inventory, readings, planner.Now())
	for i := range p.Waves {
		p.Waves[i].First = nil // no cluster is a trial for the others
	}
	p.Rollback = p.rollbackOf(*input.Rollback)
	return p, nil
}

// unlessUnknown refuses a cluster that is still changing, which would otherwise look as if it had nothing to put back.
func unlessUnknown(planned model.Plan) model.Plan {
	if planned.Wait != "" && !planned.HasChanges() {
		planned.Refusals = append(planned.Refusals, model.Remark{Subject: "the way back", Text: "it is not known yet (" + planned.Wait + "); run this again later"})
		planned.Wait = ""
	}
	return planned
}

func (p Plan) rollbackOf(asked model.Rollback) *Rollback {
	var plans []plan.ProviderPlan
	for _, group := range p.Groups {
		plans = append(plans, plan.ProviderPlan{Provider: group.Members[0].Cluster.Provider, Plan: group.Plan})
	}
	shown := &Rollback{Rollback: asked}
	if asked.Bans() {
		shown.Banned, shown.Spared = plan.RollbackBans(plans)
	}
	return shown
}
