package plan

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

var (
	anything = model.WayBack{Allow: model.Allowances{Reinstall: true, Removal: true}}
	ended    = time.Date(2026, time.October, 1, 0, 0, 0, 0, time.UTC)
)

// moved is a change that arrived. Either version may be fleet.Absent.
func moved(name, from, to string, after ...string) Past {
	found := at(name, from)
	if from == fleet.Absent {
		found = model.Addon{Name: name, Health: model.Absent}
	}
	return Past{
		Change: model.Change{
			Run:    model.Execution{WorkflowID: "addon/" + name, RunID: from},
			Result: model.ChangeResult{Subject: name, State: model.Changed, Record: model.Record{Wrote: true, EndedAt: ended}},
		},
		Trace: model.Trace{Addon: model.AddonChange{After: after}, Found: found, FoundInFull: true, From: from, To: to, Arrived: true},
	}
}

func cutShort(past Past) Past {
	past.Result, past.Trace.Arrived = model.ChangeResult{Subject: past.Result.Subject, State: model.Failed, Code: model.CodeTerminated}, false
	return past
}

func inRun(id string, past Past) Past {
	past.Origin.RunID = id
	return past
}

func setting(past Past, keys ...string) Past {
	past.Result.Record.Settings = keys
	return past
}

func told(p model.Plan) string {
	var lines []string
	for _, change := range p.Addons {
		line := change.Wish.Name + ": " + change.Summary()
		if change.Back.RestoresSettings() {
			line += " from run " + change.Back.Run.RunID
		}
		if len(change.After) > 0 {
			line += " after " + strings.Join(change.After, ", ")
		}
		lines = append(lines, line)
	}
	for _, change := range p.Pools {
		lines = append(lines, change.Subject()+": "+change.Summary())
	}
	for _, refusal := range p.Refusals {
		lines = append(lines, "refused "+refusal.String())
	}
	for _, note := range p.Notes {
		lines = append(lines, "note "+note.String())
	}
	if p.Wait != "" {
		lines = append(lines, "wait: "+p.Wait)
	}
	return strings.Join(lines, "\n")
}

