package rig

import (
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"time"
)

// Process is a program that a rig started.
type Process struct {
	cmd                  *exec.Cmd
	stdout, stderr, both transcript
	done                 chan struct{}
}

// Result is what a finished program said. Code is -1 if a signal ended it.
type Result struct {
	Code           int
	Stdout, Stderr string
}

// Says reports whether the output holds a phrase, however its lines were wrapped.
func (r Result) Says(phrase string) bool {
	return strings.Contains(strings.Join(strings.Fields(r.Stdout+" "+r.Stderr), " "), phrase)
}

// Command prepares one of the programs. The caller may add input, writers and variables before Start.
func (r *Rig) Command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(context.Background(), filepath.Join(r.Bin, program), args...)
	// Until there is a server, Temporal is where nothing listens, and not at its default address.
	cmd.Env = append([]string{"HOME=" + r.Dir, "REFIT_USER=operator", "TEMPORAL_ADDRESS=127.0.0.1:1"}, r.Environ()...)
	return cmd
}

// Start runs a command until it ends or the rig closes, and keeps its output.
func (r *Rig) Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout = tee(cmd.Stdout, &p.stdout, &p.both)
	cmd.Stderr = tee(cmd.Stderr, &p.stderr, &p.both)
	dieWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		defer close(p.done)
		_ = cmd.Wait() // ProcessState has the verdict
	}()
	r.mu.Lock()
	defer r.mu.Unlock()
	r.processes = append(r.processes, p)
	return p, nil
}

func tee(callers io.Writer, ours ...io.Writer) io.Writer {
	if callers != nil {
		ours = append(ours, callers)
	}
	return io.MultiWriter(ours...)
}

func (p *Process) String() string {
	return strings.Join(append([]string{filepath.Base(p.cmd.Path)}, p.cmd.Args[1:]...), " ")
}

// CPUTime is known once the process has ended.
func (p *Process) CPUTime() time.Duration {
	return p.cmd.ProcessState.UserTime() + p.cmd.ProcessState.SystemTime()
}

// PeakMemory is the largest resident size in bytes, known once the process has ended.
func (p *Process) PeakMemory() int64 {
	return p.cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss * maxrssUnit
}

// Output is stdout and stderr so far, as they came.
func (p *Process) Output() string { return p.both.String() }

// Done is closed when the process has ended.
func (p *Process) Done() <-chan struct{} { return p.done }

// Wait returns when the process ends, or with its output so far when ctx does.
func (p *Process) Wait(ctx context.Context) (Result, error) {
	select {
	case <-p.done:
		return Result{p.cmd.ProcessState.ExitCode(), p.stdout.String(), p.stderr.String()}, nil
	case <-ctx.Done():
		return Result{}, fmt.Errorf("%s still runs: %w\n%s", p, ctx.Err(), p.Output())
	}
}

// AwaitOutput returns the first match and its groups.
func (p *Process) AwaitOutput(ctx context.Context, pattern *regexp.Regexp) ([]string, error) {
	for ended := false; ; {
		if match := pattern.FindStringSubmatch(p.Output()); match != nil {
			return match, nil
		}
		if ended {
			return nil, fmt.Errorf("%s ended without saying %q:\n%s", p, pattern, p.Output())
		}
		select {
		case <-p.done:
			ended = true
		case <-ctx.Done():
			return nil, fmt.Errorf("%s has not said %q: %w\n%s", p, pattern, ctx.Err(), p.Output())
		case <-time.After(20 * time.Millisecond):
		}
	}
}

// Signal does nothing to a process that has ended.
func (p *Process) Signal(signal syscall.Signal) { _ = p.cmd.Process.Signal(signal) }

// Kill is kill -9, and returns once the process is gone.
func (p *Process) Kill() {
	p.Signal(syscall.SIGKILL)
	<-p.done
}

// Stop asks the process to end, and waits for it.
func (p *Process) Stop(ctx context.Context) (Result, error) {
	p.Signal(syscall.SIGTERM)
	return p.Wait(ctx)
}

type transcript struct {
	mu   sync.Mutex
	text strings.Builder
}

func (t *transcript) Write(data []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.Write(data)
}

func (t *transcript) String() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.text.String()
}

// Until polls a condition.
func Until(ctx context.Context, condition func() bool) error {
	for !condition() {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(20 * time.Millisecond):
		}
	}
	return nil
}
