package rollback

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/accounts"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/observe"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/temporal/store"
)

const historiesAtOnce = 8

// footprint is where some runs wrote, and to what.
type footprint struct {
	// touched is in the order of the clusters' names.
	touched []plan.Touched
	addons  []string
	newest  store.Run
}

// Inventory lists the clusters that a rollback is for. Their wishes hold only their checks: the rest is in the record.
func (r Record) Inventory(ctx context.Context, configured accounts.Set, in model.RolloutInput) (model.Inventory, error) {
	found, err := r.read(ctx, *in.Rollback)
	if err != nil {
		return model.Inventory{}, err
	}
	touched, err := plan.NarrowRollback(found.touched, *in.Rollback)
	if err != nil {
		return model.Inventory{}, &Refusal{err}
	}
	checks, err := r.checks(ctx, found.newest, touched, in.Rollback.Allow)
	if err != nil {
		return model.Inventory{}, err
	}
	var wishes []model.Wishes
	known, indexes := make([]model.Selected, len(touched)), map[string]int{}
	for i, t := range touched {
		key := model.Fingerprint(checks[i])
		if _, seen := indexes[key]; !seen {
			indexes[key], wishes = len(wishes), append(wishes, model.Wishes{Checks: checks[i]})
		}
		known[i] = model.Selected{Cluster: t.Cluster, Wishes: indexes[key], Waves: plan.RollbackWave(in.Fleet.Rollout.Waves, t)}
	}
	inventory := observe.Relist(ctx, configured, known, found.addons)
	inventory.Selection.Wishes = wishes
	return inventory, ctx.Err()
}

// Refusal is an error that asking again would not mend.
type Refusal struct{ error }

func (r Record) read(ctx context.Context, asked model.Rollback) (found footprint, err error) {
	clusters, addons := map[string]plan.Touched{}, map[string]bool{}
	for _, id := range asked.Runs {
		if found.newest, err = store.FindRun(ctx, r.Client, r.Payloads, asked.Of, id); err != nil {
			return found, fmt.Errorf("find run %s of %s: %w", id, asked.Of, err)
		}
		touched, err := r.readRun(ctx, found.newest, addons)
		if err != nil {
			return found, err
		}
		for key, t := range touched {
			earlier := clusters[key]
			t.Failed, t.Installed, t.Change = t.Failed || earlier.Failed, t.Installed || earlier.Installed, cmp.Or(t.Change, earlier.Change)
			clusters[key] = t
		}
	}
	found.addons = slices.Sorted(maps.Keys(addons))
	found.touched = slices.SortedFunc(maps.Values(clusters), func(a, b plan.Touched) int {
		return cmp.Or(cmp.Compare(a.Cluster.Name, b.Cluster.Name), cmp.Compare(a.Cluster.Key(), b.Cluster.Key()))
	})
	return found, nil
}

// readRun returns the run's clusters by key, and adds to addons.
func (r Record) readRun(ctx context.Context, run store.Run, addons map[string]bool) (map[string]plan.Touched, error) {
	// What is under way is read first, so that a change which ends meanwhile is in one listing or the other.
	underway, err := store.Underway(ctx, r.Client, r.Payloads, run)
	if err != nil {
		return nil, err
	}
	touched := map[string]plan.Touched{}
	for _, change := range underway {
		touched[change.Site.Cluster.Key()] = plan.Touched{Cluster: change.Site.Cluster, Wave: change.Site.Origin.Wave, Change: change.Run}
		addons[fleet.Every] = true // nobody knows yet what it will write
	}
	for change, err := range store.Changes(ctx, r.Client, r.Payloads, store.ChangeFilter{Rollout: run.Name, RunID: run.ID, Since: run.Progress.StartedAt}) {
		if err != nil {
			return nil, err
		}
		t := touched[change.Cluster.Key()]
		t.Cluster, t.Wave, t.Failed = change.Cluster, cmp.Or(t.Wave, change.Origin.Wave), t.Failed || change.Result.State == model.Failed
		if !change.Repair {
			t.Change, t.Installed = cmp.Or(t.Change, change.Run), t.Installed || change.Planned.Route == model.Install
		}
		if touched[change.Cluster.Key()] = t; change.Planned.Route != "" {
			addons[change.Result.Subject] = true
		}
	}
	return touched, r.addOutcomes(ctx, run, touched)
}

// addOutcomes adds what only the rollout knew: that a check or a soak failed and, for an earlier release's run, the wave.
func (r Record) addOutcomes(ctx context.Context, run store.Run, touched map[string]plan.Touched) error {
	report, err := store.ReadReport(ctx, r.Client, r.Payloads, run)
	for _, cluster := range slices.Concat(report.Clusters, run.Progress.Problems, run.Progress.Running) {
		key := model.ClusterKeyOf(cluster.WorkflowID)
		if t, found := touched[key]; found {
			t.Wave, t.Failed = cmp.Or(t.Wave, cluster.Wave), t.Failed || cluster.State == model.Failed
			touched[key] = t
		}
	}
	return err
}

// checks returns the checks that each cluster had in the run. The file's selectors could pick others by now.
func (r Record) checks(ctx context.Context, run store.Run, touched []plan.Touched, allow model.Allowances) ([][]fleet.Check, error) {
	checks := make([][]fleet.Check, len(touched))
	original, err := store.ReadInput(ctx, r.Client, r.Payloads, run)
	if err != nil || !model.HasChecks(original.Fleet) {
		return checks, err
	}
	reads, ctx := errgroup.WithContext(ctx)
	reads.SetLimit(historiesAtOnce)
	for i, t := range touched {
		reads.Go(func() (err error) {
			if t.Change.RunID != "" {
				checks[i], err = store.ReadChecks(ctx, r.Client, r.Payloads, t.Change)
			}
			checks[i] = plan.RollbackChecks(checks[i], t, allow)
			return err
		})
	}
	return checks, reads.Wait()
}
