package plan

import (
	"fmt"
	"slices"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text/versionrange"
)

// floats reports whether the wished version means the newest one, perhaps within a range.
func floats(version string) bool { return version == fleet.Latest || versionrange.Is(version) }

// spansMinors reports whether the wished version can move from one minor version to another for good.
func spansMinors(version string) bool {
	span, err := versionrange.Parse(version)
	return floats(version) && (err != nil || !span.OneMinor())
}

// admits reports whether a floating version can stand for the exact one.
func admits(floating, exact string) bool {
	span, err := versionrange.Parse(floating)
	return err != nil || span.Has(exact)
}

// readRange turns a range into `latest` among fewer aims. A version that the cloud itself spells like a range is not one.
func (r *router) readRange() (err error) {
	wished := r.change.Wish.Version
	if versionrange.Is(wished) && wished != r.now.Version && !slices.Contains(versionsOf(r.offers), wished) {
		if r.span, err = versionrange.Parse(wished); err != nil {
			return fmt.Errorf("%q %w", wished, err)
		}
		r.change.Wish.Version = fleet.Latest
	}
	r.chooses = r.change.Wish.Version == fleet.Latest || r.change.Wish.Version == fleet.Present
	r.aims = r.openOffers(r.inRange)
	return nil
}

func (r *router) inRange(version string) bool { return r.span == nil || r.span.Has(version) }

// openOffers lists the offers that fit and are not banned. Leaving some out never makes a pre-release the only choice.
func (r *router) openOffers(fits func(version string) bool) []model.Offer {
	return slices.DeleteFunc(slices.Clone(r.offers), func(offer model.Offer) bool {
		return !fits(offer.Version) || r.banned(offer.Version) || !stable(offer.Version) && len(r.offers) > 1
	})
}

// staysPut reports whether a range or bans leave an installed add-on no other version to go to.
func (r *router) staysPut() bool {
	if r.now.Version == "" || r.Pins[r.change.Wish.Name] != "" {
		return false
	}
	if r.span != nil && r.span.EndsBelow(r.now.Version) {
		r.addNote(fmt.Sprintf("%s is above the range %s, and is left there; to go back, ask for an exact version, with %s", r.now.Version, r.span, r.option("downgrade")))
		return true
	}
	return len(r.aims) == 0 && (len(r.withoutBans().aims) > 0 || r.span != nil && r.span.Has(r.now.Version))
}

// noAim says why the planner has no version to choose.
func (r *router) noAim() error {
	unbound := r.withoutBans().aims
	if len(unbound) > 0 && len(r.aims) == 0 {
		return r.checkBan(unbound[len(unbound)-1].Version)
	}
	if r.span != nil {
		return r.notOffered("a stable version in the range " + r.span.String())
	}
	return r.notOffered("a stable version")
}

// noteShortOfRange keeps an add-on from being left below its range without a word.
func (r *router) noteShortOfRange() {
	if target := r.change.Wish.Version; r.note == "" && r.now.Version != "" && !r.inRange(target) {
		r.addNote(fmt.Sprintf("it stays at %s, outside the range %s", target, r.span))
	}
}

func (r *router) addNote(note string) {
	if r.note != "" {
		r.note += "; "
	}
	r.note += note
}
