package text

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestAges(t *testing.T) {
	for written, want := range map[string]time.Duration{"400d": 400 * day, "1d12h": 36 * time.Hour, "90m": 90 * time.Minute, "1h30m15s": 5415 * time.Second, "0d": 0} {
		got, err := ParseAge(written)
		assert.NoError(t, err)
		assert.Equal(t, want, got, written)
	}
	for _, written := range []string{"", "7", "d", "-1d", "1.5d", "1w", "12h1d", "100000d", "99999d99999h99999h"} {
		_, err := ParseAge(written)
		assert.Error(t, err, written)
	}
}