func TestWayBackOfAddons(t *testing.T) {
	differ := func(keys ...string) Difference { return Difference{Known: true, Keys: keys} }
	upgrade, meshed := moved("driver", "3.0.1", "4.0"), moved("mesh", "1.10", "1.11")
	upgraded := factsOf(stepwise, at("driver", "4.0"))
	abandoned := factsOf(stepwise)
	abandoned.Abandoned = []string{"driver"}
	vendors := stepwise
	vendors.Addons = map[string]model.AddonTraits{
		"driver": {OneWay: true, SafeToReinstall: true, Source: "its manual"},
		"mesh":   {SafeToReinstall: true, Milestones: []model.Milestone{{Version: "1.11", Needs: []string{"extras"}}}},
	}
	ban := model.WayBack{Bans: []model.Ban{{Addon: "driver", Version: "3.0.1", By: "ana", Reason: "it leaks"}}}
	never := moved("driver", "3.0.1", "4.0")
	never.Trace.Addon.Wish.Reinstall = fleet.Never
	recordOnly := Past{Change: upgrade.Change}
	recordOnly.Result.Record.Found, recordOnly.Result.Record.Left = model.AddonState{Version: "3.0.1", Health: model.Healthy}, model.AddonState{Version: "4.0", Health: model.Degraded}
	unwritten := moved("driver", "3.0.1", "4.0")
	unwritten.Result.Record.Wrote = false
	undetermined := with(at("driver", "4.0"), func(a *model.Addon) { a.Health, a.HealthUnknown = model.Degraded, true })

	automatic, brokenCRDs := model.WayBack{Automatic: true}, with(at("mesh", "1.11"), func(a *model.Addon) { a.HoldsCRDs, a.Health = true, model.Broken })
	neverWell := moved("driver", "3.0.1", "3.0.1")
	neverWell.Trace.Found.Health = model.Degraded

	for name, c := range map[string]struct {
		pasts       []Past
		facts       Facts
		request     model.WayBack
		found, left Difference
		want        string // a regular expression
	}{
		"a harmless reinstall":   {pasts: []Past{upgrade}, facts: upgraded, want: "driver: reinstall 4.0 → 3.0.1"},
		"the record alone":       {pasts: []Past{recordOnly}, facts: upgraded, want: "driver: reinstall 4.0 → 3.0.1"},
		"no record at all":       {pasts: []Past{{Change: cutShort(upgrade).Change}}, facts: upgraded, want: "refused driver: there is no record of the version.*"},
		"a change with no write": {pasts: []Past{unwritten}, facts: upgraded},
		"a harmful reinstall":    {pasts: []Past{meshed}, facts: factsOf(stepwise, at("mesh", "1.11")), want: `refused mesh: .*\(routes are lost\).*--allow-reinstall.*`},
		"that the file allows":   {pasts: []Past{meshed}, facts: factsOf(stepwise, at("mesh", "1.11")), request: model.WayBack{Reinstalls: []string{"mesh"}}, want: "mesh: reinstall 1.11 → 1.10"},
		"that the file forbade":  {pasts: []Past{never}, facts: upgraded, want: "refused driver: .*`reinstall: never`.*--allow-reinstall.*"},
		"an update in place":     {pasts: []Past{meshed}, facts: factsOf(helm, with(at("mesh", "1.11"), sick(model.Broken))), want: "mesh: update in place 1.11 → 1.10"},
		"back from a downgrade":  {pasts: []Past{moved("mesh", "1.11", "1.10")}, facts: factsOf(stepwise, at("mesh", "1.10", "1.11")), want: "mesh: update in place 1.10 → 1.11"},
		"several runs":           {pasts: []Past{moved("driver", "3.0.0", "3.0.1"), upgrade}, facts: upgraded, found: differ("size"), left: differ(), want: "driver: reinstall 4.0 → 3.0.0, set size from run 3.0.0"},

		"already back":              {pasts: []Past{upgrade}, facts: factsOf(stepwise, at("driver", "3.0.1")), request: ban},
		"back, and not healthy":     {pasts: []Past{upgrade}, facts: factsOf(stepwise, with(at("driver", "3.0.1"), sick(model.Degraded))), want: "driver: wait for 3.0.1 .*"},
		"undone, then moved":        {pasts: []Past{upgrade, moved("driver", "4.0", "3.0.1")}, facts: upgraded, want: "note driver: the run left it as it found it.*"},
		"moved since":               {pasts: []Past{upgrade}, facts: factsOf(stepwise, at("driver", "5.0")), want: "refused driver: .*the run left 4.0, and now it is 5.0"},
		"removed since":             {pasts: []Past{upgrade}, facts: factsOf(stepwise), want: "refused driver: .*now it is absent"},
		"settings changed since":    {pasts: []Past{upgrade}, facts: upgraded, found: differ("size"), left: differ("size"), want: "refused driver: someone has changed its settings.*: size"},
		"old settings are gone":     {pasts: []Past{setting(upgrade, "size")}, facts: upgraded, want: "refused driver: the values that it had for size are no longer on record.*"},
		"cut short, and it landed":  {pasts: []Past{setting(cutShort(upgrade), "size")}, facts: upgraded, found: differ("size"), want: "driver: reinstall 4.0 → 3.0.1, set size from run 3.0.1"},
		"cut short, then edited":    {pasts: []Past{cutShort(upgrade)}, facts: upgraded, found: differ("size"), want: "refused driver: these settings differ from before the run.*: size"},
		"cut short, with no effect": {pasts: []Past{cutShort(upgrade)}, facts: factsOf(stepwise, at("driver", "3.0.1"))},
		"cut short, and under way":  {pasts: []Past{cutShort(upgrade)}, facts: factsOf(stepwise, with(at("driver", "3.0.1"), sick(model.Progressing))), want: "wait: .*still under way.*"},
		"left disabled":             {pasts: []Past{cutShort(moved("driver", "3.0.1", fleet.Absent))}, facts: abandoned, request: ban, want: "driver: install 3.0.1"},

		"an install":              {pasts: []Past{moved("mesh", fleet.Absent, "1.11")}, facts: factsOf(stepwise, at("mesh", "1.11")), want: `refused mesh: .*\(routes are deleted\).*--allow-removal.*`},
		"a removal":               {pasts: []Past{moved("driver", "3.0.1", fleet.Absent)}, facts: factsOf(stepwise), found: differ("size"), want: "driver: install 3.0.1, set size from run 3.0.1"},
		"a removal that lost all": {pasts: []Past{moved("mesh", "1.10", fleet.Absent)}, facts: factsOf(helm), want: "refused mesh: its removal keeps none of its settings.*`settings`.*"},

		"a banned version":    {pasts: []Past{upgrade}, facts: upgraded, request: ban, want: "refused driver: .*banned.*ana.*it leaks.*"},
		"a withdrawn version": {pasts: []Past{moved("driver", "2.0", "4.0")}, facts: upgraded, want: "refused driver: the old version, 2.0, is no longer offered.*"},
		"one way":             {pasts: []Past{upgrade}, facts: factsOf(vendors, at("driver", "4.0")), request: anything, want: `refused driver: its vendor supports no way back from 4.0 to 3.0.1 \(see its manual\)`},
		"an immutable cloud":  {pasts: []Past{moved("db", fleet.Absent, "11.6")}, facts: factsOf(installOnly, at("db", "11.6")), request: anything, want: "refused db: it cannot go back: cannot be changed"},
		"unknown health":      {pasts: []Past{cutShort(upgrade)}, facts: factsOf(stepwise, undetermined), request: model.WayBack{Automatic: true}, want: "refused driver: its health is unknown.*"},
		"CRDs":                {pasts: []Past{meshed}, facts: factsOf(helm, with(at("mesh", "1.11"), func(a *model.Addon) { a.HoldsCRDs = true })), want: "note mesh: it stays.*"},

		"failed CRDs are not back":     {pasts: []Past{meshed}, facts: factsOf(helm, brokenCRDs), want: "refused mesh: it is not healthy .*taking CRDs back.*"},
		"nor is what never was well":   {pasts: []Past{neverWell}, facts: factsOf(stepwise, neverWell.Trace.Found), request: automatic, want: "refused driver: it is not healthy .*as the run found it"},
		"moved between two runs":       {pasts: []Past{inRun("a", moved("driver", "2.0", "3.0.0")), inRun("b", upgrade)}, facts: upgraded, want: "driver: reinstall 4.0 → 3.0.1"},
		"not moved between two runs":   {pasts: []Past{inRun("a", moved("driver", "3.0.0", "3.0.1")), inRun("b", upgrade)}, facts: upgraded, want: "driver: reinstall 4.0 → 3.0.0"},
		"disabled by the first of two": {pasts: []Past{inRun("a", cutShort(moved("driver", "3.0.0", fleet.Absent))), inRun("b", upgrade)}, facts: upgraded, want: "driver: reinstall 4.0 → 3.0.0"},

		"the reverse order": {
			pasts: []Past{upgrade, moved("mesh", "1.10", "1.11", "driver")}, facts: factsOf(stepwise, at("driver", "4.0"), at("mesh", "1.11")), request: anything,
			want: "mesh: reinstall 1.11 → 1.10\ndriver: reinstall 4.0 → 3.0.1 after mesh",
		},
		"what comes after a refusal": {
			pasts: []Past{upgrade, moved("mesh", "1.10", "1.11", "driver")}, facts: factsOf(stepwise, at("driver", "4.0"), at("mesh", "1.11")),
			want: "refused mesh: .*\nrefused driver: it comes after mesh, which is refused",
		},
		"what only the new version needed": {
			pasts: []Past{moved("extras", fleet.Absent, "1.0"), meshed}, facts: factsOf(vendors, at("extras", "1.0"), at("mesh", "1.11")), request: anything,
			want: "mesh: reinstall 1.11 → 1.10\nextras: remove 1.0 after mesh",
		},
		"what another add-on needs": {
			pasts: []Past{meshed}, facts: factsOf(stepwise, at("extras", "1.0"), at("mesh", "1.11")), request: anything,
			want: "refused mesh: going back takes a disable, and extras needs it, so it cannot be disabled; remove that first, with `starter disable`",
		},
		"a refusal that a flag lifts hides no other": {
			pasts: []Past{meshed}, facts: factsOf(stepwise, at("extras", "1.0"), at("mesh", "1.11")),
			want: "refused mesh: .*--allow-reinstall.* Also: going back takes a disable, and extras needs it.*",
		},
		"advice names a command, and no file": {
			pasts: []Past{moved("extras", "1.0", fleet.Absent)}, facts: factsOf(stepwise), want: "refused extras: it needs mesh; install that first, with `starter enable`",
		},
		"a ban on one provider": {
			pasts: []Past{upgrade}, facts: upgraded, request: model.WayBack{Bans: []model.Ban{{Provider: "cloud", Addon: "driver", Version: "3.0.1"}}},
			want: "refused driver: .*`starter ban remove driver 3.0.1 --provider cloud`",
		},
		"removals come back needs first": {
			pasts: []Past{moved("extras", "1.0", fleet.Absent), moved("mesh", "1.10", fleet.Absent, "extras")}, facts: factsOf(stepwise),
			want: "mesh: install 1.10\nextras: install 1.0 after mesh",
		},
	} {
		t.Run(name, func(t *testing.T) {
			net := Fold(c.pasts)
			for i := range net.Addons {
				net.Addons[i].SinceFound, net.Addons[i].SinceLeft = c.found, c.left
			}
			assert.Regexp(t, "^"+c.want+"$", told(WayBack(net, c.facts, c.request)))
		})
	}
}

