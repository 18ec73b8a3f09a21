package e2e

import (
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/temporal/store"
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

// freePorts draws from below the range that the kernel hands out, so that no other test is given one meanwhile.
func (s *story) freePorts(n int) (ports []string) {
	for port := 20000 + rand.IntN(10000); len(ports) < n; port++ {
		if listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port)); err == nil {
			s.must(listener.Close())
			ports = append(ports, strconv.Itoa(port))
		}
	}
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
