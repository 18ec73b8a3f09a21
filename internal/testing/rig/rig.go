// Package rig runs Refit's real programs on loopback, for the demo, the benchmarks and the end-to-end tests.
package rig

import (
	"context"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/text"
)

// Rig is one set of programs with its own folder and environment.
type Rig struct {
	Bin string // holds the programs
	Dir string // their home, which holds the data folder

	// Set by Simulate or StartSimulator.
	CloudURL string
	// Set by StartServer.
	Address string
	UIURL   string
	ports   []string

	mu        sync.Mutex
	env       []string
	processes []*Process
	clouds    []*http.Server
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

// Exports is Environ as lines for a shell.
func (r *Rig) Exports() string {
	values := map[string]string{}
	for _, entry := range r.Environ() {
		key, value, _ := strings.Cut(entry, "=")
		values[key] = value
	}
	var script strings.Builder
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(&script, "export %s=%s\n", key, text.ShellWord(values[key]))
	}
	return script.String()
}

// UseAccounts gives an accounts file to the programs started from now on.
func (r *Rig) UseAccounts(content string) error {
	path := filepath.Join(r.Dir, "accounts.yaml")
	r.Setenv("REFIT_ACCOUNTS=" + path)
	return os.WriteFile(path, []byte(content), 0o600)
}

// DataDir is where StartServer keeps its state.
func (r *Rig) DataDir() string { return filepath.Join(r.Dir, "data") }

// AnyPort is a free loopback address.
const AnyPort = "127.0.0.1:0"

// Simulate serves a world from this process, and points the programs at it.
func (r *Rig) Simulate(ctx context.Context, world simulator.World, address string) (*simulator.Simulator, error) {
	sim, err := simulator.New(world)
	if err != nil {
		return nil, err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	server := &http.Server{Handler: sim}
	go func() { _ = server.Serve(listener) }() // until Close
	r.CloudURL = "http://" + listener.Addr().String()
	r.Setenv(sim.Environ(r.CloudURL)...)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.clouds = append(r.clouds, server)
	return sim, nil
}

var (
	simulatorReady = regexp.MustCompile(`at (http://\S+);`)
	exportLine     = regexp.MustCompile(`(?m)^export (\w+)='(.*)'$`)
	lastExport     = regexp.MustCompile(`export REFIT_ACCOUNTS=`)
	serverReady    = regexp.MustCompile(`Temporal: +(\S+)\nWeb UI: +(\S+)\n.*\nReady`)
	workerReady    = regexp.MustCompile(`Worker ready`)
)

// StartSimulator runs the simulator program, and points the other programs at it.
func (r *Rig) StartSimulator(ctx context.Context) error {
	p, match, err := r.startAndAwait(ctx, simulatorReady, "simulator", []string{"--listen", AnyPort})
	if err != nil {
		return err
	}
	// The variables come on another stream, which may be read later.
	if _, err := p.AwaitOutput(ctx, lastExport); err != nil {
		return err
	}
	for _, export := range exportLine.FindAllStringSubmatch(p.Output(), -1) {
		r.Setenv(export[1] + "=" + export[2])
	}
	r.CloudURL = match[1]
	return nil
}

// StartServer runs standalone. Called again, it takes the same ports and data folder.
func (r *Rig) StartServer(ctx context.Context, args ...string) (*Process, error) {
	if r.ports == nil {
		var err error
		if r.ports, err = FreePorts(ctx, 2); err != nil {
			return nil, err
		}
	}
	args = append([]string{"--data", r.DataDir(), "--port", r.ports[0], "--ui-port", r.ports[1]}, args...)
	p, match, err := r.startAndAwait(ctx, serverReady, "standalone", args)
	if err == nil && r.Address == "" {
		r.Address, r.UIURL = match[1], match[2]
		r.Setenv("TEMPORAL_ADDRESS="+r.Address, "REFIT_UI_URL="+r.UIURL)
	}
	return p, err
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
		_ = server.Close()
	}
}
