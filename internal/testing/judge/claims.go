package judge

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/refit/refit/internal/simulator"
)

func (t *trial) checkClaims() {
	for _, c := range t.claims {
		if why := cmp.Or(t.doubt(c), t.leftBehind(c)); why != "" {
			t.violations = append(t.violations, Violation{NoFalseSuccess, t.cluster.Name, c.subject(), c.At, why})
		}
	}
}

// doubt says why a claim was false, or nothing.
func (t *trial) doubt(c Claim) string {
	if c.Addon != "" {
		return t.doubtAddon(c)
	}
	return t.doubtPool(c)
}

// leftBehind says what harm a success hid: a disable that was still to land, or settings that never came back.
func (t *trial) leftBehind(c Claim) string {
	if c.Addon == "" || c.Absent {
		return ""
	}
	var owed, last simulator.Write
	for _, w := range t.history(c.Addon, "") {
		if !w.Applied || !happened(cmp.Or(w.Sent, w.At), c.At) {
			continue
		}
		if w.Operation == simulator.OpDisable && (owed.At.IsZero() || len(t.lostSettings(owed.Before, w.Before)) == 0) {
			owed = w
		}
		last = w
	}
	switch {
	case owed.At.IsZero() || t.removalAsked(c.Addon):
		return ""
	case last.Operation != simulator.OpDisable:
		if lost := t.lostSettings(owed.Before, last.After); len(lost) > 0 {
			return "it had come back without " + strings.Join(lost, ", ")
		}
	case !last.Requested() && !last.Sent.Before(c.Since):
		return "a disable that had been answered with an error landed and left it off"
	}
	return ""
}

// covers reports whether the state that a write met counts towards the claim.
func (c Claim) covers(w simulator.Write) bool {
	return !c.Since.IsZero() && w.At.After(c.Since) && !w.At.After(c.At)
}

func (t *trial) doubtAddon(c Claim) string {
	state, untouched := t.cluster.Addon(c.Addon), true
	var change simulator.Write
	for _, w := range t.history(c.Addon, "") {
		if c.covers(w) && c.addonDiffers(w.Before) == "" {
			return ""
		}
		if w.At.After(c.At) {
			if untouched {
				state = w.Before
			}
			break
		}
		if w.Applied {
			change, state, untouched = w, w.After, false
		}
	}
	if change.Settles.After(c.At) {
		return fmt.Sprintf("the %s was not over for another %s", change.Operation, change.Settles.Sub(c.At))
	}
	return c.addonDiffers(state)
}

func (c Claim) addonDiffers(a simulator.Addon) string {
	health := simulator.Normal
	if c.Absent {
		health = simulator.Absent
	}
	if a.Health != health {
		return "it was " + a.Health
	}
	if !c.Absent && c.Version != "" && a.Version != c.Version {
		return fmt.Sprintf("it was at %s, not %s", a.Version, c.Version)
	}
	if keys := unmet(c.Settings, settings(a)); len(keys) > 0 {
		return "these settings differed: " + strings.Join(keys, ", ")
	}
	return ""
}

// doubtPool takes a pool's state at a time from what the next write met, or else from the final state.
func (t *trial) doubtPool(c Claim) string {
	state := t.cluster.Pool(c.Pool)
	var earlier []simulator.Pool
	for _, w := range t.history("", c.Pool) {
		if w.At.After(c.At) {
			state = w.PoolBefore
			break
		}
		if c.covers(w) && c.poolDiffers(w.PoolBefore, earlier) == "" {
			return ""
		}
		earlier = append(earlier, w.PoolBefore)
	}
	return c.poolDiffers(state, earlier)
}

func (c Claim) poolDiffers(p simulator.Pool, earlier []simulator.Pool) string {
	if p.Name == "" {
		return "there was no such pool"
	}
	if why := cmp.Or(c.labelsDiffer(p.Labels), c.taintsDiffer(p.Taints)); why != "" {
		return why
	}
	// A node may have labels and taints of its own, so only those that the pool has or had are compared.
	pools := append(slices.Clip(earlier), p)
	for _, node := range p.Nodes {
		labels := maps.Clone(node.Labels)
		maps.DeleteFunc(labels, func(key, _ string) bool {
			return !slices.ContainsFunc(pools, func(p simulator.Pool) bool { _, had := p.Labels[key]; return had })
		})
		taints := slices.DeleteFunc(slices.Clone(node.Taints), func(taint string) bool {
			return !slices.ContainsFunc(pools, func(p simulator.Pool) bool { return slices.Contains(p.Taints, taint) })
		})
		if why := cmp.Or(c.labelsDiffer(labels), c.taintsDiffer(taints)); why != "" {
			return "on node " + node.Name + " " + why
		}
	}
	return ""
}

func (c Claim) labelsDiffer(actual map[string]string) string {
	keys := unmet(c.Labels, actual)
	if c.Labels != nil && !c.Partial {
		keys = append(keys, slices.DeleteFunc(unmet(actual, c.Labels), func(key string) bool { return strings.HasPrefix(key, ibmLabelPrefix) })...)
	}
	if slices.Sort(keys); len(keys) > 0 {
		return "these labels differed: " + strings.Join(slices.Compact(keys), ", ")
	}
	return ""
}

func (c Claim) taintsDiffer(actual []string) string {
	missing := slices.ContainsFunc(c.Taints, func(taint string) bool { return !slices.Contains(actual, strings.Replace(taint, "=:", ":", 1)) })
	if missing || (c.Taints != nil && !c.Partial && len(actual) != len(c.Taints)) {
		return fmt.Sprintf("the taints were %v, not %v", actual, c.Taints)
	}
	return ""
}
