package rig

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"strconv"
	"sync/atomic"
)

// These ports are below those that the kernel hands out, so nobody is given one while its server is down.
const (
	firstPort = 20_000
	portCount = 10_000
)

var (
	// portOffset keeps processes that run side by side apart.
	portOffset = rand.Int64N(portCount)
	portsTried atomic.Int64
)

// FreePorts returns loopback ports that nothing listens on, and that this process has not been given before.
func FreePorts(ctx context.Context, n int) (ports []string, err error) {
	for len(ports) < n {
		tried := portsTried.Add(1)
		if tried > portCount {
			return nil, fmt.Errorf("no port from %d to %d is free", firstPort, firstPort+portCount-1)
		}
		port := strconv.FormatInt(firstPort+(portOffset+tried)%portCount, 10)
		if listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			ports = append(ports, port)
		}
	}
	return ports, nil
}
