package e2e

import (
	"path/filepath"
	"testing"

	"github.com/refit/refit/internal/testing/judge"
)

func TestPreparingForTheNextKubernetes(t *testing.T) {
	t.Parallel()
	s := newStory(t, `
ibm:
  catalog:
    - {name: scaler, version: "1.0", kubeRange: "<1.32.0"}
    - {name: scaler, version: "1.1", kubeRange: "<1.33.0", from: ["1.0"]}
    - {name: scaler, version: "1.2", kubeRange: "<1.34.0", from: ["1.0", "1.1"]}
    - {name: scaler, version: "1.3", kubeRange: "<1.35.0", from: ["1.2"]}
  clusters:
    - {name: due, tags: ["env:prod"], addons: [{name: scaler, version: "1.0"}]}
    - {name: fine, tags: ["env:prod"], addons: [{name: scaler, version: "1.1"}]}
    - {name: ranged, addons: [{name: scaler, version: "1.0"}]}
    - {name: held, addons: [{name: scaler, version: "1.0"}]}
rancher:
  catalog:
    - {name: logging, version: 104.0.0, kubeRange: "< 1.32.0-0", crd: logging-crd}
    - {name: logging, version: 105.0.0, kubeRange: "< 1.33.0-0", crd: logging-crd}
    - {name: logging, version: 106.0.0, kubeRange: "< 1.34.0-0", crd: logging-crd}
  clusters:
    - {name: plant, tags: ["env:prod"], addons: [{name: logging, version: 104.0.0}, {name: logging-crd, version: 104.0.0}]}`)
	s.standalone()
	t.Cleanup(func() { s.judged(judge.Evidence{}) })

	s.chapter("the file from readiness makes the clusters ready", func(s *story) {
		file := filepath.Join(s.Dir, "upgrades.yaml")
		s.says(s.starter(2, "readiness", "--tag", "env:prod", "--out", file, "--detailed-exitcode"), "1 ready, 2 upgrade first")
		s.apply(0, file)
		s.wrote("due", "update scaler 1.1")
		s.wrote("fine")
		s.says(s.starter(0, "readiness", "--tag", "env:prod", "--detailed-exitcode"), "3 clusters: 3 ready")
	})
	s.chapter("a range stops at its top", func(s *story) {
		s.starter(0, "upgrade", "scaler", "--cluster", "ranged", "--version", "<1.2", "--yes")
		s.wrote("ranged", "update scaler 1.1")
	})
	s.chapter("a ban holds latest and readiness, but not a later version by name", func(s *story) {
		s.starter(0, "ban", "add", "scaler", "1.2", "--reason", "it drains nodes")
		s.says(s.starter(0, "list", "--outdated"), "1.2 is banned", "it drains nodes")
		s.says(s.starter(1, "readiness", "--cluster", "fine", "--to", "1.33"), "blocked", "it drains nodes")

		s.says(s.starter(0, "upgrade", "scaler", "--cluster", "held", "--yes"), "stopped at 1.1", "it drains nodes")
		s.says(s.starter(1, "upgrade", "scaler", "--cluster", "held", "--version", "1.2", "--yes"), "it drains nodes")
		s.wrote("held", "update scaler 1.1")
		s.starter(0, "upgrade", "scaler", "--cluster", "held", "--version", "1.3", "--yes")
		s.wrote("held", "update scaler 1.1", "update scaler 1.2", "update scaler 1.3")
	})
}
