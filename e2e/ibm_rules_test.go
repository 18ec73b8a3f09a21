package e2e

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const (
	fileDriver      = "vpc-file-csi-driver"
	storageOperator = "ibm-storage-operator"
	dataFoundation  = "openshift-data-foundation"
	zoneAwareDNS    = "ibm-cloud.kubernetes.io/zone-aware-dns-enabled"

	oldFileDriver = `{name: vpc-file-csi-driver, version: "1.2"}`
	istio126      = `{name: istio, version: "1.26"}`

	// ibmRulesWorld has the add-ons that IBM has rules for, and lacks only its clusters.
	ibmRulesWorld = `
timings: {upgrade: 500ms, removal: 500ms}
ibm:
  noRateLimit: true
  catalog:
    - {name: istio, version: "1.23"}
    - {name: istio, version: "1.24"}
    - {name: istio, version: "1.26"}
    - {name: istio, version: "1.27", from: ["1.26"]}
    - {name: istio, version: "1.28", from: ["1.27"]}
    - {name: istio, version: "1.29", from: ["1.28"]}
    - {name: openshift-data-foundation, version: 4.15.0}
    - {name: openshift-data-foundation, version: 4.16.0, from: [4.15.0]}
    - {name: openshift-data-foundation, version: 4.17.0, from: [4.15.0, 4.16.0]}
    - {name: vpc-block-csi-driver, version: "5.1"}
    - {name: vpc-block-csi-driver, version: "5.2", from: ["5.1"]}
    - {name: vpc-file-csi-driver, version: "1.2"}
    - {name: vpc-file-csi-driver, version: "2.0", needs: [ibm-storage-operator]}
    - {name: ibm-storage-operator, version: "1.0", listedAs: 1.0.0}
    - {name: ibm-storage-operator, version: "1.1", listedAs: 1.1.0}
    - {name: static-route, version: 1.0.0}
    - {name: newcomer, version: "2.0", needs: [ibm-storage-operator]}
  clusters:`
)

// refuses requires the plan and the run to give the reason, and the cloud to hear nothing.
func (s *story) refuses(cluster, wishes string, reason ...string) {
	s.t.Helper()
	file := s.wish("ibm", cluster, wishes)
	s.says(s.starter(1, "plan", "-f", file), reason...)
	s.says(s.apply(1, file), reason...)
	assert.Empty(s.t, s.sim.Writes(cluster))
}

// What IBM documents beside its API, each on a cluster of its own.
func TestIBMRules(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmRulesWorld+`
    - {name: dns, pools: [{name: edge, labels: {team: web, `+zoneAwareDNS+`: "true", ibm-cloud.kubernetes.io/unheard-of: "1"}}]}
    - {name: leaving, pools: [{name: edge}, {name: old, state: deleting}, {name: gone, state: deleted}]}
    - {name: untemplated, addons: [{name: `+driver+`, version: "5.2"}]}
    - {name: files, addons: [`+oldFileDriver+`]}
    - {name: surprise, addons: [{name: newcomer, version: "1.0"}]}
    - {name: spelling, addons: [{name: `+storageOperator+`, version: "1.0"}]}
    - {name: storage, openShift: true, addons: [{name: `+dataFoundation+`, version: 4.15.0}]}
    - {name: classic, kind: classic}
    - {name: migration, addons: [{name: istio, version: "1.23"}]}
    - {name: unsupported, addons: [{name: `+driver+`, version: "5.1", health: critical, code: H1509}]}
    - {name: first, state: deploy_failed, tags: [trio], addons: [`+istio126+`]}
    - {name: second, tags: [trio], addons: [`+istio126+`]}
    - {name: third, tags: [trio], addons: [`+istio126+`]}
    - {name: updating, state: updating, addons: [`+istio126+`]}`)
	s.standalone()
	t.Cleanup(func() { s.judged(judge.Evidence{ChangedSettings: []string{zoneAwareDNS}}) })

	s.chapter("every label of IBM's survives", ibmLabelsCase)
	s.chapter("a pool on its way out is left alone", func(s *story) {
		s.refuses("leaving", "pools: {old: {labels: {a: 1}}}", "being deleted")
		s.apply(0, s.wish("ibm", "leaving", `pools: {"*": {labels: {a: 1}}}`))
		assert.Len(s.t, s.sim.Writes("leaving"), 1)
	})
	s.chapter("nothing is disabled for a setting that no enable takes", func(s *story) {
		s.refuses("untemplated", "addons: {"+driver+": {version: '5.2', reinstall: allow, settings: {a: b}}}", "no settings", "addon-vpc-block-csi-driver-configmap")
	})
	s.chapter("a dependency is named before the disable", func(s *story) {
		const upgrade = fileDriver + ": {version: '2.0', reinstall: allow}"
		s.refuses("files", "addons: {"+upgrade+"}", "it needs "+storageOperator)
		s.says(s.apply(0, s.wish("ibm", "files", "addons: {"+upgrade+", "+storageOperator+": '1.0'}")), "new storage classes")
		s.wrote("files", "enable "+storageOperator+" 1.0", "disable "+fileDriver, "enable "+fileDriver+" 2.0")
	})
	s.chapter("a dependency that shows after the disable can still be installed", lateDependencyCase)
	s.chapter("a version has two spellings", spellingCase)
	s.chapter("no version of the data foundation is skipped", func(s *story) {
		file := s.wish("ibm", "storage", "addons: {"+dataFoundation+": 4.17.0}")
		s.says(s.starter(0, "plan", "-f", file), "through 4.16.0", "each storage worker", "drain it", "does not pause at 4.16.0", "ocsUpgrade")
		s.apply(0, file)
		s.wrote("storage", "update "+dataFoundation+" 4.16.0", "update "+dataFoundation+" 4.17.0")
	})
	s.chapter("an add-on keeps to its infrastructure", func(s *story) {
		s.refuses("classic", "addons: {"+driver+": present}", "only on vpc-gen2", "this cluster is on classic")
	})
	s.chapter("a manual migration is never made", func(s *story) {
		s.refuses("migration", "addons: {istio: {version: '1.24', reinstall: allow}}", "IBM's manual migration")
	})
	s.chapter("the old version's verdict may outlast the update", func(s *story) {
		s.sim.MustInject(simulator.Fault{Kind: simulator.StaleHealth, Cluster: "unsupported", Delay: 4 * time.Second})
		s.apply(0, s.wish("ibm", "unsupported", "addons: {"+driver+": '5.2'}"))
	})
	s.chapter("a failed cluster is no canary", failedClusterCase)
	s.chapter("a cluster that is updating is waited for", updatingClusterCase)
}

