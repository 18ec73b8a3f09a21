package embedded

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"
)

// Linux picks among some 7,000 ports at random, so 10,000 picks all but surely hit one of six that are not kept back.
func TestAPortOnItsWayToItsServerIsGivenToNobodyElse(t *testing.T) {
	p, err := reservePorts(t.Context(), 0, 0, 0)
	require.NoError(t, err)
	p.free()
	reserved := []int{p.frontend.number, p.history.number, p.matching.number, p.worker.number, p.ui.number, p.codec.number}

	for range 10_000 {
		other, err := new(net.ListenConfig).Listen(t.Context(), "tcp", loopback+":0")
		require.NoError(t, err)
		require.NoError(t, other.Close())
		require.NotContains(t, reserved, other.Addr().(*net.TCPAddr).Port)
	}
}
