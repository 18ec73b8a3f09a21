package embedded

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"syscall"

	"go.temporal.io/server/common/testing/freeport"
)

const loopback = "127.0.0.1"

// port is a loopback port that is held until the server that needs it starts.
// Temporal and its Web UI open their own listeners, and end the process if they cannot.
type port struct {
	number int
	holder net.Listener
}

func (p port) address() string { return net.JoinHostPort(loopback, strconv.Itoa(p.number)) }

type ports struct {
	frontend, history, matching, worker, ui, codec port
}

func reservePorts(ctx context.Context, frontend, ui, lastCodec int) (*ports, error) {
	if frontend != 0 && frontend == ui {
		return nil, fmt.Errorf("--port and --ui-port are both %d: give each its own", ui)
	}
	p := &ports{frontend: port{number: frontend}, ui: port{number: ui}}
	err := errors.Join(p.frontend.reserve(ctx, "--port"), p.ui.reserve(ctx, "--ui-port"))
	internals := []*port{&p.history, &p.matching, &p.worker}
	// Pages of the Web UI that are still open know the codec by its last port.
	if p.codec.number = lastCodec; p.codec.reserve(ctx, "the codec's port") != nil {
		p.codec.number, internals = 0, append(internals, &p.codec)
	}
	for _, internal := range internals {
		err = errors.Join(err, internal.reserve(ctx, "an internal port"))
	}
	if err != nil {
		p.free()
		return nil, err
	}
	return p, nil
}

func (p *port) reserve(ctx context.Context, flag string) error {
	if p.number == 0 {
		// Unlike listening on port 0, this keeps the kernel from giving the port to another program while it changes hands.
		p.number = freeport.MustGetFreePort()
	}
	holder, err := new(net.ListenConfig).Listen(ctx, "tcp", p.address())
	if errors.Is(err, syscall.EADDRINUSE) {
		return fmt.Errorf("port %d is in use: stop what listens there, or choose another with %s", p.number, flag)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", flag, err)
	}
	p.holder = holder
	return nil
}

func (p *ports) free() { free(p.frontend, p.history, p.matching, p.worker, p.ui, p.codec) }

func free(ports ...port) {
	for _, p := range ports {
		if p.holder != nil {
			_ = p.holder.Close()
		}
	}
}
