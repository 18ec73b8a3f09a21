// Package rig runs Refit's real programs on loopback, for the demo, the benchmarks and the end-to-end tests.
package rig

import (
	"context"
	"net/http/httptest"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/refit/refit/internal/simulator"
)

// Rig is one set of programs with its own folder and environment.
type Rig struct {
	Bin string // holds the programs
	Dir string // their home, which holds the data folder

	// Set by StartServer.
	Address string
	UIURL   string

	mu        sync.Mutex
	env       []string
	processes []*Process
	clouds    []*httptest.Server
}

// New returns a rig whose programs inherit nothing from this process's environment,
// so that no real credential or endpoint can reach them.
func New(bin, dir string) *Rig { return &Rig{Bin: bin, Dir: dir} }

// Setenv adds KEY=value entries for the programs started from now on.
func (r *Rig) Setenv(entries ...string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.env = append(r.env, entries...)
}

// Environ returns the entries set so far; a later one wins.
func (r *Rig) Environ() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.env)
}

// DataDir is where StartServer keeps its state.
func (r *Rig) DataDir() string { return filepath.Join(r.Dir, "data") }

// Simulate serves a world from this process, points the programs at it, and returns its base URL too.
func (r *Rig) Simulate(world simulator.World) (*simulator.Simulator, string, error) {
	sim, err := simulator.New(world)
	if err != nil {
		return nil, "", err
	}
	server := httptest.NewServer(sim)
	r.Setenv(sim.Environ(server.URL)...)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clouds = append(r.clouds, server)
	return sim, server.URL, nil
}

var (
	simulatorReady = regexp.MustCompile(`at (http://\S+);`)
	exportLine     = regexp.MustCompile(`(?m)^export (\w+)='(.*)'$`)
	serverReady    = regexp.MustCompile(`Temporal: +(\S+)\nWeb UI: +(\S+)\n.*\nReady`)
	workerReady    = regexp.MustCompile(`Worker ready`)
)

// StartSimulator runs the simulator program, points the other programs at it, and returns its base URL.
func (r *Rig) StartSimulator(ctx context.Context, args ...string) (string, error) {
	p, match, err := r.startAndAwait(ctx, simulatorReady, "simulator", append([]string{"--listen", "127.0.0.1:0"}, args...))
	if err != nil {
		return "", err
	}
	for _, export := range exportLine.FindAllStringSubmatch(p.Output(), -1) {
		r.Setenv(export[1] + "=" + export[2])
	}
	return match[1], nil
}

// StartServer runs standalone. Called again, it takes the same ports and data folder.
func (r *Rig) StartServer(ctx context.Context, args ...string) (*Process, error) {
	args = append([]string{"--data", r.DataDir(), "--port", portOf(r.Address), "--ui-port", portOf(r.UIURL)}, args...)
	p, match, err := r.startAndAwait(ctx, serverReady, "standalone", args)
	if err == nil && r.Address == "" {
		r.Address, r.UIURL = match[1], match[2]
		r.Setenv("TEMPORAL_ADDRESS="+r.Address, "REFIT_UI_URL="+r.UIURL)
	}
	return p, err
}

func portOf(address string) string {
	if address == "" {
		return "0"
	}
	return address[strings.LastIndex(address, ":")+1:]
}

// StartWorker returns once the worker polls.
func (r *Rig) StartWorker(ctx context.Context, args ...string) (*Process, error) {
	p, _, err := r.startAndAwait(ctx, workerReady, "worker", args)
	return p, err
}

func (r *Rig) startAndAwait(ctx context.Context, ready *regexp.Regexp, program string, args []string) (*Process, []string, error) {
	p, err := r.Start(r.Command(program, args...))
	if err != nil {
		return nil, nil, err
	}
	match, err := p.AwaitOutput(ctx, ready)
	return p, match, err
}

// Starter runs the CLI to its end. The error is about running it; its own verdict is in the result.
func (r *Rig) Starter(ctx context.Context, args ...string) (Result, error) {
	p, err := r.Start(r.Command("starter", args...))
	if err != nil {
		return Result{}, err
	}
	return p.Wait(ctx)
}

// Processes returns every process started so far, running or not.
func (r *Rig) Processes() []*Process {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.processes)
}

// Close kills what still runs. It leaves Dir to the caller.
func (r *Rig) Close() {
	for _, p := range slices.Backward(r.Processes()) {
		p.Kill()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, server := range r.clouds {
		server.CloseClientConnections()
		server.Close()
	}
}
