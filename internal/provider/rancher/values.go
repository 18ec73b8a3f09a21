package rancher

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/refit/refit/internal/provider"
	"github.com/refit/refit/internal/provider/rest"
)

// shortestSecret keeps values such as "1" and "on" from blanking half a log.
const shortestSecret = 4

func parseSettings(settings map[string]json.RawMessage) (document, error) {
	parsed := document{}
	for key, text := range settings {
		var value any
		if rest.Decode(text, &value) != nil {
			return nil, rest.Errorf(provider.Rejected, "the setting %q is not JSON", key)
		}
		parsed[key] = value
	}
	return parsed, nil
}

// unmet returns the wanted keys that merging would change, sorted.
func unmet(wanted, live document) []string {
	var keys []string
	for key, want := range wanted {
		if have, set := live[key]; !set || !meets(want, have) {
			keys = append(keys, key)
		}
	}
	slices.Sort(keys)
	return keys
}

func meets(want, have any) bool {
	if wanted, ok := want.(document); ok {
		live, ok := have.(document)
		return ok && len(unmet(wanted, live)) == 0
	}
	return equal(want, have)
}

func equal(a, b any) bool {
	switch a := a.(type) {
	case document:
		b, ok := b.(document)
		return ok && maps.EqualFunc(a, b, equal)
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, equal)
	case json.Number:
		// Helm stores numbers as float64, so finer differences could never be met.
		b, ok := b.(json.Number)
		x, _ := a.Float64()
		y, _ := b.Float64()
		return ok && x == y
	default:
		return a == b
	}
}

// merge lays wanted over live: maps key by key, and anything else whole.
func merge(live, wanted document) document {
	merged := document{}
	maps.Copy(merged, live)
	for key, want := range wanted {
		if nested, ok := want.(document); ok {
			have, _ := live[key].(document)
			want = merge(have, nested)
		}
		merged[key] = want
	}
	return merged
}

// blanker hides values in text that Helm wrote, in the forms that templates
// commonly give them.
func blanker(values ...document) *strings.Replacer {
	forms := map[string]bool{}
	for _, value := range values {
		collectForms(value, forms)
	}
	// A replacer prefers earlier pairs, and one value may begin another.
	longestFirst := func(a, b string) int { return cmp.Compare(len(b), len(a)) }
	var pairs []string
	for _, form := range slices.SortedFunc(maps.Keys(forms), longestFirst) {
		if len(form) >= shortestSecret {
			pairs = append(pairs, form, "[hidden]")
		}
	}
	return strings.NewReplacer(pairs...)
}

func collectForms(value any, forms map[string]bool) {
	switch value := value.(type) {
	case document:
		for _, nested := range value {
			collectForms(nested, forms)
		}
	case []any:
		for _, nested := range value {
			collectForms(nested, forms)
		}
	case json.Number:
		forms[value.String()] = true
	case string:
		quoted := strconv.Quote(value)
		asJSON, _ := json.Marshal(value) // a string always encodes
		forms[quoted[1:len(quoted)-1]] = true
		forms[string(asJSON[1:len(asJSON)-1])] = true
		forms[base64.StdEncoding.EncodeToString([]byte(value))] = true
		for line := range strings.Lines(value) {
			forms[strings.TrimSpace(line)] = true
		}
	}
}
