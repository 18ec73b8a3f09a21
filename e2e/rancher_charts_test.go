package e2e

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/refit/refit/internal/simulator"
	"github.com/refit/refit/internal/testing/judge"
)

const (
	oldMonitoring = `addons: [{name: monitoring, version: 1.0.0}, {name: monitoring-crd, version: 1.0.0}]`
	oldLonghorn   = `addons: [{name: longhorn, version: 102.3.0+up1.4.4}, {name: longhorn-crd, version: 102.3.0+up1.4.4}]`
	newLonghorn   = `addons: [{name: longhorn, version: 103.4.0+up1.7.1}, {name: longhorn-crd, version: 103.4.0+up1.7.1}]`

	chartWorld = `
timings: {upgrade: 300ms}
rancher:
  catalog:
    - {name: builds, version: 1.0.0+v10}
    - {name: builds, version: 1.0.0+v9}
    - {name: builds, version: 1.1.0+up2.0.0-rc.1}
    - {name: elemental, version: 1.0.0, namespace: elemental, crd: elemental-crd, crdRelease: elemental-operator-crds}
    - {name: elemental, version: 2.0.0, namespace: elemental, crd: elemental-crd, crdRelease: elemental-operator-crds}
    - {name: monitoring, version: 1.0.0, namespace: metrics, crd: monitoring-crd}
    - {name: monitoring, version: 2.0.0, namespace: metrics, crd: monitoring-crd}
    - {name: alerts, version: 2.0.0, namespace: metrics, crd: monitoring-crd}
    - {name: longhorn, version: 102.3.0+up1.4.4, namespace: longhorn, crd: longhorn-crd}
    - {name: longhorn, version: 103.2.3+up1.5.5, namespace: longhorn, crd: longhorn-crd}
    - {name: longhorn, version: 103.3.1+up1.6.2, namespace: longhorn, crd: longhorn-crd}
    - {name: longhorn, version: 103.4.0+up1.7.1, namespace: longhorn, crd: longhorn-crd}
    - {name: longhorn, version: 104.1.1+up1.6.3, namespace: longhorn, crd: longhorn-crd}
    - {name: bundled, version: 1.0.0, annotations: {fleet.cattle.io/bundle-id: shop}}
    - {name: bundled, version: 2.0.0}
    - {name: rancher-webhook, version: 1.0.0}
    - {name: rancher-webhook, version: 2.0.0}
    - {name: backup, version: 1.0.0, annotations: {catalog.cattle.io/scope: management}}
    - {name: outgrown, version: 1.0.0, kubeRange: "<1.20.0"}
  clusters:
    - {name: builds, addons: [{name: builds, version: 1.0.0+v10}]}
    - {name: elemental, addons: [{name: elemental, version: 1.0.0}, {name: elemental-crd, version: 1.0.0}]}
    - {name: elemental-new}
    - {name: both, ` + oldMonitoring + `}
    - {name: shared, ` + oldMonitoring + `}
    - {name: ahead, addons: [{name: monitoring, version: 1.0.0}, {name: monitoring-crd, version: 2.0.0}]}
    - {name: longhorn, ` + oldLonghorn + `}
    - {name: longhorn-far, ` + oldLonghorn + `}
    - {name: longhorn-back, ` + newLonghorn + `}
    - {name: managed, addons: [{name: bundled, version: 1.0.0}, {name: rancher-webhook, version: 1.0.0}]}
    - {name: origin, addons: [{name: builds, version: 1.0.0+v9, repo: none}]}
    - {name: stuck, addons: [{name: builds, version: 1.0.0+v9, health: updating, age: 2h}]}
    - {name: outgrown, addons: [{name: outgrown, version: 1.0.0}]}
    - {name: forbidden}`
)

