package e2e

import (
	"os"
	"os/exec"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/temporal/store"
	"github.com/refit/refit/internal/testing/rig"
)

func TestAStockDevServer(t *testing.T) {
	t.Parallel()
	temporal, err := exec.LookPath("temporal")
	if err != nil {
		t.Skip("the Temporal CLI is not installed")
	}
	s := newStory(t, shopWorld)
	port := s.freePorts(1)[0]
	server := exec.CommandContext(s.soon(), temporal, "server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", port,
		"--dynamic-config-value", "frontend.enableServerVersionCheck=false")
	server.Env = []string{"HOME=" + s.Dir}
	_, err = s.Start(server)
	s.must(err)
	s.useServer(port)
	namespace := exec.CommandContext(s.soon(), "sh", "../deploy/temporal/namespace.sh")
	namespace.Env = append(s.Environ(), "HOME="+s.Dir, "PATH="+os.Getenv("PATH"))
	s.run(namespace)

	s.worker()
	s.starter(0, upgradeDriver...)
	s.reinstalledOnce("shop")
	found, err := store.List(s.soon(), s.temporal(), "RefitCluster = 'shop' AND RefitAddon = '"+driver+"'")
	s.must(err)
	assert.Len(t, found, 1, "the worker registers its search attributes")
}

func (s *story) freePorts(n int) []string {
	ports, err := rig.FreePorts(s.t.Context(), n)
	s.must(err)
	return ports
}

// useServer points the programs at a Temporal server other than standalone, once it answers.
func (s *story) useServer(port string) {
	s.t.Helper()
	s.Address = "127.0.0.1:" + port
	s.Setenv("TEMPORAL_ADDRESS=" + s.Address)
	s.until("Temporal answers", func() bool {
		c, err := s.Dial(s.t.Context())
		if err == nil {
			c.Close()
		}
		return err == nil
	})
}

// run requires a program other than Refit's to succeed.
func (s *story) run(cmd *exec.Cmd) {
	s.t.Helper()
	if output, err := cmd.CombinedOutput(); err != nil {
		s.t.Fatalf("%s: %v\n%s", cmd, err, output)
	}
}
