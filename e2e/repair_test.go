package e2e

import (
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/rig"
)

func TestGettingOutOfACorner(t *testing.T) {
	t.Parallel()
	world := ibmWorld
	for _, name := range []string{"stuck", "hopeless", "rerun", "restored", "forgotten", "lingering", "mended"} {
		world += "\n    - {name: " + name + ", addons: [" + oldDriver + "]}"
	}
	s := newStory(t, world)
	s.standalone()

	s.chapter("a stuck add-on takes a chosen version", func(s *story) {
		s.getStuck("stuck")
		s.says(s.repair(0, "stuck", "--version", "4.0"), "back at 4.0")
		s.driverIs("stuck", "4.0")
		s.starter(1, "watch", "stuck")
	})
	s.chapter("a release frees the cluster", func(s *story) {
		s.getStuck("hopeless")
		s.says(s.repair(0, "hopeless", "--release"), "stays disabled")
		s.says(s.starter(1, "watch", "hopeless"), "released by")
		s.starter(0, "enable", "static-route", "--cluster", "hopeless", "--yes")
	})
	s.chapter("a rerun takes up what a terminated run saved", func(s *story) {
		s.apply(0, s.abandon("rerun"))
		s.driverIs("rerun", "3.0.1")
	})
	s.chapter("so does a repair", func(s *story) {
		s.abandon("restored")
		s.repair(0, "restored")
		s.driverIs("restored", "3.0.0")
		s.says(s.repair(1, "restored"), "no run has left")
	})
	s.chapter("a driver that is still listed is not taken for safe", func(s *story) {
		s.abandonWhileListed("lingering")
		s.apply(0, s.wish("ibm", "lingering", "addons: {"+driver+": 3.0.0}"))
		s.driverIs("lingering", "3.0.0")
	})
	s.chapter("a rerun sees that someone enabled it by hand, with its settings", func(s *story) {
		file := s.abandon("mended")
		s.must(s.sim.SetAddon("mended", simulator.Addon{Name: driver, Version: "3.0.1", Options: driverOptions}))
		s.apply(0, file)
		s.wrote("mended", "disable "+driver)
		assert.NotContains(s.t, s.starter(0, "repair").Stdout, "mended")
	})
	s.chapter("or it is released", func(s *story) {
		s.abandon("forgotten")
		s.repair(0, "forgotten", "--release")
		assert.NotContains(s.t, s.starter(0, "repair").Stdout, "forgotten")
	})
}

func (s *story) repair(code int, cluster string, more ...string) rig.Result {
	s.t.Helper()
	return s.starter(code, append([]string{"repair", "--yes", "--cluster", cluster, "--addon", driver}, more...)...)
}

// getStuck starts a reinstall whose new and old versions are both refused.
func (s *story) getStuck(cluster string) (file string, faults []int) {
	s.t.Helper()
	for _, version := range []string{"3.0.0", "3.0.1"} {
		faults = append(faults, s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: cluster, Version: version}))
	}
	file = s.wish("ibm", cluster, "addons: {"+driver+": 3.0.1}")
	s.starter(0, "apply", "--yes", "--detach", "-f", file)
	s.awaitSaying(cluster+" "+driver+" stuck", "repair")
	return file, faults
}

// abandon leaves the driver disabled by a terminated run.
func (s *story) abandon(cluster string) (file string) {
	s.t.Helper()
	file, faults := s.getStuck(cluster)
	s.terminateAll(cluster, cluster, driver)
	s.awaitSaying(cluster+" "+driver+" abandoned", "repair")
	s.sim.Clear(faults...)
	return file
}

func TestHealthAndMetrics(t *testing.T) {
	t.Parallel()
	s := newStory(t, shopWorld)
	server := s.standalone("--no-worker")
	first := s.worker()
	s.getStuck("shop")
	first.Kill()

	listening, err := s.worker("--listen", rig.AnyPort).AwaitOutput(s.soon(), regexp.MustCompile(`--listen.*?(127\.0\.0\.1:\d+)`))
	s.must(err)
	serves := func(path string, status int, phrase string) {
		s.t.Helper()
		s.until(path+" has "+phrase, func() bool {
			got, body := s.get("http://" + listening[1] + path)
			return got == status && strings.Contains(body, phrase)
		})
	}
	serves("/readyz", http.StatusOK, "")
	serves("/metrics", http.StatusOK, `refit_addons_disabled{state="stuck"} 1`)
	s.sim.Clear()
	s.starter(0, "watch", "shop")
	for _, metric := range []string{"refit_changes_total{", `outcome="changed"`, "refit_rollouts_total{", "refit_cloud_requests_total{", "temporal_request"} {
		serves("/metrics", http.StatusOK, metric)
	}
	server.Kill()
	serves("/readyz", http.StatusServiceUnavailable, "")
	serves("/healthz", http.StatusOK, "")
}

func (s *story) get(url string) (status int, body string) {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), http.MethodGet, url, nil)
	s.must(err)
	reply, err := http.DefaultClient.Do(request)
	s.must(err)
	defer reply.Body.Close()
	text, err := io.ReadAll(reply.Body)
	s.must(err)
	return reply.StatusCode, string(text)
}
