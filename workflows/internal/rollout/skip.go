package rollout

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.temporal.io/sdk/workflow"

	"github.com/refit/refit/fleet"
	"github.com/refit/refit/internal/model"
	"github.com/refit/refit/internal/text"
)

// skipTarget is a cluster to leave out or, without one, a wave to let pass with no evidence.
type skipTarget struct {
	member *member
	wave   string
}

// canSkip is true of a cluster that has not started, and of one that holds the others back.
func (r *Roster) canSkip(m *member) bool {
	switch m.State {
	case model.Unread, model.Pending, model.SetAside, model.Blocked:
		return true
	case model.Changed, model.Unchanged:
		return r.Guardrails.kept && slices.ContainsFunc(r.soaksIn(m), func(w int) bool { return r.Soaks[w] != nil && !r.Soaks[w].DoubtSince.IsZero() })
	case model.Failed:
		return len(m.Stuck) > 0 || r.belongs(m, r.Wave) && r.Stop == "" && !r.HeldSince.IsZero()
	}
	return len(m.Stuck) > 0
}

func (r *Roster) skippable(target string) (skipTarget, error) {
	if !r.Listed {
		return skipTarget{}, errors.New("the rollout is still listing its clusters; try again in a moment")
	}
	matches := r.where(func(m *member) bool {
		return m.Cluster.Name == target || m.Cluster.ID == target || m.Cluster.Key() == target
	})
	w := slices.IndexFunc(r.Policy.Waves, func(wave fleet.Wave) bool { return strings.EqualFold(wave.Name, target) })
	switch {
	case len(matches) == 0 && w >= 0:
		name := r.wave(w).Name
		if r.Excused[name] == "" && (w != r.Wave || r.HeldSince.IsZero() || !evidenceGate(r, question{wave: w + 1}).shut()) {
			return skipTarget{}, fmt.Errorf("wave %s cannot be skipped: that is only for a wave that changed no cluster, and so holds the next. Skip its clusters by name", name)
		}
		return skipTarget{wave: name}, nil
	case len(matches) == 0:
		names := each(r.where(r.canSkip), func(m *member) string { return m.Cluster.Name })
		return skipTarget{}, fmt.Errorf("the rollout has no cluster %q; these can be skipped: %s", target, cmp.Or(text.List(names, 20), "none"))
	case len(matches) > 1:
		keys := each(matches, func(m *member) string { return m.Cluster.Key() })
		return skipTarget{}, fmt.Errorf("%d clusters are called %s; give one of %s", len(matches), target, text.List(keys, 20))
	case !r.canSkip(matches[0]) && matches[0].State != model.Skipped && !matches[0].Excused:
		return skipTarget{}, fmt.Errorf("%s is %s, so it is too late to skip it", target, matches[0].State)
	}
	return skipTarget{member: matches[0]}, nil
}

func each(members []*member, word func(*member) string) []string {
	words := make([]string, len(members))
	for i, m := range members {
		words[i] = word(m)
	}
	return words
}

func (r *rollout) skip(ctx workflow.Context, c model.Control) (outcome string, repeated bool) {
	target, err := r.skippable(c.Target)
	m, by := target.member, "skipped by "+c.By
	switch {
	case err != nil:
		return err.Error(), true
	case m == nil:
		repeated = r.Excused[target.wave] != ""
		r.Excused[target.wave] = cmp.Or(r.Excused[target.wave], c.By)
		return "wave " + target.wave + " skipped by " + r.Excused[target.wave] + ": the next one starts without its evidence", repeated
	case m.State == model.Failed:
		repeated, m.Excused, m.Stuck = m.Excused, true, nil
		return m.Cluster.Name + " " + by + ": it stays failed, and no longer holds the next wave", repeated
	case m.State == model.Changed, m.State == model.Unchanged:
		repeated, m.Excused = m.Excused, true
		return m.Cluster.Name + " " + by + ": it stays " + string(m.State) + ", and the soak no longer reads it", repeated
	case m.State == model.Running:
		r.leave(ctx, m, model.Skipped, by+"; "+goesOnAlone(m.Stuck[0].Reason))
	case m.State == model.Skipped:
		repeated = true
	default:
		m.State, m.Reason, m.RetryAt, m.Stuck, r.staged = model.Skipped, by, time.Time{}, nil, false
		m.Excused = r.Guardrails.kept
	}
	return m.Cluster.Name + " " + m.Reason, repeated
}
