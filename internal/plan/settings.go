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
// It follows the choice of a route, as a reinstall also sends the settings that are met now.
func (r *router) checkSettings(offer model.Offer) error {
	if r.Traits.Settings != model.SettingsOnEnable {
		return nil
	}
	sent := r.change.Observed.UnmetSettings
	if r.change.Route == model.Reinstall {
		sent = slices.Sorted(maps.Keys(r.change.Wish.Settings))
	}
	problems := []error{r.checkKeys(offer, sent)}
	for _, key := range r.change.Observed.UnmetSettings {
		if r.now.Installed() && slices.Contains(r.vendor.FixedSettings, key) {
			problems = append(problems, fmt.Errorf("the setting %s cannot be changed once the add-on is installed; leave it out of `settings`", key))
		}
	}
	return allOf(problems...)
}

func (r *router) checkKeys(offer model.Offer, keys []string) error {
	unknown := text.List(slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return slices.Contains(offer.Settings, key) }), 20)
	switch {
	case unknown == "":
		return nil
	case len(offer.Settings) == 0 && r.vendor.ConfigMap != "":
		return fmt.Errorf("version %s takes no settings through the cloud's API; set %s inside the cluster, in the ConfigMap %s", offer.Version, unknown, r.vendor.ConfigMap)
	case len(offer.Settings) == 0:
		return fmt.Errorf("version %s takes no settings; leave %s out of `settings`", offer.Version, unknown)
	}
	return fmt.Errorf("%s has no setting %s; it has %s", offer.Version, unknown, text.List(offer.Settings, 20))
}

// checkRequiredSettings is for a first install, which has no saved settings.
func (r *router) checkRequiredSettings() error {
	missing := slices.DeleteFunc(slices.Clone(r.vendor.RequiredSettings), func(key string) bool { return r.change.Wish.Settings[key] != nil })
	if len(missing) > 0 {
		return fmt.Errorf("an install needs a value for %s under `settings`%s", strings.Join(missing, " and "), r.advice("", ", which takes a fleet file and `starter apply`"))
	}
	return nil
}