func edited(state model.State, edits ...model.Edit) Past {
	return Past{Change: model.Change{Result: model.ChangeResult{Subject: "pool edge", State: state, Record: model.Record{Wrote: true, EndedAt: ended, Edits: edits}}}}
}

func TestWayBackOfPools(t *testing.T) {
	label := func(from, to string) model.Edit { return model.Edit{Kind: "label", From: from, To: to} }
	taint := func(from, to string) model.Edit { return model.Edit{Kind: "taint", From: from, To: to} }
	noResult := Past{Change: model.Change{Result: model.ChangeResult{Subject: "pool edge", State: model.Failed}}}
	planned := noResult
	planned.Trace.Pool = model.PoolChange{Wish: fleet.Pool{Name: "edge"}, Edits: []model.Edit{label("a=1", "a=2"), label("", "c=1")}}
	for name, c := range map[string]struct {
		pasts     []Past
		oneEffect bool
		want      string
	}{
		"only the run's keys":   {pasts: []Past{edited(model.Changed, label("a=1", "a=2"), label("gone=x", ""))}, want: "pool edge: change label a=2 → a=1, add label gone=x"},
		"several runs":          {pasts: []Past{edited(model.Changed, label("", "a=1")), edited(model.Changed, label("a=1", "a=2"))}, want: "pool edge: remove label a=2"},
		"already back":          {pasts: []Past{edited(model.Changed, label("a=2", "a=3"))}},
		"undone, then changed":  {pasts: []Past{edited(model.Changed, label("", "a=1")), edited(model.Changed, label("a=1", ""))}},
		"an undo that failed":   {pasts: []Past{edited(model.Changed, label("", "a=2")), edited(model.Failed, label("a=2", ""))}, want: "pool edge: remove label a=2"},
		"one key changed since": {pasts: []Past{edited(model.Changed, label("", "a=1"), label("", "b=1"))}, want: "pool edge: remove label b=1\nrefused pool edge: .*label a .*left a=1, and now it has a=2"},
		"set between two runs":  {pasts: []Past{edited(model.Changed, label("", "a=2")), edited(model.Changed, label("a=7", "a=2"))}, want: "pool edge: change label a=2 → a=7"},
		"half of a lost write":  {pasts: []Past{planned}, want: "pool edge: change label a=2 → a=1"},
		"no record":             {pasts: []Past{noResult}, want: "refused pool edge: there is no record.*"},
		"another effect stays":  {pasts: []Past{edited(model.Changed, taint("gpu:NoExecute", ""))}, want: "pool edge: add taint gpu:NoExecute"},
		"or stands in the way":  {pasts: []Past{edited(model.Changed, taint("gpu:NoExecute", ""))}, oneEffect: true, want: "refused pool edge: .*now it has gpu=yes:NoSchedule"},
		"a changed effect": {
			pasts: []Past{edited(model.Changed, taint("", "gpu=yes:NoSchedule"), taint("gpu:NoExecute", ""))}, oneEffect: true,
			want: "pool edge: add taint gpu:NoExecute, remove taint gpu=yes:NoSchedule",
		},
	} {
		t.Run(name, func(t *testing.T) {
			facts := Facts{Pools: []model.Pool{{
				Name: "edge", Labels: map[string]string{"a": "2", "b": "1"}, Taints: []fleet.Taint{{Key: "gpu", Value: "yes", Effect: "NoSchedule"}},
			}}}
			facts.Traits.Pools.OneEffectPerKey = c.oneEffect
			assert.Regexp(t, "^"+c.want+"$", told(WayBack(Fold(c.pasts), facts, model.WayBack{})))
		})
	}
}

