package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
)

// PoolNet is one pool's keys, from before the oldest of its changes to after the newest.
type PoolNet struct {
	Name    string
	verify  string
	timeout fleet.Duration
	keys    []keyNet
	// unknown says that a change left no record of its edits, and failed that the newest did not end well.
	unknown, failed bool
}

// keyNet is one label, or one taint by key and effect. Its texts are those of model.Edit.
type keyNet struct {
	kind, key, effect string
	found, left       string
	// unwritten is what it has instead of left, if the newest write never landed.
	unwritten string
}

func (n *PoolNet) add(past Past) {
	edits := past.Result.Record.Edits
	if past.Result.Record.EndedAt.IsZero() && len(edits) == 0 {
		edits = past.Trace.Pool.Edits
		n.unknown = n.unknown || past.Trace.Pool.Wish.Name == ""
	}
	n.verify, n.timeout = past.Trace.Pool.Wish.Verify, past.Trace.Pool.Wish.Timeout
	n.failed = past.Result.State != model.Changed
	for _, edit := range edits {
		named := splitEdit(edit.Kind, cmp.Or(edit.From, edit.To))
		at := slices.IndexFunc(n.keys, func(k keyNet) bool { return k.kind == edit.Kind && k.key == named.Key && k.effect == named.Effect })
		if at < 0 {
			at, n.keys = len(n.keys), append(n.keys, keyNet{kind: edit.Kind, key: named.Key, effect: named.Effect, found: edit.From})
		}
		if edit.From != n.keys[at].left && edit.From != n.keys[at].unwritten {
			n.keys[at].found = edit.From // someone set it between two changes, and that is what goes back
		}
		n.keys[at].left, n.keys[at].unwritten = edit.To, edit.To
		if past.Result.State != model.Changed {
			n.keys[at].unwritten = edit.From
		}
	}
}

// splitEdit reads one side of an edit. A label has no effect. What a cloud held need not be valid, so nothing is checked.
func splitEdit(kind, side string) (parts fleet.Taint) {
	if at := strings.LastIndex(side, ":"); kind == "taint" && at >= 0 {
		side, parts.Effect = side[:at], side[at+1:]
	}
	parts.Key, parts.Value, _ = strings.Cut(side, "=")
	return parts
}

// on is what the pool has for the key now. Where a key takes one effect, a taint with another one stands in its place.
func (k keyNet) on(pool model.Pool, net PoolNet, traits model.PoolTraits) string {
	if k.kind == "label" {
		return labelText(pool.Labels, k.key)
	}
	for _, taint := range pool.Taints {
		edited := slices.ContainsFunc(net.keys, func(o keyNet) bool { return o.kind == k.kind && o.left == taint.String() })
		if taint.Key == k.key && (taint.Effect == k.effect || traits.OneEffectPerKey && k.found != "" && !edited) {
			return taint.String()
		}
	}
	return ""
}

func (p *builder) putPoolBack(net PoolNet, facts Facts) {
	subject := model.PoolSubject(net.Name)
	pool, found := FindPool(facts.Pools, net.Name)
	if reason := cmp.Or(facts.NoPools, pool.Unfit); reason != "" {
		p.refuse(subject, reason)
		return
	}
	if !found {
		p.note(subject, "the cluster no longer has this pool")
		return
	}
	if net.unknown {
		p.refuse(subject, "there is no record of the labels and taints that it had; set them with `starter label` and `starter taint`")
		return
	}
	wish := fleet.Pool{Name: net.Name, Keep: []string{"*"}, Verify: net.verify, Timeout: net.timeout}
	for _, key := range net.keys {
		switch now := key.on(pool, net, facts.Traits.Pools); {
		case key.left == key.found && (now != key.unwritten || now == key.found): // the changes cancel out
		case now == key.found || now == key.left || now == key.unwritten:
			key.restore(&wish)
		default:
			p.refuse(subject, fmt.Sprintf("someone has changed the %s %s since, so it is left alone: the run left %s, and now it has %s",
				key.kind, key.key, cmp.Or(key.left, "none"), cmp.Or(now, "none")))
		}
	}
	keepOtherEffects(&wish, pool)
	if len(wish.Labels)+len(wish.RemoveLabels)+len(wish.Taints)+len(wish.RemoveTaints) == 0 {
		return
	}
	planned := len(p.Pools)
	if p.addPool(wish, pool, facts); len(p.Pools) > planned {
		p.Pools[planned].TakesBack = len(p.Pools[planned].Edits) > 0
	}
}

func (k keyNet) restore(wish *fleet.Pool) {
	old := splitEdit(k.kind, k.found)
	switch {
	case k.kind == "label" && k.found == "":
		wish.RemoveLabels = append(wish.RemoveLabels, k.key)
	case k.kind == "label" && wish.Labels == nil:
		wish.Labels = map[string]string{k.key: old.Value}
	case k.kind == "label":
		wish.Labels[k.key] = old.Value
	case k.found == "":
		wish.RemoveTaints = append(wish.RemoveTaints, fleet.Taint{Key: k.key, Effect: k.effect})
	default:
		wish.Taints = append(wish.Taints, old)
	}
}

// keepOtherEffects lists the taints that share a key with a wished one, as a wish speaks for all of a key's effects.
func keepOtherEffects(wish *fleet.Pool, pool model.Pool) {
	for _, taint := range pool.Taints {
		shares := slices.ContainsFunc(wish.Taints, func(t fleet.Taint) bool { return t.Key == taint.Key })
		if shares && taintText(wish.Taints, taint) == "" && !removes(wish.RemoveTaints, taint) {
			wish.Taints = append(wish.Taints, taint)
		}
	}
}
