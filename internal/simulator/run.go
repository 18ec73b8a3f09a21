package simulator

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/refit/refit/internal/text"
)

// Options are the flags of the simulator program.
type Options struct {
	Listen    string
	WorldFile string
	EnvFile   string
}

// Run serves until ctx ends. Once it listens, it writes the export lines to EnvFile, or else to stdout.
func Run(ctx context.Context, options Options, stdout, stderr io.Writer) error {
	s, err := load(options.WorldFile)
	if err != nil {
		return err
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", options.Listen)
	if err != nil {
		return fmt.Errorf("%w; choose another address with --listen", err)
	}
	defer listener.Close()
	baseURL := "http://" + listener.Addr().String()
	if options.EnvFile == "" {
		_, err = io.WriteString(stdout, s.exports(baseURL))
	} else {
		err = writeAtOnce(options.EnvFile, s.exports(baseURL))
	}
	if err != nil {
		return fmt.Errorf("write the export lines: %w", err)
	}
	fmt.Fprintf(stderr, "Simulating IBM Cloud, Civo and Rancher at %s; controls under /_simulator/\n", baseURL)

	// Requests share ctx, so that one held by a fault does not hold up the stop.
	server := &http.Server{Handler: s, ReadHeaderTimeout: time.Minute, BaseContext: func(net.Listener) context.Context { return ctx }}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), 2*time.Second)
	defer cancel()
	if server.Shutdown(grace) != nil {
		return server.Close()
	}
	return nil
}

func load(path string) (*Simulator, error) {
	if path == "" {
		return New(Demo())
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	world, err := ReadWorld(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	s, err := New(world)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return s, nil
}

// exports also empties REFIT_ACCOUNTS, so that a rehearsal cannot reach the real accounts named there.
func (s *Simulator) exports(baseURL string) string {
	var lines strings.Builder
	for _, entry := range append(s.Environ(baseURL), "REFIT_ACCOUNTS=") {
		key, value, _ := strings.Cut(entry, "=")
		fmt.Fprintf(&lines, "export %s=%s\n", key, text.ShellWord(value))
	}
	return lines.String()
}

// writeAtOnce never lets a script that waits for the file see half of it.
func writeAtOnce(path, text string) error {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", path)
	}
	file, err := os.CreateTemp(filepath.Dir(path), ".simulator-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
