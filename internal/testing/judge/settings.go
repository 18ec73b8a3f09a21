package judge

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/refit/refit/internal/simulator"
)

const ibmLabelPrefix = "ibm-cloud.kubernetes.io/"

// settings flattens an add-on's options or values, so that a change of layout alone is no change.
func settings(a simulator.Addon) map[string]string {
	var configMap struct {
		Data map[string]string `yaml:"data"`
	}
	flat := map[string]string{}
	if err := yaml.Unmarshal([]byte(a.Options), &configMap); err != nil || (a.Options != "" && configMap.Data == nil) {
		flat["(options)"] = a.Options
	}
	maps.Copy(flat, configMap.Data)
	flatten("", a.Values, flat)
	return flat
}

func flatten(prefix string, values map[string]any, into map[string]string) {
	for key, value := range values {
		if nested, ok := value.(map[string]any); ok {
			flatten(prefix+key+".", nested, into)
		} else {
			into[prefix+key] = fmt.Sprint(value)
		}
	}
}

// unmet lists the keys of wanted that actual lacks or holds another value for.
func unmet(wanted, actual map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(wanted)), func(key string) bool {
		value, found := actual[key]
		return found && value == wanted[key]
	})
}

func (t *trial) checkSettingsKept(w simulator.Write, old simulator.Addon) {
	if lost := t.lostSettings(old, w.After); len(lost) > 0 {
		t.report(NoSettingsLost, w, "the %s to %s lost %s", w.Operation, w.Version, strings.Join(lost, ", "))
	}
}

func (t *trial) lostSettings(old, current simulator.Addon) []string {
	now := settings(current)
	return slices.DeleteFunc(unmet(settings(old), now), func(key string) bool {
		_, stillSet := now[key]
		return stillSet && t.changeAsked(old.Name, key)
	})
}

func (t *trial) changeAsked(addon, key string) bool {
	return slices.Contains(t.ChangedSettings, key) || slices.ContainsFunc(t.claims, func(c Claim) bool {
		_, set := c.Settings[key]
		return set && c.Addon == addon
	})
}

// checkClobbering finds writes that took with them what was not theirs.
func (t *trial) checkClobbering() {
	for _, w := range t.log {
		lost := slices.Clone(w.Clobbered)
		if w.Operation == simulator.OpPool && w.Applied && w.Labels != nil {
			for _, key := range slices.Sorted(maps.Keys(w.PoolBefore.Labels)) {
				_, kept := w.Labels[key]
				if !kept && strings.HasPrefix(key, ibmLabelPrefix) && !t.changeAsked("", key) {
					lost = append(lost, key)
				}
			}
		}
		if len(lost) > 0 {
			t.report(NoSettingsLost, w, "the write dropped or changed %s", strings.Join(lost, ", "))
		}
	}
}
