package fleet_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/refit/refit/fleet"
)

func FuzzAFleetKeepsItsDigestWhenWritten(f *testing.F) {
	for _, text := range goodFiles {
		f.Add(text)
	}
	for _, c := range badMeanings {
		f.Add(c.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		parsed, err := read(text)
		if err != nil {
			return
		}
		require.NoError(t, parsed.Validate())
		written, err := fleet.Marshal(parsed)
		require.NoError(t, err)
		require.Equal(t, parsed.Digest(), mustRead(t, string(written)).Digest())
	})
}

func FuzzATaintReadsBackAsItself(f *testing.F) {
	for _, seed := range []string{"a=b:NoSchedule", "team.io/a:noexecute", "a-", "a=b:NoSchedule-", "a:-", "a=:PreferNoSchedule", "=:"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		taint, remove, err := fleet.ParseTaint(text)
		if err != nil {
			return
		}
		written := taint.String()
		if remove {
			written += "-"
		}
		again, removeAgain, err := fleet.ParseTaint(written)
		require.NoError(t, err)
		require.Equal(t, taint, again)
		require.Equal(t, remove, removeAgain)
	})
}
