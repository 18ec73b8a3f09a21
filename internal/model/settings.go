package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
)

// Settings is an add-on's settings, as fleet.Addon holds them.
type Settings = map[string]json.RawMessage

// SettingsTable holds each distinct set of settings once. A rollout's wishes and
// plans refer to it by key, so that no payload grows as settings times clusters.
type SettingsTable map[string]Settings

// Fingerprint is short, and equal for values whose JSON is.
func Fingerprint[T any](value T) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(value) // stored types always encode
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

func (t SettingsTable) add(settings Settings) string {
	key := Fingerprint(settings)
	t[key] = settings
	return key
}

// Share copies the entry of key, if there is one, from another table.
func (t SettingsTable) Share(from SettingsTable, key string) {
	if settings, found := from[key]; found {
		t[key] = settings
	}
}

// DetachWishes moves the wishes' settings into the table.
func (t SettingsTable) DetachWishes(wishes Wishes) Wishes {
	wishes.Addons, wishes.SettingsKeys = slices.Clone(wishes.Addons), map[string]string{}
	for i, wish := range wishes.Addons {
		if len(wish.Settings) > 0 {
			wishes.SettingsKeys[wish.Name], wishes.Addons[i].Settings = t.add(wish.Settings), nil
		}
	}
	return wishes
}

// AttachWishes undoes DetachWishes.
func (t SettingsTable) AttachWishes(wishes Wishes) Wishes {
	wishes.Addons = slices.Clone(wishes.Addons)
	for i, wish := range wishes.Addons {
		if key := wishes.SettingsKeys[wish.Name]; key != "" {
			wishes.Addons[i].Settings = t[key]
		}
	}
	wishes.SettingsKeys = nil
	return wishes
}

// DetachChanges moves the changes' settings into the table.
func (t SettingsTable) DetachChanges(changes []AddonChange) []AddonChange {
	changes = slices.Clone(changes)
	for i, change := range changes {
		if len(change.Wish.Settings) > 0 {
			changes[i].SettingsKey, changes[i].Wish.Settings = t.add(change.Wish.Settings), nil
		}
	}
	return changes
}

// AttachChanges undoes DetachChanges.
func (t SettingsTable) AttachChanges(changes []AddonChange) []AddonChange {
	changes = slices.Clone(changes)
	for i, change := range changes {
		if change.SettingsKey != "" {
			changes[i].SettingsKey, changes[i].Wish.Settings = "", t[change.SettingsKey]
		}
	}
	return changes
}

// Size is about how many bytes the table holds.
//
//workflowcheck:ignore the order of a map makes no difference to a sum
func (t SettingsTable) Size() (bytes int) {
	for _, settings := range t {
		for key, value := range settings {
			bytes += len(key) + len(value)
		}
	}
	return bytes
}

// DetachPlans is DetachChanges for each of the plans, in place.
//
//workflowcheck:ignore the result is the same in any order
func (t SettingsTable) DetachPlans(plans map[string]Plan) {
	for key, planned := range plans {
		planned.Addons = t.DetachChanges(planned.Addons)
		plans[key] = planned
	}
}
