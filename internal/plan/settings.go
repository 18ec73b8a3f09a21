package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// checkSettings refuses the settings that an enable would not take, before anything is disabled for them.
func (r *router) checkSettings(offer model.Offer) error {
	if r.Traits.Settings != model.SettingsOnEnable {
		return nil
	}
	for _, key := range r.change.Observed.UnmetSettings {
		if err := r.checkKey(offer, key); err != nil {
			return err
		}
		if r.now.Installed() && slices.Contains(r.vendor.FixedSettings, key) {
			return fmt.Errorf("the setting %s cannot be changed once it is deployed", key)
		}
	}
	return nil
}

// checkKeptSettings is for a reinstall, whose enable also sends the settings that are met now.
func (r *router) checkKeptSettings(offer model.Offer) error {
	if r.change.Route != model.Reinstall || r.Traits.Settings != model.SettingsOnEnable {
		return nil
	}
	for _, key := range slices.Sorted(maps.Keys(r.change.Wish.Settings)) {
		if err := r.checkKey(offer, key); err != nil {
			return err
		}
	}
	return nil
}

func (r *router) checkKey(offer model.Offer, key string) error {
	switch {
	case len(offer.Settings) == 0 && r.vendor.ConfigMap != "":
		return fmt.Errorf("the catalog gives %s no settings; set %s inside the cluster, in the ConfigMap %s", offer.Version, key, r.vendor.ConfigMap)
	case len(offer.Settings) == 0:
		return fmt.Errorf("the catalog gives %s no settings; leave out %s", offer.Version, key)
	case !slices.Contains(offer.Settings, key):
		return fmt.Errorf("%s has no setting %s; it has %s", offer.Version, key, text.List(offer.Settings, 20))
	}
	return nil
}

// checkRequiredSettings is for a first install, which has no saved settings.
func (r *router) checkRequiredSettings() error {
	missing := slices.DeleteFunc(slices.Clone(r.vendor.RequiredSettings), func(key string) bool { return r.change.Wish.Settings[key] != nil })
	if len(missing) > 0 {
		return fmt.Errorf("an install needs a value for %s under `settings`", strings.Join(missing, " and "))
	}
	return nil
}
