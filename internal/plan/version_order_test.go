package plan

import (
	"cmp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

func TestVersionOrder(t *testing.T) {
	ascending := []string{
		"(default)", "stable-6", "stable-10",
		"1.0.0-beta.2", "1.0.0-rc9", "1.0.0-rc10", "1.0.0", "1.0.0+2", "1.0.0+v9", "1.0.0+v10-rc.1", "1.0.0+v10", "1.0.0+v99999999999999999999999",
		"1.9", "1.10", "v1.16.2",
		"105.0.0+up1.2.0-rc.3", "105.0.0+up1.2.0-rc.10", "105.0.0+up1.2.0", "105.0.0+up1.9.0", "105.0.0+up1.10.0", "105.0.1+up1.2.0",
	}
	for i, a := range ascending {
		for j, b := range ascending {
			assert.Equal(t, cmp.Compare(i, j), CompareVersions(a, b), "%s against %s", a, b)
		}
	}
}

func TestAnOlderProductInANewerPackageIsADowngrade(t *testing.T) {
	assert.True(t, Downgrades("103.4.0+up1.7.1", "104.1.1+up1.6.3"))
	assert.True(t, Downgrades("104.1.1+up1.6.3", "103.4.0+up1.7.1"))
	assert.False(t, Downgrades("103.4.0+up1.7.1", "104.2.0+up1.7.1"))
	assert.False(t, Downgrades("105.2.0+up4.10.0", "105.3.0+up4.10.0-vendor.1"))
	assert.False(t, Downgrades("6.0.0", "105.0.0+up5.0.0"))
}

func TestNewestIsNoReleaseCandidate(t *testing.T) {
	for want, versions := range map[string][]string{
		"1.0.0+up1.1.0":          {"1.0.0+up1.1.0", "2.0.0+up1.2.0-rc.3", "3.0.0-rc1", "4.0.0+v2-beta1"},
		"2.0.0+up1.1.0-vendor.1": {"1.0.0+up1.1.0", "2.0.0+up1.1.0-vendor.1"},
	} {
		assert.Equal(t, want, Newest(Offers(catalogOf(versions), model.Cluster{}, "chart")))
	}
}

func catalogOf(versions []string) (catalog model.Catalog) {
	for _, version := range versions {
		catalog = append(catalog, model.Offer{Name: "chart", Version: version})
	}
	return catalog
}

var anyVersion = rapid.OneOf(
	rapid.StringMatching(`v?1\.(9|10)(\.0)?(-(rc|rc\.|)(9|10))?(\+(v|up|up1\.|)(9|09|10)(-rc\.?(9|10)|-x)?)?`),
	rapid.StringMatching(`[a1.+-]{1,5}`),
)

func TestVersionOrderIsTotal(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		a, b, c := anyVersion.Draw(t, "a"), anyVersion.Draw(t, "b"), anyVersion.Draw(t, "c")
		require.Equal(t, a == b, CompareVersions(a, b) == 0)
		require.Equal(t, CompareVersions(a, b), -CompareVersions(b, a))
		if CompareVersions(a, b) == CompareVersions(b, c) {
			require.Equal(t, CompareVersions(a, b), CompareVersions(a, c))
		}
	})
}

func TestLatestNeverGoesDown(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		installed := anyVersion.Draw(t, "installed")
		wish := fleet.Addon{Name: "chart", Version: fleet.Latest, Downgrade: rapid.SampledFrom([]fleet.Permission{"", fleet.Allow}).Draw(t, "downgrade")}
		p := For(model.Wishes{Addons: []fleet.Addon{wish}}, Facts{
			Traits:  model.Traits{Updates: model.AnyUpdates},
			Catalog: catalogOf(rapid.SliceOfN(anyVersion, 1, 4).Draw(t, "offered")),
			Addons:  []model.Addon{{Name: "chart", Version: installed, Health: model.Healthy}},
		})
		for _, change := range p.Addons {
			require.Positive(t, CompareVersions(change.Wish.Version, installed))
			require.False(t, Downgrades(installed, change.Wish.Version))
		}
	})
}