func TestAPoolThatKeepsItsClusterUnreadyGoesBackFirst(t *testing.T) {
	const (
		pool     = "pool edge: remove label a=2"
		both     = "mesh: update in place 1.11 → 1.10\n" + pool
		poolOnly = pool + "\nrefused mesh: the cluster is not ready .*its pools go back first.*"
	)
	updating, erring := model.Cluster{Busy: "updating", Updating: true}, model.Cluster{Unfit: "error", Faltering: true}
	for name, c := range map[string]struct {
		cluster model.Cluster
		ended   model.State
		want    string
	}{
		"its nodes never came back":   {updating, model.Failed, poolOnly},
		"the cluster fell over later": {erring, model.Changed, poolOnly},
		"an update by someone else":   {updating, model.Changed, both + "\nwait: updating"},
		"a ready cluster":             {model.Cluster{}, model.Failed, both},
	} {
		facts := factsOf(helm, at("mesh", "1.11"))
		facts.Cluster.Busy, facts.Cluster.Unfit, facts.Cluster.Updating, facts.Cluster.Faltering = c.cluster.Busy, c.cluster.Unfit, c.cluster.Updating, c.cluster.Faltering
		facts.Pools = []model.Pool{{Name: "edge", Labels: map[string]string{"a": "2"}}}
		net := Fold([]Past{moved("mesh", "1.10", "1.11"), edited(c.ended, model.Edit{Kind: "label", To: "a=2"})})
		assert.Regexp(t, "^"+c.want+"$", told(WayBack(net, facts, model.WayBack{})), name)
	}
}

