package terraform

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
)

// attributes are a resource's or a nested block's, as any version of its
// provider wrote them. Errors name an attribute and never its value.
type attributes map[string]any

// sensitive stands in for a value that the state marks so.
type sensitive struct{}

func (a attributes) has(key string) bool { return a[key] != nil && a[key] != "" }

func (a attributes) text(key string) (string, error) {
	if !a.has(key) {
		return "", fmt.Errorf("%s is missing", key)
	}
	return a.optionalText(key)
}

func (a attributes) optionalText(key string) (string, error) {
	return optional[string](a[key], key, "text")
}

func (a attributes) textMap(key string) (map[string]string, error) {
	values, err := optional[map[string]any](a[key], key, "a map")
	if err != nil {
		return nil, err
	}
	texts := make(map[string]string, len(values))
	for _, name := range slices.Sorted(maps.Keys(values)) {
		text, ok := values[name].(string)
		if !ok {
			return nil, mismatch(values[name], "a value in "+key, "text")
		}
		texts[name] = text
	}
	return texts, nil
}

func (a attributes) blocks(key string) ([]attributes, error) {
	items, err := optional[[]any](a[key], key, "a list")
	if err != nil {
		return nil, err
	}
	blocks := make([]attributes, len(items))
	for i, item := range items {
		// An item that is not a block reads as an empty one, so that the others are still imported.
		blocks[i], _ = item.(map[string]any)
	}
	return blocks, nil
}

func optional[T any](value any, name, want string) (T, error) {
	typed, ok := value.(T)
	if !ok && value != nil {
		return typed, mismatch(value, name, want)
	}
	return typed, nil
}

func mismatch(value any, name, want string) error {
	if _, marked := value.(sensitive); marked {
		return fmt.Errorf("%s is marked sensitive", name)
	}
	return fmt.Errorf("%s is not %s", name, want)
}

// hideMarked applies the marks of `terraform show`: a copy of the value's
// shape, with true for each sensitive part.
func hideMarked(value, marks any) any {
	switch marks := marks.(type) {
	case bool:
		if marks && value != nil {
			return sensitive{}
		}
	case map[string]any:
		if object, ok := value.(map[string]any); ok {
			for key, item := range object {
				object[key] = hideMarked(item, marks[key])
			}
		}
	case []any:
		list, _ := value.([]any)
		for i := range min(len(list), len(marks)) {
			list[i] = hideMarked(list[i], marks[i])
		}
	}
	return value
}

// step is one step of a path in a state file's sensitive_attributes. Its value
// is an attribute's name, or an object that holds a key or an index.
type step struct {
	Value json.RawMessage `json:"value"`
}

func (s step) key() any {
	var key any
	_ = json.Unmarshal(s.Value, &key) // a step without a key hides all that it is in
	if typed, ok := key.(map[string]any); ok {
		return typed["value"]
	}
	return key
}

// hidePath hides what the path leads to or, where it cannot be followed, as
// into a set, the last thing that it reaches.
func hidePath(value any, path []step) any {
	if value == nil {
		return nil
	}
	if len(path) == 0 {
		return sensitive{}
	}
	switch key := path[0].key().(type) {
	case string:
		if object, ok := value.(map[string]any); ok {
			if item, found := object[key]; found {
				object[key] = hidePath(item, path[1:])
			}
			return object
		}
	case float64:
		if list, ok := value.([]any); ok && key >= 0 && key < float64(len(list)) {
			list[int(key)] = hidePath(list[int(key)], path[1:])
			return list
		}
	}
	return sensitive{}
}