func TestRancherChartRules(t *testing.T) {
	t.Parallel()
	s := newStory(t, chartWorld)
	s.standalone()
	t.Cleanup(func() { s.judged(judge.Evidence{}) })

	s.chapter("latest takes no older build and no release candidate", func(s *story) {
		s.apply(0, s.wish("rancher", "builds", `addons: {"*": latest}`))
		assert.Empty(s.t, s.sim.Writes("builds"))
	})
	s.chapter("a CRD chart goes under its annotated release", func(s *story) {
		for _, cluster := range []string{"elemental", "elemental-new"} {
			file := s.wish("rancher", cluster, "addons: {elemental: latest}")
			s.says(s.starter(0, "plan", "-f", file), "CRD chart elemental-crd (release elemental-operator-crds)")
			s.says(s.apply(0, file), "with elemental-crd")
			crds := s.sim.Cluster(cluster).Addon("elemental-crd")
			assert.Equal(s.t, []string{"2.0.0", "elemental-operator-crds"}, []string{crds.Version, crds.Release})
			assert.Len(s.t, s.sim.Cluster(cluster).Addons, 2)
		}
	})
	s.chapter("a CRD chart that is listed too is written once", func(s *story) {
		file := s.wish("rancher", "both", "addons: {monitoring: 2.0.0, monitoring-crd: 2.0.0}")
		s.apply(0, file)
		s.wrote("both", "update monitoring-crd 2.0.0", "update monitoring 2.0.0")
		s.starter(0, "plan", "--detailed-exitcode", "-f", file)
	})
	s.chapter("so is one that charts share", func(s *story) {
		s.apply(0, s.wish("rancher", "shared", "addons: {monitoring: 2.0.0, alerts: 2.0.0}"))
		s.wrote("shared", "update monitoring-crd 2.0.0", "enable alerts 2.0.0", "update monitoring 2.0.0")
	})
	s.chapter("a setting takes no CRDs back", func(s *story) {
		file := s.wish("rancher", "ahead", "addons: {monitoring: {version: 1.0.0, settings: {debug: true}}}")
		s.says(s.starter(0, "plan", "-f", file), "monitoring-crd stays at 2.0.0")
		s.apply(0, file)
		s.wrote("ahead", "update monitoring 1.0.0")
	})
	longhornChapters(s)
	originChapters(s)
}

func longhornChapters(s *story) {
	steps := func(versions ...string) (writes []string) {
		for _, version := range versions {
			writes = append(writes, "update longhorn-crd "+version, "update longhorn "+version)
		}
		return writes
	}
	s.chapter("Longhorn's latest is its next minor version", func(s *story) {
		s.says(s.apply(0, s.wish("rancher", "longhorn", "addons: {longhorn: latest, longhorn-crd: latest}")), "engines")
		s.says(s.apply(0, s.wish("rancher", "longhorn", "addons: {longhorn-crd: latest}")), "moves only with longhorn")
		s.wrote("longhorn", steps("103.2.3+up1.5.5")...)
	})
	s.chapter("a far Longhorn is reached step by step, level with its CRDs", func(s *story) {
		s.apply(0, s.wish("rancher", "longhorn-far", "addons: {longhorn: 103.4.0+up1.7.1}"))
		s.wrote("longhorn-far", steps("103.2.3+up1.5.5", "103.3.1+up1.6.2", "103.4.0+up1.7.1")...)
	})
	s.chapter("an older Longhorn in a newer chart is a downgrade", func(s *story) {
		s.says(s.apply(1, s.wish("rancher", "longhorn-back", "addons: {longhorn: {version: 104.1.1+up1.6.3, downgrade: allow}}")), "no downgrade")
		s.apply(0, s.wish("rancher", "longhorn-back", "addons: {longhorn: latest}"))
		assert.Empty(s.t, s.sim.Writes("longhorn-back"))
	})
}

func originChapters(s *story) {
	s.chapter("an app's manager will undo a change", func(s *story) {
		s.says(s.starter(0, "plan", "-f", s.wish("rancher", "managed", "addons: {bundled: 2.0.0, rancher-webhook: 2.0.0}")),
			"Fleet manages it, and will undo", "Rancher manages it, and will undo")
		s.apply(0, s.wish("rancher", "managed", `addons: {"*": latest}`))
		s.says(s.apply(1, s.wish("rancher", "managed", "addons: {backup: present}")), "management cluster only")
		assert.Empty(s.t, s.sim.Writes("managed"))
	})
	s.chapter("an app's repository is never guessed", func(s *story) {
		s.says(s.apply(1, s.wish("rancher", "origin", "addons: {builds: latest}")), "no record of the repository")
		s.apply(0, s.wish("rancher", "origin", "addons: {builds: {version: latest, repo: rancher-charts}}"))
		s.wrote("origin", "update builds 1.0.0+v10")
	})
	s.chapter("a release that a dead Helm left pending is refused with its remedy", func(s *story) {
		s.says(s.apply(1, s.wish("rancher", "stuck", "addons: {builds: latest}")), "pending-upgrade", "sh.helm.release.v1.builds.v1")
		assert.Empty(s.t, s.sim.Writes("stuck"))
	})
	s.chapter("a version that the index hides still takes settings", func(s *story) {
		s.apply(0, s.wish("rancher", "outgrown", "addons: {outgrown: {version: present, settings: {debug: true}}}"))
		s.wrote("outgrown", "update outgrown 1.0.0")
	})
	s.chapter("a refusal that comes as a 500 is not retried", func(s *story) {
		s.sim.MustInject(simulator.Fault{
			Kind: simulator.Error, Cluster: "forbidden", Operation: simulator.AnyWrite, Status: http.StatusInternalServerError, Message: `namespaces "default" is forbidden`,
		})
		s.says(s.apply(1, s.wish("rancher", "forbidden", "addons: {builds: present}")), "is forbidden")
		assert.Len(s.t, s.sim.Writes("forbidden"), 1)
	})
}
