package e2e

import (
	"crypto/rand"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

const defaultOptions = "apiVersion: v1\nkind: ConfigMap\ndata:\n  storageClass: standard\n"

func TestSavedSettingsOutliveOtherHands(t *testing.T) {
	t.Parallel()
	world := strings.Replace(ibmWorld, "  clusters:", `    - {name: vpc-block-csi-driver, version: "3.1", from: [3.0.0]}
  clusters:`, 1)
	for _, name := range []string{"stuck", "accepted", "in-place", "lingering", "chosen", "starred"} {
		world += "\n    - {name: " + name + ", addons: [" + oldDriver + "]}"
	}
	s := newStory(t, world)
	s.standalone()

	s.chapter("a stuck add-on is enabled by hand, and repaired", func(s *story) {
		_, faults := s.getStuck("stuck")
		s.enableByHand("stuck", "3.0.1")
		s.sim.Clear(faults...)
		s.lacksItsSettings("stuck", s.starter(1, "watch", "stuck").Stdout)
		s.repair(0, "stuck")
		assert.Equal(s.t, driverOptions, s.sim.Cluster("stuck").Addon(driver).Options)
		assert.NotContains(s.t, s.starter(0, "repair").Stdout, "stuck "+driver)
	})
	s.chapter("or accepted as it is", func(s *story) {
		file := s.abandon("accepted")
		s.enableByHand("accepted", "3.0.1")
		s.lacksItsSettings("accepted", s.apply(1, file).Stdout)
		s.repair(0, "accepted", "--release")
		s.apply(0, file)
		s.wrote("accepted", "disable "+driver)
		assert.NotContains(s.t, s.starter(0, "repair").Stdout, "accepted")
	})
	s.chapter("a rerun that could update in place does not forget them", func(s *story) {
		s.abandon("in-place")
		s.enableByHand("in-place", "3.0.0")
		s.lacksItsSettings("in-place", s.apply(1, s.wish("ibm", "in-place", "addons: {"+driver+": '3.1'}")).Stdout)
	})
	s.chapter("nor while the old version is still on its way out", func(s *story) {
		s.abandonWhileListed("lingering")
		s.apply(0, s.wish("ibm", "lingering", "addons: {"+driver+": '3.1'}"))
		s.driverIs("lingering", "3.1")
	})
	s.chapter("a rerun does not inherit a repair's version", func(s *story) {
		refusal := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "chosen", Version: "4.0"})
		file, faults := s.getStuck("chosen")
		s.repair(1, "chosen", "--version", "4.0")
		s.terminateAll("chosen", "chosen", driver)
		s.awaitSaying("chosen "+driver+" abandoned", "repair")
		s.sim.Clear(append(faults, refusal)...)
		s.apply(0, file)
		s.driverIs("chosen", "3.0.1")
	})
	s.chapter("a star does not pass over an abandoned add-on", func(s *story) {
		s.abandon("starred")
		s.says(s.apply(1, s.everyAddonOf("starred")), driver, "starter repair")
	})
}

func (s *story) enableByHand(cluster, version string) {
	s.t.Helper()
	s.must(s.sim.SetAddon(cluster, simulator.Addon{Name: driver, Version: version, Options: defaultOptions}))
}

// lacksItsSettings requires a failure that names the lost key, overwrote nothing, and can be repaired.
func (s *story) lacksItsSettings(cluster, report string) {
	s.t.Helper()
	assert.Contains(s.t, report, "storageClass")
	assert.NotContains(s.t, report, savedOption)
	s.wrote(cluster, "disable "+driver)
	s.awaitSaying(cluster+" "+driver+" abandoned", "repair")
}

// abandonWhileListed terminates a run whose disable takes a while to show.
func (s *story) abandonWhileListed(cluster string) {
	s.t.Helper()
	s.sim.MustInject(simulator.Fault{Kind: simulator.SlowChange, Cluster: cluster, Operation: simulator.OpDisable, Delay: 12 * time.Second})
	s.starter(0, "apply", "--yes", "--detach", "-f", s.wish("ibm", cluster, "addons: {"+driver+": 3.0.1}"))
	s.awaitWrite(cluster, "disable "+driver)
	s.terminateAll(cluster, cluster, driver)
	s.awaitSaying(cluster+" "+driver+" abandoned", "repair")
}

// trustStore is an add-on with a setting that may be large.
var trustStore = simulator.Release{Name: "trust-store", Version: "1.0.0", Options: "apiVersion: v1\nkind: ConfigMap\ndata:\n  bundle: none\n"}

// noise is text that compression cannot make much smaller.
func noise(size int) string {
	var text strings.Builder
	for text.Len() < size {
		text.WriteString(rand.Text())
	}
	return text.String()
}

// Settings times clusters is over Temporal's limits on a payload and on a workflow task, at the start and in the soak.
func TestLargeValuesInALargeWave(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmWorld+"\n    - {name: c, count: 50}\n    - {name: last}")
	s.must(s.sim.Publish("ibm", trustStore))
	s.standalone()
	bundle := noise(150_000)
	done := s.rolloutIn(s.starter(0, "apply", "--yes", "--output", "json", "-f", s.fleet("large", `
rollout: {concurrency: 50, waves: [{name: most, select: {names: ["c-*"]}, soak: 2s}]}
targets: [{provider: ibm, select: {names: ["*"]}, addons: {trust-store: {settings: {bundle: `+bundle+`}}}}]`)))
	assert.Equal(t, 51, done.Counts.Changed)
	assert.True(t, strings.Contains(s.sim.Cluster("last").Addon(trustStore.Name).Options, bundle))
}
