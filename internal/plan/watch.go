package plan

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/refit/refit/internal/provider"
)

// Verdict is what one read says about a change.
type Verdict string

// The verdicts.
const (
	Underway Verdict = "underway"
	Reached  Verdict = "reached"
	Doubtful Verdict = "doubtful" // wrong, unless it mends within the grace period
	Lost     Verdict = "lost"
)

// Watch is what a write to an add-on should lead to.
type Watch struct {
	// Version is empty when any will do.
	Version string `json:"version,omitempty"`
	// Settings says that the write carried the wish's settings.
	Settings bool `json:"settings,omitempty"`
	// Before is the add-on as read before the write, without its options.
	Before provider.Addon `json:"before"`
}

// Judge says whether the write has succeeded, and if not, why. The caller has
// already waited for stale health to pass.
func (w Watch) Judge(now provider.Addon) (Verdict, string) {
	overtaken := CompareVersions(now.Version, w.Version) > 0 && CompareVersions(now.Version, w.Before.Version) > 0
	arrived := w.Version == "" || now.Version == w.Version || overtaken
	state := strings.TrimSpace(now.Version + " is " + string(now.Health))
	if now.Status != "" {
		state += ": " + strings.TrimPrefix(now.Status, string(now.Health)+": ")
	}
	switch {
	case now.OperationError != "" && now.Operation != w.Before.Operation:
		return Lost, now.OperationError
	case !now.Installed():
		return Doubtful, "it is not listed on the cluster"
	case now.Health == provider.Progressing:
		return Underway, "not healthy yet: " + now.Condition()
	case !arrived && (now.Health == provider.Healthy || w.Before.Health != provider.Healthy):
		return Underway, fmt.Sprintf("still at %s, not yet %s", now.Version, w.Version)
	case now.Health == provider.Failed && (w.Before.Health != provider.Failed || now.Version != w.Before.Version):
		return Lost, state
	case now.Health != provider.Healthy:
		return Doubtful, state
	case w.Settings && len(now.UnmetSettings) > 0:
		return Doubtful, "these settings did not take effect: " + strings.Join(now.UnmetSettings, ", ")
	}
	return Reached, ""
}

// JudgePool is Judge for a pool's read-back.
func JudgePool(diff PoolDiff) (Verdict, string) {
	switch {
	case diff.Write.Current.Applying != "" && len(diff.Edits) == 0:
		return Underway, diff.Write.Current.Applying
	case len(diff.Edits) > 0:
		return Doubtful, "the write was accepted, but the pool still needs: " + PoolChange{Edits: diff.Edits}.Summary()
	case len(diff.Nodes) > 0:
		return Doubtful, "these nodes still differ from the pool: " + diff.NodeList()
	}
	return Reached, ""
}

// JudgeSoak says whether what was changed on a cluster, given as wishes, still holds.
func JudgeSoak(changed Wishes, facts Facts) (Verdict, string) {
	var unsettled string
	for _, wish := range changed.Addons {
		switch now := provider.FindAddon(facts.Addons, wish.Name); now.Health {
		case provider.Healthy:
		case provider.Progressing:
			unsettled = wish.Name + " is changing: " + now.Condition()
		default:
			return Lost, wish.Name + " turned unhealthy: " + now.Condition()
		}
	}
	for _, wish := range changed.Pools {
		pool, found := FindPool(facts.Pools, wish.Name)
		diff := DiffPool(wish, pool, facts.Traits.Pools)
		switch {
		case !found:
			return Lost, poolSubject(wish.Name) + " is gone"
		case len(diff.Edits) > 0:
			return Lost, poolSubject(wish.Name) + " was changed back, and needs: " + PoolChange{Edits: diff.Edits}.Summary()
		case len(diff.Nodes) > 0:
			unsettled = cmp.Or(unsettled, "nodes differ from "+poolSubject(wish.Name)+": "+diff.NodeList())
		}
	}
	if unsettled != "" {
		return Underway, unsettled
	}
	return Reached, ""
}
