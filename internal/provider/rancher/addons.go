package rancher

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// inventory is one reading of a cluster's Helm releases.
type inventory struct {
	apps       map[string][]app // by chart name
	charts     map[release]string
	operations []operation // newest first
}

// subject is what a cluster holds for one chart. App and operation may each be nil.
type subject struct {
	wish      fleet.Addon
	app       *app
	operation *operation
	// several is set when app is one of several releases of a chart that no wish names.
	several bool
}

func (c *client) Addons(ctx context.Context, cluster model.Cluster, wishes []fleet.Addon) ([]model.Addon, error) {
	if err := c.checkRealm(cluster); err != nil {
		return nil, err
	}
	held, err := c.readInventory(ctx, cluster, len(wishes) > 0)
	if err != nil {
		return nil, err
	}
	subjects, err := held.subjects(wishes)
	if err != nil {
		return nil, err
	}
	var addons []model.Addon
	for _, name := range slices.Sorted(maps.Keys(subjects)) {
		found := subjects[name]
		if found.app == nil && found.operation == nil {
			continue
		}
		addon, err := c.describe(ctx, cluster, found)
		if err != nil {
			return nil, err
		}
		if addon.Installed() || addon.OperationError != "" {
			addons = append(addons, addon)
		}
	}
	return addons, nil
}

func (c *client) readInventory(ctx context.Context, cluster model.Cluster, withOperations bool) (inventory, error) {
	held := inventory{apps: map[string][]app{}, charts: map[release]string{}}
	// Operations come first, so that no app is older than an operation seen to have ended.
	if withOperations {
		var err error
		if held.operations, err = c.readOperations(ctx, cluster); err != nil {
			return inventory{}, err
		}
	}
	apps, err := list[app](ctx, c.api, inCluster(cluster, appsType), nil)
	if err != nil {
		return inventory{}, err
	}
	slices.SortFunc(apps, func(a, b app) int { return strings.Compare(a.id(), b.id()) })
	for _, found := range apps {
		if name := found.chart().Name; found.health() != model.Absent {
			held.apps[name] = append(held.apps[name], found)
			held.charts[found.release()] = name
		}
	}
	return held, nil
}

// subjects has an entry for each chart that is installed or wished.
func (i inventory) subjects(wishes []fleet.Addon) (map[string]subject, error) {
	every := slices.ContainsFunc(wishes, func(wish fleet.Addon) bool { return wish.Name == fleet.Every })
	subjects := map[string]subject{}
	for name, apps := range i.apps {
		found := subject{wish: fleet.Addon{Name: name}, app: &apps[0], several: len(apps) > 1}
		if every {
			found.operation = i.newestOn(found.app.release())
		}
		subjects[name] = found
	}
	for _, wish := range wishes {
		if wish.Name == fleet.Every {
			continue
		}
		found, err := i.choose(wish)
		if err != nil {
			return nil, err
		}
		subjects[wish.Name] = found
	}
	return subjects, nil
}

func (i inventory) choose(wish fleet.Addon) (subject, error) {
	found := subject{wish: wish}
	var fitting []string
	for _, candidate := range i.apps[wish.Name] {
		if candidate.release().fits(wish) {
			found.app, found.operation = &candidate, i.newestOn(candidate.release())
			fitting = append(fitting, candidate.release().String())
		}
	}
	if len(fitting) > 1 {
		return subject{}, rest.Errorf(provider.Rejected, "%s is installed %d times (%s): choose one with the options namespace and release",
			wish.Name, len(fitting), strings.Join(fitting, ", "))
	}
	if found.app == nil {
		found.operation = i.newestWithoutApp(wish)
	}
	return found, nil
}

func (i inventory) newestOn(target release) *operation {
	for _, op := range i.operations {
		if op.release() == target {
			return &op
		}
	}
	return nil
}

// newestWithoutApp finds the operation on a wished release that has no app, yet or any more.
func (i inventory) newestWithoutApp(wish fleet.Addon) *operation {
	for _, op := range i.operations {
		target := op.release()
		if _, taken := i.charts[target]; taken || !target.fits(wish) {
			continue
		}
		if wish.Release != "" || target.name == wish.Name || op.installs(wish.Name) {
			// An uninstall names no chart, and may have come since.
			return i.newestOn(target)
		}
	}
	return nil
}

// describe makes the further requests that one add-on needs: none, unless it
// has settings to compare or a failure to explain.
func (c *client) describe(ctx context.Context, cluster model.Cluster, found subject) (model.Addon, error) {
	addon := found.addon(time.Now())
	appFailed := addon.Health == model.Broken
	operationFailed := found.operation != nil && found.operation.failed()
	wanted, err := parseSettings(found.wish.Settings)
	if err != nil || len(wanted) == 0 && !appFailed && !operationFailed {
		return addon, err
	}

	var live revision
	if found.app != nil {
		live, err = c.newestRevision(ctx, cluster, *found.app)
		if err != nil && (len(wanted) > 0 || isTransient(err)) {
			return model.Addon{}, valuesError(found.app.release(), err)
		}
		addon.UnmetSettings = unmet(wanted, live.Values)
	}

	// Helm's message can quote the values, so it is shown only if they can be hidden.
	const withheld = "; see Rancher for the reason: Helm's message can quote secrets, and Refit cannot read the release's values to hide them"
	reason, log := withheld, withheld
	if err == nil {
		blank, err := c.blankerFor(ctx, cluster, found.app, live.Values, wanted)
		if err != nil {
			return model.Addon{}, err
		}
		if appFailed {
			reason = ": " + c.api.Quote(blank.Replace(found.app.Spec.Info.Description))
		}
		if operationFailed {
			log = c.logEnding(ctx, cluster, *found.operation, blank)
		}
	}
	if appFailed {
		addon.Status += reason
	}
	if operationFailed {
		addon.OperationError = found.operation.failure() + log
	}
	return addon, nil
}

func (s subject) addon(now time.Time) model.Addon {
	addon := model.Addon{Name: s.wish.Name, Health: model.Absent}
	if s.app != nil {
		addon = s.app.addon()
		addon.NamedOnly = addon.NamedOnly || s.several
	}
	op := s.operation
	if s.app != nil && s.app.pending() && (op == nil || !op.running()) {
		// Helm may be at work from outside Rancher, but not for this long.
		if since := s.app.Spec.Info.LastDeployed; !since.IsZero() && now.Sub(since) > operationLife {
			addon.Unfit = "it has been " + addon.Status + " for over an hour, so the Helm process has died; " + s.app.remedy()
		}
		addon.Status += "; if no Helm process is running for it, " + s.app.remedy()
	}
	if op == nil {
		return addon
	}
	addon.Operation = op.id()
	addon.Namespace, addon.Release = op.release().namespace, op.release().name
	switch {
	case op.running():
		addon.Health, addon.Status = model.Progressing, "Helm operation "+op.id()+" is running"
	case op.aheadOf(s.app, now):
		addon.Health, addon.Status = model.Progressing, "Helm operation "+op.id()+" has ended, and the app has yet to show it"
	}
	return addon
}
