package fleet

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"

	"go.yaml.in/yaml/v3"
)

// Marshal writes the fleet as a file to keep. It fails rather than return one
// that Read would refuse, or would read as another change.
func Marshal(f Fleet) ([]byte, error) {
	if err := f.Validate(); err != nil {
		return nil, err
	}
	var file bytes.Buffer
	encoder := yaml.NewEncoder(&file)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(f.node()), encoder.Close()); err != nil {
		return nil, fmt.Errorf("writing the fleet file: %w", err)
	}
	reread, err := Read("the fleet file", bytes.NewReader(file.Bytes()))
	if err != nil {
		return nil, fmt.Errorf("the generated fleet file is not valid: %w", err)
	}
	if reread.Digest() != f.Digest() {
		return nil, errors.New("a fleet file cannot express this change")
	}
	return file.Bytes(), nil
}

func (f Fleet) node() *yaml.Node {
	return mappingNode(
		entry{"version", numberNode(f.Version)},
		entry{"name", textNode(f.Name)},
		entry{"targets", listNode(mapped(f.Targets, Target.node))},
		entry{"rollout", unlessEmpty(f.Rollout.node())},
		entry{"schedule", unlessEmpty(oneLine(mappingNode(
			entry{"cron", optionalText(f.Schedule.Cron)},
			entry{"timezone", optionalText(f.Schedule.Timezone)},
			entry{"mode", optionalText(f.Schedule.Mode)},
		)))},
	)
}

func (t Target) node() *yaml.Node {
	return mappingNode(
		entry{"provider", optionalText(t.Provider)},
		entry{"account", optionalText(t.canonical().Account)},
		entry{"select", t.Select.node()},
		entry{"addons", unlessEmpty(mappingNode(mapped(t.Addons, Addon.entry)...))},
		entry{"pools", unlessEmpty(mappingNode(mapped(t.Pools, Pool.entry)...))},
		entry{"checks", unlessEmpty(listNode(mapped(t.Checks, Check.node)))},
	)
}

func (s Selector) node() *yaml.Node {
	return oneLine(mappingNode(
		entry{"names", optionalTexts(s.Names)},
		entry{"regions", optionalTexts(s.Regions)},
		entry{"tags", optionalTexts(s.Tags)},
		entry{"exclude", optionalTexts(s.Exclude)},
	))
}

func (a Addon) entry() entry {
	version := textNode(a.Version)
	if !slices.Contains(versionWords, a.Version) {
		version.Style = yaml.DoubleQuotedStyle
	}
	if len(a.options()) == 0 {
		return entry{a.Name, version}
	}
	settings := map[string]any{}
	for key, value := range a.Settings {
		settings[key] = decodeSetting(value)
	}
	return entry{a.Name, oneLine(mappingNode(
		entry{"version", version},
		entry{"plan", optionalText(a.Plan)},
		entry{"repo", optionalText(a.Repo)},
		entry{"namespace", optionalText(a.Namespace)},
		entry{"release", optionalText(a.Release)},
		entry{"after", optionalTexts(a.After)},
		entry{"ifInstalled", optionalFlag(a.IfInstalled)},
		entry{"timeout", a.Timeout.node()},
		entry{"reinstall", optionalText(string(a.Reinstall))},
		entry{"downgrade", optionalText(string(a.Downgrade))},
		entry{"settings", unlessEmpty(dataNode(settings))},
	))}
}

func (p Pool) entry() entry {
	var labels, taints *yaml.Node
	if p.Labels != nil || len(p.RemoveLabels) > 0 {
		set := mapped(slices.Sorted(maps.Keys(p.Labels)), func(key string) entry { return entry{key, textNode(p.Labels[key])} })
		removed := mapped(p.RemoveLabels, func(key string) entry { return entry{key, dataNode(nil)} })
		labels = oneLine(mappingNode(slices.Concat(set, removed)...))
	}
	if p.Taints != nil || len(p.RemoveTaints) > 0 {
		removed := mapped(p.RemoveTaints, func(t Taint) string { return t.String() + "-" })
		taints = oneLine(listNode(mapped(slices.Concat(mapped(p.Taints, Taint.String), removed), textNode)))
	}
	return entry{p.Name, mappingNode(
		entry{"labels", labels},
		entry{"taints", taints},
		entry{"keep", optionalTexts(p.Keep)},
		entry{"keepLabels", optionalTexts(p.KeepLabels)},
		entry{"keepTaints", optionalTexts(p.KeepTaints)},
		entry{"timeout", p.Timeout.node()},
		entry{"verify", optionalText(p.Verify)},
	)}
}

func (r Rollout) node() *yaml.Node {
	var waves *yaml.Node
	if r.Waves != nil {
		waves = listNode(mapped(r.Waves, Wave.node))
	}
	return mappingNode(
		entry{"concurrency", r.Concurrency.node()},
		entry{"maxFailures", r.MaxFailures.node()},
		entry{"retryFor", r.RetryFor.node()},
		entry{"onFailure", optionalText(r.OnFailure)},
		entry{"waves", waves},
		entry{"windows", unlessEmpty(listNode(mapped(r.Windows, Window.node)))},
		entry{"freezes", unlessEmpty(listNode(mapped(r.Freezes, Freeze.node)))},
	)
}

func (w Wave) node() *yaml.Node {
	return oneLine(mappingNode(
		entry{"name", textNode(w.Name)},
		entry{"count", w.Count.node()},
		entry{"select", unlessEmpty(w.Select.node())},
		entry{"soak", w.Soak.node()},
		entry{"approval", optionalFlag(w.Approval)},
		entry{"secondPerson", optionalFlag(w.SecondPerson)},
		entry{"concurrency", w.Concurrency.node()},
		entry{"windows", unlessEmpty(listNode(mapped(w.Windows, Window.node)))},
	))
}

func (w Window) node() *yaml.Node {
	return oneLine(mappingNode(
		entry{"days", optionalTexts(w.Days)},
		entry{"from", textNode(w.From)},
		entry{"to", textNode(w.To)},
		entry{"timezone", optionalText(w.Timezone)},
		entry{"select", unlessEmpty(w.Select.node())},
	))
}

func (f Freeze) node() *yaml.Node {
	return oneLine(mappingNode(
		entry{"from", textNode(f.From)},
		entry{"to", textNode(f.To)},
		entry{"timezone", optionalText(f.Timezone)},
	))
}
