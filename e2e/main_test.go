// Package e2e tells whole stories with the real programs, on a real Temporal server and the simulator.
package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"

	"github.com/refit/refit/internal/testing/rig"
)

var (
	bin      = flag.String("bin", "", "use the programs in this folder, and build none")
	encrypt  = flag.Bool("encrypt", false, "tell the stories with REFIT_CODEC_KEYS set")
	patience = flag.Duration("patience", 5*time.Minute, "end a story that hangs after this long")
)

func TestMain(m *testing.M) {
	// Stories mostly wait, so more of them than there are cores can run at once.
	_ = flag.Set("test.parallel", "6")
	flag.Parse()
	if *bin == "" {
		dir, err := os.MkdirTemp("", "refit-e2e-")
		if err == nil {
			defer os.RemoveAll(dir)
			*bin, err = dir, rig.Build(context.Background(), dir)
		}
		if err != nil {
			panic(fmt.Errorf("build the programs: %w", err))
		}
	}
	m.Run()
}
