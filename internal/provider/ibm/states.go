package ibm

import (
	"fmt"
	"strings"

	"github.com/refit/refit/internal/provider/transport"
)

// transientStates end by themselves, and lastingStates do not. Each has IBM's meaning.
var (
	transientStates = map[string]string{
		"requested": "it is yet to be created",
		"deploying": "its master is not up yet",
		"pending":   "its workers are not up yet",
		"updating":  "its master is being updated",
	}
	lastingStates = map[string]string{
		"critical":      "its master cannot be reached, or all its workers are down",
		"unsupported":   "its version is too old for IBM to report health",
		"aborted":       "it was deleted before it was deployed",
		"deploy_failed": "its master could not be deployed",
		"deleting":      "it is being deleted",
		"delete_failed": "it could not be deleted",
		"deleted":       "it is gone",
	}
)

// outOfServiceStates are those of a cluster that is going, gone or was never deployed.
var outOfServiceStates = []string{"requested", "deploying", "pending", "aborted", "deploy_failed", "deleting", "delete_failed", "deleted"}

// readiness gives model.Cluster's Busy and Unfit.
func (c cluster) readiness() (busy, unfit string) {
	because := func(meaning string) string {
		return fmt.Sprintf("its state is %s (%s)", transport.Text(c.State), meaning)
	}
	switch health := c.Lifecycle.MasterHealth; {
	case lastingStates[c.State] != "":
		return "", because(lastingStates[c.State]) + "; fix it, or exclude it from the selection"
	case transientStates[c.State] != "":
		return because(transientStates[c.State]), ""
	case c.State != "normal" && c.State != "warning" && c.State != "":
		return because("Refit does not know that state"), ""
	case health == "error" || health == "unavailable":
		return "its master's health is " + health, ""
	case strings.Contains(c.MasterVersion, "(pending)"):
		return "its master is being updated", ""
	}
	return "", ""
}
