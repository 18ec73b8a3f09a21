package fleet

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/refit/refit/internal/text/glob"
)

// Digest identifies the change that the fleet asks for. Open runs hold it, so
// it must never move for a given file. It ignores Schedule, and every order
// or spelling that has no meaning.
func (f Fleet) Digest() string {
	f.Schedule = Schedule{}
	f.Targets = mapped(f.Targets, Target.canonical)
	f.Rollout.Windows = mapped(f.Rollout.Windows, Window.canonical)
	f.Rollout.Waves = mapped(f.Rollout.Waves, Wave.canonical)
	f.Rollout.OnFailure = unlessDefault(f.Rollout.OnFailure, OnFailureHalt)
	sum := sha256.Sum256(mustJSON(f))
	return hex.EncodeToString(sum[:])
}

func (t Target) canonical() Target {
	if t.Account == DefaultAccount {
		t.Account = ""
	}
	t.Select = t.Select.canonical()
	t.Addons = mapped(t.Addons, Addon.canonical)
	slices.SortStableFunc(t.Addons, func(a, b Addon) int { return cmp.Compare(a.Name, b.Name) })
	t.Checks = canonicalChecks(t.Checks)
	t.Pools = mapped(t.Pools, Pool.canonical)
	// Where a glob makes entries overlap, the later one wins.
	if !slices.ContainsFunc(t.Pools, func(p Pool) bool { return glob.IsPattern(p.Name) }) {
		slices.SortStableFunc(t.Pools, func(a, b Pool) int { return cmp.Compare(a.Name, b.Name) })
	}
	return t
}

func (s Selector) canonical() Selector {
	s.Names, s.Regions, s.Tags, s.Exclude = asSet(s.Names), asSet(s.Regions), asSet(s.Tags), asSet(s.Exclude)
	return s
}

func (a Addon) canonical() Addon {
	a.After = asSet(a.After)
	settings := make(map[string]json.RawMessage, len(a.Settings))
	for key, value := range a.Settings {
		settings[key] = mustJSON(decodeSetting(value))
	}
	a.Settings = settings
	return a
}

func (p Pool) canonical() Pool {
	p.Keep, p.RemoveLabels = asSet(p.Keep), asSet(p.RemoveLabels)
	p.KeepLabels, p.KeepTaints = asSet(p.KeepLabels), asSet(p.KeepTaints)
	p.Taints, p.RemoveTaints = slices.Clone(p.Taints), slices.Clone(p.RemoveTaints)
	for _, taints := range [][]Taint{p.Taints, p.RemoveTaints} {
		slices.SortFunc(taints, func(a, b Taint) int { return cmp.Compare(a.String(), b.String()) })
	}
	return p
}

func (w Wave) canonical() Wave {
	w.Select, w.Approval = w.Select.canonical(), w.Approval || w.SecondPerson
	w.Windows = mapped(w.Windows, Window.canonical)
	return w
}

func (w Window) canonical() Window {
	w.Days, w.Select = asSet(w.Days), w.Select.canonical()
	return w
}

// unlessDefault makes a default that was spelled out the same as one that was not.
func unlessDefault(word, byDefault string) string {
	if word == byDefault {
		return ""
	}
	return word
}

func asSet(texts []string) []string { return slices.Compact(slices.Sorted(slices.Values(texts))) }

// mapped keeps nil apart from empty, as the fleet's types do.
func mapped[T, U any](items []T, convert func(T) U) []U {
	if items == nil {
		return nil
	}
	converted := make([]U, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// decodeSetting keeps a number's digits. What is not JSON, which Validate
// refuses, comes back as text.
func decodeSetting(raw json.RawMessage) any {
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.UseNumber()
	var value any
	if err := decoder.Decode(&value); err != nil {
		return string(raw)
	}
	return value
}

// mustJSON encodes a Fleet with decoded settings, or a part of one, which cannot fail.
func mustJSON(value any) []byte {
	encoded, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}
