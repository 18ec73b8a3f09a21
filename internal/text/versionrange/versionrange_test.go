package versionrange

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestIs(t *testing.T) {
	for _, text := range []string{"~1.23", "^2", "5.x", "v5.1.X", "5.x.x", "5.*", "*", ">=5.1 <6", "1.2 - 1.4", "1.2||1.4", "!=1.2", ">=one"} {
		assert.True(t, Is(text), text)
	}
	for _, text := range []string{"", "latest", "1.23", "v2", "5.1.21_506", "104.1.1+up1.6.3", "1.0.0-x", "1.0.0-rc.x", "the latest"} {
		assert.False(t, Is(text), text)
	}
}

func TestWhereAVersionLies(t *testing.T) {
	const below, in, above = "below", "in", "above"
	for _, tc := range [][3]string{
		{"~1.23", "1.22.9", below}, {"~1.23", "1.23", in}, {"~1.23", "v1.23.7", in}, {"~1.23", "1.24", above},
		{"5.x", "5.1.21_506", in}, {"5.x", "5.2.0-vendor.1", in}, {"5.x", "10.0", above},
		{">=5.1 <6", "5.0", below}, {">=5.1 <6", "6.0.0-rc1", above}, {">5.1", "5.1.9", below},
		{"104.x", "104.1.1+up1.6.3", in}, {"~1.6", "104.1.1+up1.6.3", above},
		{"1.x || 3.x", "2.5", below}, {"1.x || 3.x", "4", above}, {"~1.2 !=1.2.4", "1.2.4", below},
		{"*", "nightly", below},
	} {
		r, err := Parse(tc[0])
		require.NoError(t, err)
		assert.Equal(t, tc[2] == in, r.Has(tc[1]), tc)
		assert.Equal(t, tc[2] == above, r.EndsBelow(tc[1]), tc)
	}
}

// FuzzParse holds what Parse infers about a range's ends against trying versions one by one.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"~1.2", "2.x", ">=1.1 <3", ">1.2.1, <=2", "1.1 - 2.2", "^0.1 || 3.*", "!=1.x", ">=3 <2", "=1.1", ">=1.0.0-rc1", "~"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := Parse(text)
		if err != nil {
			return
		}
		ended := false
		for n := range 4 * 4 * 4 {
			version := fmt.Sprintf("%d.%d.%d", n/16, n/4%4, n%4)
			require.False(t, ended && r.Has(version), "%s is in %q, which was said to end below it", version, text)
			ended = ended || r.EndsBelow(version)
		}
	})
}