func versionsOn(w *world) map[string]string {
	versions := map[string]string{}
	for _, addon := range w.facts.Addons {
		versions[addon.Name] = addon.Version
	}
	return versions
}

// Whatever the plan said has a way back is back afterwards, the rest is refused, and a second rollback does nothing.
func TestAddonsGoBackAsThePlanSaid(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w, wishes := drawAddons(t)
		for _, addon := range slices.Clone(w.facts.Addons) {
			w.put(addon.Name, addon.Version, nil)
		}
		for i := range wishes {
			wishes[i].Settings = nil
		}
		start := versionsOn(w)
		forward := WithProspects(For(model.Wishes{Addons: wishes}, w.facts), w.facts)
		var pasts []Past
		for _, change := range forward.Addons {
			w.carryOut(t, change)
			pasts = append(pasts, moved(change.Wish.Name, change.Observed.VersionOrAbsent(), model.FindAddon(w.facts.Addons, change.Wish.Name).VersionOrAbsent(), change.After...))
		}
		net, left := Fold(pasts), versionsOn(w)
		for i, addon := range net.Addons {
			net.Addons[i].SinceFound.Known = w.facts.Traits.Reinstalls || addon.Versions[0] != fleet.Absent
		}

		back := WayBack(net, w.facts, anything)
		for _, change := range back.Addons {
			w.carryOut(t, change)
		}
		now := versionsOn(w)
		for _, change := range forward.Addons {
			name := change.Wish.Name
			refused := slices.ContainsFunc(back.Refusals, func(r model.Remark) bool { return r.Subject == name })
			require.False(t, refused && change.WayBack.Possible, "%s: the plan promised a way back: %s", name, told(back))
			if refused {
				require.Equal(t, left[name], now[name])
			} else {
				require.Equal(t, start[name], now[name])
			}
		}
		require.False(t, WayBack(net, w.facts, anything).HasChanges())
	})
}

