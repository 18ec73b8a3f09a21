//go:build deploy

package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
)

// secondRelease is built from the checkout's history, as the first is.
const secondRelease = "3a7b95a"

func TestReleasedProgramsLeaveAWayBack(t *testing.T) {
	for _, commit := range []string{firstRelease, secondRelease} {
		t.Run(commit, func(t *testing.T) { releasedRunGoesBack(t, buildRelease(t, commit)) })
	}
}

// releasedRunGoesBack has an earlier release's programs make a run that halts, and today's put it back.
func releasedRunGoesBack(t *testing.T, old string) {
	s := newStory(t, ibmWorld+"\n    - {name: c, count: 3, addons: ["+oldDriver+"], "+markedPool+"}"+rancherWorld+"\n    - {name: a-logs, "+oldLogging+"}")
	s.standalone("--no-worker")
	s.Bin = old
	worker := s.worker()
	s.sim.MustInject(simulator.Fault{Kind: simulator.BadVersion, Cluster: "c-00002", Version: "3.0.1"})
	s.apply(1, s.fleet("old", `rollout: {concurrency: 1, waves: [{name: first, select: {names: [c-00001]}}]}
targets:
  - {provider: ibm, select: {names: ["*"]}, addons: {`+driver+`: 3.0.1}, `+newTier+`}
  - {provider: rancher, select: {names: [a-logs]}, addons: {logging: 2.0.0}}`))
	worker.Kill()

	s.Bin = *bin
	s.worker()
	s.says(s.starter(0, "rollback", "old", "--dry-run"), "failed clusters: c-00002", "Bans logging 2.0.0 on rancher")
	assert.Equal(t, []string{"c-00001"}, s.rolloutIn(s.rollBack(0, "old", "--wave", "first", "--output", "json")).named("changed"))
	assert.Equal(t, []string{"a-logs", "c-00002"}, s.rolloutIn(s.rollBack(0, "old", "--output", "json")).named("changed"))
	for _, name := range numbered("c", 3) {
		s.driverIs(name, "3.0.0")
		assert.Equal(t, map[string]string{"tier": "edge"}, s.sim.Cluster(name).Pool("edge").Labels)
	}
	assert.Equal(t, "1.0.0", s.sim.Cluster("a-logs").Addon("logging").Version)
}
