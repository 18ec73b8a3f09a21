package plan

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// chooseTarget puts an exact version into the wish for an installed add-on.
func (r *router) chooseTarget() error {
	asked := r.change.Wish.Version
	if !r.chooses {
		return nil
	}
	if asked == fleet.Present && r.now.Version != "" || r.staysPut() {
		r.change.Asked, r.change.Wish.Version = asked, r.now.Version
		return nil
	}
	offer, err := r.chooseOffer()
	if err != nil {
		return err
	}
	if goesBack(r.change.Rules, r.now.Version, offer.Version) {
		r.change.Wish.Version = r.now.Version
	}
	return r.limitLatest()
}

// chooseOffer resolves the wished version in the catalog.
func (r *router) chooseOffer() (model.Offer, error) {
	version := r.change.Wish.Version
	if r.chooses {
		r.change.Asked = version
		version = cmp.Or(r.Pins[r.change.Wish.Name], r.vendorDefault(), newestFrom(r.change.Rules, r.aims, r.now.Version))
		if version == "" {
			return model.Offer{}, r.noAim()
		}
	}
	offer, offered := FindOffer(r.offers, version)
	if !offered {
		return offer, r.notOffered(version)
	}
	r.change.Wish.Version = version
	return offer, nil
}

func (r *router) vendorDefault() string {
	for _, offer := range slices.Backward(r.offers) {
		if offer.Default && r.change.Asked == fleet.Present && !r.banned(offer.Version) {
			return offer.Version
		}
	}
	return ""
}

func (r *router) notOffered(version string) error {
	name := r.change.Wish.Name
	if len(r.offers) > 0 {
		offered := versionsOf(r.offers)
		slices.Reverse(offered)
		return fmt.Errorf("%s is not offered for this cluster; choose from %s", version, text.List(offered, 10))
	}
	var names []string
	for _, offer := range r.Catalog {
		names = append(names, offer.Name)
	}
	slices.Sort(names)
	if r.vendor.Retired && !slices.Contains(names, name) {
		return errors.New("its vendor has retired it, and it is no longer in the catalog")
	}
	if slices.Contains(names, name) {
		return fmt.Errorf("no version supports %s %s", r.Cluster.Platform, r.Cluster.Version)
	}
	if near := text.Nearest(name, slices.Compact(names)); near != "" {
		return fmt.Errorf("it is not in the catalog; did you mean %s?", near)
	}
	return errors.New("it is not in the catalog for this cluster")
}

func (r *router) chooseSize(offer model.Offer) error {
	wished := r.change.Wish.Plan
	at := slices.IndexFunc(offer.Sizes, func(plan string) bool { return strings.EqualFold(plan, wished) })
	switch {
	case at >= 0:
		r.change.Wish.Plan = offer.Sizes[at]
	case len(offer.Sizes) > 0:
		return fmt.Errorf("%s one of %s", r.advice("set `plan` to", "pass --plan with"), strings.Join(offer.Sizes, ", "))
	case wished != "" && slices.Contains(r.Traits.Options, "plan"):
		return errors.New("it has no plans; leave out " + r.option("plan"))
	}
	return nil
}