func ibmLabelsCase(s *story) {
	s.refuses("dns", "pools: {edge: {labels: {"+localDNS+": true}}}", "not both")
	s.apply(0, s.wish("ibm", "dns", "pools: {edge: {labels: {team: api}}}"))
	assert.Equal(s.t, map[string]string{"team": "api", zoneAwareDNS: "true", "ibm-cloud.kubernetes.io/unheard-of": "1"}, s.sim.Cluster("dns").Pool("edge").Labels)
	s.starter(0, "label", "--cluster", "dns", "--pool", "edge", zoneAwareDNS+"-", localDNS+"=true", "--yes")
	assert.Equal(s.t, map[string]string{"team": "api", localDNS: "true", "ibm-cloud.kubernetes.io/unheard-of": "1"}, s.sim.Cluster("dns").Pool("edge").Labels)
}

// The add-on has no row in the table, and no way back.
func lateDependencyCase(s *story) {
	upgrade := s.begin("upgrade", "newcomer", "--cluster", "surprise", "--allow-reinstall", "--yes")
	s.awaitOutput(upgrade, "starter enable "+storageOperator)
	other := s.begin("enable", "static-route", "--cluster", "surprise", "--yes")
	s.awaitOutput(other, "locked by")
	s.starter(0, "abort", "surprise.static-route", "--yes")

	s.starter(0, "enable", storageOperator, "--cluster", "surprise", "--yes")
	s.exits(0, upgrade)
	s.wrote("surprise", "disable newcomer", "enable "+storageOperator+" 1.1", "enable newcomer 2.0")
}

func spellingCase(s *story) {
	for _, version := range []string{"'1.0'", "1.0.0"} {
		s.starter(0, "plan", "--detailed-exitcode", "-f", s.wish("ibm", "spelling", "addons: {"+storageOperator+": "+version+"}"))
	}
	file := s.wish("ibm", "spelling", "addons: {"+storageOperator+": {version: 1.1.0, reinstall: allow}}")
	refusal := s.sim.MustInject(simulator.Fault{Kind: simulator.Refuse, Cluster: "spelling", Version: "1.1"})
	s.says(s.apply(1, file), "is back")
	s.sim.Clear(refusal)
	s.apply(0, file)
	s.wrote("spelling", "disable "+storageOperator, "enable "+storageOperator+" 1.0", "disable "+storageOperator, "enable "+storageOperator+" 1.1")
	assert.NotContains(s.t, s.starter(0, "list", "--outdated", "--cluster", "spelling").Stdout, storageOperator)
}

func failedClusterCase(s *story) {
	file := s.fleet("trio", `targets: [{provider: ibm, select: {tags: [trio]}, addons: {istio: "1.27"}}]
rollout: {waves: [{name: canary, count: 1}]}`)
	s.says(s.starter(1, "plan", "-f", file), "deploy_failed", "canary: second")
	s.says(s.apply(1, file), "deploy_failed", "2 changed")
	assert.Empty(s.t, s.sim.Writes("first"))
}

func updatingClusterCase(s *story) {
	file := s.wish("ibm", "updating", "addons: {istio: '1.27'}")
	s.says(s.starter(0, "plan", "-f", file), "not ready yet: its state is updating", "1 not ready yet")
	var planned struct{ Groups []struct{ Wait string } }
	require.NoError(s.t, json.Unmarshal([]byte(s.starter(0, "plan", "-f", file, "--output", "json").Stdout), &planned))
	assert.Contains(s.t, planned.Groups[0].Wait, "updating")

	apply := s.begin("apply", "--yes", "-f", file)
	s.awaitOutput(apply, "its state is updating")
	assert.Empty(s.t, s.sim.Writes("updating"))
	s.must(s.sim.SetClusterState("updating", "normal"))
	s.exits(0, apply)
	s.wrote("updating", "update istio 1.27")
}

func TestOneFailingListHidesNoOther(t *testing.T) {
	t.Parallel()
	s := newStory(t, ibmRulesWorld+`
    - {name: in-a-vpc}
    - {name: on-classic, kind: classic}
    - {name: far-away, kind: satellite}`)
	s.sim.MustInject(simulator.Fault{Kind: simulator.Error, Route: "satellite"})
	const outage = "Satellite clusters could not be listed"
	s.says(s.starter(1, "list"), "in-a-vpc", "on-classic", outage)
	file := s.fleet("routes", "targets: [{provider: ibm, select: {names: ['*']}, addons: {static-route: present}}]\nrollout: {waves: []}")
	s.says(s.starter(1, "plan", "-f", file), "2 to change", outage)
	s.standalone()
	s.says(s.apply(1, file), "2 changed", outage)
	s.wrote("", "enable static-route 1.0.0", "enable static-route 1.0.0")
}
