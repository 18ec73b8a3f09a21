package plan

import (
	"fmt"
	"slices"

	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

func (r *router) checkSettings(offer model.Offer) error {
	for _, key := range r.change.Observed.UnmetSettings {
		if len(offer.Settings) > 0 && !slices.Contains(offer.Settings, key) {
			return fmt.Errorf("%s has no setting %s; it has %s", offer.Version, key, text.List(offer.Settings, 20))
		}
	}
	return nil
}
