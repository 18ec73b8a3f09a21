package terraform

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func liveBytes() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

func TestAStateIsHeldInAboutItsOwnSize(t *testing.T) {
	const clusters = 100
	attributes := `{"name": "shop", "zones": [` + strings.Repeat(`{"a":[1]},`, 2000) + `{}]}`
	several := func(item string) string { return strings.Repeat(item+",", clusters-1) + item }
	const block = `"mode": "managed", "type": "ibm_container_vpc_cluster", "name": "all"`
	for name, file := range map[string]string{
		"stored": fmt.Sprintf(`{"version": 4, "resources": [{%s, "instances": [%s]}]}`, block, several(`{"attributes": `+attributes+`}`)),
		"shown":  `{"format_version": "1.0", "values": {"root_module": {"resources": [` + several(`{`+block+`, "values": `+attributes+`}`) + `]}}}`,
	} {
		before := liveBytes()
		read, err := readState(strings.NewReader(file))
		require.NoError(t, err)
		assert.Less(t, liveBytes()-before, 2*int64(len(file)), name)
		require.Len(t, read.resources, clusters)
		assert.Equal(t, "shop", read.resources[0].decode().attributes["name"])
	}
}
