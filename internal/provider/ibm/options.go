package ibm

import (
	"context"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/refit/refit/internal/provider"
)

// An add-on's options are a ConfigMap in YAML, and its settings are the keys
// under data. A parser's errors quote their input, so none is passed on.

// installOptions returns the options for an enable.
func (c *client) installOptions(ctx context.Context, write provider.AddonWrite) (string, error) {
	wish, base := write.Wish, write.Options
	if len(unmet(base, wish.Settings)) == 0 {
		return base, nil
	}
	if base == "" {
		var err error
		if base, err = c.template(ctx, wish.Name, wish.Version); err != nil {
			return "", err
		}
		if base == "" {
			return "", rejected("IBM Cloud's catalog has no settings for %s %s; remove the add-on's settings", wish.Name, wish.Version)
		}
	}
	options, ok := withSettings(base, wish.Settings)
	if !ok {
		return "", rejected("the options of %s are not a ConfigMap, so its settings cannot be applied", wish.Name)
	}
	return options, nil
}

// template is the options that the catalog gives a version. It is empty if there are none.
func (c *client) template(ctx context.Context, name, version string) (string, error) {
	offered, err := c.offered(ctx)
	if i := slices.IndexFunc(offered, func(a addon) bool { return a.Name == name && a.Version == version }); i >= 0 {
		return offered[i].Template.Content, nil
	}
	return "", err
}

// withSettings sets keys under data, and keeps the rest of the ConfigMap.
func withSettings(options string, settings map[string]json.RawMessage) (string, bool) {
	var document yaml.Node
	if yaml.Unmarshal([]byte(options), &document) != nil || len(document.Content) == 0 || document.Content[0].Kind != yaml.MappingNode {
		return "", false
	}
	data := entry(document.Content[0], "data")
	if data.ShortTag() == "!!null" {
		*data = yaml.Node{Kind: yaml.MappingNode}
	}
	if data.Kind != yaml.MappingNode {
		return "", false
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		*entry(data, key) = yaml.Node{Kind: yaml.ScalarNode, Style: yaml.DoubleQuotedStyle, Value: asText(settings[key])}
	}
	var out strings.Builder
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if encoder.Encode(&document) != nil || encoder.Close() != nil {
		return "", false
	}
	return out.String(), true
}

// entry returns a mapping's value for the key, adding a null one if need be.
func entry(mapping *yaml.Node, key string) *yaml.Node {
	for pair := range slices.Chunk(mapping.Content, 2) {
		if pair[0].Value == key {
			return pair[1]
		}
	}
	value := &yaml.Node{}
	mapping.Content = append(mapping.Content, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: key}, value)
	return value
}

// optionValues returns the settings in options, as they are written.
// Options that cannot be read hold none.
func optionValues(options string) map[string]string {
	var configMap struct {
		Data map[string]yaml.Node `yaml:"data"`
	}
	if yaml.Unmarshal([]byte(options), &configMap) != nil {
		return nil
	}
	values := make(map[string]string, len(configMap.Data))
	for key, node := range configMap.Data {
		values[key] = node.Value
	}
	return values
}

// unmet lists the settings that options lacks, or holds with another value.
func unmet(options string, settings map[string]json.RawMessage) []string {
	if len(settings) == 0 {
		return nil
	}
	live := optionValues(options)
	var keys []string
	for key, wanted := range settings {
		if value, set := live[key]; !set || value != asText(wanted) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func (*client) LostOptions(saved, live string) []string {
	then, now := optionValues(saved), optionValues(live)
	maps.DeleteFunc(then, func(key, value string) bool {
		kept, set := now[key]
		return set && kept == value
	})
	return slices.Sorted(maps.Keys(then))
}

// asText is a setting as a ConfigMap holds it: 3 is "3", and null is "".
func asText(value json.RawMessage) string {
	var text string
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// privateValues are the values long enough to be secrets, longest first.
// Hiding the likes of "3" and "true" would only garble a message.
func privateValues(options string) []string {
	const shortestSecret = 6
	values := slices.DeleteFunc(slices.Collect(maps.Values(optionValues(options))), func(v string) bool { return len(v) < shortestSecret })
	slices.SortFunc(values, func(a, b string) int { return len(b) - len(a) })
	return values
}
