package simulator

import (
	"net/http"
	"slices"

	"github.com/Masterminds/semver/v3"
)

// IBM's rules that its catalog does not show. They hold in every world, and are
// written apart from the provider's table so that a wrong row there fails a test.
var (
	ibmRunsOn = map[string][]string{
		"vpc-block-csi-driver": {"vpc-gen2"},
		"vpc-file-csi-driver":  {"vpc-gen2"},
		"ibm-storage-operator": {"vpc-gen2"},
		"istio":                {"vpc-gen2", "classic"},
		"alb-oauth-proxy":      {"vpc-gen2", "classic"},
	}
	ibmUnborn     = []string{"requested", "deploying", "pending"}
	ibmUnwritable = []string{"critical", "aborted", "deploy_failed", "deleting", "delete_failed", "deleted"}
)

// ibmCheckState refuses a write to a cluster that has no working master.
func ibmCheckState(c *call) *reply {
	switch {
	case slices.Contains(ibmUnborn, c.cluster.State):
		return ibmRefusal(http.StatusBadRequest, "E7b85", "The cluster is not fully deployed. Try again in a few minutes.")
	case slices.Contains(ibmUnwritable, c.cluster.State):
		return ibmRefusal(http.StatusBadRequest, "", "The cluster cannot be changed in the state %s.", c.cluster.State)
	}
	return nil
}

func ibmRunsHere(addon string, cl *cluster) bool {
	return ibmRunsOn[addon] == nil || slices.Contains(ibmRunsOn[addon], cl.Kind)
}

// ibmBreaks reports whether a change that the API accepts leaves the add-on
// critical, as it leaves out a step that IBM documents.
func ibmBreaks(addon, from, to string) bool {
	before, badBefore := semver.NewVersion(from)
	after, badAfter := semver.NewVersion(to)
	if badBefore != nil || badAfter != nil || before.Major() != after.Major() {
		return false
	}
	const firstIstioByHelm = 24
	switch addon {
	case "istio":
		return after.Major() == 1 && before.Minor() < firstIstioByHelm && after.Minor() >= firstIstioByHelm
	case "openshift-data-foundation":
		return after.Minor() > before.Minor()+1
	}
	return false
}

// ibmChange starts an enable or an update.
func (s *Simulator) ibmChange(c *call, w *Write, next Addon) {
	a := c.cluster.ensure(next)
	from := a.Version // a disabled add-on leaves its version's resources behind
	s.change(c, w, next)
	if w.Applied && ibmBreaks(next.Name, from, next.Version) {
		a.Health, w.After.Health = Critical, Critical
	}
}
