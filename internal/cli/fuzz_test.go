package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

func FuzzEachLabelOrTaintGivenIsKeptOrRefused(f *testing.F) {
	for _, seed := range []string{"tier=edge old-", "a=1 a-", "spot=yes:NoSchedule spot:NoExecute-", "= - :"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		args := strings.Fields(line)
		if pool, err := parseLabels(args); err == nil {
			assert.Len(t, args, len(pool.Labels)+len(pool.RemoveLabels))
		}
		if pool, err := parseTaints(args); err == nil {
			assert.Len(t, args, len(pool.Taints)+len(pool.RemoveTaints))
		}
	})
}
