package rancher

import (
	"context"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/plan"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// addCRDs puts the CRD charts ahead of the upgrade's own, as Rancher never does
// by itself. Those that are in place already are left out, so that a retry writes none twice.
func (u *upgrade) addCRDs(ctx context.Context) error {
	writes := u.write.CRDs
	if writes == nil {
		for _, need := range u.repo.crdsOf(u.chart) {
			writes = append(writes, model.CRDWrite{Chart: need.Name, Release: need.Release, To: need.Version})
		}
	}
	if len(writes) == 0 {
		return nil
	}
	held, err := u.readInventory(ctx, u.cluster, true)
	if err != nil {
		return err
	}
	global, err := u.global(ctx)
	if err != nil {
		return err
	}
	for _, write := range writes {
		if err := u.addCRD(ctx, write, held, global); err != nil {
			return rest.During(u.chart.Name+" needs its CRD chart "+write.Chart, err)
		}
	}
	return nil
}

// global is what the chart will have under that key. An upgrade without
// settings needs no right to read values, and then leaves the CRD charts' alone.
func (u *upgrade) global(ctx context.Context) (document, error) {
	values := u.values
	if len(values) == 0 && u.installed != nil {
		var err error
		if values, err = u.valuesInForce(ctx, u.cluster, *u.installed); isTransient(err) {
			return nil, err
		}
		u.secrets = append(u.secrets, values)
	}
	if global, _ := values[globalKey].(document); len(global) > 0 {
		return document{globalKey: global}, nil
	}
	return nil, nil
}

func (u *upgrade) addCRD(ctx context.Context, write model.CRDWrite, held inventory, global document) error {
	version := write.To
	if write.Level {
		version = u.chart.Version
	}
	// Helm lets no second release own the same CRDs, so an existing one comes before the annotated name.
	target, existing := release{u.target.namespace, write.Release}, held.apps[write.Chart]
	if len(existing) > 0 && !slices.ContainsFunc(existing, func(a app) bool { return a.release() == target }) {
		target = existing[0].release()
	}
	if op := held.newestOn(target); op != nil && op.running() {
		return rest.Errorf(provider.Busy, "Helm operation %s is running", op.id())
	}
	installed, err := u.occupant(ctx, u.cluster, target, write.Chart, true)
	if err != nil {
		return err
	}
	own, err := parseSettings(write.Settings)
	if err != nil {
		return err
	}
	u.secrets = append(u.secrets, own)
	var live document
	wanted := merge(global, own)
	if installed != nil {
		if now := installed.chart().Version; plan.Downgrades(now, version) && !u.takesBack(write, now) {
			return nil
		}
		if len(wanted) > 0 {
			if live, wanted, err = u.crdValues(ctx, *installed, wanted, len(own)+len(u.write.Wish.Settings) > 0); err != nil {
				return err
			}
		}
		if installed.chart().Version == version && installed.health() == model.Healthy && len(unmet(wanted, live)) == 0 {
			return nil
		}
	}
	return u.appendCRD(ctx, target, write.Chart, version, merge(live, wanted), installed)
}

// crdValues reads a CRD chart's live values, to merge the wanted ones into. If the token may not
// read them and the wish has no settings, the chart keeps the values that it has.
func (u *upgrade) crdValues(ctx context.Context, installed app, wanted document, hasSettings bool) (live, onTop document, err error) {
	live, err = u.valuesInForce(ctx, u.cluster, installed)
	if is(err, provider.Denied) && !hasSettings {
		return nil, nil, nil
	}
	u.secrets = append(u.secrets, live)
	return live, wanted, err
}

// takesBack reports whether the operator asked for the CRD chart to go back from this version.
// Where no CRD writes were planned, the permission for its chart stands for that.
func (u *upgrade) takesBack(write model.CRDWrite, now string) bool {
	if u.write.CRDs == nil {
		return u.write.Wish.Downgrade == fleet.Allow && plan.Downgrades(u.write.Current.Version, u.chart.Version)
	}
	return write.From == now && plan.Downgrades(write.From, write.To)
}

func (u *upgrade) appendCRD(ctx context.Context, target release, name, version string, values document, installed *app) error {
	if target.namespace != u.target.namespace {
		return rest.Errorf(provider.Rejected, "that chart is installed as %s, and one Helm operation cannot span two namespaces; add it to the fleet file at version %s", target, version)
	}
	again := installed != nil && installed.chart().Version == version
	if _, err := u.findChart(ctx, u.cluster, u.repo, name, version, u.hidden || again); err != nil {
		return err
	}
	u.charts = append(u.charts, u.repo.upgrade(name, target.name, version, values))
	u.keepsValues = u.keepsValues || installed != nil && len(values) == 0
	return nil
}
