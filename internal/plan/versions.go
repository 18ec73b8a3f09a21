package plan

import (
	"slices"

	"github.com/refit/refit/internal/model"
)

// Offers lists the add-on's offers that support the cluster, oldest first.
func Offers(catalog model.Catalog, cluster model.Cluster, name string) []model.Offer {
	var offers []model.Offer
	for _, offer := range catalog {
		if offer.Name == name && supports(offer, cluster) {
			offers = append(offers, offer)
		}
	}
	slices.SortStableFunc(offers, func(a, b model.Offer) int { return CompareVersions(a.Version, b.Version) })
	return offers
}

// Newest picks the last of Offers that is no pre-release, or else the only one. It is "" if there is none.
func Newest(offers []model.Offer) string {
	for _, offer := range slices.Backward(offers) {
		if stable(offer.Version) {
			return offer.Version
		}
	}
	if len(offers) == 1 {
		return offers[0].Version
	}
	return ""
}

// NewestFrom is Newest among the offers that are no downgrade from the installed version.
// It takes an installed add-on to no pre-release, even if that is the only offer.
func NewestFrom(offers []model.Offer, installed string) string {
	return newestFrom(model.Rules{}, offers, installed)
}

func newestFrom(rules model.Rules, offers []model.Offer, installed string) string {
	for _, offer := range slices.Backward(offers) {
		if stable(offer.Version) && !goesBack(rules, installed, offer.Version) {
			return offer.Version
		}
	}
	newest := Newest(offers)
	if installed != "" && !stable(newest) && newest != installed && !goesBack(rules, installed, newest) {
		return ""
	}
	return newest
}

// FindOffer picks one version from Offers.
func FindOffer(offers []model.Offer, version string) (model.Offer, bool) {
	version = respell(version, versionsOf(offers)...)
	at := slices.IndexFunc(offers, func(r model.Offer) bool { return r.Version == version })
	if at < 0 {
		return model.Offer{}, false
	}
	return offers[at], true
}

func supports(offer model.Offer, cluster model.Cluster) bool {
	if offer.Ranges == nil {
		return true
	}
	span := offer.Ranges[cluster.Platform]
	covered, _ := cover([]string{span}, cluster.Version)
	return span != "" && covered
}

func versionsOf(offers []model.Offer) []string {
	versions := make([]string, len(offers))
	for i, offer := range offers {
		versions[i] = offer.Version
	}
	return versions
}

func between(low, version, high string) bool {
	return CompareVersions(low, version) < 0 && CompareVersions(version, high) < 0
}

// Raise returns ceilings, which holds one offer for each add-on, lifted to the newest in catalog.
func Raise(ceilings, catalog model.Catalog) model.Catalog {
	for _, offer := range catalog {
		at := slices.IndexFunc(ceilings, func(c model.Offer) bool { return c.Name == offer.Name })
		if at < 0 {
			ceilings = append(ceilings, model.Offer{Name: offer.Name, Version: offer.Version})
		} else if CompareVersions(offer.Version, ceilings[at].Version) > 0 {
			ceilings[at].Version = offer.Version
		}
	}
	return ceilings
}
