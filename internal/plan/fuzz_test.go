package plan

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzVersionsHaveOneOrder(f *testing.F) {
	f.Add("1.9", "1.10", "v1.10.0")
	f.Add("104.1.1+up1.6.3", "104.1.1+up1.6.3-rc.2", "104.1.1+v10")
	f.Add("1.0.0+a.rc1", "1.0.0+a", "1.0.0-rc10")
	f.Add("5.1.21_506", "", "99999999999999999999.1")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		require.Equal(t, a == b, CompareVersions(a, b) == 0)
		require.Equal(t, CompareVersions(a, b), -CompareVersions(b, a))
		require.Equal(t, SameVersion(a, b), SameVersion(b, a))
		sorted := slices.SortedFunc(slices.Values([]string{a, b, c}), CompareVersions)
		require.LessOrEqual(t, CompareVersions(sorted[0], sorted[2]), 0, "a circle: %q", sorted)
		require.True(t, withoutV(a) == "" || banCovers(a, a), "a ban misses its own version")
	})
}
