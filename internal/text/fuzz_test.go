package text

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzAnAgeIsNeverNegative(f *testing.F) {
	for _, seed := range []string{"400d", "1d12h", "90m15s", "99999d99999h99999h"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, written string) {
		if age, err := ParseAge(written); err == nil {
			require.GreaterOrEqual(t, age, time.Duration(0))
			require.Zero(t, age%time.Second)
		}
	})
}
