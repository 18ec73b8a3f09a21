package rancher

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzANodesArgumentsGiveItsLabels(f *testing.F) {
	f.Add("a=b,c=d", "dedicated=edge:NoSchedule")
	f.Add("--node-taint", "=:,")
	f.Fuzz(func(t *testing.T, labels, taints string) {
		args, err := json.Marshal([]string{"agent", "--node-label", labels, "--node-taint", taints, "--node-label", "tier=edge"})
		require.NoError(t, err)
		var n node
		n.Metadata.Annotations = map[string]string{"rke2.io/node-args": string(args)}
		started := n.started()
		require.Equal(t, "edge", started.Labels["tier"])
		require.Greater(t, len(started.Taints), strings.Count(taints, ","))
	})
}

func FuzzAChartNeverNeedsItself(f *testing.F) {
	f.Add("a-crd=match, b-crd=1.2.0,c-crd,,a")
	f.Fuzz(func(t *testing.T, list string) {
		c := chart{Name: "a"}
		c.Annotations.AutoInstall = list
		require.NotContains(t, c.crdNames(), "a")
		require.NotContains(t, c.crdNames(), "")
	})
}
