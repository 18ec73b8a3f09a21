// Demo rolls the example fleet out on the simulator, and kills a worker on the way. Then a check stops
// a bad version, which is put back, banned and reported.
// With -sandbox it only starts the programs, and keeps them running.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

// The simulator's health is stale for half a second, so there is no need to wait the default ten.
const accounts = `accounts:
  - {name: default, provider: ibm, settle: 1s}
  - {name: default, provider: civo, settle: 1s}
  - {name: default, provider: rancher, settle: 1s}
prometheus:
  - {name: thanos, url: "%s"}
`

type stage struct {
	*rig.Rig
	worker *rig.Process
	// report is the path of the HTML report, once there is one.
	report string
}

func main() {
	sandbox := flag.Bool("sandbox", false, "keep the programs running until Ctrl-C")
	flag.Parse()
	play := (*stage).demo
	if *sandbox {
		play = (*stage).sandbox
	}
	if err := run(play); err != nil {
		fmt.Fprintln(os.Stderr, "Failed:", err)
		os.Exit(1)
	}
}

func run(play func(*stage, context.Context) error) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	bin, err := rig.Built()
	if err != nil {
		return err
	}
	dir, err := os.MkdirTemp("", "refit-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	s := &stage{Rig: rig.New(bin, dir)}
	defer s.Close()
	if err := s.start(ctx); err != nil {
		return err
	}
	return play(s, ctx)
}

func (s *stage) start(ctx context.Context) (err error) {
	heading("Starting the simulator, Temporal and a worker")
	if err := s.StartSimulator(ctx); err != nil {
		return err
	}
	if err := s.UseAccounts(fmt.Sprintf(accounts, s.CloudURL+simulator.PrometheusPath)); err != nil {
		return err
	}
	if _, err := s.StartServer(ctx, "--no-worker"); err != nil {
		return err
	}
	s.worker, err = s.StartWorker(ctx)
	fmt.Printf("Simulator: %s\nWeb UI:    %s\n", s.CloudURL, s.UIURL)
	return err
}

func (s *stage) sandbox(ctx context.Context) error {
	script, path := s.Exports(), filepath.Join(s.Dir, "env")
	if err := os.WriteFile(path, []byte(script), 0o600); err != nil {
		return err
	}
	heading("These variables point a shell at the sandbox")
	fmt.Print(script)
	heading("Try this in another terminal; Ctrl-C here ends it all")
	fmt.Printf(". %s\nbin/starter list\nbin/starter apply -f %s\nbin/starter check -f %s\nbin/starter apply -f %[3]s\n", path, fleetFile, meshFile)
	<-ctx.Done()
	return nil
}

func heading(format string, args ...any) { fmt.Printf("\n== "+format+"\n", args...) }