func TestPoolsGoBackAndKeepWhatOthersAdded(t *testing.T) {
	labels := rapid.MapOf(rapid.SampledFrom([]string{"a", "b", "x.io/c"}), rapid.SampledFrom([]string{"", "1", "2"}))
	taints := rapid.SliceOfDistinct(rapid.Custom(func(t *rapid.T) fleet.Taint {
		return fleet.Taint{
			Key: rapid.SampledFrom([]string{"a", "b"}).Draw(t, "key"), Value: rapid.SampledFrom([]string{"", "1"}).Draw(t, "value"),
			Effect: rapid.SampledFrom([]string{"NoSchedule", "NoExecute"}).Draw(t, "effect"),
		}
	}), func(t fleet.Taint) string { return t.Key + t.Effect })
	rapid.Check(t, func(t *rapid.T) {
		start := model.Pool{Name: "edge", Labels: labels.Draw(t, "labels"), Taints: taints.Draw(t, "taints")}
		pool := start
		apply := func(wish fleet.Pool) []model.Edit {
			diff := DiffPool(wish, pool, model.PoolTraits{})
			if diff.Write.Labels != nil {
				pool.Labels = diff.Write.Labels
			}
			if diff.Write.Taints != nil {
				pool.Taints = diff.Write.Taints
			}
			return diff.Edits
		}
		var pasts []Past
		for range rapid.IntRange(1, 3).Draw(t, "runs") {
			pasts = append(pasts, edited(model.Changed, apply(fleet.Pool{Labels: labels.Draw(t, "labels"), Taints: taints.Draw(t, "taints")})...))
		}
		apply(fleet.Pool{Labels: map[string]string{"theirs": "1"}, Keep: []string{"*"}})

		back := WayBack(Fold(pasts), Facts{Pools: []model.Pool{pool}}, model.WayBack{})
		require.Empty(t, back.Refusals)
		for _, change := range back.Pools {
			apply(change.Wish)
		}
		want := map[string]string{"theirs": "1"}
		maps.Copy(want, start.Labels)
		require.Equal(t, want, pool.Labels)
		require.ElementsMatch(t, start.Taints, pool.Taints)
		require.Empty(t, told(WayBack(Fold(pasts), Facts{Pools: []model.Pool{pool}}, model.WayBack{})))
	})
}

func TestProspects(t *testing.T) {
	for name, c := range map[string]struct {
		wish  fleet.Addon
		facts Facts
		want  *model.Prospect
	}{
		"harmless":  {fleet.Addon{Name: "driver", Version: "4.0"}, factsOf(stepwise, at("driver", "3.0.1", "4.0")), &model.Prospect{Possible: true, Text: "reinstall 3.0.1"}},
		"harmful":   {mesh("1.11"), factsOf(stepwise, at("mesh", "1.10", "1.11")), &model.Prospect{Possible: true, Needs: model.Allowances{Reinstall: true}, Text: "reinstall 1.10"}},
		"in place":  {mesh("1.11"), factsOf(helm, with(at("mesh", "1.10"), unmet)), &model.Prospect{Possible: true, Text: "update in place to 1.10 with its old settings"}},
		"install":   {mesh("1.11"), factsOf(stepwise), &model.Prospect{Possible: true, Needs: model.Allowances{Removal: true}, Text: "remove it"}},
		"removal":   {mesh(fleet.Absent), factsOf(stepwise, at("mesh", "1.10")), &model.Prospect{Possible: true, Text: "install 1.10 with its old settings"}},
		"withdrawn": {mesh("1.9"), factsOf(helm, at("mesh", "1.8")), &model.Prospect{Text: "the old version, 1.8, is no longer offered for this cluster"}},
		"immutable": {mesh("1.11"), factsOf(installOnly), &model.Prospect{Text: "cannot be changed"}},
		"a wait":    {mesh("1.10"), factsOf(stepwise, with(at("mesh", "1.10"), sick(model.Degraded))), nil},
	} {
		planned := WithProspects(For(model.Wishes{Addons: []fleet.Addon{c.wish}}, c.facts), c.facts)
		require.Len(t, planned.Addons, 1, name)
		assert.Equal(t, c.want, planned.Addons[0].WayBack, name)
	}
}
