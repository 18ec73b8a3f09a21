package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// wishJSON is one thing that a run was asked for, in words. It names settings, and never has their values.
type wishJSON struct {
	Clusters string `json:"clusters"`
	Subject  string `json:"subject"`
	Wish     string `json:"wish"`
}

func wishesOf(input model.RolloutInput) []wishJSON {
	wishes := []wishJSON{}
	if back := input.Rollback; back != nil {
		clusters := joined("; ", "those that it changed", labelled("wave", back.Wave), labelled("names", back.Clusters...))
		wish := joined("; ", "put back what was changed by run "+strings.Join(back.Runs, ", "),
			onlyIf(back.Allow.Reinstall, "reinstall allowed"), onlyIf(back.Allow.Removal, "removal allowed"), onlyIf(!back.Bans(), "ban nothing"))
		wishes = append(wishes, wishJSON{clusters, "rollout " + back.Of, wish})
	}
	for _, target := range input.Fleet.Targets {
		clusters := selectionOf(target)
		for _, addon := range target.Addons {
			wishes = append(wishes, wishJSON{clusters, addon.Name, addonWish(addon)})
		}
		for _, pool := range target.Pools {
			wishes = append(wishes, wishJSON{clusters, model.PoolSubject(pool.Name), poolWish(pool)})
		}
		for _, check := range target.Checks {
			wishes = append(wishes, wishJSON{clusters, model.CheckSubject(check.Name), checkSummary(check)})
		}
	}
	return wishes
}

func selectionOf(target fleet.Target) string {
	s := target.Select
	return joined("; ", target.Provider, onlyIf(target.Account != fleet.Every, labelled("account", target.Account)),
		labelled("names", s.Names...), labelled("regions", s.Regions...), labelled("tags", s.Tags...), labelled("but not", s.Exclude...))
}

func addonWish(addon fleet.Addon) string {
	return joined("; ", cmp.Or(addon.Version, fleet.Present), labelled("plan", addon.Plan), labelled("set", slices.Sorted(maps.Keys(addon.Settings))...),
		onlyIf(addon.IfInstalled, "if installed"), labelled("reinstall:", string(addon.Reinstall)), labelled("downgrade:", string(addon.Downgrade)))
}

func poolWish(pool fleet.Pool) string {
	labels := each(slices.Sorted(maps.Keys(pool.Labels)), func(key string) string { return key + "=" + pool.Labels[key] })
	keepsAll := slices.Contains(pool.Keep, "*")
	return joined("; ",
		labelled("labels", labels...), onlyIf(pool.Labels != nil && len(labels) == 0 && !keepsAll, "no labels"),
		labelled("taints", each(pool.Taints, fleet.Taint.String)...), onlyIf(pool.Taints != nil && len(pool.Taints) == 0 && !keepsAll, "no taints"),
		labelled("remove", slices.Concat(pool.RemoveLabels, each(pool.RemoveTaints, fleet.Taint.String))...),
		labelled("keep", slices.Concat(pool.Keep, pool.KeepLabels, pool.KeepTaints)...), labelled("verify", pool.Verify))
}

// safeguardsOf says what the file put in the run's way, where it differs from the defaults.
func safeguardsOf(rollout fleet.Rollout) string {
	amount := func(a fleet.Amount) string { return onlyIf(a.Value > 0, strconv.Itoa(a.Value)+onlyIf(a.Percent, "%")) }
	parts := []string{
		labelled("concurrency", amount(rollout.Concurrency)), labelled("maxFailures", amount(rollout.MaxFailures)), labelled("onFailure", rollout.OnFailure),
		onlyIf(len(rollout.Windows) > 0, text.Count(len(rollout.Windows), "window")), onlyIf(len(rollout.Freezes) > 0, text.Count(len(rollout.Freezes), "freeze")),
	}
	for _, wave := range rollout.Waves {
		gates := joined(", ", onlyIf(wave.Approval && !wave.SecondPerson, "needs approval"), onlyIf(wave.SecondPerson, "needs a second person's approval"),
			onlyIf(wave.Soak > 0, "soaks for "+span(time.Duration(wave.Soak))), onlyIf(len(wave.Windows) > 0, "has its own windows"))
		parts = append(parts, onlyIf(gates != "", fmt.Sprintf("wave %s %s", wave.Name, gates)))
	}
	return labelled("Rollout:", joined("; ", parts...))
}
